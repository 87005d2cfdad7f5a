/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the files of the walk layer share.
 */
#ifndef _TRUESTACK_PARTS_H
#define _TRUESTACK_PARTS_H

#include "walk/walk.h"

/* A unit of the budget stands for about a hundred instructions. These cost so many: */
#define TS_COST_REGION	2	/* looking up a region */
#define TS_COST_RECALL	1	/* asking whether a rule is known */
#define TS_COST_CHECK	3	/* checking an entry of the cache */
#define TS_COST_STEP	8	/* a step that has no table and no fast loop */
#define TS_COST_SCAN	12	/* beginning a scan, and keeping its answer */

/* space.c */
const struct ts_region *ts_find_region(struct ts_walk *walk, unsigned long addr);
bool ts_adopt_code(struct ts_walk *walk, unsigned long ra);
bool ts_enter_stack(struct ts_walk *walk, unsigned long addr);
bool ts_read_slot(struct ts_walk *walk, unsigned long addr, unsigned int size,
		  unsigned long *word);
struct ts_code *ts_walk_code(struct ts_walk *walk);

static __always_inline bool ts_region_holds(const struct ts_region *region, unsigned long addr)
{
	return addr - region->start < region->size;
}

/* Return: the region that holds @addr, valid until the next call. */
static __always_inline const struct ts_region *ts_region(struct ts_walk *walk, unsigned long addr)
{
	unsigned int i;

#pragma GCC unroll 4
	for (i = 0; i < TS_NR_REGIONS; i++)
		if (ts_region_holds(&walk->regions[i], addr))
			return &walk->regions[i];
	return ts_find_region(walk, addr);
}

/* Nothing else may enter a user chain: it could pass for the kernel's, or for a marker. */
static inline bool ts_may_be_code(const struct ts_walk *walk, unsigned long pc)
{
	return pc >= TS_LOWEST_CODE && !(pc & ~walk->pc_mask) &&
	       (!walk->peek_mask || pc <= walk->peek_mask);
}

static inline bool ts_is_code(struct ts_walk *walk, unsigned long pc)
{
	return ts_may_be_code(walk, pc) && ts_region(walk, pc)->flags & TS_REGION_CODE;
}

static inline bool ts_is_generated(struct ts_walk *walk, unsigned long pc)
{
	return ts_region(walk, pc)->flags & TS_REGION_GENERATED;
}

/* Whether the walk can make no more scans. */
static inline bool ts_is_starved(const struct ts_walk *walk)
{
	return walk->capped || walk->budget <= 0;
}

/* Whether the walk has scanned so much that a caller's sketch is to do without a scan. */
static inline bool ts_takes_sketches(const struct ts_walk *walk)
{
	return walk->capped || walk->budget <= TS_WALK_BUDGET * 2 / 3;
}

/* cache.c */
/* What an entry is about. The first two are also the values of "interrupted". */
enum ts_subject { TS_OF_RETURN, TS_OF_INTERRUPTED, TS_OF_DISPATCHER, TS_OF_SEARCH };

bool ts_cache_find(struct ts_walk *walk, unsigned long pc, enum ts_subject subject);
void ts_cache_keep(struct ts_walk *walk, unsigned long pc, enum ts_subject subject,
		   const struct ts_rule *rule, long from_scan);
void ts_cache_note(struct ts_walk *walk, unsigned long pc, enum ts_subject subject,
		   const struct ts_rule *rule);
void ts_cache_doubt(struct ts_walk *walk, unsigned long pc, enum ts_subject subject);

/* An entry's digest covers this much code at its address, and at each mark. */
#define TS_CHECKED_BYTES	24
#define TS_HASH_FACTOR		0x9e3779b97f4a7c15ULL

static __always_inline u64 ts_cache_key(const struct ts_walk *walk, unsigned long pc,
					enum ts_subject subject)
{
	return (((u64)pc << 2 | subject) ^ walk->process) * TS_HASH_FACTOR;
}

/* Return: the entry that has @key, which anyone may be rewriting, or NULL. */
static __always_inline struct ts_cache_entry *ts_cache_entry(const struct ts_walk *walk, u64 key)
{
	struct ts_cache_entry *set = walk->cache->sets[key >> (64 - TS_CACHE_BITS)];

	BUILD_BUG_ON(TS_CACHE_WAYS != 2);
	if (READ_ONCE(set[0].key) == key)
		return &set[0];
	return READ_ONCE(set[1].key) == key ? &set[1] : NULL;
}

static __always_inline u64 ts_digest(u64 digest, u64 word)
{
	return rol64((digest ^ word) * TS_HASH_FACTOR, 29);
}

/* Code needs less care: a process that contrives a collision only misleads itself. */
static __always_inline u64 ts_digest_code(u64 digest, u64 code)
{
	return rol64(digest, 13) + code;
}

/* Return: where the code that is checked for @addr starts. */
static __always_inline unsigned long ts_checked_at(unsigned long addr)
{
	return round_down(addr, sizeof(u64));
}

/* ask.c */
bool ts_ask(struct ts_walk *walk, unsigned long pc, bool interrupted, struct ts_answer *answer);
void ts_ask_scan(struct ts_walk *walk, struct ts_answer *answer);
const struct ts_answer *ts_ask_return(struct ts_walk *walk, unsigned long ra);
const struct ts_rule *ts_ask_table(struct ts_walk *walk, unsigned long pc, bool interrupted);
const struct ts_rule *ts_ask_prologue(struct ts_walk *walk, unsigned long entry);
const struct ts_rule *ts_ask_dispatcher(struct ts_walk *walk, unsigned long entry);

/* frame.c */
bool ts_frame_reg(const struct ts_walk *walk, unsigned int reg, unsigned long *value);
enum ts_end ts_frame_caller(struct ts_walk *walk, const struct ts_rule *rule,
			    struct ts_frame *caller);
void ts_frame_accept(struct ts_walk *walk, struct ts_frame *caller);
bool ts_starts_coroutine(struct ts_walk *walk, const struct ts_frame *frame);
enum ts_end ts_check_return(struct ts_walk *walk, const struct ts_frame *caller, bool strict);
enum ts_end ts_follow(struct ts_walk *walk, const struct ts_rule *rule, bool strict);

/* record.c */
bool ts_record_is_last(struct ts_walk *walk, const struct ts_frame *frame);
bool ts_record_goes_on(struct ts_walk *walk, const struct ts_frame *frame);
bool ts_record_contradicts(struct ts_walk *walk, const struct ts_frame *caller);
bool ts_record_witness(struct ts_walk *walk, struct ts_frame *caller);
bool ts_record_is_own(struct ts_walk *walk, const struct ts_frame *caller);
bool ts_shows_own_record(struct ts_walk *walk);
void ts_record_accept(struct ts_walk *walk, const struct ts_frame *caller);
bool ts_is_on_this_stack(const struct ts_walk *walk, const struct ts_frame *caller);
bool ts_switch_stack(struct ts_walk *walk, const struct ts_frame *caller);
unsigned long ts_record_saved_sp(struct ts_walk *walk, const struct ts_frame *caller);

/* run.c */
bool ts_run_to_return(struct ts_walk *walk);

/* search.c */
bool ts_call_leads_to(struct ts_walk *walk, unsigned long ra, unsigned long pc);
bool ts_search_entry(struct ts_walk *walk, unsigned long bytes);
bool ts_search_chain_slot(struct ts_walk *walk);
bool ts_search_stack(struct ts_walk *walk);

/* unwinder.c */
bool ts_leave_unwinder(struct ts_walk *walk, struct ts_frame *caller);

/* step.c */
enum ts_end ts_find_caller(struct ts_walk *walk);

/* signal.c */
bool ts_in_vdso_trampoline(const struct ts_walk *walk, unsigned long pc, bool interrupted,
			   struct ts_rule *rule);
bool ts_load_sigframe(struct ts_walk *walk, unsigned int kind);

/* fast.c */
enum ts_end ts_walk_fast(struct ts_walk *walk);

#endif /* _TRUESTACK_PARTS_H */
