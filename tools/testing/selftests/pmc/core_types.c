// SPDX-License-Identifier: GPL-2.0
/* A machine with two types of core, each with its PMU. The stock drivers must pass too. */
#include <glob.h>
#include <libgen.h>

#include "pmus.h"
#include "sampler.h"

#define LENGTH	(20 * MILLION)
#define PERIOD	100003ULL
#define ROUNDS	3
#define TYPES	2

FIXTURE(core_types) {
	struct perf_event_attr instructions[TYPES];
	int cpu[TYPES];
};

FIXTURE_SETUP(core_types)
{
	glob_t files;

	need_counters(_metadata);
	if (glob(PMUS "*/cpus", 0, NULL, &files) || files.gl_pathc < TYPES)
		SKIP_NOW("one type of core");

	for (int i = 0; i < TYPES; i++) {
		uint64_t type;

		self->cpu[i] = read_number(files.gl_pathv[i]);
		type = event_of(basename(dirname(files.gl_pathv[i])), 0).type;
		self->instructions[i] = generic(type << PERF_PMU_TYPE_SHIFT |
						PERF_COUNT_HW_INSTRUCTIONS);
	}
}

FIXTURE_TEARDOWN(core_types) {}

/* Each round runs LENGTH on the first type, and twice that on the second. */
static void spin_on_both(const int *cpus, const int *fds)
{
	for (int i = 0; i < TYPES; i++)
		enable(fds[i]);
	for (int round = 0; round < ROUNDS; round++) {
		for (int i = 0; i < TYPES; i++) {
			must(move_to(cpus[i]), "sched_setaffinity");
			spin((i + 1) * LENGTH);
		}
	}
	for (int i = 0; i < TYPES; i++)
		disable(fds[i]);
}

TEST_F(core_types, moving_loop_sums_to_its_length)
{
	int fds[TYPES] = { open_self(self->instructions[0]), open_self(self->instructions[1]) };

	spin_on_both(self->cpu, fds);
	EXPECT_WITHIN(ROUNDS * LENGTH, count_of(fds[0]), 0.01);
	EXPECT_WITHIN(ROUNDS * 2 * LENGTH, count_of(fds[1]), 0.01);
}

TEST_F(core_types, each_type_samples_its_share)
{
	struct sampler samplers[TYPES];
	int fds[TYPES];

	for (int i = 0; i < TYPES; i++) {
		fds[i] = open_self(every(PERIOD, self->instructions[i]));
		samplers[i] = sampler_of(fds[i]);
	}
	spin_on_both(self->cpu, fds);
	for (int i = 0; i < TYPES; i++)
		EXPECT_WITHIN(ROUNDS * (i + 1) * LENGTH / PERIOD, tally_of(samplers[i]).in_spin, 1);
}

TEST_F(core_types, plain_event_finds_its_cpus_pmu)
{
	for (int i = 0; i < TYPES; i++) {
		int fd = open_event(instructions(), 0, self->cpu[i], -1);

		ASSERT_GE(fd, 0);
		ASSERT_TRUE(move_to(self->cpu[i]));
		spin_with(fd, LENGTH);
		EXPECT_WITHIN(LENGTH, count_of(fd), 0.01);
	}
}

TEST_F(core_types, types_do_not_mix)
{
	int leader = open_self(self->instructions[0]);

	ASSERT_GE(leader, 0);
	EXPECT_EQ(-EINVAL, open_member(self->instructions[1], leader));
	EXPECT_EQ(-ENOENT, open_event(self->instructions[0], -1, self->cpu[1], -1));
}

TEST_HARNESS_MAIN
