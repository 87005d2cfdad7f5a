/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One CPU's cache of rules.
 *
 * Only the walk that owns the CPU's unwinder writes here. A walk nested in it
 * may read, and sees each entry either whole or empty.
 */
#ifndef _TRUESTACK_CACHE_H
#define _TRUESTACK_CACHE_H

#include "rule.h"

#define TS_WAYS			4
#define TS_RETURN_SET_BITS	(IS_ENABLED(CONFIG_TRUESTACK_SMALL) ? 8 : 10)
#define TS_FIRST_SET_BITS	(IS_ENABLED(CONFIG_TRUESTACK_SMALL) ? 6 : 9)
#define TS_SPACE_SET_BITS	(IS_ENABLED(CONFIG_TRUESTACK_SMALL) ? 3 : 6)
#define TS_NR_SETS	((1 << TS_RETURN_SET_BITS) + (1 << TS_FIRST_SET_BITS))

/* No entry lives longer than this. */
#define TS_LIFETIME_MS	4000

/* A tag names an address space, and in these bits the register kept. */
#define TS_TAG_REG_BITS	6

/**
 * struct ts_entry - a cached rule
 * @pc: its address
 * @tag: its address space, or 0 if the entry is empty
 * @witness: a hash of the code at @pc and at the rule's anchor
 * @rule: the rule
 */
struct ts_entry {
	unsigned long pc;
	u32 tag;
	u32 witness;
	struct ts_rule rule;
} __aligned(32);

/* The identity of an address space: never reused, and new after each exec. */
struct ts_space_id {
	u64 words[2];
};

struct ts_space {
	struct ts_space_id id;
	u32 tag;
	u32 used;
};

/**
 * struct ts_cache - the cache
 * @sets: return addresses, then interrupted pcs. The second kind is far more
 *	numerous and less often seen again, so it must not evict the first.
 * @spaces: the tags of the address spaces seen lately
 * @last_tag: the latest tag given out
 * @ticks: counts uses, to choose victims
 * @swept: the last time of ageing, in milliseconds
 * @hand: how far ageing has come, in sets times %TS_LIFETIME_MS
 */
struct ts_cache {
	struct ts_entry sets[TS_NR_SETS][TS_WAYS];
	struct ts_space spaces[1 << TS_SPACE_SET_BITS][TS_WAYS];
	u32 last_tag;
	u32 ticks;
	u64 swept;
	u32 hand;
};

static __always_inline struct ts_entry *
ts_cache_set(struct ts_cache *cache, u32 tag, unsigned long pc, bool interrupted)
{
	u32 key = pc + tag;

	if (interrupted)
		return cache->sets[(1 << TS_RETURN_SET_BITS) +
				   hash_32(key, TS_FIRST_SET_BITS)];
	return cache->sets[hash_32(key, TS_RETURN_SET_BITS)];
}

/* Not a pointer or NULL: the kernel's flags would keep that test in the fast loop. */
static __always_inline bool ts_cache_find(struct ts_entry *set, u32 tag, unsigned long pc,
					  struct ts_entry **entry)
{
	for (*entry = set; unlikely((*entry)->pc != pc || (*entry)->tag != tag); ++*entry)
		if (*entry == set + TS_WAYS - 1)
			return false;
	return true;
}

/* Where the witness for the instruction at @addr is read. */
static __always_inline unsigned long ts_witness_addr(unsigned long addr)
{
	return TS_INSN_ALIGN == 1 ? addr : round_down(addr, sizeof(ts_witness_t));
}

static __always_inline u32 ts_witness(ts_witness_t at_pc, ts_witness_t at_anchor)
{
	if (sizeof(ts_witness_t) == sizeof(u32))
		return at_pc ^ ror32(at_anchor, 13);
	return hash_64(at_pc ^ rol64(at_anchor, 29), 32);
}

u32 ts_cache_tag(struct ts_cache *cache, const struct ts_space_id *id, bool add);
void ts_cache_store(struct ts_cache *cache, struct ts_entry *set,
		    const struct ts_entry *new);
void ts_cache_age(struct ts_cache *cache, u64 now);

#endif /* _TRUESTACK_CACHE_H */
