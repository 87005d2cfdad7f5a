// SPDX-License-Identifier: GPL-2.0
/* The TSC class, against RDTSC and against the stock driver's msr/tsc/. */
#include <x86intrin.h>

#include "pmus.h"

#define LENGTH		(50 * MILLION)
#define NAP_US		200000
#define NR_READERS	16

FIXTURE(tsc) {};
FIXTURE_TEARDOWN(tsc) {}

FIXTURE_SETUP(tsc)
{
	need_pmu(_metadata, "tsc");
}

static struct perf_event_attr ticks(void)
{
	return event_of("tsc", 0);
}

TEST_F(tsc, cpu_event_counts_through_sleep)
{
	int fd = open_event(ticks(), -1, 0, -1);
	uint64_t start = __rdtsc();

	ASSERT_GE(fd, 0);
	enable(fd);
	spin(LENGTH);
	usleep(NAP_US);
	disable(fd);
	EXPECT_WITHIN(__rdtsc() - start, count_of(fd), 0.1);
}

TEST_F(tsc, task_event_stops_in_sleep)
{
	int fd = open_self(ticks());
	uint64_t start = __rdtsc();

	ASSERT_GE(fd, 0);
	enable(fd);
	usleep(NAP_US);
	disable(fd);
	EXPECT_GT(count_of(fd), 0);
	EXPECT_LT(count_of(fd), (__rdtsc() - start) / 100);
}

TEST_F(tsc, agrees_with_the_stock_driver)
{
	for (pid_t pid = -1; pid <= 0; pid++) {
		int ours = open_event(ticks(), pid, 0, -1);
		struct perf_event_attr attr = event_of("msr", 0);
		int stock;

		attr.disabled = 0;
		stock = open_event(attr, pid, 0, ours);
		ASSERT_GE(ours, 0);
		ASSERT_GE(stock, 0);
		spin_with(ours, LENGTH);
		EXPECT_GT(count_of(stock), 0);
		EXPECT_WITHIN(count_of(stock), count_of(ours), 0.1);
	}
}

TEST_F(tsc, joins_a_hardware_group_and_takes_no_counter)
{
	int leader = open_self(instructions()), readers[NR_READERS];

	ASSERT_GE(leader, 0);
	for (int i = 0; i < NR_READERS; i++) {
		readers[i] = open_member(ticks(), leader);
		ASSERT_GE(readers[i], 0);
	}
	spin_with(leader, LENGTH);
	EXPECT_WITHIN(LENGTH, count_of(leader), 0.1);
	for (int i = 0; i < NR_READERS; i++)
		EXPECT_GT(count_of(readers[i]), 0);
}

/* Events start and stop one after another, so compare them over a time when none does. */
TEST_F(tsc, many_readers_agree)
{
	uint64_t before[NR_READERS], start, elapsed;
	int readers[NR_READERS];

	for (int i = 0; i < NR_READERS; i++) {
		readers[i] = open_event(ticks(), -1, 0, -1);
		ASSERT_GE(readers[i], 0);
		enable(readers[i]);
	}
	start = __rdtsc();
	for (int i = 0; i < NR_READERS; i++)
		before[i] = count_of(readers[i]);
	spin(10 * LENGTH);
	elapsed = __rdtsc() - start;
	for (int i = 0; i < NR_READERS; i++)
		EXPECT_WITHIN(elapsed, count_of(readers[i]) - before[i], 0.1);
}

TEST_F(tsc, refuses_what_it_cannot_do)
{
	struct perf_event_attr sampling = ticks(), filtered = ticks();

	sampling.sample_period = MILLION;
	filtered.exclude_kernel = 1;
	EXPECT_EQ(-EOPNOTSUPP, open_self(sampling));
	EXPECT_EQ(-EINVAL, open_self(filtered));
	EXPECT_EQ(-EINVAL, open_self(event_of("tsc", 1)));
}

TEST_HARNESS_MAIN
