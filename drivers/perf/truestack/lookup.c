// SPDX-License-Identifier: GPL-2.0
/*
 * Finding a frame's rule: in the cache if the code still matches, or by a scan.
 */
#include "walk.h"

/* A provisional rule is scanned afresh at one hit in 2^RETRY_BITS. */
#define RETRY_BITS	6

static ts_witness_t read_witness(const struct ts_walk *walk, unsigned long addr)
{
	ts_witness_t word;

	if (!walk->memory->read_code(walk, ts_witness_addr(addr), &word,
				     sizeof(word)))
		return 0;
	return word;
}

static u32 witness(const struct ts_walk *walk, const struct ts_rule *rule)
{
	return ts_witness(read_witness(walk, walk->frame.pc),
			  read_witness(walk, walk->frame.pc + rule->anchor));
}

static bool is_due_for_retry(struct ts_walk *walk, const struct ts_rule *rule)
{
	return rule->flags & TS_RULE_PROVISIONAL && walk->owner &&
	       walk->budget >= TS_SCAN_BUDGET &&
	       !hash_32(++walk->unwinder->cache.ticks, RETRY_BITS);
}

static enum ts_end scan(struct ts_walk *walk, unsigned int kept,
			struct ts_entry *set, struct ts_rule *rule)
{
	bool whole = walk->budget >= TS_SCAN_BUDGET;
	enum ts_outcome outcome;
	struct ts_entry new;

	if (!walk->owner)
		return TS_END_BUSY;
	if (walk->budget <= 0)
		return TS_END_BUDGET;

	walk->nr_scans++;
	outcome = ts_scan(walk, kept, rule);
	if (outcome == TS_OUTCOME_UNREADABLE && rule->kind == TS_RULE_NONE)
		return TS_END_CODE_UNREADABLE;
	/* A later walk will get here with more to spend. */
	if (walk->budget <= 0 && !whole)
		return TS_END_BUDGET;
	if (outcome != TS_OUTCOME_LASTING)
		return TS_END_NONE;

	new = (struct ts_entry){
		walk->frame.pc, walk->tag + (kept ^ TS_REG_FP),
		witness(walk, rule), *rule
	};
	ts_cache_store(&walk->unwinder->cache, set, &new);
	return TS_END_NONE;
}

/**
 * ts_lookup() - find the rule for the current frame
 * @walk: the walk
 * @kept: the register that the rule is to recover
 * @rule: the result
 *
 * Return: why there is no answer, or %TS_END_NONE.
 */
enum ts_end ts_lookup(struct ts_walk *walk, unsigned int kept,
		      struct ts_rule *rule)
{
	const struct ts_frame *frame = &walk->frame;
	u32 tag = walk->tag + (kept ^ TS_REG_FP);
	struct ts_entry *set, *entry;

	set = ts_cache_set(&walk->unwinder->cache, tag, frame->pc,
			   frame->interrupted);
	entry = walk->tag ? ts_cache_find(set, tag, frame->pc) : NULL;
	if (!entry || entry->witness != witness(walk, &entry->rule) ||
	    is_due_for_retry(walk, &entry->rule))
		return scan(walk, kept, set, rule);
	*rule = entry->rule;
	return TS_END_NONE;
}
