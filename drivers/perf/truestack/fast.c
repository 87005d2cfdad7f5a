// SPDX-License-Identifier: GPL-2.0
/*
 * The fast loop, which handles nearly every frame of a user chain: one with a
 * plain rule in the cache. It stops before anything else, and leaves that frame
 * to the general step.
 *
 * Every address is masked before it is read, so that not even speculation
 * leaves user space.
 */
#include "walk.h"

#define peek_word(walk, var, addr, fault)				\
do {									\
	if (narrow) {							\
		u32 __word;						\
									\
		ts_peek(walk, __word, addr, fault);			\
		var = __word;						\
	} else {							\
		ts_peek(walk, var, addr, fault);			\
	}								\
} while (0)

static __always_inline bool find_plain(struct ts_cache *cache, u32 tag, unsigned long pc,
				       bool interrupted, struct ts_entry **entry)
{
	return likely(ts_cache_find(ts_cache_set(cache, tag, pc, interrupted), tag, pc, entry) &&
		      (*entry)->rule.kind == TS_RULE_PLAIN);
}

static __always_inline void walk_cached(struct ts_walk *walk, const bool narrow)
{
	const unsigned long mask = walk->peek_mask, pc_mask = walk->pc_mask;
	const unsigned long word_mask = mask & -(narrow ? 4L : 8L);
	unsigned long pc = walk->frame.pc, sp = walk->frame.sp;
	struct ts_cache *cache = &walk->unwinder->cache;
	u64 *out = walk->out, *const end = walk->out_end;
	struct ts_entry *entry, *last = NULL;
	unsigned long fp = walk->frame.fp, cfa, ra;
	ts_witness_t at_pc, at_anchor;
	const u32 tag = walk->tag;

	if (out == end || !find_plain(cache, tag, pc, walk->frame.interrupted, &entry) ||
	    entry->rule.flags & TS_RULE_CLONE || !ts_peek_begin(walk))
		return;
	do {
		ts_peek(walk, at_pc, ts_witness_addr(pc) & mask, done);
		ts_peek(walk, at_anchor,
			ts_witness_addr(pc + entry->rule.anchor) & mask, done);
		if (unlikely(ts_witness(at_pc, at_anchor) != entry->witness))
			break;

		cfa = entry->rule.sp.base == TS_REG_SP ? sp : fp;
		cfa += entry->rule.sp.offset;
		if (TS_HAS_BACK_CHAIN && entry->rule.sp.loaded) {
			if (unlikely(cfa & ~word_mask))
				break;
			peek_word(walk, cfa, cfa & word_mask, done);
		}
		if (unlikely(cfa <= sp || cfa & ~word_mask))
			break;
		peek_word(walk, ra, (cfa + entry->rule.ra.offset) & word_mask, done);

		if (entry->rule.fp.loaded) {
			unsigned long saved;

			peek_word(walk, saved,
				  (cfa + entry->rule.fp.offset) & word_mask, done);
			fp = saved;
		} else if (TS_HAS_BACK_CHAIN && entry->rule.fp.base != TS_REG_FP) {
			fp = 0;
		}
		*out++ = ts_call_address(pc);
		pc = ra & pc_mask;
		sp = cfa;
		last = entry;
	} while (out < end && find_plain(cache, tag, pc, false, &entry));
done:
	ts_peek_end(walk);
	if (!last)
		return;
	if (walk->frame.interrupted)
		*walk->out = walk->frame.pc;
	walk->rule = last->rule;
	walk->frame = (struct ts_frame){ .pc = pc, .sp = sp, .fp = fp };
	walk->out = out;
}

/* Emit and leave as many frames as can be done from the cache alone. */
void ts_walk_cached(struct ts_walk *walk)
{
	if (!walk->peek_mask || !walk->tag || !walk->frame.sp ||
	    walk->frame.calling || walk->frame.loose || walk->extra != TS_REG_FP ||
	    walk->memory->real_return)
		return;
	if (sizeof(long) == 4 || (TS_HAS_NARROW_ABI && walk->abi->word == 4))
		walk_cached(walk, true);
	else
		walk_cached(walk, false);
}
