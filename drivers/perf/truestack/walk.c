// SPDX-License-Identifier: GPL-2.0
/*
 * The walker.
 */
#include "walk.h"

/* How close to the first stack pointer the outermost frame lies. */
#define ROOT_REACH	64

/**
 * struct leg - a part of a walk, from one interrupted frame to the next
 * @first: that frame
 * @out: where its entry went
 * @switched: an earlier signal frame has led down to another stack
 */
struct leg {
	struct ts_frame first;
	u64 *out;
	bool switched;
};

/**
 * ts_walk_begin() - prepare a walk, and take the unwinder if it is free
 * @walk: the walk
 * @unwinder: this CPU's. The caller stays on the CPU until ts_walk_finish().
 * @space: the address space
 * @now: the time in milliseconds
 */
void ts_walk_begin(struct ts_walk *walk, struct ts_unwinder *unwinder,
		   const struct ts_space_id *space, u64 now)
{
	/* A walk that comes between the test and the set also ends there. */
	walk->owner = !READ_ONCE(unwinder->busy);
	WRITE_ONCE(unwinder->busy, true);
	barrier();

	if (walk->owner)
		ts_cache_age(&unwinder->cache, now);
	walk->unwinder = unwinder;
	walk->tag = ts_cache_tag(&unwinder->cache, space, walk->owner);
	walk->extra = TS_REG_FP;
	walk->budget = TS_WALK_BUDGET;
}

void ts_walk_finish(struct ts_walk *walk)
{
	barrier();
	if (walk->owner)
		WRITE_ONCE(walk->unwinder->busy, false);
}

static bool is_new_thread(const struct ts_walk *walk, const struct ts_rule *rule)
{
	unsigned long result;

	return rule->flags & TS_RULE_CLONE &&
	       ts_frame_reg(walk, TS_REG_RESULT, &result) && !result;
}

/* Nothing else may enter a user chain: it could pass for the kernel's, or for a marker. */
static bool is_user_address(const struct ts_walk *walk, unsigned long pc)
{
	return pc >= TS_LOWEST_CODE && !(pc & ~walk->pc_mask) &&
	       (!walk->peek_mask || pc <= walk->peek_mask);
}

/* Go back to the call, with the registers as they are. */
static enum ts_end leave_helper(struct ts_walk *walk)
{
	unsigned long ra;

	if (!ts_frame_reg(walk, TS_REG_LR, &ra))
		return TS_END_NO_REGISTER;
	if (!is_user_address(walk, ra))
		return TS_END_BAD_RETURN;
	ts_frame_interrupt(walk, ra - TS_INSN_ALIGN,
			   walk->valid & ~BIT_ULL(TS_REG_LR));
	walk->frame.calling = true;
	return TS_END_NONE;
}

/* @extra: where the caller's value of the extra register is */
static noinline_for_stack enum ts_end leave(struct ts_walk *walk, const struct ts_rule *rule,
					    struct ts_value extra)
{
	struct ts_frame caller;
	enum ts_end end;

	switch (rule->kind) {
	case TS_RULE_ROOT:
	case TS_RULE_PLANTED:
		return TS_END_ROOT;
	case TS_RULE_NOT_RETURN:
		return TS_END_BAD_RETURN;
	case TS_RULE_UNSUPPORTED:
		return TS_END_UNSUPPORTED;
	case TS_RULE_HELPER:
		return leave_helper(walk);
	case TS_RULE_SIGNAL:
	case TS_RULE_NONE:
		return TS_END_NO_RULE;
	}
	if (is_new_thread(walk, rule))
		return TS_END_ROOT;

	end = ts_frame_caller(walk, rule, &caller);
	if (end)
		return end;
	ts_frame_value(walk, extra, caller.sp, &caller.extra);
	walk->nr_records += rule->kind == TS_RULE_RECORD;
	walk->rule = *rule;
	walk->frame = caller;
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
	struct ts_rule rule;

	return ts_lookup(walk, TS_REG_FP, &rule) ?: leave(walk, &rule, TS_UNKNOWN);
}

/* A signal frame may lead from the alternate stack to a lower one, but once. */
static enum ts_end cross_signal(struct ts_walk *walk, struct leg *leg, int kind)
{
	unsigned long sp = walk->frame.sp;

	if (!ts_arch_cross_signal(walk, kind))
		return TS_END_STACK_UNREADABLE;
	if (walk->frame.sp <= sp) {
		if (leg->switched || walk->frame.sp >= leg->first.sp)
			return TS_END_NO_PROGRESS;
		leg->switched = true;
	}
	if (!is_user_address(walk, walk->frame.pc))
		return TS_END_BAD_RETURN;
	leg->first = walk->frame;
	leg->out = walk->out;
	return TS_END_NONE;
}

/*
 * A few functions, such as the lazy resolver, base their frame on a register
 * other than the frame pointer, or keep their return address in one. Following
 * that too doubles the cost, so it is done only on need, by going over the leg
 * again.
 */
static bool retry_with_extra(struct ts_walk *walk, const struct leg *leg,
			     const struct ts_rule *rule)
{
	unsigned int reg = rule->ra.loaded ? rule->sp.base : rule->ra.base;

	if (rule->kind != TS_RULE_FRAME || walk->frame.interrupted ||
	    !(walk->abi->preserved & BIT_ULL(reg)) ||
	    reg == TS_REG_SP || reg == TS_REG_FP || walk->extra != TS_REG_FP)
		return false;
	walk->extra = reg;
	walk->out = leg->out;
	ts_frame_interrupt(walk, leg->first.pc, walk->valid);
	return true;
}

static struct ts_value find_extra(struct ts_walk *walk, const struct ts_rule *rule)
{
	struct ts_rule saved;

	if (walk->extra == TS_REG_FP || rule->kind > TS_RULE_RECORD ||
	    ts_lookup(walk, walk->extra, &saved) || saved.kind > TS_RULE_FRAME)
		return TS_UNKNOWN;
	return saved.fp;
}

/* A return address enters the chain only once its code shows that it is one. */
static enum ts_end next_frame(struct ts_walk *walk, struct leg *leg)
{
	const struct ts_frame *frame = &walk->frame;
	struct ts_rule rule;
	enum ts_end end;

	if (!frame->interrupted && !is_user_address(walk, frame->pc))
		return frame->pc ? TS_END_BAD_RETURN : TS_END_ROOT;
	if (walk->out == walk->out_end)
		return TS_END_DEPTH;
	if (frame->interrupted)
		*walk->out++ = frame->pc + (frame->calling ? TS_INSN_ALIGN - 1 : 0);
	end = ts_lookup(walk, TS_REG_FP, &rule);
	if (end)
		return end;

	if (!frame->interrupted && rule.kind != TS_RULE_NOT_RETURN)
		*walk->out++ = rule.kind == TS_RULE_SIGNAL ?
			       frame->pc : ts_call_address(frame->pc);
	if (rule.kind == TS_RULE_SIGNAL)
		return cross_signal(walk, leg, rule.bias);
	if (retry_with_extra(walk, leg, &rule))
		return TS_END_NONE;
	return leave(walk, &rule, find_extra(walk, &rule));
}

/**
 * ts_walk() - write the user chain from an interrupted frame
 * @walk: the walk, after ts_walk_begin() and ts_frame_interrupt()
 *
 * Return: why the chain ends.
 */
enum ts_end ts_walk(struct ts_walk *walk)
{
	struct leg leg = { .first = walk->frame, .out = walk->out };
	enum ts_end end;

	do {
		ts_walk_cached(walk);
		end = next_frame(walk, &leg);
	} while (!end);

	/* Start-up code has no caller to find, however it is written. */
	if (end != TS_END_DEPTH && walk->stack_top &&
	    walk->frame.sp - walk->stack_top + ROOT_REACH <= 2 * ROOT_REACH)
		return TS_END_ROOT;
	return end;
}
