// SPDX-License-Identifier: GPL-2.0
/*
 * The fast loops, which handle nearly every frame of a user chain: one with a
 * plain rule in its table or in the cache, and past the cap one with a frame record.
 * They stop at anything else, and the walker proper checks where they have got to.
 *
 * Every frame is checked against the stack's region. Every address is also
 * masked, so that not even speculation leaves user space.
 */
#include "walk/parts.h"

#define peek_word(var, at)						\
do {									\
	if (narrow) {							\
		u32 __word;						\
									\
		ts_peek(walk, __word, (at) & mask, fault);		\
		var = __word;						\
	} else {							\
		ts_peek(walk, var, (at) & mask, fault);			\
	}								\
} while (0)

/* Where a loop gets its rules. */
enum source { FROM_TABLE, FROM_CACHE, FROM_RECORDS };

static const struct ts_plain no_rule;

static __always_inline const struct ts_plain *in_table(const struct ts_table *table,
						       unsigned long offset)
{
	const struct ts_part *part = ts_part_at(table, offset);

	return likely(part) ? &part->plains[ts_part_find(part, offset)] : &no_rule;
}

/* As ts_cache_find(), but for the plain rule alone. The caller has begun to peek. */
static __always_inline u64 in_cache(struct ts_walk *walk, const struct ts_region *region,
				    unsigned long pc, enum ts_subject subject)
{
	const u64 key = ts_cache_key(walk, pc, subject);
	const struct ts_cache_entry *entry = ts_cache_entry(walk, key);
	unsigned long at = pc - 1, mask = walk->peek_mask;
	unsigned int mark = 0, nr, i;
	u64 plain, digest, code;

	if (!entry)
		return 0;
	plain = READ_ONCE(entry->plain.word);
	nr = min_t(u32, READ_ONCE(entry->marks.nr), TS_MAX_MARKS);
	digest = ts_digest(walk->process + key, plain);
	do {
		at = ts_checked_at(region, at);
#pragma GCC unroll 4
		for (i = 0; at && i < TS_CHECKED_BYTES; i += sizeof(code)) {
			ts_peek(walk, code, (at + i) & mask, fault);
			digest = ts_digest(digest, code);
		}
		if (mark == nr)
			return digest == READ_ONCE(entry->digest) ? plain : 0;
		at = pc + READ_ONCE(entry->marks.offsets[mark++]);
	} while (true);
fault:
	walk->slow = true;
	return 0;
}

/*
 * Emit and leave frames while they are in @region and have plain rules.
 *
 * Return: the flags of the rule at which it has stopped.
 */
static __always_inline unsigned int walk_in(struct ts_walk *walk, const struct ts_region *region,
					    const enum source source, const bool narrow)
{
	const unsigned long start = region->start, size = region->size, bias = region->bias;
	const unsigned long mask = walk->peek_mask, word = narrow ? 4 : 8;
	const unsigned long mode_bits = narrow ? walk->abi->isa->mode_bits : 0;
	const unsigned long last_cfa = walk->stack_start + walk->stack_size - walk->abi->link_slot -
				       word;
	const struct ts_table *table = region->table;
	struct ts_frame *frame = &walk->frame;
	unsigned long pc = frame->pc, sp = frame->sp, fp = frame->fp, base, cfa, saved;
	unsigned long addr = (pc & ~mode_bits) - !frame->interrupted;
	u64 *out = walk->out, *const end = walk->out_end;
	struct ts_plain found = { .flags = TS_PLAIN | TS_PLAIN_CALLER | TS_PLAIN_ON_FP |
					   TS_PLAIN_FP_SAVED | TS_PLAIN_INEXACT,
				  .cfa = 2 * word, .ra = word };
	const struct ts_plain *plain = &found;
	bool inexact = frame->inexact;
	unsigned int flags;

	if (!ts_peek_begin(walk))
		return 0;
	if (source == FROM_TABLE)
		plain = in_table(table, addr + bias);
	else if (source == FROM_CACHE)
		found.word = in_cache(walk, region, pc, frame->interrupted);
	flags = plain->flags;
	if (!(flags & (frame->interrupted ? TS_PLAIN : TS_PLAIN_CALLER)) ||
	    (source == FROM_TABLE && inexact && !(flags & TS_PLAIN_ON_FP)))
		goto stop;
	do {
		if (narrow && flags & TS_PLAIN_OTHER_MODE && !(pc & mode_bits))
			break;
		base = sp;
		if (flags & TS_PLAIN_ON_FP) {
			if (unlikely(fp < sp || fp > last_cfa || fp & (word - 1)))
				break;
			base = fp;
		} else if (source != FROM_TABLE && inexact) {
			break;
		}
		cfa = base + plain->cfa;
		if (unlikely(cfa > last_cfa))
			break;
		peek_word(saved, base + plain->ra);
		if (flags & TS_PLAIN_FP_SAVED)
			peek_word(base, base + plain->fp);
		else
			base = fp;
		fp = base;
		sp = cfa;
		pc = saved & mask;
		inexact = source != FROM_TABLE && flags & TS_PLAIN_INEXACT;
		*out++ = addr;

		addr = (pc & ~mode_bits) - 1;
		flags = 0;
		if (unlikely(addr - start >= size || out == end))
			break;
		if (source == FROM_TABLE)
			plain = in_table(table, addr + bias);
		else if (source == FROM_CACHE)
			found.word = in_cache(walk, region, pc, TS_OF_RETURN);
		else if (ts_cache_entry(walk, ts_cache_key(walk, pc, TS_OF_RETURN)))
			break;
		flags = plain->flags;
	} while (likely(flags & TS_PLAIN_CALLER));
	goto stop;
fault:
	walk->slow = true;
stop:
	ts_peek_end(walk);
	if (out == walk->out)
		return flags;
	if (mode_bits && frame->interrupted)
		*walk->out = ts_sample_address(walk->abi, frame->pc);
	if (source == FROM_RECORDS)
		walk->nr_records += out - walk->out;
	*frame = (struct ts_frame){
		.pc = pc, .sp = sp, .fp = fp, .inexact = inexact, .linked = inexact, .hurried = true
	};
	walk->out = out;
	return flags;
}

/* Each shape has a loop of its own, in a function with registers to spare. */
#define SHAPE(name, source, narrow)							\
static noinline unsigned int name(struct ts_walk *walk, const struct ts_region *region)	\
{											\
	return walk_in(walk, region, source, narrow);					\
}

SHAPE(by_table_narrow, FROM_TABLE, true)
SHAPE(by_cache_narrow, FROM_CACHE, true)
SHAPE(by_records_narrow, FROM_RECORDS, true)
SHAPE(by_table, FROM_TABLE, sizeof(long) == 4)
SHAPE(by_cache, FROM_CACHE, sizeof(long) == 4)
SHAPE(by_records, FROM_RECORDS, sizeof(long) == 4)

/* With no scans left, code that has no rule and has been come to by a record gets its own. */
static bool needs_records(const struct ts_walk *walk)
{
	enum ts_record kind = walk->abi->isa->record;

	return ts_is_starved(walk) && walk->frame.linked &&
	       (kind == TS_RECORD_AT_TOP || kind == TS_RECORD_ANYWHERE);
}

static unsigned int walk_region(struct ts_walk *walk, const struct ts_region *region)
{
	const bool narrow = walk->abi->word == 4;
	const u64 *out = walk->out;
	unsigned int flags;

	if (likely(region->table && !(region->flags & TS_REGION_PATCHED) &&
		   region->table->abi == walk->abi))
		return narrow ? by_table_narrow(walk, region) : by_table(walk, region);
	if (!(region->flags & TS_REGION_CODE))
		return 0;
	flags = narrow ? by_cache_narrow(walk, region) : by_cache(walk, region);
	if (flags || out != walk->out || walk->slow || !needs_records(walk))
		return flags;
	if (narrow)
		by_records_narrow(walk, region);
	else
		by_records(walk, region);
	walk->guessed |= out != walk->out;
	return 0;
}

/*
 * Emit and leave as many frames as the fast loops can.
 *
 * Return: %TS_END_ROOT if that is all of them, or else %TS_END_NONE.
 */
enum ts_end ts_walk_fast(struct ts_walk *walk)
{
	const struct ts_frame *frame = &walk->frame;
	unsigned int flags = 0;
	const u64 *out = NULL;

	/* A stack on a tagged heap lies beyond the mask. */
	if (frame->calling || !ts_enter_stack(walk, frame->sp) || frame->sp > walk->peek_mask ||
	    !IS_ALIGNED(frame->sp, walk->abi->word))
		return TS_END_NONE;
	while (!flags && !walk->slow && out != walk->out && walk->out != walk->out_end) {
		out = walk->out;
		flags = walk_region(walk, ts_region(walk, frame->pc - !frame->interrupted));
	}
	if (!(flags & TS_PLAIN_ROOT))
		return TS_END_NONE;
	*walk->out++ = frame->interrupted ? ts_sample_address(walk->abi, frame->pc) :
					    ts_call_address(walk->abi, frame->pc);
	return TS_END_ROOT;
}
