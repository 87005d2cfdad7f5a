// SPDX-License-Identifier: GPL-2.0
/* The first sample of a process is whole: of a new one, and of a child that has mapped no code. */
#include <err.h>

#include "places.h"

#define SPIN_SAMPLES	50

#define AT_EVENT	SHOT " t_fork_for_event"
#define IN_SPIN		"t_spin t_spin_and_judge t_fork_to_spin"

static struct code chain;
static bool child_passed;

static bool first_event_is_exact(void)
{
	t_enter(&chain, t_shoot);
	return shot_is(EXACT, deep_path(SHOT));
}

/* main()'s other role. */
static bool new_process_passes(const char *which)
{
	const struct blob *blob = &deep_calls;

#if HAS_RECORDS
	if (!strcmp(which, "records"))
		blob = &deep_calls_with_records;
#endif
	source_directory = getenv("SOURCE");
	chain = source_directory ? new_file(blob) : code_generate(blob);
	if (!source_directory && blob == &deep_calls)
		return deep_code_becomes_exact(&chain);
	return first_event_is_exact();
}

TEST_F(files, deep_event_of_new_process)
{
	setenv("SOURCE", source_directory, 1);
	EXPECT_TRUE(IN_CHILD(become("plain")));
#if HAS_RECORDS
	EXPECT_TRUE(IN_CHILD(become("records")));
#endif
}

TEST(deep_event_in_generated_code)
{
	unsetenv("SOURCE");
	EXPECT_TRUE(IN_CHILD(become("plain")));
#if HAS_RECORDS
	EXPECT_TRUE(IN_CHILD(become("records")));
#endif
}

static bool chain_is_unmapped(void)
{
	for (size_t at = 0; at < chain.blob->size; at += getpagesize()) {
		if (page_state(chain.start + at) & PAGEMAP_PRESENT) {
			ksft_print_msg("the child has mapped its callers' code\n");
			return false;
		}
	}
	return true;
}

static FRAME void t_fork_for_event(void)
{
	child_passed =
		IN_CHILD((t_shoot(), shot_is(EXACT, deep_path(AT_EVENT)) && chain_is_unmapped()));
}

TEST_F(files, forked_child_makes_one_event)
{
	chain = new_file(&deep_calls);
	t_enter(&chain, t_fork_for_event);
	EXPECT_TRUE(child_passed);
	/* This one can find the rules that the first has left. */
	t_enter(&chain, t_fork_for_event);
	EXPECT_TRUE(child_passed);
}

/* Only the child is sampled, so no walk of the parent prepares the way. */
static FRAME bool t_spin_and_judge(void)
{
	const char *path = deep_path(IN_SPIN);
	unsigned int judged = 0;
	struct sampler sampler;

	if (!sampler_start(&sampler, user_clock(), THIS_TASK))
		err(1, "perf_event_open");
	while (sampler_head(&sampler) < SPIN_SAMPLES * DEEP_FRAMES * sizeof(uint64_t))
		t_spin();
	sampler_stop(&sampler);
	while (sampler_read(&sampler, &shot)) {
		if (!address_is(shot.ip, "t_spin"))
			continue;
		if (!shot_is(EXACT, path))
			return false;
		judged++;
	}
	return judged >= SPIN_SAMPLES / 4;
}

static FRAME void t_fork_to_spin(void)
{
	child_passed = IN_CHILD(t_spin_and_judge() && chain_is_unmapped());
}

TEST_F(files, forked_child_spins)
{
	chain = new_file(&deep_calls);
	t_enter(&chain, t_fork_to_spin);
	EXPECT_TRUE(child_passed);
}

int main(int argc, char **argv)
{
	if (argc == 2 && (!strcmp(argv[1], "plain") || !strcmp(argv[1], "records")))
		return !new_process_passes(argv[1]);
	return test_harness_run(argc, argv);
}
