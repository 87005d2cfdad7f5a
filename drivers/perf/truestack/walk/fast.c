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
		ts_peek(walk, __word, (at) & peek_mask, fault);		\
		var = __word;						\
	} else {							\
		ts_peek(walk, var, (at) & peek_mask, fault);		\
	}								\
} while (0)

/*
 * Where the code gives no sure rule, or after a callee that may not return, only
 * a rule that this process's stack has confirmed will do.
 */
static __always_inline u64 settle(const struct ts_walk *walk, u64 key, u64 plain, bool doubted)
{
	if (plain == TS_PLAIN_ROOT || !(doubted || plain & TS_PLAIN_ELSEWHERE))
		return plain;
	return ts_find_plain(walk->rules, ts_verdict_key(walk, key), &plain) ? plain :
									       TS_PLAIN_ELSEWHERE;
}

/*
 * Walk from a frame whose word is @rule, while the store has the callers under
 * @seal. An address outside that seal's region makes a key that nobody has kept.
 *
 * Return: the return address that was not found, or 0.
 */
static __always_inline unsigned long walk_in(struct ts_walk *walk, u64 seal, u64 *rule,
					     const bool narrow, const bool chained)
{
	const unsigned long peek_mask = walk->peek_mask, pc_mask = walk->pc_mask;
	const unsigned long last_cfa = walk->last_cfa, call_mask = walk->call_mask;
	const unsigned long misaligned = narrow ? 3 : 7;
	const struct ts_rules *rules = walk->rules;
	struct ts_frame *frame = &walk->frame;
	unsigned long pc = frame->pc, sp = frame->sp, fp = frame->fp;
	unsigned long cfa, ra, saved, missing = 0;
	u64 *out = walk->out, *end, *doubted = NULL, plain = *rule, next;

	if (!ts_peek_begin(walk))
		return 0;
again:
	end = plain & TS_PLAIN_NO_RETURN ? out + 1 : walk->out_end;
	do {
		cfa = sp;
		if (plain & TS_PLAIN_ON_FP) {
			if (unlikely(fp < sp || fp > last_cfa || fp & misaligned))
				goto stop;
			cfa = fp;
		}
		if (chained && plain & TS_PLAIN_LOADED) {
			peek_word(cfa, sp);
			if (unlikely(cfa <= sp || cfa & misaligned ||
				     (plain & TS_PLAIN_FP_SAVED && cfa - sp < -ts_plain_fp(plain))))
				goto stop;
		}
		cfa += ts_plain_cfa(plain);
		if (unlikely(cfa > last_cfa))
			goto stop;
		peek_word(ra, cfa + ts_plain_ra(plain));
		ra &= pc_mask;
		if (unlikely(!ts_find_plain(rules, seal + ra, &next))) {
			missing = ra;
			goto stop;
		}
		if (plain & TS_PLAIN_FP_SAVED) {
			peek_word(saved, cfa + ts_plain_fp(plain));
			fp = saved;
		} else if (chained && plain & TS_PLAIN_FP_LOST) {
			fp = 0;
		}
		*out++ = (pc & call_mask) - 1;
		pc = ra;
		sp = cfa;
		if (unlikely(next & TS_PLAIN_ELSEWHERE || out == end))
			break;
		plain = next;
	} while (true);

	if (plain & TS_PLAIN_NO_RETURN)
		doubted = out;
	plain = settle(walk, seal + pc, next, doubted == out);
	if (!(plain & TS_PLAIN_ELSEWHERE) && out != walk->out_end)
		goto again;
	goto stop;
fault:
	walk->faulted = true;
stop:
	ts_peek_end(walk);
	if (out != walk->out) {
		if (frame->interrupted)
			*walk->out = ts_sample_address(walk->abi, frame->pc);
		*frame = (struct ts_frame){
			.pc = pc, .sp = sp, .fp = fp, .doubted = doubted == out
		};
		walk->out = out;
		*rule = plain;
	}
	return missing;
}

/* Each shape has a loop of its own, in a function with registers to spare. */
static noinline unsigned long walk_wide(struct ts_walk *walk, u64 seal, u64 *rule)
{
	return walk_in(walk, seal, rule, false, false);
}

static noinline unsigned long walk_narrow(struct ts_walk *walk, u64 seal, u64 *rule)
{
	return walk_in(walk, seal, rule, true, false);
}

static noinline unsigned long walk_chained(struct ts_walk *walk, u64 seal, u64 *rule)
{
	return walk->abi->word == 4 ? walk_in(walk, seal, rule, true, true) :
				      walk_in(walk, seal, rule, sizeof(long) == 4, true);
}

static unsigned long walk_under(struct ts_walk *walk, u64 seal, u64 *rule)
{
	if (ts_has_back_chain(walk->abi->isa))
		return walk_chained(walk, seal, rule);
	if (sizeof(long) == 8 && walk->abi->word == 8)
		return walk_wide(walk, seal, rule);
	return walk_narrow(walk, seal, rule);
}

static u64 find_word(struct ts_walk *walk, u64 seal)
{
	const struct ts_frame *frame = &walk->frame;
	u64 plain;

	if (frame->interrupted)
		return frame->calling ? TS_PLAIN_ELSEWHERE : ts_recall_first(walk, seal);
	if (!ts_find_plain(walk->rules, seal + frame->pc, &plain))
		return TS_PLAIN_ELSEWHERE;
	return settle(walk, seal + frame->pc, plain, frame->doubted);
}

static bool find_bounds(struct ts_walk *walk)
{
	const struct ts_abi *abi = walk->abi;
	unsigned long sp = walk->frame.sp;

	/* A stack on a tagged heap lies beyond the mask. */
	if (!ts_enter_stack(walk, sp) || sp > walk->peek_mask || sp == walk->stack_start ||
	    !IS_ALIGNED(sp, abi->word))
		return false;
	walk->last_cfa = walk->stack_start + walk->stack_size - abi->link_slot - abi->word;
	walk->call_mask = ~(unsigned long)abi->isa->mode_bits;
	return true;
}

/* Emit and leave as many frames as need no weighing. Return: whether that is all. */
bool ts_walk_plain(struct ts_walk *walk)
{
	const struct ts_frame *frame = &walk->frame;
	const u64 *retried = NULL;
	unsigned long missing;
	u64 seal, other, plain;

	if (frame->inexact || walk->faulted || walk->extra != TS_REG_FP ||
	    walk->out == walk->out_end)
		return false;
	seal = ts_region(walk, frame->pc)->seal;
	plain = seal ? find_word(walk, seal) : TS_PLAIN_ELSEWHERE;
	if (!(plain & TS_PLAIN_ELSEWHERE) && !find_bounds(walk))
		return false;

	while (!(plain & TS_PLAIN_ELSEWHERE) && seal) {
		missing = walk_under(walk, seal, &plain);
		/* Another thread may be changing the stack. */
		if (!ts_may_be_code(walk, missing) || walk->out == retried)
			break;
		retried = walk->out;
		other = ts_region(walk, missing)->seal;
		if (other == seal)
			ts_ask_return(walk, missing);
		seal = other;
	}
	if (plain != TS_PLAIN_ROOT || walk->out == walk->out_end)
		return false;
	*walk->out++ = ts_call_address(walk->abi, frame->pc);
	return true;
}
