// SPDX-License-Identifier: GPL-2.0
/*
 * Calls whose arguments are on the stack: who pops them, if anyone does.
 */
#include "scan/methods.h"

/* In decoded instructions */
#define NEXT_CALL_REACH		32
#define CALLEE_REACH		256
/* In bytes */
#define LONGEST_CALLEE		(16 << 10)

/*
 * Return: the next instruction from @at on that may concern the frame. @at moves
 * past it, or along it if it is a jump that lies beyond @straight_to.
 */
static const struct ts_insn *step(struct ts_explorer *ex, unsigned long *at,
				  unsigned long straight_to)
{
	const struct ts_insn *insn;

	*at = ts_explore_pass(ex, *at, *at + TS_CODE_SIZE);
	insn = ts_explore_spent(ex) ? NULL : ts_explore_look(ex, *at);
	if (insn)
		*at = insn->flow == TS_FLOW_JUMP && *at >= straight_to ? insn->target :
									 *at + insn->len;
	return insn;
}

/* Whether arguments were pushed for the call at @call, and its next move is not to pop them. */
bool ts_leaves_arguments(struct ts_explorer *ex, unsigned long call, unsigned long ra)
{
	const struct ts_insn *insn = step(ex, &ra, 0);

	return insn && ts_insn_sp_change(insn) <= 0 &&
	       ts_run_before(ex, call) & TS_RUN_ENDS_IN_PUSH;
}

static bool is_stub(struct ts_explorer *ex, unsigned long entry)
{
	const struct ts_insn *insn = step(ex, &entry, 0);

	return insn && insn->flow == TS_FLOW_INDIRECT;
}

/*
 * Return: what the function at @at pops besides its return address, or %TS_UNKNOWN_CHANGE.
 * Its code goes on at least as far as any of its branches.
 */
static int popped_by(struct ts_explorer *ex, unsigned long at)
{
	const struct ts_insn *insn;
	unsigned long furthest = 0;
	unsigned int left;

	for (left = CALLEE_REACH; left && (insn = step(ex, &at, furthest)); left--) {
		if (insn->flow == TS_FLOW_RETURN)
			return ts_insn_sp_change(insn) - ex->code.abi->word;
		if (insn->flow == TS_FLOW_BRANCH && insn->target - at < LONGEST_CALLEE)
			furthest = max(furthest, insn->target);
		if (insn->flow > TS_FLOW_CALL && furthest < at)
			break;
	}
	return TS_UNKNOWN_CHANGE;
}

/*
 * Return: how far the code from @at moves the stack pointer until that should be
 * aligned again, or 0 if there is no telling.
 *
 * A compiler need not align it for a call to a function that it can see. Such a
 * call counts only if the answer is just a @hint.
 */
static int change_until_aligned(struct ts_explorer *ex, unsigned long at, bool hint)
{
	const struct ts_abi *abi = ex->code.abi;
	int change = 0, at_branch = 0, left;
	const struct ts_insn *insn;
	unsigned long callee;

	for (left = NEXT_CALL_REACH; left && (insn = step(ex, &at, 0)); left--) {
		if (insn->flow == TS_FLOW_RETURN || insn->flags & TS_INSN_TAIL)
			return change + abi->word;
		if (ts_insn_sp_change(insn) == TS_UNKNOWN_CHANGE)
			return 0;
		change += ts_insn_sp_change(insn);
		if (insn->flow == TS_FLOW_NEXT || insn->flow == TS_FLOW_JUMP ||
		    insn->flags & TS_INSN_SYSCALL)
			continue;
		if (insn->flow > TS_FLOW_CALL || IS_ALIGNED(change, abi->align))
			return change;
		if (insn->flow != TS_FLOW_CALL) {
			at_branch = at_branch ?: change;
			continue;
		}
		callee = insn->target;
		if (hint || !(insn->flags & TS_INSN_DIRECT) || is_stub(ex, callee))
			return change;
		change += max(popped_by(ex, callee), 0);
	}
	return at_branch ?: hint;
}

/**
 * ts_callee_pops() - find out how many bytes of arguments a callee pops
 * @ex: an explorer, for its view of the code
 * @call: the call, which is not @ex->other
 * @ra: its return address
 *
 * A function that returns a structure pops the pointer to it, and others may pop
 * all their arguments. That shows in the caller, which seems to lose the stack's
 * alignment:
 *
 *	sub	$12, %esp
 *	push	%eax
 *	call	function		# ends with "ret $4"
 *	add	$12, %esp
 *
 * Return: the bytes, or 0 if nothing shows any.
 */
int ts_callee_pops(struct ts_explorer *ex, const struct ts_insn *call, unsigned long ra)
{
	const struct ts_abi *abi = ex->code.abi;
	int popped = TS_UNKNOWN_CHANGE;

	if (call->flags & TS_INSN_SYSCALL ||
	    IS_ALIGNED(change_until_aligned(ex, ra, true), abi->align))
		return 0;
	if (call->flags & TS_INSN_DIRECT)
		popped = popped_by(ex, call->target);
	if (popped < 0 && IS_ALIGNED(change_until_aligned(ex, ra, false) + abi->word, abi->align))
		popped = abi->word;
	return max(popped, 0);
}
