// SPDX-License-Identifier: GPL-2.0
/* Intel's top-down metrics. The stock driver must pass too. */
#include "reader.h"

#define LENGTH		(20 * MILLION)
#define SLOTS		0x0400
#define METRIC(n)	(0x8000 + ((n) << 8))
#define NR_METRICS	4	/* those that divide up all the slots */

FIXTURE(topdown) {
	int slots, metrics[NR_METRICS];
};

static struct perf_event_attr raw(uint64_t config)
{
	struct perf_event_attr attr = generic(config);

	attr.type = PERF_TYPE_RAW;
	return attr;
}

FIXTURE_SETUP(topdown)
{
	need_counters(_metadata);
	if (access(PMUS "cpu/events/slots", F_OK) && access(PMUS "cpu_core/events/slots", F_OK))
		SKIP_NOW("no top-down metrics");

	self->slots = open_self(raw(SLOTS));
	ASSERT_GE(self->slots, 0);
	for (int i = 0; i < NR_METRICS; i++) {
		self->metrics[i] = open_member(raw(METRIC(i)), self->slots);
		ASSERT_GE(self->metrics[i], 0);
	}
}

FIXTURE_TEARDOWN(topdown) {}

TEST_F(topdown, metrics_divide_up_the_slots)
{
	uint64_t sum = 0;

	enable(self->slots);
	for (int i = 0; i < 4; i++) {
		spin(LENGTH);
		count_of(self->metrics[i]);
		spin(LENGTH);
		usleep(100);
	}
	disable(self->slots);

	for (int i = 0; i < NR_METRICS; i++)
		sum += count_of(self->metrics[i]);
	EXPECT_GE(count_of(self->slots), 8 * LENGTH / 2);
	EXPECT_WITHIN(count_of(self->slots), sum, 2);
}

/* As Linux's tools/perf/Documentation/topdown.txt has a program do it. */
TEST_F(topdown, registers_outlast_a_sleep)
{
	struct reader slots = reader_of(self->slots), metric = reader_of(self->metrics[0]);
	uint64_t before, shares, sum = 0;

	enable(self->slots);
	spin(LENGTH);
	before = read_counter(slots.page->index);
	EXPECT_GE(before, LENGTH / 2);
	usleep(100);
	EXPECT_WITHIN(before, read_counter(slots.page->index), 1);

	shares = read_counter(metric.page->index);
	for (int i = 0; i < NR_METRICS; i++)
		sum += (uint8_t)(shares >> 8 * i);
	EXPECT_WITHIN(255, sum, 1);
}

TEST_F(topdown, metric_needs_its_slots)
{
	struct reading reading;

	EXPECT_EQ(-EINVAL, open_self(raw(METRIC(0))));

	enable(self->slots);
	spin(LENGTH);
	close(self->slots);
	spin(LENGTH);
	EXPECT_EQ(0, read(self->metrics[0], &reading, sizeof(reading)));
}

TEST_HARNESS_MAIN
