// SPDX-License-Identifier: GPL-2.0
/* The counters say truly why a chain ended. These assume that nobody else is sampling. */
#include <pthread.h>

#include "lib/child.h"
#include "lib/code.h"
#include "lib/forge.h"
#include "lib/jit.h"
#include "test.h"

/* Neither code nor stack, nor the zero that ends a list of records */
#define JUNK 0x55

FIXTURE(ends) {
	/* The harness keeps this in the middle of the real stack. */
	struct forged_stack stack;
};

FIXTURE_SETUP(ends)
{
	REQUIRE_ROOT();
	forge_prepare();
	ASSERT_EQ(0, knob_write(RESET, "1"));
}

FIXTURE_TEARDOWN(ends) {}

TEST_F(ends, start_of_process)
{
	struct code code = code_generate(&compact_narrow);

	EXPECT_TRUE(code_is_exact(&code));
	EXPECT_EQ(shot_samples, counter("end_root"));
}

static FRAME void *t_thread(void *unused)
{
	t_shoot();
	return unused;
}

TEST_F(ends, start_of_thread)
{
	pthread_t thread;

	ASSERT_EQ(0, pthread_create(&thread, NULL, t_thread, NULL));
	ASSERT_EQ(0, pthread_join(thread, NULL));
	EXPECT_TRUE(shot_is(EXACT, SHOT " t_thread ? ?"));
	EXPECT_EQ(shot_samples, counter("end_root"));
}

/* The kernel takes a fault as it zeroes the end of a new program's data. */
TEST_F(ends, between_two_programs)
{
	struct perf_event_attr faults = page_faults();
	struct sampler sampler;

	faults.exclude_kernel = false;
	faults.exclude_user = true;
	faults.exclude_callchain_kernel = true;
	faults.inherit = true;
	ASSERT_TRUE(sampler_start(&sampler, faults, THIS_TASK));
	EXPECT_TRUE(IN_CHILD(become("exit")));
	sampler_close(&sampler);
	EXPECT_GT(counter("end_busy"), 0);
	EXPECT_EQ(0, counter("end_code_unreadable") + counter("end_guess"));
}

static bool forged_shot_is(const char *path)
{
	shot_action = run_forged;
	t_shoot();
	return shot_is(EXACT, path) && counter("user_walks") == shot_samples;
}

static bool return_from_leaf_is(struct forged_stack *stack, const void *address, const char *path)
{
	forge_call(stack, (unsigned long)address, JUNK);
	forged.fp = JUNK;
	return forged_shot_is(path);
}

/* The record leads on to another, so it is not the outermost. */
static bool return_by_record_ends(struct forged_stack *stack, const void *address)
{
	forge_call(stack, JUNK, JUNK);
	stack->words[0] = (unsigned long)&stack->words[64];
	stack->words[1] = (unsigned long)address;
	stack->words[2] = (unsigned long)address;
	forged.pc = (unsigned long)t_record_return;
	forged.fp = forged.sp;
	symbol_define("forged", forged.pc, 1);
	return forged_shot_is("forged");
}

TEST_F(ends, zero_return_address_is_no_root)
{
	EXPECT_TRUE(return_from_leaf_is(&self->stack, NULL, "forged"));
	EXPECT_EQ(0, counter("end_root"));
}

TEST_F(ends, zero_in_a_record_is_no_root)
{
	EXPECT_TRUE(return_by_record_ends(&self->stack, NULL));
	EXPECT_EQ(0, counter("end_root"));
}

TEST_F(ends, address_after_a_nop_is_no_root)
{
	EXPECT_TRUE(return_from_leaf_is(&self->stack, t_after_nops, "forged"));
	EXPECT_EQ(0, counter("end_root"));
}

TEST_F(ends, address_after_a_nop_in_a_record_is_no_root)
{
	EXPECT_TRUE(return_by_record_ends(&self->stack, t_after_nops));
	EXPECT_EQ(0, counter("end_root"));
}

static bool ends_as_unreadable(struct forged_stack *stack, const struct code *code)
{
	symbol_define("t_code", (unsigned long)code->start, code->blob->size);
	if (!return_from_leaf_is(stack, code->start + code->blob->site, "forged [t_code]"))
		return false;
	if (counter("end_code_unreadable") == shot_samples)
		return true;
	ksft_print_msg("end_code_unreadable %lld, end_no_rule %lld, end_bad_return %lld\n",
		       counter("end_code_unreadable"), counter("end_no_rule"),
		       counter("end_bad_return"));
	return false;
}

TEST_F(ends, code_is_unmapped)
{
	struct code code = code_generate(&scattered_narrow);

	shot_prepare();
	ASSERT_EQ(0, munmap(code.start + STRIDE, STRIDE));
	EXPECT_TRUE(ends_as_unreadable(&self->stack, &code));
}

TEST_F(ends, code_is_not_in_memory)
{
	struct code code = code_generate(&scattered_narrow);

	ASSERT_EQ(0, madvise(code.start, code.blob->size, MADV_DONTNEED));
	EXPECT_TRUE(ends_as_unreadable(&self->stack, &code));
}

#ifndef __powerpc__ /* There the call alone gives a rule. */
/* The call is there, but neither the prologue nor the epilogue. That verdict must not last. */
TEST_F(ends, rest_of_function_is_not_in_memory)
{
	struct code code = code_generate(&scattered_narrow);

	ASSERT_EQ(0, madvise(code.start, STRIDE, MADV_DONTNEED));
	ASSERT_EQ(0, madvise(code.start + 2 * STRIDE, code.blob->size - 2 * STRIDE, MADV_DONTNEED));
	EXPECT_TRUE(ends_as_unreadable(&self->stack, &code));

	write_code(code.start, code.blob->code, code.blob->size);
	shot_action = t_touch;
	EXPECT_TRUE(code_is_exact(&code));
}
#endif

int main(int argc, char **argv)
{
	return argc == 2 && !strcmp(argv[1], "exit") ? 0 : test_harness_run(argc, argv);
}
