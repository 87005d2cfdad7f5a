// SPDX-License-Identifier: GPL-2.0
/* The counters' interrupt as an NMI: where it reaches, and whom. */
#include <asm/perf_regs.h>
#include <asm/processor-flags.h>

#include "sampler.h"

#define LENGTH		(50 * MILLION)
#define PERIOD		100003ULL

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
		SKIP_NOW("no CPU 1");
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

TEST_HARNESS_MAIN
