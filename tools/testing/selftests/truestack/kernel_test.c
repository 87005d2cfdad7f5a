// SPDX-License-Identifier: GPL-2.0
/*
 * Kernel chains are exact, across interrupts and exceptions and on into user space. The known
 * paths are those of drivers/perf/truestack/selftest.c.
 */
#include <fcntl.h>

#include "builds.h"
#include "lib/jit.h"
#include "lib/offsets.h"

#define DRIVER		"/sys/kernel/debug/truestack_selftest/"
#define DRIVER_EVENT	"truestack/truestack_selftest"

/* Pieces of paths */
#define TRACEPOINT	"[perf_trace_*] [__traceiter_*] "
#define INNER		"truestack_test_inner truestack_test_outer "
#define LEAF		"truestack_test_leaf " INNER
#define TIMER		TRACEPOINT "truestack_test_fire truestack_test_timer ... "
#define SYSCALL		"... " SYSCALL_ENTRY " / "
#define WRITE		"truestack_test_write full_proxy_write vfs_write ksys_write " SYSCALL \
			"*write t_write" DRIVEN

static bool have_kallsyms;
static int scenario;

static FRAME void t_write(void)
{
	static char page[1 << 16] __attribute__((aligned(1 << 16)));

	madvise(page, sizeof(page), MADV_DONTNEED);
	sink += write(scenario, page, 1);
}

static bool choose(const char *name)
{
	char path[128];

	snprintf(path, sizeof(path), DRIVER "%s", name);
	scenario = open(path, O_WRONLY);
	return have_kallsyms && scenario >= 0;
}

#define REQUIRE_SCENARIO(name) REQUIRE(choose(name), "root and CONFIG_TRUESTACK_SELFTEST")

TEST(leaf_prologues_and_epilogues)
{
	REQUIRE_SCENARIO("calls");
	EXPECT_CHAINS(t_write, { "~ " LEAF WRITE }, any_clock(), "truestack_test_*");
}

TEST(interrupts_off)
{
	REQUIRE_SCENARIO("irqs_off");
	REQUIRE(have_nmi(), "a PMU that interrupts by NMI");
	EXPECT_CHAINS(t_write, { "~ " LEAF WRITE }, cycles(), "truestack_test_*");
}

TEST(interrupt_into_leaf)
{
	REQUIRE_SCENARIO("interrupt");
	EXPECT_CHAINS(t_write, { TIMER "hrtimer_interrupt ... " LEAF WRITE },
		      tracepoint(DRIVER_EVENT));
}

TEST(softirq_into_leaf)
{
	REQUIRE_SCENARIO("softirq");
	EXPECT_CHAINS(t_write, { TIMER "hrtimer_run_softirq ... " LEAF WRITE },
		      tracepoint(DRIVER_EVENT));
}

TEST(interrupt_into_softirq_into_leaf)
{
	REQUIRE_SCENARIO("nested");
	EXPECT_CHAINS(t_write, { TIMER "hrtimer_interrupt ... " LEAF
				 "truestack_test_timer ... hrtimer_run_softirq ... " LEAF WRITE },
		      tracepoint(DRIVER_EVENT));
}

TEST(page_fault_into_leaf)
{
	REQUIRE_SCENARIO("fault");
	EXPECT_CHAINS(t_write, { "... handle_mm_fault ... truestack_test_store " WRITE,
				 "... " SYSCALL "*madvise t_write" DRIVEN },
		      tracepoint("kmem/mm_page_alloc"));
}

/* The tick is a timer too. */
TEST(interrupt_into_user_space)
{
	REQUIRE(have_kallsyms && have_tracepoint("timer/hrtimer_expire_entry"), "root and tracing");
	EXPECT_CHAINS(t_call_spin,
		      { "... hrtimer_interrupt ... / ~ t_spin t_call_spin" DRIVEN,
			"... / ~ t_spin t_call_spin" DRIVEN },
		      tracepoint("timer/hrtimer_expire_entry"));
}

#define USLEEP	"[*syscall_cancel*] [*syscall_cancel*] [*clock_nanosleep*] *clock_nanosleep* " \
		"[*nanosleep*] *nanosleep* usleep t_sleep_in_alloca t_sleep" DRIVEN
#define SLEEP	"__schedule schedule do_nanosleep hrtimer_nanosleep " SYSCALL USLEEP

TEST_F(build, blocked_at_sched_switch)
{
	REQUIRE(have_kallsyms && have_tracepoint("sched/sched_switch"), "root and tracing");
	EXPECT_CHAINS(variant->shapes->sleep, { TRACEPOINT SLEEP },
		      tracepoint("sched/sched_switch"), .filter = "prev_state == 1");
}

TEST(bpf_from_interrupt_into_leaf)
{
	REQUIRE(have_kallsyms && have_bpf(), "root and BPF");
	REQUIRE_SCENARIO("interrupt");
	EXPECT_CHAINS(t_write, { TIMER LEAF WRITE }, bpf_at(DRIVER_EVENT));
}

TEST(bpf_in_system_call)
{
	REQUIRE(have_kallsyms && have_bpf(), "root and BPF");
	EXPECT_CHAINS(shapes_O2.sleep, { "? " SYSCALL USLEEP }, bpf_at("raw_syscalls/sys_enter"));
}

#define PROBED "truestack_test_inner"
/* Under KASAN only a few in a hundred are in that function. */
#define OFFSET_SAMPLES 1000

TEST(kprobe_on_first_instruction)
{
	REQUIRE_SCENARIO("interrupt");
	EXPECT_CHAINS(t_write, { INNER WRITE }, kprobe(PROBED, 0));
}

/*
 * The kernel refuses to probe some instructions, such as delay slots. MIPS
 * accepts their branches, but then skips the instruction under each later probe.
 */
static bool can_probe(unsigned int offset)
{
	return event_opens(kprobe(PROBED, offset)) &&
	       (!DELAY_SLOT || event_opens(kprobe(PROBED, offset + DELAY_SLOT)));
}

#define OPTIMIZE_KPROBES "/proc/sys/debug/kprobes-optimization"

FIXTURE(anywhere) {
	long long optimized;
};

/* Once POWER has optimised a kprobe, it loses what the instruction adds to the stack pointer. */
FIXTURE_SETUP(anywhere)
{
	self->optimized = knob_read(OPTIMIZE_KPROBES);
#ifdef __powerpc__
	knob_write(OPTIMIZE_KPROBES, "0");
#endif
}

FIXTURE_TEARDOWN_PARENT(anywhere)
{
	if (self->optimized > 0)
		knob_write(OPTIMIZE_KPROBES, "1");
}

TEST_F(anywhere, kprobe_on_any_instruction)
{
	unsigned int probed = 0;

	REQUIRE_SCENARIO("calls");
	EXPECT_CHAINS(t_write, { "~ " INNER WRITE }, any_clock(), PROBED, .observe = offsets_note,
		      .samples = OFFSET_SAMPLES);
	REQUIRE_SCENARIO("interrupt");
	REPEAT(offset, MAX_OFFSET) {
		if (!offset_was_sampled(offset) || !can_probe(offset))
			continue;
		/* x86 gives the address after the int3, which may be in the next function. */
		symbol_define("probe", sampled_function + offset, 2);
		EXPECT_CHAINS(t_write, { "probe truestack_test_outer " WRITE },
			      kprobe(PROBED, offset));
		probed++;
	}
	EXPECT_GT(probed, 1);
}

/* Each walk faults at this function's caller, and the child is freed in a softirq. */
static FRAME void t_fork_and_write_hidden(void)
{
	pid_t child = fork();

	if (!child)
		_exit(0);
	succeeds(child);
	mprotect(JIT_START, JIT_SIZE, PROT_NONE);
	t_write();
	mprotect(JIT_START, JIT_SIZE, PROT_READ | PROT_EXEC);
}

/* The kernel crashes if it takes either for an event of the instruction that a kprobe steps. */
TEST_F(anywhere, interrupt_into_kprobe)
{
	unsigned int probed = 0;

	REQUIRE_SCENARIO("calls");
	EXPECT_CHAINS(t_write, { "~ " INNER WRITE }, any_clock(), PROBED, .observe = offsets_note,
		      .samples = OFFSET_SAMPLES);
	REPEAT(offset, MAX_OFFSET) {
		struct perf_event_attr counter = kprobe(PROBED, offset);

		counter.sample_period = 0;
		if (offset_was_sampled(offset) && can_probe(offset))
			probed += event_open(counter, THIS_TASK) >= 0;
	}
	ASSERT_GT(probed, 1);
	jit_callee = t_fork_and_write_hidden;
	jit_map();
	jit_install(0, t_narrow);
	EXPECT_CHAINS(t_run_jit,
		      { "*write t_write t_fork_and_write_hidden t_jit t_run_jit" DRIVEN },
		      any_clock_user_chain(), "truestack_test_*", .samples = 2000,
		      .may_be_short = true);
}

TEST(return_probe_in_mid_chain)
{
	REQUIRE_SCENARIO("interrupt");
	ASSERT_GE(event_open(kretprobe(PROBED), THIS_TASK), 0);
	ASSERT_GE(event_open(kretprobe("truestack_test_write"), THIS_TASK), 0);
	EXPECT_CHAINS(t_write, { TIMER LEAF WRITE }, tracepoint(DRIVER_EVENT));
}

TEST(return_probe_itself)
{
	REQUIRE_SCENARIO("interrupt");
	EXPECT_CHAINS(t_write, { "truestack_test_outer " WRITE }, kretprobe(PROBED));
}

FIXTURE(graph_tracer) {};

FIXTURE_SETUP(graph_tracer)
{
	REQUIRE_SCENARIO("interrupt");
	REQUIRE(!knob_write(TRACING "set_ftrace_filter", "truestack_test_* vfs_write\n"),
		"the function tracer");
	ASSERT_EQ(0, knob_write(TRACING "current_tracer", "function_graph"));
}

FIXTURE_TEARDOWN(graph_tracer)
{
	knob_write(TRACING "current_tracer", "nop");
	knob_write(TRACING "set_ftrace_filter", "\n");
}

TEST_F(graph_tracer, in_mid_chain)
{
	EXPECT_CHAINS(t_write, { TIMER LEAF WRITE }, tracepoint(DRIVER_EVENT));
}

static FRAME void t_system_calls(void)
{
	close(open("/proc/self/stat", O_RDONLY));
	sink += getppid();
}

/* Here nothing is known of the kernel's part but that it must hold no zero or doubled entry. */
TEST(user_part_of_any_kernel_sample)
{
	REQUIRE(have_kallsyms, "root");
	EXPECT_CHAINS(t_system_calls, { "~ ... / ~ ... t_system_calls" DRIVEN }, any_clock(),
		      .samples = 500);
}

int main(int argc, char **argv)
{
	have_kallsyms = !geteuid() && symbols_load_kernel();
	return test_harness_run(argc, argv);
}
