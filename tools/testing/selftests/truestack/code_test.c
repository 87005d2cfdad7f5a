// SPDX-License-Identifier: GPL-2.0
/* Code that is linked late or replaced: each address gets the rule of the code that is there now. */
#include <dlfcn.h>
#include <libgen.h>
#include <limits.h>
#include <sys/auxv.h>

#include "lib/jit.h"
#include "test.h"

/* How long a cached rule may outlive a rewrite that keeps its witness. */
#define RULE_LIFETIME_US 4000000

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

TEST(stale_rule_ages_out)
{
	jit_map();
	EXPECT_TRUE(jit_matches(t_narrow));
	usleep(RULE_LIFETIME_US);
	EXPECT_TRUE(jit_matches(t_lookalike));
}

static FRAME bool jit_matches_in_child(const char *routine)
{
	pid_t child = fork();

	if (!child)
		_exit(!jit_matches(routine));
	return succeeds(child);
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

/* Run one of main()'s other roles in place of this program. */
static _Noreturn void become(const char *role)
{
	execl("/proc/self/exe", "code_test", role, NULL);
	_exit(1);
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
	EXPECT_CHAINS(t_call_plugin, { "~ t_spin <narrow.so> t_call_plugin" DRIVEN }, .samples = 100);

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
