// SPDX-License-Identifier: GPL-2.0
/*
 * The last witness, for code that has no rule and keeps no record: a look up the stack.
 *
 * Stacks are full of old return addresses, so following a call proves little. A word
 * counts only if its call can have led to such code, and its own callers fit it.
 */
#include "walk/parts.h"

#define SEARCH_WORDS		160
#define CHECKED_CALLERS		2
/* In bytes: from a function's entry to its code, and from an interpreter's to its handlers. */
#define FUNCTION_REACH		(64UL << 10)
#define STUB_INSTRUCTIONS	4
/* Words that point this close to the stack are data. A thread's stack can adjoin a library. */
#define STACK_REACH		(8UL << 10)

/* Return: where the transfer @insn goes, or 0 if the code does not say. */
static unsigned long target_of(struct ts_walk *walk, const struct ts_insn *insn)
{
	unsigned long target;

	if (insn->flags & TS_INSN_DIRECT)
		return insn->target;
	if (insn->flags & TS_INSN_VIA_SLOT && ts_read_word(walk, insn->target, &target))
		return target;
	return 0;
}

/* Return: the function that @call enters, beyond any stub that only jumps, or 0. */
static unsigned long callee_of(struct ts_walk *walk, const struct ts_insn *call)
{
	unsigned long entry = target_of(walk, call), pc = entry;
	struct ts_insn *insn = &walk->scan.ex.insn;
	unsigned int i;

	for (i = 0; entry && i < STUB_INSTRUCTIONS; i++, pc += insn->len) {
		walk->budget -= TS_COST_DECODE;
		if (!ts_decode(&walk->scan.ex.code, pc, insn))
			break;
		if (insn->flow == TS_FLOW_JUMP || insn->flow == TS_FLOW_INDIRECT)
			return target_of(walk, insn);
		if (insn->flow || ts_insn_writes(insn) & BIT_ULL(TS_REG_SP))
			break;
	}
	return entry;
}

/* Whether the call before @ra goes to a function that may well hold @pc. */
bool ts_call_leads_to(struct ts_walk *walk, unsigned long ra, unsigned long pc)
{
	const struct ts_insn *call = walk->budget > -TS_RESERVE ? ts_ask_call(walk, ra) : NULL;
	unsigned long entry;

	if (!call)
		return false;
	if (call->flags & TS_INSN_DIRECT && pc == call->target)
		return true;
	entry = callee_of(walk, call);
	return entry && pc - entry < FUNCTION_REACH;
}

/* The current frame is that of an interpreter at @entry, whose return address is in @slot. */
static bool try_dispatcher(struct ts_walk *walk, unsigned long entry, unsigned long slot)
{
	const struct ts_rule *found;
	struct ts_rule rule;
	long size;

	if (walk->frame.pc - entry + FUNCTION_REACH > 2 * FUNCTION_REACH &&
	    !ts_is_generated(walk, walk->frame.pc))
		return false;
	found = ts_ask_dispatcher(walk, entry);
	if (!found || found->ra.base != TS_BASE_CFA)
		return false;
	/* Generated code may add to that frame. */
	rule = *found;
	size = slot - rule.ra.offset - walk->frame.sp;
	if (size < rule.sp.offset)
		return false;
	rule.sp.offset = size;
	return !ts_frame_caller(walk, &rule, &walk->caller);
}

/*
 * Whether sure rules lead on from the return address in @slot, to callers whose calls
 * fit them. An old chain of calls in the current frame would end at the word that is
 * sought, whose call fits nothing. Generated code calls through pointers, so there
 * one sure rule has to do.
 */
static noinline_for_stack bool has_callers(struct ts_walk *walk, unsigned long ra,
					   unsigned long slot)
{
	const struct ts_frame frame = walk->frame;
	const struct ts_frame first = { ra, slot + walk->abi->word, frame.fp };
	bool generated = ts_is_generated(walk, ra), fits = true;
	struct ts_rule rule;
	unsigned int i;

	walk->frame = first;
	for (i = 0; fits && i < (generated ? 1 : CHECKED_CALLERS); i++) {
		rule = ts_ask_return(walk, walk->frame.pc)->rule;
		fits = rule.confidence == TS_SURE && !ts_follow(walk, &rule, true) &&
		       (generated || ts_call_leads_to(walk, walk->caller.pc, walk->frame.pc));
		walk->frame = walk->caller;
	}
	walk->frame = frame;
	walk->caller = first;
	return fits;
}

/* Return: whether a return address on the stack gives @walk->caller. */
bool ts_search_stack(struct ts_walk *walk)
{
	const struct ts_frame *frame = &walk->frame;
	unsigned long size = SEARCH_WORDS * walk->abi->word, slot, ra, entry;
	bool generated = ts_is_generated(walk, frame->pc), indirect, direct;
	const struct ts_insn *call;

	if (walk->here.rule.kind > TS_RULE_FRAME ||
	    walk->here.rule.flags & (TS_SAW_STACK_SWITCH | TS_SAW_ABSENT))
		return false;
	ts_trace("search", frame->pc);
	size = min(size, walk->stack_top - frame->sp);
	for (slot = frame->sp; slot - frame->sp < size && !ts_is_starved(walk);
	     slot += walk->abi->word) {
		walk->budget--;
		if (!ts_read_word(walk, slot, &ra))
			break;
		ra &= walk->pc_mask;
		if (ra - frame->sp + STACK_REACH < 2 * STACK_REACH || !ts_is_code(walk, ra))
			continue;
		call = ts_ask_call(walk, ra);
		if (!call)
			continue;
		direct = call->flags & TS_INSN_DIRECT;
		entry = callee_of(walk, call);
		indirect = !entry || ts_is_generated(walk, entry);
		if (!indirect && try_dispatcher(walk, entry, slot))
			return true;
		if (!indirect || !generated || !walk->abi->isa->call_pushes)
			continue;
		if (has_callers(walk, ra, slot))
			return true;
		/*
		 * If that is the caller, going on would skip it. Direct calls are of
		 * subroutines.
		 */
		if (ts_is_generated(walk, ra) && !direct)
			break;
	}
	return false;
}
