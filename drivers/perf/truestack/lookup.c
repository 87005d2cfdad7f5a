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

static struct ts_entry *set_of(const struct ts_walk *walk, u32 tag)
{
	return ts_cache_set(&walk->unwinder->cache, tag, walk->frame.pc,
			    walk->frame.interrupted);
}

static u32 tag_of(const struct ts_walk *walk, unsigned int kept)
{
	return walk->tag + (kept ^ TS_REG_FP);
}

static noinline_for_stack bool recall(struct ts_walk *walk, u32 tag, struct ts_rule *rule)
{
	struct ts_entry *entry;

	if (!ts_cache_find(set_of(walk, tag), tag, walk->frame.pc, &entry) ||
	    entry->witness != witness(walk, &entry->rule) ||
	    is_due_for_retry(walk, &entry->rule))
		return false;
	*rule = entry->rule;
	return true;
}

static noinline_for_stack void remember(struct ts_walk *walk, u32 tag, const struct ts_rule *rule)
{
	struct ts_entry new = { walk->frame.pc, tag, witness(walk, rule), *rule };

	ts_cache_store(&walk->unwinder->cache, set_of(walk, tag), &new);
}

static enum ts_end scan(struct ts_walk *walk, unsigned int kept, struct ts_rule *rule)
{
	bool whole = walk->budget >= TS_SCAN_BUDGET;
	enum ts_outcome outcome;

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
	if (outcome == TS_OUTCOME_LASTING)
		remember(walk, tag_of(walk, kept), rule);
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
	if (walk->tag && recall(walk, tag_of(walk, kept), rule))
		return TS_END_NONE;
	return scan(walk, kept, rule);
}
