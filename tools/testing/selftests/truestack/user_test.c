// SPDX-License-Identifier: GPL-2.0
/* User chains are exact at every instruction of ordinary code. */
#include <setjmp.h>
#include <time.h>

#include "builds.h"

/* @path leads to the workload. A prologue or epilogue anywhere on it may call millicode. */
static bool shape_matches(void (*run)(void), const char *path, const char *only)
{
	const char *millicode = MILLICODE;
	char plain[256], in_millicode[512];

	snprintf(plain, sizeof(plain), "~ %s" DRIVEN, path);
	snprintf(in_millicode, sizeof(in_millicode), "%s %s", millicode ?: "", plain);
	return chains_match(run, { plain, millicode ? in_millicode : NULL }, .only = only);
}

#define EXPECT_SHAPE(shape, path) EXPECT_TRUE(shape_matches(variant->shapes->shape, path, NULL))

TEST_F(build, leaf)
{
	EXPECT_SHAPE(leaf, "t_leaf t_leaf_caller");
}

TEST_F(build, prologues_and_epilogues)
{
	EXPECT_SHAPE(tiny, "t_tiny3 t_tiny2 t_tiny1 t_tiny");
}

TEST_F(build, early_return)
{
	EXPECT_SHAPE(early_return, "t_leaf t_shrink_wrapped t_early_return");
}

TEST_F(build, many_saved_registers)
{
	EXPECT_SHAPE(many_registers, "t_tiny3 t_many_registers");
}

TEST_F(build, alloca_in_large_aligned_frame)
{
	EXPECT_SHAPE(large_frames, "t_fill t_alloca t_large_frame");
}

TEST_F(build, jump_table)
{
	EXPECT_SHAPE(jump_table, "t_tiny3 t_jump_table");
}

TEST_F(build, tail_call)
{
	EXPECT_SHAPE(tail_call, "t_tiny3 [t_tail_caller] t_tail_call");
}

TEST_F(build, call_that_does_not_return)
{
	EXPECT_TRUE(shape_matches(variant->shapes->no_return,
				  "t_tiny3 t_never_returns t_calls_never_returns t_no_return",
				  "t_*"));
}

static FRAME void t_note_call_site(void)
{
	symbol_define("call_site", RETURN_ADDRESS() - 1, 1);
	NO_TAIL_CALL();
}

static void (*volatile callee)(void);

static FRAME void t_caller(void)
{
	callee();
	NO_TAIL_CALL();
}

TEST(caller_is_return_address_minus_one)
{
	callee = t_note_call_site;
	t_caller();
	callee = t_touch;
	EXPECT_CHAINS(t_caller, { "t_touch call_site" DRIVEN }, page_faults(), "t_touch");
}

static jmp_buf escape;

static FRAME void t_escape(void)
{
	t_touch();
	longjmp(escape, 1);
}

static FRAME void t_enter_last_call(void)
{
	if (!setjmp(escape))
		CALL_CODE(t_last_call, t_escape);
	NO_TAIL_CALL();
}

TEST(return_address_in_next_function)
{
	EXPECT_CHAINS(t_enter_last_call,
		      { "t_touch t_escape t_last_call t_enter_last_call" DRIVEN }, page_faults(),
		      "t_touch");
}

static FRAME void t_enter_computed_frame(void)
{
	CALL_CODE(t_computed_frame, 1 + (sink++ & 7));
	NO_TAIL_CALL();
}

TEST(assembly_leaf_with_computed_frame)
{
	EXPECT_CHAINS(t_enter_computed_frame,
		      { "~ t_computed_frame t_enter_computed_frame" DRIVEN });
}

static FRAME void t_memmove(void)
{
	static char bytes[1024];
	unsigned long n = sink++;

	memmove(bytes + (n & 15), bytes + (n >> 4 & 15), n * 37 & 511);
	NO_TAIL_CALL();
}

/* Some memmove() implementations call helpers of their own. */
TEST(memmove_in_libc)
{
	EXPECT_CHAINS(t_memmove, { "~ ... t_memmove" DRIVEN });
}

static FRAME int t_compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static FRAME void t_qsort(void)
{
	int numbers[50];

	REPEAT(i, ARRAY_SIZE(numbers))
		numbers[i] = i * 7919 & 63;
	qsort(numbers, ARRAY_SIZE(numbers), sizeof(*numbers), t_compare);
	NO_TAIL_CALL();
}

TEST(callback_from_libc)
{
	EXPECT_CHAINS(t_qsort, { "t_compare ? ? ... t_qsort" DRIVEN, "~ ... t_qsort" DRIVEN });
}

static FRAME void t_read_clock(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	NO_TAIL_CALL();
}

TEST(vdso)
{
	EXPECT_CHAINS(
		t_read_clock,
		{ "<vdso> [<vdso>] [<vdso>] *clock_gettime* [*clock_gettime*] t_read_clock" DRIVEN,
		  "~ *clock_gettime* *clock_gettime* t_read_clock" DRIVEN,
		  "? t_read_clock" DRIVEN });
}

#ifdef __aarch64__
/* The build "hardened" signs return addresses only where this passes. */
TEST(pointer_authentication)
{
	REQUIRE(getauxval(AT_HWCAP) & HWCAP_PACA, "a CPU with pointer authentication");
	EXPECT_CHAINS(shapes_hardened.tiny, { "~ t_tiny3 t_tiny2 t_tiny1 t_tiny" DRIVEN },
		      .samples = 1000);
}
#endif

TEST_HARNESS_MAIN
