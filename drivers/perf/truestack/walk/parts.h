/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the files of the walk layer share.
 */
#ifndef _TRUESTACK_PARTS_H
#define _TRUESTACK_PARTS_H

#include "walk/walk.h"

/* How close to the first stack pointer the outermost frame lies. */
#define TS_ROOT_REACH	64

/* Units of the budget for looking up a region, or an answer. */
#define TS_COST_REGION	16
#define TS_COST_ASK	8

/* space.c */
const struct ts_region *ts_region(struct ts_walk *walk, unsigned long addr);
bool ts_enter_stack(struct ts_walk *walk, unsigned long addr);
bool ts_read_slot(struct ts_walk *walk, unsigned long addr, unsigned int size,
		  unsigned long *word);
unsigned long ts_read_pointer(struct ts_walk *walk, unsigned long addr);

static __always_inline bool ts_region_holds(const struct ts_region *region, unsigned long addr)
{
	return addr - region->start < region->size;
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

/* ask.c */
void ts_ask(struct ts_walk *walk, const struct ts_question *question, struct ts_rule *rule);
const struct ts_rule *ts_ask_return(struct ts_walk *walk, unsigned long ra);
void ts_ask_frame(struct ts_walk *walk, enum ts_method method, unsigned long entry,
		  struct ts_rule *rule);
u64 ts_recall_first(struct ts_walk *walk, u64 seal);
const struct ts_insn *ts_ask_call(struct ts_walk *walk, unsigned long ra);
void ts_keep_verdict(struct ts_walk *walk, const struct ts_witness *witness);

/* Whether scans can no longer tell what they otherwise would. */
static inline bool ts_is_starved(const struct ts_walk *walk)
{
	return walk->capped || walk->budget <= 0;
}

/* The key of what this process has learned about a sealed return address, given its own. */
static __always_inline u64 ts_verdict_key(const struct ts_walk *walk, u64 key)
{
	return key ^ walk->process;
}

/* frame.c */
bool ts_frame_reg(const struct ts_walk *walk, unsigned int reg, unsigned long *value);
unsigned long ts_frame_value(struct ts_walk *walk, struct ts_value value, unsigned long cfa);
enum ts_end ts_frame_caller(struct ts_walk *walk, const struct ts_rule *rule,
			    struct ts_frame *caller);
void ts_frame_accept(struct ts_walk *walk, struct ts_frame *caller);
enum ts_end ts_follow(struct ts_walk *walk, struct ts_witness *witness);

/* record.c */
bool ts_record_is_last(struct ts_walk *walk, const struct ts_frame *frame);
bool ts_record_goes_on(struct ts_walk *walk, const struct ts_frame *frame);
bool ts_record_contradicts(struct ts_walk *walk, const struct ts_frame *caller);
bool ts_record_witness(struct ts_walk *walk, struct ts_witness *witness);
unsigned long ts_record_saved_sp(struct ts_walk *walk, const struct ts_frame *caller);

/* search.c */
enum ts_support ts_confirm(struct ts_walk *walk, struct ts_witness *witness);
bool ts_search_callers(struct ts_walk *walk, struct ts_witness *witness);
bool ts_search_dispatcher(struct ts_walk *walk, struct ts_witness *witness);
bool ts_search_entry(struct ts_walk *walk, struct ts_witness *witness);

/* weigh.c */
enum ts_end ts_weigh(struct ts_walk *walk, struct ts_witness **chosen);

/* signal.c */
bool ts_in_vdso_trampoline(const struct ts_walk *walk, unsigned long pc, bool interrupted,
			   struct ts_rule *rule);
bool ts_load_sigframe(struct ts_walk *walk, unsigned int kind);

/* fast.c */
bool ts_walk_plain(struct ts_walk *walk);

#endif /* _TRUESTACK_PARTS_H */
