// SPDX-License-Identifier: GPL-2.0
/* Samples: how many, where, and when they stop. */
#include <poll.h>

#include "sampler.h"

#define LENGTH		(100 * MILLION)
#define PERIOD		500009ULL
#define DUE		(LENGTH / PERIOD)

#define MAX_RATE	"/proc/sys/kernel/perf_event_max_sample_rate"
#define MAX_PERCENT	"/proc/sys/kernel/perf_cpu_time_max_percent"

FIXTURE(sampling) {};

FIXTURE_SETUP(sampling)
{
	need_counters(_metadata);
}

FIXTURE_TEARDOWN(sampling) {}

TEST_F(sampling, period)
{
	struct sampler sampler = sampler_of(open_self(every(PERIOD, instructions())));
	struct tally tally;

	spin_with(sampler.fd, LENGTH);
	tally = tally_of(sampler);
	EXPECT_WITHIN(DUE, tally.samples, 3);
	EXPECT_WITHIN(tally.samples, tally.in_spin, 3);
	EXPECT_EQ(tally.samples * PERIOD, tally.periods);
	EXPECT_WITHIN(LENGTH, count_of(sampler.fd), 0.1);
}

/* Each slice of the task is shorter than the period. */
TEST_F(sampling, period_outlives_a_context_switch)
{
	struct sampler sampler = sampler_of(open_self(every(PERIOD, instructions())));

	enable(sampler.fd);
	for (int i = 0; i < 250; i++) {
		spin(MILLION / 5);
		usleep(50);
	}
	EXPECT_WITHIN(50 * MILLION / PERIOD, tally_of(sampler).samples, 3);
}

TEST_F(sampling, two_periods_at_once)
{
	struct sampler fast = sampler_of(open_self(every(PERIOD, instructions())));
	struct sampler slow = sampler_of(open_member(every(2 * PERIOD, instructions()), fast.fd));

	spin_with(fast.fd, LENGTH);
	EXPECT_WITHIN(DUE, tally_of(fast).samples, 3);
	EXPECT_WITHIN(DUE / 2, tally_of(slow).samples, 3);
}

TEST_F(sampling, cycles)
{
	struct sampler sampler =
		sampler_of(open_self(every(PERIOD, generic(PERF_COUNT_HW_CPU_CYCLES))));
	struct tally tally;

	enable(sampler.fd);
	while (count_of(sampler.fd) < 200 * PERIOD)
		spin(10 * MILLION);
	disable(sampler.fd);
	tally = tally_of(sampler);
	EXPECT_WITHIN(count_of(sampler.fd) / PERIOD, tally.samples, 3);
	EXPECT_WITHIN(tally.samples, tally.in_spin, 5);
}

TEST_F(sampling, cpu)
{
	struct sampler sampler = sampler_of(open_event(every(PERIOD, instructions()), -1, 0, -1));

	enable(sampler.fd);
	reap(spin_in_child(LENGTH));
	disable(sampler.fd);
	EXPECT_WITHIN(DUE, tally_of(sampler).in_spin, 3);
}

TEST_F(sampling, kernel_only)
{
	struct sampler sampler =
		sampler_of(open_self(every(PERIOD / 5, in_kernel(instructions()))));
	struct tally tally;

	enable(sampler.fd);
	while (count_of(sampler.fd) < 20 * PERIOD) {
		work_in_kernel();
		spin(10 * MILLION);
	}
	disable(sampler.fd);
	tally = tally_of(sampler);
	EXPECT_WITHIN(count_of(sampler.fd) / (PERIOD / 5), tally.samples, 5);
	/* An interrupt that had to wait may find the task back in user space. */
	EXPECT_WITHIN(tally.samples, tally.in_kernel, 10);
}

TEST_F(sampling, change_of_period)
{
	struct sampler sampler = sampler_of(open_self(every(100 * LENGTH, instructions())));
	uint64_t period = PERIOD;

	enable(sampler.fd);
	spin(LENGTH / 10);
	ASSERT_EQ(0, ioctl(sampler.fd, PERF_EVENT_IOC_PERIOD, &period));
	spin(LENGTH);
	EXPECT_WITHIN(DUE, tally_of(sampler).samples, 3);
}

TEST_F_TIMEOUT(sampling, period_past_32_bits, LONG_TIMEOUT)
{
	struct sampler sampler = sampler_of(open_self(every(4400 * MILLION, instructions())));

	spin_with(sampler.fd, 4500 * MILLION);
	EXPECT_EQ(1, tally_of(sampler).samples);
	EXPECT_WITHIN(4400 * MILLION, tally_of(sampler).last_count, 0.1);
}

static void spin_for(int fd, uint64_t milliseconds)
{
	uint64_t end = reading_of(fd).running + milliseconds * MILLION;

	while (reading_of(fd).running < end)
		spin(MILLION);
}

/* The rate is per second that the task runs, so the machine's load has no say. */
TEST_F(sampling, frequency)
{
	struct perf_event_attr attr = every(1000, generic(PERF_COUNT_HW_CPU_CYCLES));
	struct sampler sampler;
	uint64_t settled;

	attr.freq = 1;
	sampler = sampler_of(open_self(attr));
	enable(sampler.fd);
	spin_for(sampler.fd, 300);
	settled = tally_of(sampler).samples;
	spin_for(sampler.fd, 1000);
	EXPECT_WITHIN(1000, tally_of(sampler).samples - settled, 10);
}

TEST_F(sampling, stops_at_its_limit)
{
	struct sampler sampler = sampler_of(open_self(every(PERIOD, instructions())));

	ASSERT_EQ(0, ioctl(sampler.fd, PERF_EVENT_IOC_REFRESH, 3));
	spin(LENGTH / 5);
	EXPECT_EQ(3, tally_of(sampler).samples);
	EXPECT_WITHIN(3 * PERIOD, count_of(sampler.fd), 3);
}

TEST_F(sampling, wakes_its_reader)
{
	struct perf_event_attr attr = every(PERIOD, instructions());
	struct pollfd reader = { .events = POLLIN };

	attr.wakeup_events = 1;
	reader.fd = sampler_of(open_self(attr)).fd;
	spin_with(reader.fd, MILLION);
	EXPECT_EQ(1, poll(&reader, 1, 5000));
}

FIXTURE(throttling) {
	long rate, percent;
};

/* The kernel takes a new rate only while it is also minding the time spent. */
static bool set_limits(long rate, long percent)
{
	return write_number(MAX_PERCENT, 25) && write_number(MAX_RATE, rate) &&
	       write_number(MAX_PERCENT, percent);
}

FIXTURE_SETUP(throttling)
{
	need_counters(_metadata);
	self->rate = read_number(MAX_RATE);
	self->percent = read_number(MAX_PERCENT);
	ASSERT_TRUE(set_limits(2000, 0));
}

FIXTURE_TEARDOWN_PARENT(throttling)
{
	EXPECT_TRUE(!self->rate || set_limits(self->rate, self->percent));
}

TEST_F(throttling, holds_the_rate_and_resumes)
{
	struct sampler sampler = sampler_of(open_self(every(2000, instructions())));
	struct tally tally;

	enable(sampler.fd);
	spin_for(sampler.fd, 200);
	disable(sampler.fd);
	tally = tally_of(sampler);
	EXPECT_GE(tally.throttles, 10);
	EXPECT_GE(tally.unthrottles + 1, tally.throttles);
	EXPECT_WITHIN(2000 * reading_of(sampler.fd).running / (1000 * MILLION), tally.samples, 30);
}

TEST_F(throttling, spares_the_neighbour)
{
	struct sampler sampler = sampler_of(open_self(every(2000, instructions())));
	int neighbour = open_self(instructions());

	ASSERT_GE(neighbour, 0);
	enable(sampler.fd);
	spin_with(neighbour, LENGTH / 2);
	EXPECT_GT(tally_of(sampler).throttles, 0);
	EXPECT_WITHIN(LENGTH / 2, count_of(neighbour), 0.1);
}

TEST_HARNESS_MAIN
