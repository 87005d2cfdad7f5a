// SPDX-License-Identifier: GPL-2.0
/* Limiting truestack to a cgroup, and exempting one. These assume that nobody else is sampling. */
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "lib/code.h"
#include "lib/place.h"
#include "test.h"

#define ONLY	"/sys/module/truestack/parameters/only_cgroup"
#define EXCEPT	"/sys/module/truestack/parameters/except_cgroup"
#define NOBODY	65534

/* Each comes after its parent. The last three resemble the first three in some way. */
static const char *const cgroups[] = {
	"/truestack", "/truestack/a", "/truestack/a/b",
	"/truestack/ab", "/truestack/ab/a", "/truestack/truestack",
};

static const char *directory_of(const char *cgroup)
{
	static char path[64];

	snprintf(path, sizeof(path), "cgroups%s", cgroup);
	return path;
}

static bool move_to(const char *cgroup)
{
	char path[96];

	snprintf(path, sizeof(path), "%s/cgroup.procs", directory_of(cgroup));
	return !knob_write(path, "0");
}

static bool mount_cgroups(void)
{
	mkdir("cgroups", 0700);
	if (unshare(CLONE_NEWNS))
		return false;
	/* This fails in an initramfs, whose root is no mount point. */
	mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL);
	return !mount("none", "cgroups", "cgroup2", 0, NULL);
}

FIXTURE(scope) {
	struct place place;
};

FIXTURE_SETUP(scope)
{
	REQUIRE_ROOT();
	REQUIRE(!access(ONLY, F_OK), "CONFIG_CGROUPS");
	ASSERT_TRUE(place_enter(&self->place, TMPFS));
	ASSERT_TRUE(mount_cgroups());
	REPEAT(i, ARRAY_SIZE(cgroups))
		mkdir(directory_of(cgroups[i]), 0700);
}

FIXTURE_TEARDOWN_PARENT(scope)
{
	knob_write(ONLY, "\n");
	knob_write(EXCEPT, "\n");
	if (!chdir(self->place.top) && mount_cgroups()) {
		for (int i = ARRAY_SIZE(cgroups); i--;)
			rmdir(directory_of(cgroups[i]));
		umount("cgroups");
	}
	place_remove(&self->place);
}

enum chain { OURS, STOCK, NEITHER };

/* A stock chain has return addresses where ours has one less, so it is never exact. */
static enum chain shoot(const struct code *code)
{
	long long ours = counter("user_walks") + counter("kernel_walks");

	t_enter(code, t_shoot);
	if (counter("user_walks") + counter("kernel_walks") == ours)
		return STOCK;
	return shot_is(EXACT, deep_path(SHOT)) ? OURS : NEITHER;
}

static struct code new_code(void)
{
	struct code code = code_create(".", &deep_calls);

	code_map(&code, PROT_READ | PROT_EXEC);
	return code;
}

/* Whether that is what the first sample gets, in a new process in @cgroup. */
static bool gets(enum chain chain, const char *cgroup)
{
	struct code code = new_code();

	return IN_CHILD(move_to(cgroup) && shoot(&code) == chain);
}

TEST_F(scope, only_one_cgroup_and_those_below)
{
	ASSERT_EQ(0, knob_write(ONLY, "/truestack/a\n"));
	EXPECT_TRUE(gets(OURS, "/truestack/a"));
	EXPECT_TRUE(gets(OURS, "/truestack/a/b"));
	EXPECT_TRUE(gets(STOCK, "/"));
	EXPECT_TRUE(gets(STOCK, "/truestack"));
	EXPECT_TRUE(gets(STOCK, "/truestack/ab"));
	EXPECT_TRUE(gets(STOCK, "/truestack/ab/a"));

	ASSERT_EQ(0, knob_write(ONLY, "/a/truestack"));
	EXPECT_TRUE(gets(STOCK, "/truestack/truestack"));
	ASSERT_EQ(0, knob_write(ONLY, "/truestack/aab"));
	EXPECT_TRUE(gets(STOCK, "/truestack/ab"));
	ASSERT_EQ(0, knob_write(ONLY, "\n"));
	EXPECT_TRUE(gets(OURS, "/"));
}

TEST_F(scope, an_exemption_prevails)
{
	ASSERT_EQ(0, knob_write(EXCEPT, "/truestack/a"));
	EXPECT_TRUE(gets(STOCK, "/truestack/a/b"));
	EXPECT_TRUE(gets(OURS, "/truestack/ab"));
	EXPECT_TRUE(gets(OURS, "/"));

	ASSERT_EQ(0, knob_write(ONLY, "/truestack"));
	EXPECT_TRUE(gets(STOCK, "/truestack/a"));
	EXPECT_TRUE(gets(OURS, "/truestack/ab"));
	EXPECT_TRUE(gets(STOCK, "/"));
}

/* That is what the restart of a service does. */
TEST_F(scope, a_cgroup_can_be_made_later)
{
	ASSERT_EQ(0, rmdir(directory_of("/truestack/a/b")));
	ASSERT_EQ(0, knob_write(ONLY, "/truestack/a/b"));
	REPEAT(i, 2) {
		ASSERT_EQ(0, mkdir(directory_of("/truestack/a/b"), 0700));
		EXPECT_TRUE(gets(OURS, "/truestack/a/b"));
		ASSERT_EQ(0, rmdir(directory_of("/truestack/a/b")));
	}
}

/* Return: the tables that come of mapping a new file and being sampled in it. Old ones may go. */
static long long tables_made(void)
{
	long long tables = counter("tables");
	struct code code = new_code();

	shoot(&code);
	return counter("tables") - tables;
}

/* If one stays, the harness ends the test. */
static bool none_stays_followed(void)
{
	while (counter("processes"))
		usleep(100000);
	return true;
}

TEST_F(scope, those_left_out_cost_no_map_and_no_table)
{
	struct sampler everyone;

	ASSERT_EQ(0, knob_write(ONLY, "/truestack/a"));
	none_stays_followed();
	ASSERT_TRUE(sampler_start(&everyone, user_clock(), ALL_TASKS));
	sampler_stop(&everyone);
	EXPECT_LE(tables_made(), 0);
	EXPECT_TRUE(IN_CHILD(tables_made() <= 0 && !counter("processes")));
	EXPECT_EQ(0, counter("processes"));
	EXPECT_TRUE(IN_CHILD(move_to("/truestack/a") &&
			     (tables_made(), counter("processes") == 1)));
}

static bool leaves_when_moved(void)
{
	struct code code = new_code();

	return shoot(&code) == OURS && move_to("/truestack/ab") && shoot(&code) == STOCK &&
	       tables_made() <= 0 && none_stays_followed();
}

TEST_F(scope, a_process_that_is_left_out_later_is_forgotten)
{
	struct code code = new_code();

	ASSERT_EQ(OURS, shoot(&code));
	ASSERT_EQ(0, knob_write(ONLY, "/truestack/a"));
	EXPECT_EQ(STOCK, shoot(&code));
	none_stays_followed();
	EXPECT_TRUE(IN_CHILD(move_to("/truestack/a") && leaves_when_moved()));
}

TEST_F(scope, bad_paths_change_nothing)
{
	ASSERT_EQ(0, knob_write(ONLY, "//truestack///a/\n"));
	EXPECT_EQ(EINVAL, knob_write(ONLY, "truestack"));
	EXPECT_EQ(EINVAL, knob_write(ONLY, "/truestack/../a"));
	EXPECT_EQ(EINVAL, knob_write(ONLY, "/truestack/."));
	EXPECT_EQ(EINVAL, knob_write(ONLY, "/a\n/b\n"));
	EXPECT_EQ(EINVAL, knob_write(ONLY, "/%511d", 0));
	EXPECT_TRUE(IN_CHILD(!setuid(NOBODY) && knob_write(ONLY, "/") == EACCES));
	EXPECT_TRUE(file_mentions(ONLY, "/truestack/a\n"));
	EXPECT_TRUE(gets(OURS, "/truestack/a"));
	EXPECT_EQ(0, knob_write(ONLY, "/%510d", 0));
}

TEST_HARNESS_MAIN
