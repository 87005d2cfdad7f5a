// SPDX-License-Identifier: GPL-2.0
/*
 * Frame records: the chain holds all that a true stock walk would find. A record can
 * skip a caller, so a chain that rests on one is a guess unless the stack rules that out.
 */
#include "fixture.h"

static void two_framed_calls(void)
{
	call_from_framed(AT(framed_ra));
	call_from_framed(AT(framed_ra));
}

TEST(record_carries_on_where_analysis_fails)
{
	call_from_framed(AT(jit_ra));
	CHECK_WALK(GUESS, AT(leaf), IN(jit), IN(start));
	CHECK(walk_from(AT(leaf)).nr_records == 1);
}

TEST(faked_call_from_a_leaf_skips_no_caller_in_silence)
{
	two_framed_calls();
	push_record();
	push(AT(calls_spinner_ra));
	push(AT(spinner_ra));
	call_from_framed(AT(framed_ra));
	if (TEXT->table)
		CHECK_WALK(ROOT, AT(leaf), IN(framed), IN(spinner), IN(calls_spinner), IN(framed),
			   IN(framed), IN(start));
	else
		CHECK_WALK(GUESS, AT(leaf), IN(framed), IN(spinner), IN(framed), IN(framed),
			   IN(start));
}

TEST_ON(NO_TABLE, records_carry_on_past_the_cap)
{
	two_framed_calls();
	push_record();
	f.capped = true;
	CHECK(!walk_from(AT(leaf)).nr_scans);
	CHECK_WALK(BUDGET, AT(leaf), IN(framed), IN(framed), IN(start));
}

/* The records skip the caller of small(), which keeps none. */
TEST_ON(NO_TABLE, a_capped_walk_that_gets_to_the_root_is_a_guess)
{
	CHECK_WALK(ROOT, AT(leaf), IN(start));
	two_framed_calls();
	call_from(AT(small_ra), 32);
	f.capped = true;
	CHECK_WALK(GUESS, AT(leaf), IN(small), IN(framed), IN(start));
	f.capped = false;
	CHECK_WALK(ROOT, AT(leaf), IN(small), IN(framed), IN(framed), IN(start));
}

TEST(known_rules_are_used_past_the_cap)
{
	call_from(AT(small_ra), 32);
	walk_from(AT(leaf));
	f.capped = true;
	CHECK_WALK(ROOT, AT(leaf), IN(small), IN(start));
}

TEST_ON(NO_TABLE, records_carry_on_through_absent_code)
{
	two_framed_calls();
	TEXT->absent = SPACE_PAGE;
	CHECK_WALK(CODE_UNREADABLE, AT(leaf), IN(framed), IN(start));
}

static void call_on_stack(unsigned long stack)
{
	space_map(&f.space, stack, SPACE_PAGE, REGION_DATA);
	two_framed_calls();
	push_record();
	f.regs[X86_RSP] = stack + SPACE_PAGE / 2;
	push(AT(switched_ra));
	call_from_framed(AT(framed_ra));
	CHECK_WALK(GUESS, AT(leaf), IN(framed), IN(switched), IN(framed), IN(framed), IN(start));
}

TEST(records_lead_to_a_higher_stack)
{
	call_on_stack(OTHER_STACK);
}

TEST(records_lead_to_a_lower_stack)
{
	call_on_stack(2 * STACK_END);
}

TEST(one_record_on_another_stack_is_not_believed)
{
	space_map(&f.space, OTHER_STACK, SPACE_PAGE, REGION_DATA);
	poke(OTHER_STACK, 1);
	poke(OTHER_STACK + 8, AT(small_ra));
	f.regs[X86_RBP] = OTHER_STACK;
	push(AT(switched_ra));
	CHECK_WALK(NO_RULE, AT(leaf), IN(switched));
}

/* As in HotSpot: its return addresses follow no call, and it keeps its caller's sp. */
TEST(interpreted_frames_below_one_with_no_record)
{
	const unsigned long interpreter = UNMAPPED;
	unsigned long caller_sp;

	memset(space_map(&f.space, interpreter, SPACE_PAGE, REGION_GENERATED), 0xcc, SPACE_PAGE);
	call_from(AT(small_ra), 32);
	caller_sp = f.regs[X86_RSP] + 8;
	call_from(AT(small_ra), 32);
	push_record();
	push(caller_sp);
	push(interpreter + 100);
	push_record();
	push(0);
	push(interpreter + 200);
	CHECK_WALK(ROOT, AT(leaf), interpreter + 199, interpreter + 99, IN(small), IN(start));
}

/* Such code may pop and jump as if it returned. */
TEST(a_rule_in_generated_code_does_not_pass_over_a_record)
{
	const unsigned long jit = UNMAPPED;

	memcpy(space_map(&f.space, jit, 5, REGION_GENERATED), "\x48\x83\xc4\x10\xc3", 5);
	two_framed_calls();
	push_record();
	poke(f.regs[X86_RSP] + 16, AT(small_ra));
	CHECK_WALK(ROOT, jit, IN(framed), IN(framed), IN(start));
}

/* A runtime has made its code writable, and not executable, to patch it. */
TEST(a_record_leads_into_ordinary_memory_only_after_a_call)
{
	const unsigned long ra = OTHER_STACK + 256;
	u8 *code = space_map(&f.space, ra - 2, 4, REGION_DATA);

	call_from_framed(ra);
	call_from_framed(AT(framed_ra));
	CHECK_WALK(BAD_RETURN, AT(leaf), IN(framed));
	memcpy(code, "\xff\xd0\xc9\xc3", 4);	/* call *%rax; leave; ret */
	CHECK_WALK(ROOT, AT(leaf), IN(framed), ra - 1, IN(start));
}
