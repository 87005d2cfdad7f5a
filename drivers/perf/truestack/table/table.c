// SPDX-License-Identifier: GPL-2.0
/*
 * Packing rows and rules into a part, and going through them.
 */
#include "table/table.h"

/* Return: whether @value is a slot that a plain rule can read, and if so its @offset. */
static bool find_slot(const struct ts_rule *rule, const struct ts_abi *abi, struct ts_value value,
		      u16 *offset)
{
	int from_base = rule->sp.offset + value.offset;

	*offset = from_base;
	return value.base == TS_BASE_CFA && value.loaded && value.offset <= abi->link_slot &&
	       from_base == *offset && IS_ALIGNED(from_base, abi->word);
}

struct ts_plain ts_make_plain(const struct ts_rule *rule, const struct ts_abi *abi)
{
	struct ts_plain plain = { .flags = TS_PLAIN, .cfa = rule->sp.offset };
	const struct ts_plain none = {};

	if (rule->kind == TS_RULE_ROOT || rule->kind == TS_RULE_BOTTOM)
		return (struct ts_plain){ .flags = TS_PLAIN_ROOT };
	if (rule->kind != TS_RULE_FRAME || rule->confidence != TS_SURE ||
	    rule->flags & ~(TS_RULE_OTHER_MODE | TS_RULE_INEXACT) ||
	    rule->sp.loaded || !ts_is_stack(rule->sp) ||
	    !plain.cfa || plain.cfa != rule->sp.offset || !IS_ALIGNED(plain.cfa, abi->word) ||
	    !find_slot(rule, abi, rule->ra, &plain.ra))
		return none;

	if (find_slot(rule, abi, rule->fp, &plain.fp))
		plain.flags |= TS_PLAIN_FP_SAVED;
	else if (!ts_same(rule->fp, ts_sum(TS_REG_FP, 0)))
		return none;
	if (rule->sp.base == TS_REG_FP)
		plain.flags |= TS_PLAIN_ON_FP;
	if (ts_rule_suits_caller(rule, abi))
		plain.flags |= TS_PLAIN_CALLER;
	if (plain.flags == (TS_PLAIN | TS_PLAIN_FP_SAVED | TS_PLAIN_ON_FP | TS_PLAIN_CALLER) &&
	    !plain.fp && plain.ra == abi->word && plain.cfa == 2 * abi->word)
		plain.flags |= TS_PLAIN_RECORD;
	if (rule->flags & TS_RULE_INEXACT)
		plain.flags |= TS_PLAIN_INEXACT;
	if (rule->flags & TS_RULE_OTHER_MODE)
		plain.flags |= TS_PLAIN_OTHER_MODE;
	return plain;
}

/* Return: the plain form that @rule has in a part. */
static struct ts_plain hide_plain(struct ts_rule rule, const struct ts_abi *abi)
{
	const bool sketch = ts_rule_is_sketch(&rule);
	struct ts_plain plain;

	if (sketch) {
		rule.kind = TS_RULE_FRAME;
		rule.confidence = TS_SURE;
		rule.flags &= ~TS_RULE_UNREAD;
	}
	plain = ts_make_plain(&rule, abi);
	plain.flags |= sketch ? TS_PLAIN_SKETCH : 0;
	if (plain.flags & (TS_PLAIN_INEXACT | TS_PLAIN_SKETCH))
		plain.flags &= plain.flags & TS_PLAIN_CALLER ? ~TS_PLAIN_HIDDEN : 0;
	return plain;
}

/* Write a part's @words, from rows that end in U32_MAX. Return: how many there are. */
static unsigned long lay_out(u16 *words, unsigned long nr_blocks, const u32 *row)
{
	unsigned long block = 0, last = nr_blocks, end;
	/* The next row: its block, and below that its word. */
	u32 next = *row;

	words[last] = 0;
	while (block < nr_blocks) {
		end = (block + 1) << 16;
		for (; next < end; next = *++row)
			words[++last] = next;
		words[block++] = last;
		/* The rule that holds at the block's start needs a row, unless the last will do. */
		if (words[last] >= TS_MAX_RULES && next >= end + TS_MAX_RULES &&
		    block < nr_blocks) {
			words[last + 1] = words[last] % TS_MAX_RULES;
			last++;
		}
		for (end = min_t(unsigned long, next >> 16, nr_blocks); block < end; block++)
			words[block] = last;
	}
	return last + 1;
}

/**
 * ts_part_pack() - make a part
 * @abi: the calling convention
 * @size: how much of the file it covers
 * @rows: at most %TS_MAX_ROWS, in order, and room for one more. Rule 0 holds before the first.
 * @nr_rows: how many
 * @rules: at most %TS_MAX_RULES
 * @nr_rules: how many
 *
 * Return: memory from ts_alloc(), or NULL.
 */
struct ts_part *ts_part_pack(const struct ts_abi *abi, unsigned long size,
			     u32 *rows, unsigned int nr_rows,
			     const struct ts_rule *rules, unsigned int nr_rules)
{
	unsigned int nr_blocks = DIV_ROUND_UP(size, BIT(TS_BLOCK_SHIFT)), i;
	u16 *words = ts_alloc(sizeof(u16) * (2 * nr_blocks + nr_rows + 1));
	struct ts_plain *plains;
	struct ts_part *part;
	size_t used, head, bytes;

	if (!words)
		return NULL;
	rows[nr_rows] = U32_MAX;
	used = sizeof(u16) * lay_out(words, nr_blocks, rows);
	head = round_up(offsetof(struct ts_part, words) + used, 8);
	bytes = head + nr_rules * (sizeof(struct ts_plain) + sizeof(struct ts_rule));
	part = ts_alloc(bytes);
	if (!part)
		goto free;
	plains = (void *)part + head;
	*part = (struct ts_part){
		.rules = memcpy(plains + nr_rules, rules, nr_rules * sizeof(*rules)),
		.plains = plains,
		.bytes = bytes,
	};
	for (i = 0; i < nr_rules; i++) {
		plains[i] = hide_plain(rules[i], abi);
		part->unread |= rules[i].flags & TS_RULE_UNREAD;
	}
	memcpy(part->words, words, used);
free:
	ts_free(words);
	return part;
}

/* Return: the first offset in @part after @offset that has another rule, or else @end. */
unsigned long ts_part_next(const struct ts_part *part, unsigned long offset, unsigned long end)
{
	const unsigned long rule = ts_part_find(part, offset), size = BIT(TS_BLOCK_SHIFT);
	unsigned long start, next = end, at;
	const u16 *row;

	for (start = round_down(offset, size); start < next; start += size) {
		row = part->words + part->words[start >> TS_BLOCK_SHIFT];
		do {
			at = start + TS_ROW_OFFSET(*row);
			if (at > offset && TS_ROW_RULE(*row) != rule)
				next = min(next, at);
			row--;
		} while (at > max(start, offset));
	}
	return next;
}
