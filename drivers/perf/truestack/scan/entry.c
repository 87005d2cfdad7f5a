// SPDX-License-Identifier: GPL-2.0
/*
 * The frame that a function makes, from its entry. That is a check on a guess: a word of the
 * stack is a frame's return address if its call enters a function with a frame of that size.
 */
#include "scan/methods.h"

/* Return: where the path has put the value that @reg had at the entry. */
static struct ts_value find_saved(const struct ts_explorer *ex, unsigned int reg)
{
	struct ts_value value = ts_sum(reg, 0);
	const struct ts_store *store;

	if (!ts_same(ts_path_reg(ex->path, reg), value))
		value = TS_UNKNOWN;
	ts_for_each_store(store, &ex->machine, ex->path)
		if (ts_same(store->value, ts_sum(reg, 0)) && store->addr.base == TS_REG_SP)
			value = ts_word_at(TS_BASE_CFA,
					   store->addr.offset - ts_call_bytes(ex->code.abi));
	return value;
}

/* Return: whether the path has made a frame, which gives @rule. */
static bool has_frame(const struct ts_explorer *ex, struct ts_rule *rule)
{
	const struct ts_abi *abi = ex->code.abi;
	struct ts_value sp = ts_path_sp(ex->path);
	unsigned int i;

	if (sp.base != TS_REG_SP || sp.offset >= 0)
		return false;
	*rule = ts_rule_at_entry(abi);
	rule->sp.offset -= sp.offset;
	rule->fp = find_saved(ex, TS_REG_FP);
	for (i = 0; i < TS_NR_EXTRAS; i++)
		rule->extra[i] = TS_UNKNOWN;
	if (!abi->isa->call_pushes)
		rule->ra = find_saved(ex, TS_REG_LR);
	rule->confidence = TS_LIKELY;
	return true;
}

static void start(struct ts_explorer *ex, unsigned long entry, int budget, struct ts_rule *rule)
{
	ts_code_reset(&ex->code, budget);
	*rule = (struct ts_rule){};
	ex->watched = ex->code.isa->watched;
	ts_explore_start(ex, entry, budget);
}

/* As ts_scan_dispatcher(), for the first block that has a frame. Checks may come before it. */
int ts_scan_prologue(struct ts_scan *scan, unsigned long entry, int budget, struct ts_rule *rule)
{
	struct ts_explorer *ex = &scan->ex;

	ts_trace("prologue", entry);
	start(ex, entry, budget, rule);
	while (ts_explore_block(ex) && !has_frame(ex, rule)) {
		if (ex->insn.flow == TS_FLOW_BRANCH)
			ts_explore_fork(ex, ex->path, ex->insn.target, TS_RANK_ORDINARY);
		if (ex->insn.flow == TS_FLOW_BRANCH)
			ts_explore_resume(ex, ex->path->pc, TS_RANK_DIRECT);
		else if (ex->insn.flow == TS_FLOW_JUMP)
			ts_explore_resume(ex, ex->insn.target, TS_RANK_UNLIKELY);
	}
	return budget - ex->code.budget;
}

/**
 * ts_scan_dispatcher() - find the frame in which a function jumps to its handlers
 * @scan: the space for it
 * @entry: the function
 * @budget: as for ts_scan()
 * @rule: the rule at that jump. It has no kind if the function is no interpreter.
 *
 * An interpreter builds one frame, and its handlers and the code that it generates all run
 * in that:
 *
 *	lj_vm_call:	push	%rbp
 *			...
 *			sub	$40, %rsp
 *			...
 *			jmp	*(%r14,%rbp,8)
 *
 * Return: what it has spent.
 */
int ts_scan_dispatcher(struct ts_scan *scan, unsigned long entry, int budget, struct ts_rule *rule)
{
	struct ts_explorer *ex = &scan->ex;

	ts_trace("dispatcher", entry);
	start(ex, entry, budget, rule);
	while (ts_explore_block(ex)) {
		if (ex->insn.flow == TS_FLOW_INDIRECT) {
			if (!(ex->insn.flags & TS_INSN_TABLE))
				has_frame(ex, rule);
			break;
		}
		if (ex->insn.flow == TS_FLOW_BRANCH)
			ts_explore_fork(ex, ex->path, ex->path->pc, TS_RANK_DIRECT);
		if (ex->insn.flow == TS_FLOW_BRANCH || ex->insn.flow == TS_FLOW_JUMP)
			ts_explore_resume(ex, ex->insn.target, TS_RANK_DIRECT);
	}
	return budget - ex->code.budget;
}
