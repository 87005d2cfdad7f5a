// SPDX-License-Identifier: GPL-2.0
/*
 * Leaving the frame of an exception unwinder that has nearly finished.
 */
#include "walk/parts.h"

#define UNWINDER_WORDS	1024

/*
 * An exception unwinder overwrites the registers that it has saved with those of the
 * frame that it will return to. But it has described its own frame in a local
 * structure, in which the CFA is followed by the true return address.
 *
 * Return: whether that has given @caller, which has its stack pointer, a pc.
 */
static bool find_own_context(struct ts_walk *walk, struct ts_frame *caller)
{
	unsigned int word = walk->abi->word;
	unsigned long slot, value;

	if (caller->sp - walk->frame.sp > UNWINDER_WORDS * word)
		return false;
	for (slot = walk->frame.sp; slot < caller->sp - word && walk->budget > 0; slot += word) {
		walk->budget--;
		if (!ts_read_word(walk, slot, &value))
			break;
		if (value != caller->sp || !ts_read_word(walk, slot + word, &value) ||
		    !ts_is_code(walk, value & walk->pc_mask))
			continue;
		/* ARM's has that at the top of its frame, and changes it in place. */
		if (slot + 3 * word == caller->sp && value != caller->pc)
			break;
		caller->pc = value;
		return true;
	}
	return false;
}

/*
 * The frame pointer that it has saved is the caller's, or else that of the frame that it
 * will return to. Return: the lowest frame record of the chain that leads there.
 */
static unsigned long find_first_record(struct ts_walk *walk, const struct ts_frame *caller)
{
	unsigned long record = caller->fp, slot, value;
	unsigned int word = walk->abi->word;

	if (!ts_has_records(walk->abi->isa) || record - caller->sp > UNWINDER_WORDS * word)
		return 0;
	for (slot = record - 2 * word; slot >= caller->sp; slot -= word) {
		if (--walk->budget <= 0 || !ts_read_word(walk, slot, &value))
			return 0;
		if (value == record && ts_read_word(walk, slot + word, &value) &&
		    ts_is_code(walk, value & walk->pc_mask))
			record = slot;
	}
	return record;
}

/*
 * Correct @caller, which a rule with %TS_RULE_UNWINDING has given. Return: false if it
 * cannot be.
 */
bool ts_leave_unwinder(struct ts_walk *walk, struct ts_frame *caller)
{
	/* A return address that it has not yet replaced follows a call to it. */
	if (!find_own_context(walk, caller) &&
	    !ts_call_leads_to(walk, caller->pc & walk->pc_mask, walk->frame.pc))
		return false;
	caller->fp = find_first_record(walk, caller);
	return true;
}
