// SPDX-License-Identifier: GPL-2.0
/* In PerfCtl, the event is above five bits: IE, U, S, K and EXL. */
#include "rig.h"

#define CONTROL(event)	((event) << 5 | 0x1f)

static void unknown_cpus_are_left(void)
{
	CHECK_EQ(boot(CPU_34K, 4, false), -ENODEV);
	CHECK_EQ(hw.control[0], 0x1f);
	CHECK_EQ(boot(CPU_24K, 0, false), -ENODEV);
}

static void finds_number_and_width(void)
{
	for (int i = 0; i < 8; i++) {
		int counters = i / 2 + 1;
		bool wide = i % 2;

		CHECK_EQ(boot(CPU_I6400, counters, wide), 0);
		CHECK_EQ(read_c0_cause(), 0);
		for (int n = 0; n < counters; n++) {
			CHECK_EQ(rig_run(HW(CPU_CYCLES, .sample_period = 0x100))->hw.idx, n);
			CHECK_EQ(hw.count[n], wide ? 0x7fffffffffffff00 : 0x7fffff00);
		}
		CHECK(!rig_run(HW(CPU_CYCLES)));
	}
}

static void filters(void)
{
	boot(CPU_I6400, 4, false);
	rig_run(RAW(0x85, .exclude_user = 1));
	rig_run(RAW(0x85, .exclude_kernel = 1));
	rig_run(RAW(0x85, .exclude_hv = 1));
	CHECK_EQ(hw.control[0], 0x10b7);
	CHECK_EQ(hw.control[1], 0x10bc);
	CHECK_EQ(hw.control[2], 0x10bb);
	rig_clear();
	CHECK_EQ(hw.control[0] | hw.control[1] | hw.control[2], 0);
}

static void even_and_odd_events(void)
{
	boot(CPU_74K, 4, false);
	CHECK_EQ(rig_run(HW(BRANCH_MISSES))->hw.idx, 1);
	CHECK_EQ(rig_run(HW(BRANCH_MISSES))->hw.idx, 3);
	CHECK(!rig_run(HW(BRANCH_MISSES)));
	CHECK_EQ(rig_run(HW(BRANCH_INSTRUCTIONS))->hw.idx, 0);
	CHECK_EQ(hw.control[0], CONTROL(39));
	CHECK_EQ(hw.control[3], CONTROL(39));

	boot(CPU_24K, 2, false);
	CHECK_EQ(GROUP_ERROR(RAW(0x02), RAW(0x09)), EINVAL);
	CHECK_EQ(GROUP_ERROR(RAW(0x82), RAW(0x89)), EINVAL);
	CHECK_EQ(GROUP_ERROR(RAW(0x02), RAW(0x89)), 0);
	CHECK_EQ(GROUP_ERROR(RAW(11), RAW(11)), 0);
	CHECK_EQ(GROUP_ERROR(RAW(0x100)), EINVAL);
}

static void running_event_moves_and_keeps_its_count(void)
{
	struct perf_event *cycles;

	boot(CPU_24K, 2, false);
	cycles = rig_run(HW(CPU_CYCLES, .sample_period = 100));
	hw.count[0] += 30;
	CHECK_EQ(rig_run(HW(BRANCH_INSTRUCTIONS))->hw.idx, 0);
	CHECK_EQ(hw.control[0], CONTROL(2));
	CHECK_EQ(hw.control[1], CONTROL(0));
	CHECK_EQ(hw.count[1], 0x80000000 - 70);
	CHECK_EQ(local64_read(&cycles->count), 30);
}

static void instructions_on_the_5k_have_two_numbers(void)
{
	boot(CPU_5KE, 2, false);
	rig_run(HW(INSTRUCTIONS));
	CHECK_EQ(hw.control[1], CONTROL(1));
	rig_run(HW(BRANCH_MISSES));
	CHECK_EQ(hw.control[0], CONTROL(15));
	CHECK_EQ(hw.control[1], CONTROL(8));
	CHECK_EQ(GROUP_ERROR(RAW(16)), EINVAL);
}

/* The stock driver has no table for the 5K. These are libpfm's, for counters 0 and 1. */
static void events_of_the_5k(void)
{
	static const struct { const char *name; int number[2]; } known[] = {
		{ "insns_fetched", { 1, -1 } }, { "load_insns", { 2, 2 } },
		{ "store_insns", { 3, 3 } }, { "sc_insns", { 4, 4 } },
		{ "sc_failures", { 5, -1 } }, { "fpu_insns", { -1, 5 } },
		{ "dcache_evictions", { -1, 6 } }, { "itlb_misses", { 7, -1 } },
		{ "tlb_exceptions", { -1, 7 } }, { "dtlb_misses", { 8, -1 } },
		{ "icache_misses", { 9, -1 } }, { "dcache_misses", { -1, 9 } },
		{ "insns_scheduled", { 10, -1 } }, { "conflict_stalls", { -1, 10 } },
		{ "dual_issued_insns", { 14, -1 } }, { "cop2_insns", { -1, 15 } },
	};

	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		const struct pmc_event *row;

		tap_context("%s", known[i].name);
		boot(CPU_5KE, 2, false);
		for (row = rig_pmu->events[0]; strcmp(row->name ?: "", known[i].name); row++)
			CHECK(row->valid);
		rig_run(RAW(row->code));
		rig_run(RAW(row->code));
		for (int n = 0; n < 2; n++)
			CHECK_EQ(hw.control[n], known[i].number[n] < 0 ? 0 : CONTROL(known[i].number[n]));
	}
}

/* Count @events more on counter 0, and take the interrupt if there is one. */
static void advance(u64 events)
{
	hw.count[0] += events;
	if (read_c0_cause())
		CHECK_EQ(hw.handler ? hw.handler(hw.irq, NULL) : perf_irq(), IRQ_HANDLED);
	CHECK_EQ(read_c0_cause(), 0);
}

static void octeon_counts_and_samples(void)
{
	struct perf_event *event;

	boot(CPU_CAVIUM_OCTEON2, 2, true);
	event = rig_run(HW(INSTRUCTIONS, .sample_period = 5000000000));
	rig_run(HW(CPU_CYCLES));
	CHECK_EQ(hw.control[0], CONTROL(3));
	CHECK_EQ(hw.control[1], CONTROL(1));

	for (int i = 0; i < 100; i++)
		advance(700000000);
	pmc_read(event);
	CHECK_EQ(local64_read(&event->count), 70000000000);
	CHECK_EQ(event->samples, 14);
}

static int board_irq(void)
{
	return 42;
}

static void own_interrupt_line(void)
{
	boot(CPU_24K, 2, false);
	CHECK_EQ(hw.irq, MIPS_CPU_IRQ_BASE + 6);
	get_c0_perfcount_int = board_irq;
	boot(CPU_24K, 2, false);
	CHECK_EQ(hw.irq, 42);
	CHECK(!perf_irq);
}

static void interrupt_shared_with_the_timer(void)
{
	struct perf_event *event;

	cp0_perfcount_irq = -1;
	boot(CPU_24K, 2, false);
	CHECK(!hw.handler);
	event = rig_run(HW(CPU_CYCLES, .sample_period = 100));
	advance(99);
	CHECK_EQ(perf_irq(), IRQ_NONE);
	advance(1);
	CHECK_EQ(event->samples, 1);
	CHECK_EQ(hw.irq_works, 1);
}

int main(void)
{
	static const struct tap_test tests[] = {
		TEST(unknown_cpus_are_left), TEST(finds_number_and_width), TEST(filters),
		TEST(even_and_odd_events), TEST(running_event_moves_and_keeps_its_count),
		TEST(instructions_on_the_5k_have_two_numbers), TEST(events_of_the_5k),
		TEST(octeon_counts_and_samples), TEST(own_interrupt_line),
		TEST(interrupt_shared_with_the_timer),
	};

	return tap_run("mips", tests, ARRAY_SIZE(tests));
}
