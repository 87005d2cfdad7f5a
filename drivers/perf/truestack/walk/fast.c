// SPDX-License-Identifier: GPL-2.0
/*
 * The fast loop, which handles nearly every frame of a user chain: one with a
 * plain rule in the store, which leads to another address there. It stops before
 * anything else, and leaves that frame to be weighed.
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
		ts_peek(walk, __word, (at) & walk->peek_mask, fault);	\
		var = __word;						\
	} else {							\
		ts_peek(walk, var, (at) & walk->peek_mask, fault);	\
	}								\
} while (0)

/*
 * Where the code gives no sure rule, or after a callee that may not return, only
 * a rule that this process's stack has confirmed will do.
 */
static __always_inline u64 verdict(const struct ts_walk *walk, u64 key, bool doubted)
{
	u64 plain;

	if (!ts_find_plain(walk->rules, ts_verdict_key(walk, key), &plain))
		plain = TS_PLAIN_ELSEWHERE;
	return plain | (doubted ? TS_PLAIN_DOUBTED : 0);
}

/*
 * Walk while the callers lie in @walk->code. Return: a caller that lies
 * elsewhere and has yet to be found in the store, or 0.
 */
static __always_inline unsigned long walk_in(struct ts_walk *walk, u64 *rule, const bool narrow,
					     const bool chained)
{
	const unsigned long misaligned = narrow ? 3 : 7;
	unsigned long pc = walk->frame.pc, sp = walk->frame.sp, fp = walk->frame.fp;
	unsigned long cfa, ra, saved, elsewhere = 0;
	u64 *out = walk->out, plain = *rule, next;
	bool faulted = true;

	if (!ts_peek_begin(walk))
		return 0;
	do {
		cfa = sp;
		if (plain & TS_PLAIN_ON_FP) {
			if (unlikely(fp < sp || fp > walk->last_cfa || fp & misaligned))
				break;
			cfa = fp;
		}
		if (chained && plain & TS_PLAIN_LOADED) {
			peek_word(cfa, sp);
			if (unlikely(cfa <= sp || cfa & misaligned ||
				     (plain & TS_PLAIN_FP_SAVED && cfa - sp < -ts_plain_fp(plain))))
				break;
		}
		cfa += ts_plain_cfa(plain);
		if (unlikely(cfa > walk->last_cfa))
			break;
		peek_word(ra, cfa + ts_plain_ra(plain));
		ra &= walk->pc_mask;
		if (unlikely(!ts_region_holds(&walk->code, ra))) {
			elsewhere = ra;
			break;
		}
		if (unlikely(!ts_find_plain(walk->rules, walk->code.seal + ra, &next)))
			break;
		if (plain & TS_PLAIN_FP_SAVED) {
			peek_word(saved, cfa + ts_plain_fp(plain));
			fp = saved;
		} else if (chained && plain & TS_PLAIN_FP_LOST) {
			fp = 0;
		}

		*out++ = (pc & walk->call_mask) - 1;
		pc = ra;
		sp = cfa;
		if (unlikely(plain & TS_PLAIN_NO_RETURN || next & TS_PLAIN_ELSEWHERE)) {
			if (next != TS_PLAIN_ROOT)
				next = verdict(walk, walk->code.seal + ra, plain & TS_PLAIN_NO_RETURN);
			if (next & TS_PLAIN_ELSEWHERE) {
				plain = next;
				break;
			}
		}
		plain = next;
	} while (out < walk->out_end);
	faulted = false;
fault:
	ts_peek_end(walk);
	walk->faulted = faulted;
	if (out != walk->out) {
		if (walk->frame.interrupted)
			*walk->out = walk->frame.pc;
		walk->frame = (struct ts_frame){
			.pc = pc, .sp = sp, .fp = fp, .doubted = plain & TS_PLAIN_DOUBTED
		};
		walk->out = out;
		*rule = plain;
	}
	return elsewhere;
}

/* The commonest shape has a loop of its own, in a function with registers to spare. */
static noinline unsigned long walk_wide(struct ts_walk *walk, u64 *rule)
{
	return walk_in(walk, rule, false, false);
}

static noinline unsigned long walk_any(struct ts_walk *walk, u64 *rule)
{
	return walk->abi->word == 4 ? walk_in(walk, rule, true, true) :
				      walk_in(walk, rule, sizeof(long) == 4, true);
}

static u64 find_word(struct ts_walk *walk, u64 seal)
{
	const struct ts_frame *frame = &walk->frame;
	u64 plain;

	if (frame->interrupted)
		return frame->calling ? TS_PLAIN_ELSEWHERE : ts_recall_first(walk, seal);
	if (!ts_find_plain(walk->rules, seal + frame->pc, &plain))
		return TS_PLAIN_ELSEWHERE;
	if (plain != TS_PLAIN_ROOT && (frame->doubted || plain & TS_PLAIN_ELSEWHERE))
		return verdict(walk, seal + frame->pc, frame->doubted);
	return plain;
}

/* Emit and leave as many frames as the store alone can tell. Return: whether that is all. */
bool ts_walk_plain(struct ts_walk *walk)
{
	const struct ts_frame *frame = &walk->frame;
	const struct ts_abi *abi = walk->abi;
	const struct ts_region *code;
	u64 plain, *out = NULL;
	unsigned long next;

	if (frame->inexact || walk->faulted || walk->extra != TS_REG_FP || walk->out == walk->out_end)
		return false;
	code = ts_region(walk, frame->pc);
	if (!code->seal)
		return false;
	plain = find_word(walk, code->seal);
	if (!(plain & TS_PLAIN_ELSEWHERE)) {
		walk->code = *code;
		/* A stack on a tagged heap lies beyond the mask. */
		if (!ts_enter_stack(walk, frame->sp) || frame->sp > walk->peek_mask ||
		    frame->sp == walk->stack_start || !IS_ALIGNED(frame->sp, abi->word))
			return false;
		walk->last_cfa = walk->stack_start + walk->stack_size - abi->link_slot - abi->word;
		walk->call_mask = ~(unsigned long)abi->isa->mode_bits;
	}

	while (!(plain & TS_PLAIN_ELSEWHERE) && walk->code.seal) {
		if (sizeof(long) == 8 && abi->word == 8 && !ts_has_back_chain(abi->isa))
			next = walk_wide(walk, &plain);
		else
			next = walk_any(walk, &plain);
		/* Another thread may be changing the stack. */
		if (!ts_may_be_code(walk, next) || walk->out == out)
			break;
		out = walk->out;
		walk->code = *ts_region(walk, next);
	}
	if (plain != TS_PLAIN_ROOT || walk->out == walk->out_end)
		return false;
	*walk->out++ = ts_call_address(walk->abi, frame->pc);
	return true;
}
