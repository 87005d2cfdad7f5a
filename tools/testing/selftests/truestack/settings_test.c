// SPDX-License-Identifier: GPL-2.0
/* The run-time switch and the counters. These assume that nobody else is sampling. */
#include <glob.h>

#include "lib/jit.h"
#include "test.h"

#define NOBODY 65534

static const struct profile leaf = { t_call_spin,
				     { "~ t_spin t_call_spin" DRIVEN },
				     .samples = 50 };

FIXTURE(settings) {};

FIXTURE_SETUP(settings)
{
	REQUIRE_ROOT();
	ASSERT_EQ(1, knob_read(ENABLE));
	ASSERT_EQ(0, knob_write(RESET, "1"));
}

FIXTURE_TEARDOWN_PARENT(settings)
{
	knob_write(ENABLE, "1");
}

static long long sum_of_counters(const char *pattern)
{
	long long sum = 0;
	glob_t found;

	if (glob(pattern, 0, NULL, &found))
		return -1;
	REPEAT(i, found.gl_pathc)
		sum += knob_read("%s", found.gl_pathv[i]);
	globfree(&found);
	return sum;
}

/* No stock walker subtracts one from return addresses, so none of their chains is exact. */
TEST_F(settings, switch_goes_back_to_stock)
{
	ASSERT_EQ(0, knob_write(ENABLE, "0"));
	EXPECT_EQ(0, profile_tally(&leaf).verdicts[EXACT]);
	EXPECT_EQ(0, counter("user_walks"));

	ASSERT_EQ(0, knob_write(ENABLE, "1"));
	EXPECT_TRUE(profile_passes(&leaf));
}

TEST_F(settings, bad_values_change_nothing)
{
	EXPECT_TRUE(profile_passes(&leaf));
	EXPECT_EQ(EINVAL, knob_write(ENABLE, "maybe"));
	EXPECT_EQ(EINVAL, knob_write(RESET, "maybe"));
	EXPECT_EQ(1, knob_read(ENABLE));
	EXPECT_GT(counter("user_walks"), 0);
}

static void print_counters(void)
{
	glob_t found = {};

	glob(STATS "*", 0, NULL, &found);
	REPEAT(i, found.gl_pathc)
		printf("# %s: %lld\n", found.gl_pathv[i], knob_read("%s", found.gl_pathv[i]));
	fflush(stdout);
	globfree(&found);
}

static bool count_samples(struct perf_event_attr event, long long *walks, long long *entries)
{
	static struct sample sample;
	struct sampler sampler;

	/* The rules of this file may be known already, but not those of generated code. */
	jit_map();
	jit_install(0, t_narrow);
	jit_callee = t_touch;
	if (!sampler_start(&sampler, event, THIS_TASK))
		return false;
	REPEAT(i, 20)
		t_run_jit();
	sampler_stop(&sampler);
	for (*walks = 0, *entries = 0; sampler_read(&sampler, &sample); ++*walks)
		*entries += sample.nr;
	sampler_close(&sampler);
	return *walks >= 20;
}

TEST_F(settings, counters_agree_with_samples)
{
	long long walks, entries;

	ASSERT_TRUE(count_samples(page_faults(), &walks, &entries));
	EXPECT_EQ(walks, counter("user_walks"));
	EXPECT_EQ(walks, counter("end_root"))
		print_counters();
	EXPECT_EQ(walks, sum_of_counters(STATS "end_*"));
	EXPECT_EQ(entries, counter("frames"));
	EXPECT_EQ(0, counter("kernel_walks"));
	EXPECT_EQ(0, counter("stock_walks"));
	EXPECT_GT(counter("scans"), 0);
	EXPECT_GE(counter("decoded"), counter("scans"));
	/* The cache has spared most frames a scan. */
	EXPECT_LT(counter("scans"), entries / 4);

	ASSERT_EQ(0, knob_write(RESET, "1"));
	/* These three say how much there is now. */
	EXPECT_EQ(counter("tables") + counter("table_kb") + counter("processes"),
		  sum_of_counters(STATS "*"));
}

TEST_F(settings, depth_limit_is_counted)
{
	struct perf_event_attr event = page_faults();
	long long walks, entries;

	event.sample_max_stack = 2;
	ASSERT_TRUE(count_samples(event, &walks, &entries));
	EXPECT_EQ(2 * walks, entries);
	EXPECT_EQ(walks, counter("end_depth"));
}

TEST_F(settings, only_root_has_access)
{
	ASSERT_EQ(0, setuid(NOBODY));
	EXPECT_EQ(EACCES, knob_write(ENABLE, "0"));
	EXPECT_EQ(EACCES, knob_write(RESET, "1"));
	EXPECT_EQ(EACCES, knob_write(STATS "frames", "0"));
	EXPECT_EQ(-1, counter("scans"));
}

TEST_HARNESS_MAIN
