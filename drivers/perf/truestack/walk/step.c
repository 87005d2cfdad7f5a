// SPDX-License-Identifier: GPL-2.0
/*
 * From one frame to its caller. The witnesses come in a fixed order: the rule, from
 * the table or a scan; the frame record; and a look up the stack. A rule knows, and so
 * does a record that is seen to be the frame's own. All else is a guess, and so is a
 * rule that nothing has confirmed.
 */
#include "walk/parts.h"

/* Whether the rule is that of the frame record, and the chain of records goes on. */
static bool is_backed_by_record(struct ts_walk *walk)
{
	return walk->caller.linked && walk->here.rule.sp.base == TS_REG_FP &&
	       ts_record_goes_on(walk, &walk->caller);
}

/* Return: why the current frame's rule gives no @walk->caller, or %TS_END_NONE. */
static enum ts_end by_rule(struct ts_walk *walk)
{
	const struct ts_answer *here = &walk->here;
	const struct ts_rule *rule = &here->rule;
	bool sure = rule->confidence == TS_SURE, scanned = here->witness == TS_BY_SCAN;
	enum ts_end end;

	/* What an unwinder's last instructions return to is no caller. */
	if (rule->kind != TS_RULE_FRAME || (scanned && !sure && rule->flags & TS_RULE_UNWINDING))
		return TS_END_NO_RULE;
	end = ts_follow(walk, rule, !sure || (scanned && !walk->memory->trusted));
	if (end || (sure && !(scanned && ts_is_generated(walk, here->pc))))
		return end;
	/* Data among code, or a call that never returns, can have led a scan astray. */
	if (ts_record_contradicts(walk, &walk->caller))
		return TS_END_NO_RULE;
	if (sure || is_backed_by_record(walk) || ts_call_leads_to(walk, walk->caller.pc, here->pc))
		return TS_END_NONE;
	if (rule->confidence < TS_LIKELY)
		return TS_END_NO_RULE;
	walk->guessed = true;
	return TS_END_NONE;
}

/* A runtime can preempt a function by faking a call from any of its instructions. */
static bool is_preempted(struct ts_walk *walk)
{
	const struct ts_rule *rule = ts_ask_table(walk, walk->frame.pc, true);

	return walk->abi->isa->call_pushes && rule && rule->kind == TS_RULE_FRAME &&
	       rule->confidence == TS_SURE && !ts_follow(walk, rule, true);
}

/* An indirect call has led to a page that is not in memory yet. */
static bool is_at_entry(struct ts_walk *walk)
{
	const struct ts_rule entry = ts_rule_at_entry(walk->abi);
	unsigned long target;

	if (!walk->frame.interrupted || ts_follow(walk, &entry, true))
		return false;
	if (walk->abi->entry_reg && ts_frame_reg(walk, walk->abi->entry_reg, &target) &&
	    target == walk->frame.pc)
		return true;
	return ts_call_leads_to(walk, walk->caller.pc, walk->frame.pc);
}

/*
 * Code that has made a record once does so each time, so that becomes its rule. After a
 * guess, the frame may be no real one.
 */
static void learn_record(struct ts_walk *walk)
{
	const struct ts_rule rule = ts_rule_by_record(walk->abi);
	const struct ts_answer *here = &walk->here;

	if (walk->guessed)
		return;
	ts_cache_note(walk, here->pc, here->interrupted, &rule);
	walk->next.pc = 0;
}

/* Return: whether a look up the stack gives a better guess than any @record. */
static bool by_search(struct ts_walk *walk, const struct ts_frame *record)
{
	if (ts_has_back_chain(walk->abi->isa))
		return !record && (ts_search_chain_slot(walk) || ts_search_stack(walk));
	if (record)
		return ts_is_on_this_stack(walk, record) &&
		       ts_search_entry(walk, record->sp - walk->frame.sp);
	return (walk->here.rule.flags & TS_SAW_TOO_LITTLE && ts_search_entry(walk, ULONG_MAX)) ||
	       ts_search_stack(walk);
}

/* Return: whether the frame record or a look up the stack gives @walk->caller. */
static bool by_stack(struct ts_walk *walk)
{
	struct ts_frame *record = &walk->record;
	bool own = walk->here.has_own_record, has_record = own || ts_record_witness(walk, record);

	if (own || (has_record && ts_record_is_own(walk, record))) {
		walk->caller = *record;
		learn_record(walk);
		return true;
	}
	if (!by_search(walk, has_record ? record : NULL)) {
		if (!has_record)
			return false;
		ts_record_accept(walk, record);
	}
	walk->guessed = true;
	return true;
}

static enum ts_end reason(struct ts_walk *walk, enum ts_end by_rule)
{
	const struct ts_rule *rule = &walk->here.rule;

	if (rule->kind == TS_RULE_UNREADABLE)
		return TS_END_CODE_UNREADABLE;
	/* A chain of records has brought the walk here, and ends. */
	if (rule->kind == TS_RULE_NO_CALL)
		return (walk->frame.linked && !walk->frame.fp) ||
		       ts_starts_coroutine(walk, &walk->frame) ? TS_END_ROOT : TS_END_BAD_RETURN;
	/* A thread's first function, however it is written. */
	if (rule->flags & TS_SAW_EXIT && rule->flags & TS_SAW_NO_RETURN)
		return TS_END_ROOT;
	if (rule->confidence == TS_SURE)
		return by_rule;
	if (rule->flags & TS_SAW_ABSENT)
		return TS_END_CODE_UNREADABLE;
	return rule->flags & TS_SAW_TOO_LITTLE ? TS_END_BUDGET : TS_END_NO_RULE;
}

/**
 * ts_find_caller() - set @walk->caller, given the current frame's answer in @walk->here
 * @walk: the walk
 *
 * Return: why there is no caller, or %TS_END_NONE.
 */
enum ts_end ts_find_caller(struct ts_walk *walk)
{
	const struct ts_answer *here = &walk->here;
	const struct ts_rule *rule = &here->rule;
	enum ts_end end = by_rule(walk);

	if (!end || end == TS_END_ROOT)
		return end;
	if (rule->kind == TS_RULE_FRAME && here->witness == TS_BY_SCAN)
		ts_cache_doubt(walk, here->pc, here->interrupted);
	/* The fast loop has left a register behind. The walk comes here again, with that. */
	if (end == TS_END_NO_REGISTER && walk->frame.hurried && !walk->retried)
		return end;
	/* An unwinder has loaded another frame's record too. A JIT's code only looks like one. */
	if (walk->memory->trusted ||
	    (rule->flags & TS_RULE_UNWINDING && !ts_is_generated(walk, here->pc)))
		return reason(walk, end);
	if ((rule->kind == TS_RULE_NO_CALL && is_preempted(walk)) ||
	    (rule->kind == TS_RULE_UNREADABLE && is_at_entry(walk)) ||
	    (rule->kind <= TS_RULE_FRAME && ts_run_to_return(walk)))
		return TS_END_NONE;

	if (ts_has_back_chain(walk->abi->isa) && !walk->frame.interrupted &&
	    ts_record_is_last(walk, &walk->frame))
		return TS_END_ROOT;
	return by_stack(walk) ? TS_END_NONE : reason(walk, end);
}
