// SPDX-License-Identifier: GPL-2.0
/* The counters' interrupt as an NMI: where it reaches, whom it reaches, and the watchdog. */
#include <asm/perf_regs.h>
#include <asm/processor-flags.h>
#include <time.h>

#include "sampler.h"

#define LENGTH		(50 * MILLION)
#define PERIOD		100003ULL
#define WATCHDOG	"/proc/sys/kernel/nmi_watchdog"
#define THRESHOLD	"/proc/sys/kernel/watchdog_thresh"

FIXTURE(nmi) {};
FIXTURE_TEARDOWN(nmi) {}

FIXTURE_SETUP(nmi)
{
	need_counters(_metadata);
}

TEST_F(nmi, samples_where_interrupts_are_off)
{
	struct perf_event_attr attr = in_kernel(instructions());
	const struct { struct perf_event_header header; uint64_t abi, flags; } *record;
	unsigned int masked = 0;
	struct sampler sampler;

	attr.sample_period = 1009;
	attr.sample_type = PERF_SAMPLE_REGS_INTR;
	attr.sample_regs_intr = 1 << PERF_REG_X86_FLAGS;
	sampler = sampler_of(open_self(attr));
	enable(sampler.fd);
	for (int i = 0; i < 1000; i++)
		sched_yield();
	disable(sampler.fd);

	while ((record = ring_next(&sampler.ring)))
		masked += record->header.type == PERF_RECORD_SAMPLE &&
			  !(record->flags & X86_EFLAGS_IF);
	EXPECT_GT(masked, 10);
}

/* On a Pentium 4 with Hyper-Threading these two CPUs share every register. */
TEST_F_TIMEOUT(nmi, two_cpus_sample_apart, LONG_TIMEOUT)
{
	struct sampler samplers[2];
	pid_t child;

	if (!move_to(1))
		SKIP(return, "no CPU 1");
	for (int cpu = 0; cpu < 2; cpu++) {
		samplers[cpu] = sampler_of(open_event(every(PERIOD, instructions()), -1, cpu, -1));
		enable(samplers[cpu].fd);
	}
	child = spin_in_child(2 * LENGTH);
	ASSERT_TRUE(move_to(0));
	spin(LENGTH);
	reap(child);

	for (int cpu = 0; cpu < 2; cpu++)
		EXPECT_WITHIN((cpu + 1) * LENGTH / PERIOD, tally_of(samplers[cpu]).in_spin, 3);
}

FIXTURE(watchdog) {
	long was_on, threshold;
};

FIXTURE_SETUP(watchdog)
{
	self->was_on = -1;
	if (!need_counters(_metadata))
		return;
	self->was_on = read_number(WATCHDOG);
	self->threshold = read_number(THRESHOLD);
	if (self->was_on < 0)
		SKIP(return, "no NMI watchdog in this kernel");
}

FIXTURE_TEARDOWN(watchdog)
{
	EXPECT_TRUE(self->was_on < 0 || (write_number(WATCHDOG, self->was_on) &&
					 write_number(THRESHOLD, self->threshold)));
}

/* The counter interrupts that CPU 0 has served. */
static long nmis_served(void)
{
	FILE *file = fopen("/proc/interrupts", "r");
	char line[4096];
	long count = -1;

	must(file, "/proc/interrupts");
	while (fgets(line, sizeof(line), file) && sscanf(line, " PMI: %ld", &count) != 1)
		;
	fclose(file);
	return count;
}

static void stay_busy(time_t seconds)
{
	for (time_t end = time(NULL) + seconds; time(NULL) <= end;)
		spin(MILLION);
}

/* With a threshold of one second, a busy CPU gets the watchdog's NMI about once a second. */
TEST_F_TIMEOUT(watchdog, barks_beside_a_counting_event, LONG_TIMEOUT)
{
	int fd = open_self(instructions());
	long before;

	ASSERT_TRUE(write_number(THRESHOLD, 1));
	ASSERT_TRUE(write_number(WATCHDOG, 1));
	before = nmis_served();
	stay_busy(3);
	EXPECT_GE(nmis_served() - before, 2);

	spin_with(fd, LENGTH);
	EXPECT_WITHIN(LENGTH, count_of(fd), 0.1);
}

TEST_HARNESS_MAIN
