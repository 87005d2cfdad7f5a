// SPDX-License-Identifier: GPL-2.0
/* The uncore of Nehalem and Westmere. Our driver and the stock one must both pass. */
#include "pmus.h"

#define CLOCKTICKS	0xff
#define READ_QUEUE_BUSY	0x0101
#define NR_PROGRAMMABLE	8
#define NAP_US		100000

#define CPUMASK		PMUS "uncore/cpumask"
#define CPU(n, file)	"/sys/devices/system/cpu/cpu" #n "/" file

FIXTURE(uncore) {};
FIXTURE_TEARDOWN(uncore) {}

FIXTURE_SETUP(uncore)
{
	need_pmu(_metadata, "uncore");
}

static int open_uncore(uint64_t config, int cpu, int leader)
{
	struct perf_event_attr attr = event_of("uncore", config);

	attr.disabled = leader < 0;
	return open_event(attr, -1, cpu, leader);
}

/* What an enabled event counts in a second, measured over a nap. */
static uint64_t rate_of(int fd)
{
	struct reading before = reading_of(fd), after;

	usleep(NAP_US);
	after = reading_of(fd);
	return 1e9 * (after.count - before.count) / (after.running - before.running);
}

/* The clock's rate is for comparing one driver with the other. */
TEST_F(uncore, clock_is_steady_and_stops)
{
	int fd = open_uncore(CLOCKTICKS, 0, -1);
	uint64_t rate, count;

	ASSERT_GE(fd, 0);
	enable(fd);
	rate = rate_of(fd);
	TH_LOG("%lu ticks a second", rate);
	EXPECT_GT(rate, 100 * MILLION);
	EXPECT_WITHIN(rate, rate_of(fd), 0.1);

	disable(fd);
	count = count_of(fd);
	usleep(NAP_US);
	EXPECT_EQ(count, count_of(fd));
}

TEST_F(uncore, a_group_has_one_fixed_and_eight_programmable)
{
	int clock = open_uncore(CLOCKTICKS, 0, -1), busy[NR_PROGRAMMABLE];

	ASSERT_GE(clock, 0);
	EXPECT_EQ(-EINVAL, open_uncore(CLOCKTICKS, 0, clock));
	for (int i = 0; i < NR_PROGRAMMABLE; i++) {
		busy[i] = open_uncore(READ_QUEUE_BUSY, 0, clock);
		ASSERT_GE(busy[i], 0);
	}
	EXPECT_EQ(-EINVAL, open_uncore(READ_QUEUE_BUSY, 0, clock));

	spin_with(clock, 50 * MILLION);
	EXPECT_GT(count_of(busy[0]), 0);
	EXPECT_LE(count_of(busy[0]), count_of(clock) * 1.001);
	for (int i = 1; i < NR_PROGRAMMABLE; i++)
		EXPECT_WITHIN(count_of(busy[0]), count_of(busy[i]), 0.1);
}

TEST_F(uncore, neither_samples_nor_follows_a_task)
{
	struct perf_event_attr sampling = event_of("uncore", CLOCKTICKS);

	sampling.sample_period = MILLION;
	EXPECT_LT(open_event(sampling, -1, 0, -1), 0);
	EXPECT_EQ(-EINVAL, open_self(event_of("uncore", CLOCKTICKS)));
}

/* CPU 0 cannot go offline, so this needs a second package, of CPUs 2 and 3. */
FIXTURE(package) {
	bool usable;
};

FIXTURE_SETUP(package)
{
	char cpus[32];

	need_pmu(_metadata, "uncore");
	self->usable = read_line(CPU(2, "topology/package_cpus_list"), cpus, sizeof(cpus)) &&
		       !strcmp(cpus, "2-3");
	if (!self->usable)
		SKIP_NOW("CPUs 2 and 3 are not a package");
}

FIXTURE_TEARDOWN_PARENT(package)
{
	EXPECT_TRUE(!self->usable ||
		    (write_number(CPU(2, "online"), 1) && write_number(CPU(3, "online"), 1)));
}

#define EXPECT_CPUMASK(expected) do {				\
	char _cpus[32];						\
								\
	ASSERT_TRUE(read_line(CPUMASK, _cpus, sizeof(_cpus)));	\
	EXPECT_STREQ(expected, _cpus);				\
} while (0)

TEST_F_TIMEOUT(package, events_move_with_the_cpumask, LONG_TIMEOUT)
{
	int fd = open_uncore(CLOCKTICKS, 3, -1);
	uint64_t rate;

	ASSERT_GE(fd, 0);
	enable(fd);
	rate = rate_of(fd);
	EXPECT_CPUMASK("0,2");

	ASSERT_TRUE(write_number(CPU(2, "online"), 0));
	EXPECT_CPUMASK("0,3");
	EXPECT_WITHIN(rate, rate_of(fd), 0.1);

	ASSERT_TRUE(write_number(CPU(2, "online"), 1));
	EXPECT_CPUMASK("0,3");
	ASSERT_TRUE(write_number(CPU(3, "online"), 0));
	EXPECT_CPUMASK("0,2");
	EXPECT_WITHIN(rate, rate_of(fd), 0.1);
	EXPECT_WITHIN(rate, 1e9 * count_of(fd) / reading_of(fd).running, 1);
}

TEST_F_TIMEOUT(package, counts_again_after_being_empty, LONG_TIMEOUT)
{
	int first = open_uncore(CLOCKTICKS, 0, -1), second;

	ASSERT_TRUE(write_number(CPU(2, "online"), 0));
	ASSERT_TRUE(write_number(CPU(3, "online"), 0));
	EXPECT_CPUMASK("0");
	ASSERT_TRUE(write_number(CPU(2, "online"), 1));
	EXPECT_CPUMASK("0,2");

	second = open_uncore(CLOCKTICKS, 2, -1);
	ASSERT_GE(first, 0);
	ASSERT_GE(second, 0);
	enable(first);
	enable(second);
	EXPECT_WITHIN(rate_of(first), rate_of(second), 0.1);
}

TEST_HARNESS_MAIN
