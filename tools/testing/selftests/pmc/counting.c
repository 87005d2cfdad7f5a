// SPDX-License-Identifier: GPL-2.0
/* Counts, against a loop of known length. */
#include "counter.h"

#define LENGTH	(20 * MILLION)

FIXTURE(counting) {};

FIXTURE_SETUP(counting)
{
	need_counters(_metadata);
}

FIXTURE_TEARDOWN(counting) {}

TEST_F(counting, known_loop)
{
	int fd = open_self(instructions());

	ASSERT_GE(fd, 0);
	spin_with(fd, LENGTH);
	EXPECT_WITHIN(LENGTH, count_of(fd), 0.1);
}

TEST_F(counting, cycles_grow_with_the_work)
{
	int fd = open_self(generic(PERF_COUNT_HW_CPU_CYCLES));
	uint64_t first;

	ASSERT_GE(fd, 0);
	spin_with(fd, LENGTH);
	first = count_of(fd);
	EXPECT_GT(first, LENGTH / 16);
	spin_with(fd, 4 * LENGTH);
	EXPECT_WITHIN(5 * first, count_of(fd), 30);
}

TEST_F(counting, read_while_running)
{
	int fd = open_self(instructions());

	ASSERT_GE(fd, 0);
	enable(fd);
	for (int i = 1; i <= 4; i++) {
		spin(LENGTH);
		EXPECT_WITHIN(i * LENGTH, count_of(fd), 0.1);
	}
}

TEST_F(counting, disable_and_reset)
{
	int fd = open_self(instructions());

	ASSERT_GE(fd, 0);
	spin(LENGTH);
	EXPECT_EQ(0, count_of(fd));

	spin_with(fd, LENGTH);
	spin(LENGTH);
	spin_with(fd, LENGTH);
	EXPECT_WITHIN(2 * LENGTH, count_of(fd), 0.1);

	ASSERT_EQ(0, ioctl(fd, PERF_EVENT_IOC_RESET, 0));
	spin_with(fd, LENGTH);
	EXPECT_WITHIN(LENGTH, count_of(fd), 0.1);
}

TEST_F(counting, task_leaves_out_its_neighbour)
{
	int fd = open_self(instructions());
	pid_t neighbour = spin_in_child(2 * LENGTH);

	ASSERT_GE(fd, 0);
	enable(fd);
	spin(LENGTH);
	reap(neighbour);
	EXPECT_WITHIN(LENGTH, count_of(fd), 0.1);
}

TEST_F(counting, children_inherit)
{
	struct perf_event_attr attr = instructions();
	pid_t child;
	int fd;

	attr.inherit = 1;
	fd = open_self(attr);
	ASSERT_GE(fd, 0);
	enable(fd);
	child = spin_in_child(2 * LENGTH);
	spin(LENGTH);
	reap(child);
	EXPECT_WITHIN(3 * LENGTH, count_of(fd), 0.1);
}

/* There is no upper bound: the machine may have other work. */
TEST_F(counting, cpu_takes_in_every_task)
{
	int fd = open_event(instructions(), -1, 0, -1);

	ASSERT_GE(fd, 0);
	enable(fd);
	reap(spin_in_child(LENGTH));
	spin(LENGTH);
	EXPECT_GE(count_of(fd), 2 * LENGTH);
}

TEST_F(counting, task_on_one_cpu)
{
	int fd = open_event(instructions(), 0, 0, -1);

	ASSERT_GE(fd, 0);
	spin_with(fd, LENGTH);
	if (move_to(1))
		spin_with(fd, LENGTH);
	EXPECT_WITHIN(LENGTH, count_of(fd), 0.1);
}

TEST_F(counting, filters_part_user_from_kernel)
{
	int user = open_self(instructions());
	int kernel = open_member(in_kernel(instructions()), user);

	ASSERT_GE(user, 0);
	ASSERT_GE(kernel, 0);
	spin_with(user, LENGTH);
	EXPECT_WITHIN(LENGTH, count_of(user), 0.1);
	EXPECT_LT(count_of(kernel), LENGTH / 4);

	ASSERT_EQ(0, ioctl(user, PERF_EVENT_IOC_RESET, PERF_IOC_FLAG_GROUP));
	enable(user);
	work_in_kernel();
	disable(user);
	EXPECT_GT(count_of(kernel), MILLION);
	EXPECT_LT(count_of(user), MILLION / 50);
}

TEST_F(counting, no_filter_counts_both)
{
	struct perf_event_attr attr = instructions();
	int kernel = open_self(in_kernel(attr)), both;

	attr.exclude_kernel = 0;
	both = open_member(attr, kernel);
	ASSERT_GE(kernel, 0);
	ASSERT_GE(both, 0);
	enable(kernel);
	work_in_kernel();
	spin(LENGTH);
	disable(kernel);
	EXPECT_WITHIN(LENGTH, count_of(both) - count_of(kernel), 0.5);
}

/* Nothing reads the counter on the way, so its interrupt must carry the total. */
TEST_F_TIMEOUT(counting, past_32_bits, LONG_TIMEOUT)
{
	int fd = open_event(instructions(), -1, 0, -1), task = open_self(instructions());

	ASSERT_GE(fd, 0);
	ASSERT_GE(task, 0);
	enable(fd);
	spin_with(task, 4500 * MILLION);
	EXPECT_WITHIN(4500 * MILLION, count_of(task), 0.1);
	EXPECT_GE(count_of(fd), 4500 * MILLION);
}

TEST_HARNESS_MAIN
