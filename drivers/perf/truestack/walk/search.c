// SPDX-License-Identifier: GPL-2.0
/*
 * The third witness: a call on the stack that provably leads here.
 *
 * Stacks are full of old return addresses, so following a call proves little.
 * A word counts only if the function that its call enters reaches the pc with
 * that very word as its return address.
 */
#include "walk/parts.h"

#define SEARCH_WORDS	160
#define SEARCH_LIMIT	(TS_WALK_BUDGET / 2)
/* The bytes of arguments that a call may push, with %TS_RULE_AFAR. */
#define MOST_PUSHED	128
#define PROVED_CALLERS	2
/* How far an interpreter's handlers can be from its entry. */
#define HANDLER_REACH	(64UL << 10)
/* Words that point this close to the stack are data. A thread's stack can adjoin a library. */
#define STACK_REACH	(8UL << 10)

/* Return: where the call before @ra goes, or 0 if there is none or the code does not say. */
static unsigned long callee_of(struct ts_walk *walk, unsigned long ra, bool by_register)
{
	const struct ts_insn *call = ts_ask_call(walk, ra);
	unsigned long target;

	if (!call)
		return 0;
	if (call->flags & TS_INSN_DIRECT)
		return call->target;
	if (call->flags & TS_INSN_VIA_SLOT)
		return ts_read_pointer(walk, call->target);
	/* A call through a register that holds the pc has only just been made. */
	if (by_register && call->flags & TS_INSN_VIA_REG &&
	    ts_frame_reg(walk, call->reg, &target) && target == walk->frame.pc)
		return target;
	return 0;
}

/* Any other address is not worth the scan that following it takes. */
static bool leads_to(struct ts_walk *walk, struct ts_witness *proof, unsigned long ra)
{
	if (!walk->frame.inexact &&
	    (ts_frame_caller(walk, &proof->rule, &proof->caller) || proof->caller.pc != ra))
		return false;
	return !ts_follow(walk, proof) && proof->caller.pc == ra;
}

/* Whether a function entered at @entry reaches the pc with @ra in its place. */
static bool prove(struct ts_walk *walk, unsigned long entry, unsigned long ra,
		  struct ts_witness *proof)
{
	const struct ts_abi *abi = walk->abi;
	struct ts_rule *rule = &proof->rule;
	int step = abi->args_on_stack ? abi->word : abi->align, pushed;

	ts_ask_frame(walk, TS_PROOF, entry, rule);
	if (!rule->confidence)
		return false;
	for (pushed = 0; !leads_to(walk, proof, ra); pushed += step) {
		if (!(rule->flags & TS_RULE_AFAR) || !abi->isa->call_pushes ||
		    rule->sp.base != TS_REG_SP || pushed >= MOST_PUSHED)
			return false;
		rule->sp.offset += step;
	}
	proof->support = TS_PROVED;
	return true;
}

/* Check @witness by the call before its return address. A proof replaces its rule. */
enum ts_support ts_confirm(struct ts_walk *walk, struct ts_witness *witness)
{
	unsigned long ra = witness->caller.pc, entry = callee_of(walk, ra, false);
	struct ts_witness *proof = &walk->other;

	if (!entry)
		return TS_PLAUSIBLE;
	if (prove(walk, entry, ra, proof)) {
		*witness = *proof;
		return TS_PROVED;
	}
	if (proof->rule.confidence)
		return TS_UNREACHED;
	/* The link register still has the address of a call that has returned. */
	if (proof->rule.flags & TS_SAW_ALL && !witness->rule.ra.loaded)
		return TS_REFUTED;
	return proof->rule.flags & (TS_SAW_NO_END | TS_SAW_TOO_LITTLE) ? TS_PLAUSIBLE :
									 TS_UNREACHED;
}

static bool may_be_return_address(const struct ts_walk *walk, unsigned long word)
{
	return word - walk->frame.sp + STACK_REACH >= 2 * STACK_REACH;
}

static bool try_caller(struct ts_walk *walk, unsigned long ra, unsigned long slot,
		       struct ts_witness *witness)
{
	const struct ts_witness *rival = &walk->behind;
	unsigned long entry;

	/*
	 * A register proves nothing if the return address has been saved and a
	 * computed goto has used the same one, or if the call has returned through
	 * it, as swapcontext() can.
	 */
	entry = callee_of(walk, ra, walk->frame.interrupted && ra != walk->frame.pc &&
				    !(rival->support && rival->caller.pc == ra));
	return entry && prove(walk, entry, ra, witness);
}

/* The current frame is that of the interpreter which the call before @ra has entered. */
static bool try_dispatcher(struct ts_walk *walk, unsigned long ra, unsigned long slot,
			   struct ts_witness *witness)
{
	const struct ts_question question = {
		.pc = callee_of(walk, ra, false), .method = TS_DISPATCH, .kept = TS_REG_FP,
	};
	struct ts_rule *rule = &witness->rule;
	long size;

	if (!question.pc || !slot ||
	    (walk->frame.pc - question.pc + HANDLER_REACH > 2 * HANDLER_REACH &&
	     !ts_is_generated(walk, walk->frame.pc)))
		return false;
	ts_ask(walk, &question, rule);
	if (!rule->confidence || rule->sp.base != TS_REG_SP || rule->sp.loaded ||
	    rule->ra.base != TS_BASE_CFA)
		return false;
	/* Generated code may add to that frame. */
	size = slot - rule->ra.offset - walk->frame.sp;
	if (size < rule->sp.offset)
		return false;
	rule->sp.offset = size;
	witness->support = TS_UNREACHED;
	return !ts_frame_caller(walk, rule, &witness->caller);
}

/* Whether sure rules lead from the current frame to callers whose calls prove them. */
static bool has_proved_callers(struct ts_walk *walk)
{
	struct ts_witness *ahead = &walk->ahead;
	unsigned int i;

	for (i = 0; i < PROVED_CALLERS; i++) {
		ts_ask_frame(walk, TS_FORWARD, 0, &ahead->rule);
		if (ahead->rule.confidence != TS_SURE || ts_follow(walk, ahead) ||
		    ts_confirm(walk, ahead) != TS_PROVED)
			return false;
		walk->frame = ahead->caller;
	}
	return true;
}

/*
 * An old chain of calls in the current frame would end at the word that is
 * sought, whose call proves nothing. So it is not that long.
 */
static bool try_indirect_call(struct ts_walk *walk, unsigned long ra, unsigned long slot,
			      struct ts_witness *witness)
{
	const struct ts_rule ahead = walk->ahead.rule;
	const struct ts_insn *call = ts_ask_call(walk, ra);
	bool found;

	if (!call || call->flags & TS_INSN_DIRECT || ts_is_generated(walk, ra))
		return false;
	walk->suspended = walk->frame;
	slot += walk->abi->word;
	walk->frame = (struct ts_frame){ .pc = ra, .sp = slot, .fp = walk->suspended.fp };
	found = has_proved_callers(walk);
	walk->frame = walk->suspended;
	walk->ahead = (struct ts_witness){ .rule = ahead, .end = TS_END_NO_RULE };
	*witness = (struct ts_witness){ .caller = { .pc = ra, .sp = slot, .fp = walk->frame.fp } };
	return found;
}

/*
 * No caller lies beyond the frame record of generated code, or among the
 * arguments and environment of the process.
 */
static unsigned long search_end(struct ts_walk *walk)
{
	const struct ts_frame *frame = &walk->frame;
	unsigned long size = SEARCH_WORDS * walk->abi->word;

	if (frame->fp - frame->sp < size && ts_has_records(walk->abi->isa) &&
	    ts_is_generated(walk, frame->pc) && ts_record_goes_on(walk, frame))
		return frame->fp + 2 * walk->abi->word;
	return frame->sp + min(size, walk->stack_top + TS_ROOT_REACH - frame->sp);
}

static __always_inline bool search(struct ts_walk *walk, struct ts_witness *witness,
				   bool (*try)(struct ts_walk *walk, unsigned long ra,
					       unsigned long slot, struct ts_witness *witness))
{
	int floor = max(walk->budget - SEARCH_LIMIT, 0);
	unsigned long slot, ra, end = search_end(walk);

	ts_trace("search", walk->frame.pc);
	if (!walk->abi->isa->call_pushes && ts_frame_reg(walk, TS_REG_LR, &ra) &&
	    try(walk, ra & walk->pc_mask, 0, witness))
		return true;
	for (slot = walk->frame.sp; slot < end && walk->budget > floor; slot += walk->abi->word) {
		walk->budget -= TS_COST_DECODE;
		if (!ts_read_word(walk, slot, &ra))
			break;
		ra &= walk->pc_mask;
		if (may_be_return_address(walk, ra) && try(walk, ra, slot, witness))
			return true;
	}
	return false;
}

/* Find a return address whose call proves it. */
bool ts_search_callers(struct ts_walk *walk, struct ts_witness *witness)
{
	return search(walk, witness, try_caller);
}

/*
 * Find the nearest call to an interpreter. What that jumps to, its handlers or
 * code that it has generated, can be reached from no entry and may never return.
 * This proves less than a frame record does.
 */
bool ts_search_dispatcher(struct ts_walk *walk, struct ts_witness *witness)
{
	return !(walk->frame.fp && ts_record_goes_on(walk, &walk->frame)) &&
	       search(walk, witness, try_dispatcher);
}

/* Find the nearest indirect call from a file's code, which is how generated code is entered. */
bool ts_search_entry(struct ts_walk *walk, struct ts_witness *witness)
{
	return walk->abi->isa->call_pushes && search(walk, witness, try_indirect_call);
}
