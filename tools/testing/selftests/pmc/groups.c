// SPDX-License-Identifier: GPL-2.0
/* More than one event: groups, and taking turns at the counters. */
#include "counter.h"

#define LENGTH		(20 * MILLION)
#define TOO_MANY	64

FIXTURE(groups) {};

FIXTURE_SETUP(groups)
{
	need_counters(_metadata);
}

FIXTURE_TEARDOWN(groups) {}

/* Grow a group of instruction counters up to @limit. Returns its size. */
static int fill_group(int *fds, int limit)
{
	int size = 0;

	fds[0] = open_self(instructions());
	while (fds[size] >= 0 && ++size < limit)
		fds[size] = open_member(instructions(), fds[0]);
	return size;
}

static int largest_group(void)
{
	int fds[TOO_MANY], size = fill_group(fds, TOO_MANY);

	for (int i = 0; i < size; i++)
		close(fds[i]);
	return size;
}

TEST_F(groups, impossible_one_is_refused)
{
	int fds[TOO_MANY], size = fill_group(fds, TOO_MANY);

	ASSERT_GE(size, 2);
	ASSERT_LT(size, TOO_MANY);
	EXPECT_EQ(-EINVAL, fds[size]);
}

TEST_F(groups, largest_one_runs)
{
	int watchdog = read_number("/proc/sys/kernel/nmi_watchdog") > 0;
	int fds[TOO_MANY], size = fill_group(fds, largest_group() - watchdog);

	spin_with(fds[0], LENGTH);
	for (int i = 0; i < size; i++) {
		EXPECT_WITHIN(LENGTH, count_of(fds[i]), 0.1);
		EXPECT_EQ(reading_of(fds[i]).enabled, reading_of(fds[i]).running);
	}
}

TEST_F(groups, read_as_one)
{
	struct perf_event_attr attr = instructions();
	struct { uint64_t size, instructions, cycles; } group;
	int leader;

	attr.read_format = PERF_FORMAT_GROUP;
	leader = open_self(attr);
	ASSERT_GE(open_member(generic(PERF_COUNT_HW_CPU_CYCLES), leader), 0);
	enable(leader);
	spin(LENGTH);
	ASSERT_EQ(sizeof(group), read(leader, &group, sizeof(group)));
	EXPECT_EQ(2, group.size);
	EXPECT_WITHIN(LENGTH, group.instructions, 0.1);
	EXPECT_GT(group.cycles, LENGTH / 16);
}

TEST_F(groups, software_leader)
{
	struct perf_event_attr attr = generic(PERF_COUNT_SW_TASK_CLOCK);
	int leader, member;

	attr.type = PERF_TYPE_SOFTWARE;
	leader = open_self(attr);
	member = open_member(instructions(), leader);
	ASSERT_GE(member, 0);
	spin_with(leader, LENGTH);
	EXPECT_WITHIN(LENGTH, count_of(member), 0.1);
	EXPECT_GT(count_of(leader), 0);
}

static bool can_pair(struct perf_event_attr first, struct perf_event_attr second)
{
	int leader = open_self(first), member = open_member(second, leader);

	close(member);
	close(leader);
	return leader >= 0 && member >= 0;
}

/* A driver that takes the first free counter fails this on MIPS. */
TEST_F(groups, order_does_not_matter)
{
	for (int a = 0; a < PERF_COUNT_HW_MAX; a++) {
		for (int b = 0; b < a; b++) {
			bool one_way = can_pair(generic(a), generic(b));

			EXPECT_EQ(one_way, can_pair(generic(b), generic(a)))
				TH_LOG("generic events %d and %d", a, b);
		}
	}
}

/* A newcomer may need the very counter that a running event is on. */
TEST_F(groups, running_event_makes_room)
{
	int task = open_self(instructions()), joined = 0;

	ASSERT_GE(task, 0);
	enable(task);
	for (int id = 0; id < PERF_COUNT_HW_MAX; id++) {
		int newcomer;

		if (!can_pair(instructions(), generic(id)))
			continue;
		newcomer = open_self(generic(id));
		spin_with(newcomer, LENGTH);
		EXPECT_GT(reading_of(newcomer).running, 0);
		close(newcomer);
		joined++;
	}
	EXPECT_GE(joined, 2);
	EXPECT_WITHIN(joined * LENGTH, count_of(task), 0.5);
}

TEST_F_TIMEOUT(groups, multiplexing, LONG_TIMEOUT)
{
	int fds[2 * TOO_MANY + 1], events = 2 * largest_group() + 1;
	uint64_t length = 0;

	for (int i = 0; i < events; i++) {
		fds[i] = open_self(instructions());
		ASSERT_GE(fds[i], 0);
		enable(fds[i]);
	}
	for (; reading_of(fds[0]).enabled < 1500 * MILLION; length += LENGTH)
		spin(LENGTH);

	for (int i = 0; i < events; i++) {
		struct reading seen = reading_of(fds[i]);

		ASSERT_GT(seen.running, seen.enabled / 8);
		EXPECT_LT(seen.running, seen.enabled * 3 / 4);
		EXPECT_WITHIN(length, (double)seen.count * seen.enabled / seen.running, 10);
	}
}

/* A pinned event that cannot have a counter reads as the end of the file. */
TEST_F(groups, pinned_events_do_not_take_turns)
{
	struct perf_event_attr attr = instructions();
	int fds[TOO_MANY + 1], events = largest_group() + 1;
	struct reading seen;

	attr.pinned = 1;
	for (int i = 0; i < events; i++) {
		fds[i] = open_self(attr);
		ASSERT_GE(fds[i], 0);
		enable(fds[i]);
	}
	spin(LENGTH);
	EXPECT_WITHIN(LENGTH, count_of(fds[0]), 0.1);
	EXPECT_EQ(0, read(fds[events - 1], &seen, sizeof(seen)));
}

TEST_HARNESS_MAIN
