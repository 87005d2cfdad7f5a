// SPDX-License-Identifier: GPL-2.0
/* A CPU that goes offline and comes back while it samples. */
#include "sampler.h"

#define ONLINE	"/sys/devices/system/cpu/cpu1/online"
#define LENGTH	(50 * MILLION)
#define PERIOD	500009ULL
#define ROUNDS	3

FIXTURE(hotplug) {
	bool was_online;
};

FIXTURE_SETUP(hotplug)
{
	need_counters(_metadata);
	self->was_online = read_number(ONLINE) == 1;
	if (!self->was_online)
		SKIP_NOW("no CPU 1 that can go offline");
}

FIXTURE_TEARDOWN_PARENT(hotplug)
{
	EXPECT_TRUE(!self->was_online || write_number(ONLINE, 1));
}

/* The task is on the CPU that it takes away, and loses nothing. */
TEST_F_TIMEOUT(hotplug, task_follows, LONG_TIMEOUT)
{
	struct sampler sampler = sampler_of(open_self(every(PERIOD, instructions())));

	enable(sampler.fd);
	for (int round = 0; round < ROUNDS; round++) {
		ASSERT_TRUE(move_to(1));
		spin(LENGTH);
		ASSERT_TRUE(write_number(ONLINE, 0));
		/* It may have landed on another type of core. */
		ASSERT_TRUE(move_to(0));
		spin(LENGTH);
		ASSERT_TRUE(write_number(ONLINE, 1));
	}
	disable(sampler.fd);
	EXPECT_WITHIN(2 * ROUNDS * LENGTH, count_of(sampler.fd), 0.1);
	EXPECT_WITHIN(2 * ROUNDS * LENGTH / PERIOD, tally_of(sampler).in_spin, 3);
}

/* The CPU leaves in the thick of sampling a busy task, and samples again when back. */
TEST_F_TIMEOUT(hotplug, cpu_samples_again, LONG_TIMEOUT)
{
	struct perf_event_attr cycles = every(PERIOD, generic(PERF_COUNT_HW_CPU_CYCLES));

	cycles.exclude_kernel = 0;
	for (int round = 0; round < ROUNDS; round++) {
		struct sampler sampler =
			sampler_of(open_event(every(PERIOD, instructions()), -1, 1, -1));
		struct sampler busy = sampler_of(open_event(cycles, -1, 1, -1));
		pid_t child;

		ASSERT_TRUE(move_to(1));
		spin_with(sampler.fd, LENGTH);
		EXPECT_WITHIN(LENGTH / PERIOD, tally_of(sampler).in_spin, 3);

		enable(busy.fd);
		child = spin_in_child(LENGTH);
		spin(LENGTH / 5);
		ASSERT_TRUE(move_to(0));
		ASSERT_TRUE(write_number(ONLINE, 0));
		EXPECT_GT(tally_of(busy).samples, 0);
		EXPECT_EQ(-ENODEV, open_event(instructions(), -1, 1, -1));
		ASSERT_TRUE(write_number(ONLINE, 1));
		reap(child);
		close_sampler(busy);
		close_sampler(sampler);
	}
}

TEST_HARNESS_MAIN
