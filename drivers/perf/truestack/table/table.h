/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The table layer: from an offset in a file to the rule for the code there.
 *
 * A table is a list of parts, each for a fixed range of the file. A part never
 * changes, so a reader needs only to keep it from being freed. A row says that a
 * rule holds from its offset up to the next row. Nothing here knows where the
 * rows have come from.
 */
#ifndef _TRUESTACK_TABLE_H
#define _TRUESTACK_TABLE_H

#include "isa/rule.h"

#define TS_PART_SHIFT	(IS_ENABLED(CONFIG_TRUESTACK_SMALL) ? 16 : 18)
#define TS_PART_SIZE	(1UL << TS_PART_SHIFT)

/* A row is 16 bits: its offset within a block, above the number of its rule. */
#define TS_BLOCK_SHIFT	6
#define TS_RULE_BITS	(16 - TS_BLOCK_SHIFT)
#define TS_MAX_RULES	(1U << TS_RULE_BITS)
#define TS_MAX_BLOCKS	((unsigned int)(TS_PART_SIZE >> TS_BLOCK_SHIFT))
#define TS_MAX_ROWS	(TS_PART_SIZE / 4 - 2 * TS_MAX_BLOCKS)

/* Whether the machine is little-endian, and compares with an array's element in one step. */
#ifndef TS_INDEXES_FREELY
#define TS_INDEXES_FREELY	false
#endif

/* The frame's registers are those of the rule, and both slots lie within the frame. */
#define TS_PLAIN		BIT(0)
/* The offsets are from the frame pointer, and not from the stack pointer. */
#define TS_PLAIN_ON_FP		BIT(1)
/* The frame pointer is saved. Otherwise it is unchanged. */
#define TS_PLAIN_FP_SAVED	BIT(2)
/* A function that has made a call can have this rule. */
#define TS_PLAIN_CALLER		BIT(3)
/* There is no caller. */
#define TS_PLAIN_ROOT		BIT(4)
/* See %TS_RULE_INEXACT and %TS_RULE_OTHER_MODE. */
#define TS_PLAIN_INEXACT	BIT(5)
#define TS_PLAIN_OTHER_MODE	BIT(6)
/* It is a caller's, and the commonest: the frame pointer points at a pair at the frame's top. */
#define TS_PLAIN_RECORD		BIT(7)
/* See ts_rule_is_sketch(). */
#define TS_PLAIN_SKETCH		BIT(8)
/* In a part, a sketch or an inexact rule lacks these, so that the fastest loop stops there. */
#define TS_PLAIN_HIDDEN		(TS_PLAIN | TS_PLAIN_CALLER | TS_PLAIN_RECORD)

/* A rule as the fast loop applies it. With no flags, it needs the walker proper. */
struct ts_plain {
	union {
		struct {
			u16 flags;
			u16 cfa;
			u16 ra;
			u16 fp;
		};
		u64 word;
	};
};

/**
 * struct ts_part - the rows for %TS_PART_SIZE bytes of a file, or for its end
 * @rcu: for whoever frees it
 * @rules: the distinct rules
 * @plains: the same in their other form
 * @bytes: the size of the one allocation that holds it all
 * @unread: some rule has %TS_RULE_UNREAD
 * @words: for each block, the index in this array of its last row. Then the rows,
 *	in order. Each block's first has the offset 0, and may serve several blocks.
 */
struct ts_part {
	struct rcu_head rcu;
	const struct ts_rule *rules;
	const struct ts_plain *plains;
	u32 bytes;
	bool unread;
	u16 words[];
};

/**
 * struct ts_table - the parts of a file
 * @rcu: for whoever frees it
 * @abi: the calling convention of its code
 * @size: the size of the file
 * @parts: each is NULL until it has been built, and after it has been dropped
 */
struct ts_table {
	struct rcu_head rcu;
	const struct ts_abi *abi;
	unsigned long size;
	struct ts_part *parts[];
};

/* A row as ts_part_pack() takes it: its offset in the part, above the number of its rule. */
#define TS_ROW(offset, rule)	((u32)(offset) << TS_RULE_BITS | (rule))
#define TS_ROW_OFFSET(row)	((row) >> TS_RULE_BITS)
#define TS_ROW_RULE(row)	((row) % TS_MAX_RULES)

struct ts_plain ts_make_plain(const struct ts_rule *rule, const struct ts_abi *abi);
struct ts_part *ts_part_pack(const struct ts_abi *abi, unsigned long size,
			     u32 *rows, unsigned int nr_rows,
			     const struct ts_rule *rules, unsigned int nr_rules);
unsigned long ts_part_next(const struct ts_part *part, unsigned long offset, unsigned long end);

static inline unsigned long ts_nr_parts(unsigned long size)
{
	return DIV_ROUND_UP(size, TS_PART_SIZE);
}

/* Return: the part that holds @offset, which is below the table's size, or NULL. */
static __always_inline const struct ts_part *ts_part_at(const struct ts_table *table,
							unsigned long offset)
{
	return READ_ONCE(table->parts[offset >> TS_PART_SHIFT]);
}

/* Return: the number of the rule for @offset, which lies in @part. */
static __always_inline unsigned long ts_part_find(const struct ts_part *part, unsigned long offset)
{
	const u8 *high_bytes = (const u8 *)part->words + 1;
	const u8 high_key = (offset + 1) * BIT(TS_RULE_BITS - 8) - 1;
	const u16 key = offset << TS_RULE_BITS | (TS_MAX_RULES - 1), *row = part->words;
	const unsigned long block = (offset >> TS_BLOCK_SHIFT) % TS_MAX_BLOCKS;
	unsigned long index;

	/* Left to itself gcc rearranges these loops, to their cost. */
	if (TS_INDEXES_FREELY) {
		index = row[block];
		/* The key's high byte takes one instruction, where all of it takes three. */
		while (high_bytes[2 * index] > high_key) {
			index--;
			OPTIMIZER_HIDE_VAR(index);
		}
		return part->words[index] % TS_MAX_RULES;
	}
	OPTIMIZER_HIDE_VAR(row);
	row += row[block];
	OPTIMIZER_HIDE_VAR(row);
	while (*row > key) {
		row--;
		OPTIMIZER_HIDE_VAR(row);
	}
	return *row % TS_MAX_RULES;
}

/* Return: the rule for @offset, or NULL if its part is not there. */
static inline const struct ts_rule *ts_table_find(const struct ts_table *table,
						  unsigned long offset)
{
	const struct ts_part *part = offset < table->size ? ts_part_at(table, offset) : NULL;

	return part ? &part->rules[ts_part_find(part, offset)] : NULL;
}

#endif /* _TRUESTACK_TABLE_H */
