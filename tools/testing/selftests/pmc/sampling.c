// SPDX-License-Identifier: GPL-2.0
/* Samples: how many, where, and when they stop. */
#include <poll.h>

#include "ring.h"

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
	struct ring ring = map_ring(open_self(every(PERIOD, instructions())));
	struct tally tally;

	spin_with(ring.fd, LENGTH);
	tally = tally_of(ring);
	EXPECT_WITHIN(DUE, tally.samples, 3);
	EXPECT_WITHIN(tally.samples, tally.in_spin, 3);
	EXPECT_EQ(tally.samples * PERIOD, tally.periods);
	EXPECT_WITHIN(LENGTH, count_of(ring.fd), 0.1);
}

/* Each slice of the task is shorter than the period. */
TEST_F(sampling, period_outlives_a_context_switch)
{
	struct ring ring = map_ring(open_self(every(PERIOD, instructions())));

	enable(ring.fd);
	for (int i = 0; i < 250; i++) {
		spin(MILLION / 5);
		usleep(50);
	}
	EXPECT_WITHIN(50 * MILLION / PERIOD, tally_of(ring).samples, 3);
}

TEST_F(sampling, two_periods_at_once)
{
	struct ring fast = map_ring(open_self(every(PERIOD, instructions())));
	struct ring slow = map_ring(open_member(every(2 * PERIOD, instructions()), fast.fd));

	spin_with(fast.fd, LENGTH);
	EXPECT_WITHIN(DUE, tally_of(fast).samples, 3);
	EXPECT_WITHIN(DUE / 2, tally_of(slow).samples, 3);
}

TEST_F(sampling, cycles)
{
	struct ring ring = map_ring(open_self(every(PERIOD, generic(PERF_COUNT_HW_CPU_CYCLES))));
	struct tally tally;

	enable(ring.fd);
	while (count_of(ring.fd) < 200 * PERIOD)
		spin(10 * MILLION);
	disable(ring.fd);
	tally = tally_of(ring);
	EXPECT_WITHIN(count_of(ring.fd) / PERIOD, tally.samples, 3);
	EXPECT_WITHIN(tally.samples, tally.in_spin, 5);
}

TEST_F(sampling, cpu)
{
	struct ring ring = map_ring(open_event(every(PERIOD, instructions()), -1, 0, -1));

	enable(ring.fd);
	reap(spin_in_child(LENGTH));
	disable(ring.fd);
	EXPECT_WITHIN(DUE, tally_of(ring).in_spin, 3);
}

TEST_F(sampling, kernel_only)
{
	struct ring ring = map_ring(open_self(every(PERIOD / 5, in_kernel(instructions()))));
	struct tally tally;

	enable(ring.fd);
	while (count_of(ring.fd) < 20 * PERIOD) {
		work_in_kernel();
		spin(10 * MILLION);
	}
	disable(ring.fd);
	tally = tally_of(ring);
	EXPECT_WITHIN(count_of(ring.fd) / (PERIOD / 5), tally.samples, 5);
	/* An interrupt that had to wait may find the task back in user space. */
	EXPECT_WITHIN(tally.samples, tally.in_kernel, 10);
}

TEST_F(sampling, change_of_period)
{
	struct ring ring = map_ring(open_self(every(100 * LENGTH, instructions())));
	uint64_t period = PERIOD;

	enable(ring.fd);
	spin(LENGTH / 10);
	ASSERT_EQ(0, ioctl(ring.fd, PERF_EVENT_IOC_PERIOD, &period));
	spin(LENGTH);
	EXPECT_WITHIN(DUE, tally_of(ring).samples, 3);
}

TEST_F_TIMEOUT(sampling, period_past_32_bits, LONG_TIMEOUT)
{
	struct ring ring = map_ring(open_self(every(4400 * MILLION, instructions())));

	spin_with(ring.fd, 4500 * MILLION);
	EXPECT_EQ(1, tally_of(ring).samples);
	EXPECT_WITHIN(4400 * MILLION, tally_of(ring).last_count, 0.1);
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
	struct ring ring;
	uint64_t settled;

	attr.freq = 1;
	ring = map_ring(open_self(attr));
	enable(ring.fd);
	spin_for(ring.fd, 300);
	settled = tally_of(ring).samples;
	spin_for(ring.fd, 1000);
	EXPECT_WITHIN(1000, tally_of(ring).samples - settled, 10);
}

TEST_F(sampling, stops_at_its_limit)
{
	struct ring ring = map_ring(open_self(every(PERIOD, instructions())));

	ASSERT_EQ(0, ioctl(ring.fd, PERF_EVENT_IOC_REFRESH, 3));
	spin(LENGTH / 5);
	EXPECT_EQ(3, tally_of(ring).samples);
	EXPECT_WITHIN(3 * PERIOD, count_of(ring.fd), 3);
}

TEST_F(sampling, wakes_its_reader)
{
	struct perf_event_attr attr = every(PERIOD, instructions());
	struct pollfd reader = { .events = POLLIN };

	attr.wakeup_events = 1;
	reader.fd = map_ring(open_self(attr)).fd;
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
	if (!need_counters(_metadata))
		return;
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
	struct ring ring = map_ring(open_self(every(2000, instructions())));
	struct tally tally;

	enable(ring.fd);
	spin_for(ring.fd, 200);
	disable(ring.fd);
	tally = tally_of(ring);
	EXPECT_GE(tally.throttles, 10);
	EXPECT_GE(tally.unthrottles + 1, tally.throttles);
	EXPECT_WITHIN(2000 * reading_of(ring.fd).running / (1000 * MILLION), tally.samples, 30);
}

TEST_F(throttling, spares_the_neighbour)
{
	struct ring ring = map_ring(open_self(every(2000, instructions())));
	int neighbour = open_self(instructions());

	ASSERT_GE(neighbour, 0);
	enable(ring.fd);
	spin_with(neighbour, LENGTH / 2);
	EXPECT_GT(tally_of(ring).throttles, 0);
	EXPECT_WITHIN(LENGTH / 2, count_of(neighbour), 0.1);
}

TEST_HARNESS_MAIN
