// SPDX-License-Identifier: GPL-2.0
/*
 * The walker: from frame to frame, and what each puts in the chain.
 */
#include "walk/parts.h"

/**
 * struct segment - a part of a walk, from one interrupted frame to the next
 * @pc: where that frame is
 * @sp: its stack pointer
 * @out: where its entry went
 * @switched: an earlier signal frame has led down to another stack
 */
struct segment {
	unsigned long pc;
	unsigned long sp;
	u64 *out;
	bool switched;
};

static bool is_new_thread(const struct ts_walk *walk, const struct ts_rule *rule)
{
	unsigned long result;

	return rule->flags & TS_RULE_CLONE &&
	       ts_frame_reg(walk, TS_REG_RESULT, &result) && !result;
}

/* Go back to the call, with the registers as they are. */
static enum ts_end leave_helper(struct ts_walk *walk)
{
	unsigned long ra;

	if (!walk->frame.interrupted)
		return TS_END_NO_REGISTER;
	if (walk->abi->isa->call_pushes ? !ts_read_word(walk, walk->frame.sp, &ra) :
					  !ts_frame_reg(walk, TS_REG_LR, &ra))
		return TS_END_NO_REGISTER;
	if (!ts_may_be_code(walk, ra))
		return TS_END_BAD_RETURN;
	ts_frame_interrupt(walk, ra - walk->abi->isa->call_lengths[0],
			   walk->valid & ~BIT_ULL(TS_REG_LR));
	walk->frame.sp += ts_call_bytes(walk->abi);
	walk->frame.calling = true;
	return TS_END_NONE;
}

/* Return: the caller's value of the extra register, or 0. */
static noinline_for_stack unsigned long find_extra(struct ts_walk *walk,
						   const struct ts_witness *witness)
{
	struct ts_question question = {
		.pc = walk->frame.pc, .kept = walk->extra, .interrupted = walk->frame.interrupted
	};
	struct ts_rule ahead, rule;

	ts_ask(walk, &question, &ahead);
	rule = ahead;
	if (!rule.confidence || !ts_same_frame(&rule, &witness->rule)) {
		question.method = TS_BACKWARD;
		question.ahead = &ahead;
		ts_ask(walk, &question, &rule);
	}
	if (!rule.confidence)
		rule = ahead;
	return rule.confidence ? ts_frame_value(walk, rule.fp, witness->caller.sp) : 0;
}

/* Move to the caller, given the answer of %TS_FORWARD in @walk->ahead. */
static enum ts_end leave(struct ts_walk *walk)
{
	struct ts_witness *witness;
	enum ts_end end;

	switch (walk->ahead.rule.kind) {
	case TS_RULE_ROOT:
	case TS_RULE_BOTTOM:
		return TS_END_ROOT;
	case TS_RULE_UNSUPPORTED:
		return TS_END_UNSUPPORTED;
	case TS_RULE_HELPER:
		return leave_helper(walk);
	case TS_RULE_SIGNAL:
		return TS_END_NO_RULE;
	}
	if (is_new_thread(walk, &walk->ahead.rule))
		return TS_END_ROOT;

	end = ts_weigh(walk, &witness);
	if (end)
		return end;
	if (walk->extra != TS_REG_FP && witness->rule.kind)
		witness->caller.extra = find_extra(walk, witness);
	walk->frame = witness->caller;
	return TS_END_NONE;
}

/**
 * ts_walk_step() - move to the caller of the current frame, and emit nothing
 * @walk: the walk
 *
 * Return: why the walk has stayed where it was, or %TS_END_NONE.
 */
enum ts_end ts_walk_step(struct ts_walk *walk)
{
	ts_ask_frame(walk, TS_FORWARD, 0, &walk->ahead.rule);
	return leave(walk);
}

/* A signal frame may lead from the alternate stack to a lower one, but once. */
static enum ts_end cross_signal(struct ts_walk *walk, struct segment *segment)
{
	unsigned long sp = walk->frame.sp;

	if (!ts_load_sigframe(walk, walk->ahead.rule.bias))
		return TS_END_STACK_UNREADABLE;
	if (walk->frame.sp <= sp) {
		if (segment->switched || walk->frame.sp >= segment->sp)
			return TS_END_NO_PROGRESS;
		segment->switched = true;
	}
	if (!ts_may_be_code(walk, walk->frame.pc))
		return TS_END_BAD_RETURN;
	segment->pc = walk->frame.pc;
	segment->sp = walk->frame.sp;
	segment->out = walk->out;
	return TS_END_NONE;
}

/*
 * A few functions, such as the lazy resolver, base their frame on a register
 * other than the frame pointer, or keep their return address in one. Following
 * that too doubles the cost, so it is done only on need, by going over the
 * segment again.
 */
static bool retry_with_extra(struct ts_walk *walk, const struct segment *segment)
{
	const struct ts_rule *rule = &walk->ahead.rule;
	unsigned int reg = rule->ra.loaded ? rule->sp.base : rule->ra.base;

	if (!rule->confidence || walk->frame.interrupted || reg == TS_REG_SP || reg == TS_REG_FP ||
	    !(walk->abi->preserved & BIT_ULL(reg)) || walk->extra != TS_REG_FP ||
	    walk->budget < TS_WALK_BUDGET / 4)
		return false;
	walk->extra = reg;
	walk->out = segment->out;
	ts_frame_interrupt(walk, segment->pc, walk->valid);
	return true;
}

static enum ts_end next_frame(struct ts_walk *walk, struct segment *segment)
{
	const struct ts_frame *frame = &walk->frame;
	struct ts_rule *rule = &walk->ahead.rule;

	if (walk->out == walk->out_end)
		return TS_END_DEPTH;
	ts_ask_frame(walk, TS_FORWARD, 0, rule);
	if (frame->calling)
		*walk->out++ = frame->pc + walk->abi->isa->call_lengths[0] - 1;
	else if (frame->interrupted || rule->kind == TS_RULE_SIGNAL)
		*walk->out++ = ts_sample_address(walk->abi, frame->pc);
	else
		*walk->out++ = ts_call_address(walk->abi, frame->pc);

	if (rule->kind == TS_RULE_SIGNAL)
		return cross_signal(walk, segment);
	return retry_with_extra(walk, segment) ? TS_END_NONE : leave(walk);
}

/**
 * ts_walk() - write the user chain from an interrupted frame
 * @walk: the walk
 *
 * Return: why the chain ends.
 */
enum ts_end ts_walk(struct ts_walk *walk)
{
	struct segment segment = { walk->frame.pc, walk->frame.sp, walk->out };
	enum ts_end end;

	do {
		if (ts_walk_plain(walk))
			return TS_END_ROOT;
		end = next_frame(walk, &segment);
	} while (!end);

	/* Start-up code has no caller to find, however it is written. */
	if (end != TS_END_DEPTH && walk->stack_top &&
	    walk->frame.sp - walk->stack_top + TS_ROOT_REACH <= 2 * TS_ROOT_REACH)
		return TS_END_ROOT;
	return end;
}
