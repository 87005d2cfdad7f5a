// SPDX-License-Identifier: GPL-2.0
/*
 * The one place where witnesses are weighed: the rules from the code, the frame
 * record, and the calls on the stack. docs/architecture.md has the order, and
 * the reasons for it, in a table.
 */
#include "walk/parts.h"

/* Whether the rule is that of the frame record, and the chain of records goes on. */
static bool is_backed_by_record(struct ts_walk *walk, const struct ts_witness *witness)
{
	return witness->caller.linked && witness->rule.sp.base == TS_REG_FP &&
	       witness->rule.confidence == TS_SURE && ts_record_goes_on(walk, &witness->caller);
}

/* Try a rule on the live stack. Return: whether it is good enough to look no further. */
static bool judge(struct ts_walk *walk, struct ts_witness *witness, enum ts_confidence confidence)
{
	enum ts_support support;

	witness->support = TS_REFUTED;
	witness->end = confidence ? ts_follow(walk, witness) : TS_END_NO_RULE;
	if (witness->end)
		return false;

	if (confidence == TS_SURE && !ts_is_generated(walk, walk->frame.pc))
		support = TS_PROVED;
	else if (confidence == TS_SURE)
		support = witness->rule.ra.loaded || walk->answer.kind >= TS_RULE_NO_CALL ||
			  ts_confirm(walk, witness) ? TS_PLAUSIBLE : TS_REFUTED;
	else if (walk->answer.kind < TS_RULE_NO_CALL)
		support = ts_confirm(walk, witness);
	else
		support = confidence == TS_LIKELY ? TS_UNREACHED : TS_REFUTED;
	if (support && support != TS_PROVED && ts_record_contradicts(walk, &witness->caller))
		support = TS_REFUTED;
	witness->support = support;
	return support == TS_PROVED || (support == TS_PLAUSIBLE && confidence >= TS_LIKELY) ||
	       (support && witness == &walk->ahead && is_backed_by_record(walk, witness));
}

static bool judge_backward(struct ts_walk *walk)
{
	struct ts_witness *behind = &walk->behind;

	ts_ask_frame(walk, TS_BACKWARD, 0, &behind->rule);
	return judge(walk, behind, behind->rule.confidence);
}

/*
 * An exception unwinder copies another frame's registers over those that it has
 * saved, its record among them. Near its end only a proof shows whose return
 * address is there, and only the caller's own frame pointer can point at the
 * bottom of its frame.
 */
static struct ts_witness *in_exception_unwinder(struct ts_walk *walk)
{
	struct ts_witness *behind = &walk->behind;
	bool good = judge_backward(walk);

	/* Far from that end, a link register that has not been saved is still the caller's. */
	if (!(walk->ahead.rule.flags & TS_SAW_EH_NEAR))
		return good || (behind->support && !behind->rule.ra.loaded) ? behind : NULL;
	/* A function that has realigned its stack ends likewise, but where its prologue began. */
	if (behind->support && walk->ahead.support && behind->rule.sp.loaded &&
	    behind->caller.sp == walk->ahead.caller.sp)
		return &walk->ahead;
	if (behind->caller.fp != behind->caller.sp)
		behind->caller.fp = 0;
	return behind->support == TS_PROVED && behind->rule.confidence == TS_SURE ? behind : NULL;
}

/* Return: a rule that the stack has confirmed, or that two methods agree on, or NULL. */
static struct ts_witness *by_analysis(struct ts_walk *walk)
{
	struct ts_witness *ahead = &walk->ahead, *behind = &walk->behind;
	bool search_first = ahead->rule.flags & TS_SAW_NO_END && walk->abi->isa->call_pushes;

	/* In a very long function the backward method would only use up the budget. */
	if (search_first && ts_search_callers(walk, &walk->other))
		return &walk->other;
	if (judge_backward(walk))
		return behind;
	if (ahead->support && behind->support && ts_same_frame(&ahead->rule, &behind->rule))
		return ahead;
	if (!search_first && ts_search_callers(walk, &walk->other))
		return &walk->other;
	return NULL;
}

/* Return: the better of the two rules, if the stack has not refuted both. */
static struct ts_witness *unrefuted(struct ts_walk *walk, enum ts_confidence confidence)
{
	struct ts_witness *ahead = &walk->ahead, *behind = &walk->behind;

	if (behind->support > ahead->support ||
	    (behind->support && behind->support == ahead->support &&
	     behind->rule.confidence > confidence))
		return behind;
	return ahead->support ? ahead : NULL;
}

/* An indirect call has led to a page that is not in memory yet. */
static bool is_at_entry(struct ts_walk *walk, struct ts_witness *witness)
{
	unsigned long target;

	if (!walk->abi->entry_reg || !ts_frame_reg(walk, walk->abi->entry_reg, &target) ||
	    target != walk->frame.pc)
		return false;
	witness->rule = ts_rule_at_entry(walk->abi, TS_REG_FP);
	witness->support = TS_UNREACHED;
	return !ts_follow(walk, witness);
}

/*
 * Go preempts a function by faking a call from any instruction. If it has no
 * record there, only a proof finds its caller.
 */
static bool is_preempted(struct ts_walk *walk, struct ts_witness *witness)
{
	u64 valid = walk->valid;
	bool proved;

	if (!walk->abi->isa->call_pushes || !walk->frame.fp)
		return false;
	walk->valid = 0;
	walk->frame.interrupted = true;
	proved = ts_search_callers(walk, witness);
	walk->frame.interrupted = false;
	walk->valid = valid;
	return proved;
}

/* Return: the witness for a frame whose forward rule, if any, is not good enough. */
static struct ts_witness *choose(struct ts_walk *walk, enum ts_confidence confidence)
{
	const struct ts_rule *ahead = &walk->ahead.rule;
	struct ts_witness *found, *other = &walk->other;
	bool generated = ts_is_generated(walk, walk->frame.pc);
	/* A sure rule that cannot be applied has not been refuted. */
	bool stands = confidence == TS_SURE && !generated &&
		      (walk->ahead.end == TS_END_NO_REGISTER ||
		       walk->ahead.end == TS_END_STACK_UNREADABLE);
	bool analysed = ahead->kind <= TS_RULE_FRAME && !stands &&
			!(ahead->flags & (TS_SAW_STACK_SWITCH | TS_SAW_TOO_LITTLE));

	walk->behind.support = TS_REFUTED;
	if (ahead->flags & TS_SAW_EH_RETURN && !generated) {
		found = in_exception_unwinder(walk);
		if (found || ahead->flags & TS_SAW_EH_NEAR || walk->behind.support)
			return found;
	}
	if (ahead->kind == TS_RULE_UNREADABLE && walk->frame.interrupted &&
	    (ts_search_callers(walk, other) || is_at_entry(walk, other)))
		return other;
	if (ahead->kind == TS_RULE_NO_CALL && !generated && is_preempted(walk, other))
		return other;
	if (analysed) {
		found = by_analysis(walk);
		if (!found)
			found = ts_search_dispatcher(walk, other) ? other :
								    unrefuted(walk, confidence);
		if (found)
			return found;
	}
	if (!walk->memory->trusted && ts_record_witness(walk, other))
		return other;
	return analysed && generated && ts_search_entry(walk, other) ? other : NULL;
}

static enum ts_end reason(const struct ts_walk *walk)
{
	const struct ts_rule *ahead = &walk->ahead.rule;

	if (ahead->kind == TS_RULE_UNREADABLE)
		return TS_END_CODE_UNREADABLE;
	/* A chain of records has brought the walk here, and ends. */
	if (ahead->kind == TS_RULE_NO_CALL)
		return walk->frame.linked && !walk->frame.fp ? TS_END_ROOT : TS_END_BAD_RETURN;
	/* A thread's first function, however it is written. */
	if (ahead->flags & TS_SAW_EXIT && ahead->flags & TS_SAW_NO_RETURN)
		return TS_END_ROOT;
	if (ahead->confidence == TS_SURE && walk->ahead.end)
		return walk->ahead.end;
	if (ahead->flags & TS_SAW_ABSENT)
		return TS_END_CODE_UNREADABLE;
	return ts_is_starved(walk) ? TS_END_BUDGET : TS_END_NO_RULE;
}

/**
 * ts_weigh() - find the caller of the current frame
 * @walk: the walk, with the answer of %TS_FORWARD in @walk->ahead
 * @chosen: gets the witness to believe
 *
 * Return: why there is none, or %TS_END_NONE.
 */
enum ts_end ts_weigh(struct ts_walk *walk, struct ts_witness **chosen)
{
	const struct ts_frame *frame = &walk->frame;
	const struct ts_rule ahead = walk->ahead.rule;
	enum ts_confidence confidence = ahead.confidence;
	struct ts_witness *witness = &walk->ahead;

	if (frame->doubted)
		confidence = min_t(int, confidence, TS_DOUBTFUL);
	if (!judge(walk, witness, confidence)) {
		if (witness->end == TS_END_ROOT && ahead.confidence == TS_SURE)
			return TS_END_ROOT;
		witness = choose(walk, confidence);
		if (!witness)
			return reason(walk);
	}
	if (witness->rule.kind == TS_RULE_ROOT)
		return TS_END_ROOT;

	if (witness->rule.kind == TS_RULE_FRAME &&
	    !(witness == &walk->ahead && confidence == TS_SURE)) {
		witness->caller.doubted = confidence ? !ts_same_frame(&ahead, &witness->rule) :
						       ahead.flags & TS_SAW_NO_RETURN;
		if (witness->support >= TS_PLAUSIBLE && !frame->interrupted && !frame->inexact &&
		    !(ahead.flags & (TS_SAW_EH_RETURN | TS_SAW_TOO_LITTLE)))
			ts_keep_verdict(walk, witness);
	}
	if (witness->caller.inexact)
		witness->caller.saved_sp = ts_record_saved_sp(walk, &witness->caller);
	*chosen = witness;
	return TS_END_NONE;
}
