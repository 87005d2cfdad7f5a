// SPDX-License-Identifier: GPL-2.0
/* Code that is linked late or replaced: each address gets the rule of what is there now. */
#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <sys/auxv.h>

#include "lib/code.h"
#include "lib/jit.h"
#include "test.h"

#define REQUIRE_DYNAMIC() REQUIRE(getauxval(AT_BASE), "dynamic linking")

static bool jit_matches(const char *routine)
{
	jit_install(0, routine);
	return chains_match(t_run_jit, { "~ t_spin t_jit t_run_jit" DRIVEN }, .samples = 100);
}

TEST(jit_rewrites_a_routine)
{
	jit_map();
	EXPECT_TRUE(jit_matches(t_narrow));
	EXPECT_TRUE(jit_matches(t_wide));
	EXPECT_TRUE(jit_matches(t_narrow));
}

TEST(rewrite_keeps_the_bytes_at_the_pc)
{
	jit_map();
	EXPECT_TRUE(jit_matches(t_narrow));
	EXPECT_TRUE(jit_matches(t_lookalike));
}

static struct code rewritten;
static const struct blob *other_twin;

static void swap_twins(void)
{
	const struct blob *next = other_twin;

	other_twin = rewritten.blob;
	rewritten.blob = next;
	edit_memory(rewritten.start, next);
}

static FRAME void t_nothing(void)
{
	sink++;
}

static FRAME void t_rewrite_and_run(void)
{
	swap_twins();
	t_enter_times(&rewritten, t_nothing, 200);
	NO_TAIL_CALL();
}

/* The code is first a caller, and then itself interrupted, at any instruction. */
static bool follows_rewrites(const struct blob *narrow, const struct blob *wide)
{
	bool exact = true;

	rewritten = code_generate(narrow);
	other_twin = wide;
	REPEAT(i, 4) {
		exact &= code_is_exact(&rewritten);
		swap_twins();
	}
	return chains_match(t_rewrite_and_run, { "t_code t_enter_times t_rewrite_and_run" DRIVEN },
			    .only = "t_code") && exact;
}

TEST(rewrite_far_from_the_pc)
{
	EXPECT_TRUE(follows_rewrites(&compact_narrow, &compact_wide));
}

TEST(rewrite_on_other_pages)
{
	EXPECT_TRUE(follows_rewrites(&scattered_narrow, &scattered_wide));
}

static FRAME bool jit_matches_in_child(const char *routine)
{
	return IN_CHILD(jit_matches(routine));
}

/* Nothing but the address space tells these two routines apart. All run on one CPU. */
TEST(processes_share_no_rules)
{
	jit_map();
	EXPECT_TRUE(jit_matches(t_narrow));
	EXPECT_TRUE(jit_matches_in_child(t_lookalike));
	EXPECT_TRUE(jit_matches(t_narrow));
}

/* The second may get the first one's memory descriptor. */
TEST(process_inherits_no_rules_from_a_dead_one)
{
	pin_to_cpu();
	jit_map();
	REPEAT(i, 4)
		EXPECT_TRUE(jit_matches_in_child(i & 1 ? t_lookalike : t_narrow));
}

TEST(exec_drops_rules)
{
	pid_t child = fork();

	if (!child) {
		jit_map();
		if (jit_matches(t_narrow))
			become("after-exec");
		_exit(1);
	}
	EXPECT_TRUE(succeeds(child));
}

static void *plugin;

static FRAME void t_call_plugin(void)
{
	CALL_CODE(plugin, t_spin);
	NO_TAIL_CALL();
}

static void *open_plugin(const char *name)
{
	char program[PATH_MAX], path[PATH_MAX];
	void *library;

	snprintf(path, sizeof(path), "%s/%s", dirname(realpath("/proc/self/exe", program)), name);
	library = dlopen(path, RTLD_NOW);
	plugin = library ? dlsym(library, "plugin") : NULL;
	return library;
}

TEST(dlopen_reuses_an_address)
{
	void *library, *first;

	REQUIRE_DYNAMIC();
	library = open_plugin("narrow.so");
	first = plugin;
	ASSERT_TRUE(!!plugin);
	EXPECT_CHAINS(t_call_plugin, { "~ t_spin <narrow.so> t_call_plugin" DRIVEN },
		      .samples = 100);

	dlclose(library);
	open_plugin("wide.so");
	ASSERT_TRUE(first == plugin);
	EXPECT_CHAINS(t_call_plugin, { "~ t_spin <wide.so> t_call_plugin" DRIVEN }, .samples = 100);
}

/* The callee is hardly longer than the stub that leads to it. */
static FRAME void t_call_library(void)
{
	REPEAT(i, 4 + (sink & 3))
		sink += getpagesize();
}

TEST(plt_stub)
{
	EXPECT_CHAINS(t_call_library, { "*getpagesize t_call_library" DRIVEN,
					"~ ? t_call_library" DRIVEN });
}

static bool resolver_matches(void)
{
	return chains_match(t_call_library, { "<ld*> <ld*> ... t_call_library" DRIVEN,
					      "~ ? t_call_library" DRIVEN }, .samples = 1000);
}

/* With LD_BIND_NOT every call goes through the resolver, not just the first. */
TEST(lazy_resolver)
{
	pid_t child;

	REQUIRE_DYNAMIC();
	REQUIRE(HAS_BIND_NOT, "a dynamic linker that can leave symbols unbound");
	child = fork();
	if (!child) {
		setenv("LD_BIND_NOT", "1", 1);
		become("unbound");
	}
	EXPECT_TRUE(succeeds(child));
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "unbound"))
		return !resolver_matches();
	if (argc == 2 && !strcmp(argv[1], "after-exec")) {
		jit_map();
		return !jit_matches(t_lookalike);
	}
	return test_harness_run(argc, argv);
}
