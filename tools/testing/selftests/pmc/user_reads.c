// SPDX-License-Identifier: GPL-2.0
/* Reading counters from user space, through the mapped page. */
#include "reader.h"
#include "sampler.h"

#define LENGTH		(20 * MILLION)
#define PERIOD		100003ULL
#define NR_EVENTS	2	/* as many as every PMU has for instructions */

FIXTURE(user_reads) {
	long setting;
};

FIXTURE_SETUP(user_reads)
{
	self->setting = -1;
	need_counters(_metadata);
	self->setting = read_number(access_switch());
	ASSERT_TRUE(write_number(access_switch(), 1));
}

FIXTURE_TEARDOWN_PARENT(user_reads)
{
	EXPECT_TRUE(self->setting < 0 || write_number(access_switch(), self->setting));
}

static struct reader start_reader(struct perf_event_attr attr)
{
	struct reader reader = reader_of(open_self(readable(attr)));

	enable(reader.fd);
	return reader;
}

TEST_F(user_reads, known_loop)
{
	struct reader reader = start_reader(instructions());
	uint64_t before = count_by_page(reader);

	ASSERT_FALSE(!reader.page->cap_user_rdpmc);
	ASSERT_NE(0, reader.page->index);
	spin(LENGTH);
	EXPECT_WITHIN(LENGTH, count_by_page(reader) - before, 0.01);
	EXPECT_WITHIN(count_of(reader.fd), count_by_page(reader), 0.01);
}

TEST_F(user_reads, cycles)
{
	struct reader reader = start_reader(generic(PERF_COUNT_HW_CPU_CYCLES));

	ASSERT_NE(0, reader.page->index);
	spin(LENGTH);
	EXPECT_GT(count_by_page(reader), LENGTH / 16);
	EXPECT_WITHIN(count_of(reader.fd), count_by_page(reader), 0.1);
}

TEST_F(user_reads, across_overflows_and_sleep)
{
	struct reader reader = start_reader(every(PERIOD, instructions()));

	for (int i = 1; i <= 4; i++) {
		spin(LENGTH);
		EXPECT_WITHIN(i * LENGTH, count_by_page(reader), 0.1);
		usleep(100);
		EXPECT_NE(0, reader.page->index);
	}
}

TEST_F(user_reads, stopped_event_has_only_a_total)
{
	struct reader reader = start_reader(instructions());

	spin(LENGTH);
	disable(reader.fd);
	EXPECT_EQ(0, reader.page->index);
	EXPECT_EQ(count_of(reader.fd), count_by_page(reader));
}

/* The reader keeps one counter. The others, which its neighbour has used, must be empty. */
TEST_F(user_reads, neighbour_leaves_nothing_behind)
{
	struct reader readers[NR_EVENTS];
	uint32_t indices[NR_EVENTS];
	pid_t neighbour;

	for (int i = 0; i < NR_EVENTS; i++)
		readers[i] = start_reader(instructions());
	for (int i = 0; i < NR_EVENTS; i++)
		indices[i] = readers[i].page->index;
	for (int i = 1; i < NR_EVENTS; i++)
		disable(readers[i].fd);

	neighbour = fork();
	if (!neighbour) {
		for (int i = 0; i < NR_EVENTS; i++)
			enable(open_self(instructions()));
		spin(LENGTH);
		_exit(0);
	}
	reap(neighbour);

	for (int i = 0; i < NR_EVENTS; i++) {
		ASSERT_NE(0, indices[i]);
		if (indices[i] != readers[0].page->index)
			EXPECT_EQ(0, read_counter(indices[i]));
	}
}

static int signal_of_child(void)
{
	int status;

	must(wait(&status) > 0, "wait");
	return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

/* Only a new program is sure to have none of its parent's rights. */
static int signal_of_a_stranger(uint32_t index)
{
	char text[16];

	snprintf(text, sizeof(text), "%u", index);
	if (!fork()) {
		execl("/proc/self/exe", "stranger", text, NULL);
		_exit(1);
	}
	return signal_of_child();
}

TEST_F(user_reads, task_without_an_event_faults)
{
	struct reader reader = start_reader(instructions());

	ASSERT_NE(0, reader.page->index);
	EXPECT_EQ(FORBIDDEN, signal_of_a_stranger(reader.page->index));
}

TEST_F(user_reads, switched_off_there_is_no_index)
{
	ASSERT_TRUE(write_number(access_switch(), 0));
	EXPECT_EQ(0, start_reader(instructions()).page->index);
}

TEST_F(user_reads, switching_off_stops_a_reader)
{
	if (!fork()) {
		uint32_t index = start_reader(instructions()).page->index;

		if (index && write_number(access_switch(), 0))
			read_counter(index);
		_exit(0);
	}
	EXPECT_EQ(FORBIDDEN, signal_of_child());
}

int main(int argc, char **argv)
{
	if (!strcmp(argv[0], "stranger"))
		return !read_counter(atol(argv[1]));
	return test_harness_run(argc, argv);
}
