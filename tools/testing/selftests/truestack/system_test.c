// SPDX-License-Identifier: GPL-2.0
/* Samples of tasks whose address space is changing, or is not their own. */
#include <linux/io_uring.h>
#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>

#include "test.h"

/* Task flags, as /proc/PID/stat shows them */
#define PF_IO_WORKER	0x00000010
#define PF_KTHREAD	0x00200000

#define MAX_ROUNDS	200
#define ENOUGH		25

static struct sampler sampler;
static struct sample sample;

static bool is_within(const char *function)
{
	REPEAT(i, sample.nr_kernel)
		if (address_is(sample.entries[i], function))
			return true;
	return false;
}

static void run_brief_program(void)
{
	IN_CHILD(become("exit"));
}

/* Unlike a task's own events, those of its CPU go on after it has given up its memory. */
TEST(exec_and_exit)
{
	struct perf_event_attr event = have_nmi() ? cycles() : any_clock();
	unsigned int in_exec = 0, in_exit = 0;

	REQUIRE(!geteuid() && symbols_load_kernel(), "root");
	for (int round = 0; round < MAX_ROUNDS && (in_exec < ENOUGH || in_exit < ENOUGH); round++) {
		ASSERT_TRUE(sampler_start(&sampler, event, ALL_TASKS));
		REPEAT(i, 4)
			run_brief_program();
		sampler_stop(&sampler);
		while (sampler_read(&sampler, &sample)) {
			ASSERT_TRUE(all_user_addresses(&sample, sample.nr_kernel))
				sample_print(&sample);
			in_exec += is_within("begin_new_exec");
			if (!is_within("exit_mmap") || !is_within("do_exit"))
				continue;
			ASSERT_EQ(sample.nr_kernel, sample.nr)
				sample_print(&sample);
			in_exit++;
		}
		sampler_close(&sampler);
	}
	EXPECT_GE(in_exec, ENOUGH);
	EXPECT_GE(in_exit, ENOUGH);
}

static FRAME void t_yield(void)
{
	sched_yield();
	NO_TAIL_CALL();
}

/* Put a return address of its own all over the stack, where the parent's frames are. */
static FRAME void t_stranger(void)
{
	volatile unsigned long stack[8 * 1024];

	REPEAT(i, ARRAY_SIZE(stack))
		stack[i] = i & 1 ? RETURN_ADDRESS() : (unsigned long)&stack[i + 2];
	for (;;)
		sched_yield();
}

static FRAME pid_t t_start_stranger(void)
{
	pid_t child = fork();

	if (!child)
		t_stranger();
	return child;
}

/* The kernel switches the address space before the task, and an NMI can come in between. */
TEST(switch_of_address_space)
{
	struct perf_event_attr event = have_nmi() ? cycles() : any_clock();
	pid_t stranger;

	REQUIRE_ROOT();
	pin_to_cpu();
	stranger = t_start_stranger();
	event.exclude_callchain_kernel = 1;
	EXPECT_CHAINS(t_yield, { "~ ... t_yield" DRIVEN }, event, .samples = 2000,
		      .may_be_short = true, .whole_cpu = true);
	kill(stranger, SIGKILL);
}

static unsigned int task_flags(pid_t tid)
{
	unsigned int flags = 0;
	char text[256];
	FILE *file;

	snprintf(text, sizeof(text), "/proc/%d/stat", tid);
	file = fopen(text, "r");
	if (!file)
		return 0;
	if (fgets(text, sizeof(text), file))
		sscanf(strrchr(text, ')'), ") %*c %*d %*d %*d %*d %*d %u", &flags);
	fclose(file);
	return flags;
}

/* Return how many samples are of such tasks, or -1 if one of those has a user frame. */
static int count_frameless(unsigned int flag)
{
	int count = 0;

	sampler_stop(&sampler);
	while (sampler_read(&sampler, &sample)) {
		if (!(task_flags(sample.tid) & flag))
			continue;
		/* Older kernels walk from an io_uring worker's zeroed registers. */
		for (unsigned int i = sample.nr_kernel; i < sample.nr; i++) {
			if (sample.entries[i]) {
				sample_print(&sample);
				return -1;
			}
		}
		count++;
	}
	return count;
}

/* A kernel thread borrows the address space of the task before it. */
TEST(kernel_thread_has_no_user_chain)
{
	REQUIRE_ROOT();
	ASSERT_TRUE(sampler_start(&sampler, context_switches(), ALL_TASKS));
	/* This runs a worker on every CPU. */
	REPEAT(i, 4)
		ASSERT_EQ(0, knob_write("/proc/sys/vm/stat_refresh", "1"));
	EXPECT_GT(count_frameless(PF_KTHREAD), 0);
}

TEST(io_uring_worker_has_no_user_chain)
{
	struct io_uring_params params = {
		.flags = IORING_SETUP_SQPOLL | IORING_SETUP_SQ_AFF,
		.sq_thread_cpu = pin_to_cpu(),
		.sq_thread_idle = 1,
	};
	int ring, count = 0;

	REQUIRE_ROOT();
	ring = syscall(SYS_io_uring_setup, 1, &params);
	REQUIRE(ring >= 0, "io_uring");
	while (!count) {
		ASSERT_TRUE(sampler_start(&sampler, any_clock(), ALL_TASKS));
		syscall(SYS_io_uring_enter, ring, 0, 0, IORING_ENTER_SQ_WAKEUP, NULL, 0);
		usleep(5000);
		count = count_frameless(PF_IO_WORKER);
		sampler_close(&sampler);
	}
	EXPECT_GT(count, 0);
}

int main(int argc, char **argv)
{
	return argc == 2 && !strcmp(argv[1], "exit") ? 0 : test_harness_run(argc, argv);
}
