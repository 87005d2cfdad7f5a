// SPDX-License-Identifier: GPL-2.0
/*
 * Rules from a back chain. At a call the ABI demands a frame, and the return
 * address in its slot. What the path has not done towards that was done before
 * the pc. So the first call shows nearly as much as a return.
 */
#include "scan/methods.h"

/* How much longer to look for a return, which shows any code with its own convention. */
#define CHAIN_LIMIT	(256 * TS_COST_DECODE)

/* Whether @store may be the second half of "mflr r0; std r0, FRAME+16(r1)", or the same by r31. */
static bool may_save_link(const struct ts_abi *abi, const struct ts_store *store)
{
	return ts_is_stack(store->addr) && store->addr.offset >= abi->link_slot &&
	       store->addr.offset % abi->align == abi->link_slot % abi->align &&
	       !store->value.loaded && !store->value.offset &&
	       store->value.base == abi->link_carrier;
}

/*
 * Whether the last step before the call is to copy the return address. Go's way to
 * grow its stack does that before there is any frame:
 *
 *	mflr	r5
 *	bl	runtime.morestack
 */
static bool carries_link(struct ts_explorer *ex, const struct ts_path *path)
{
	const struct ts_insn *before;
	unsigned int reg;

	for (reg = 0; reg < TS_NR_REGS; reg++) {
		if (reg == TS_REG_LR || !ts_same(ts_path_reg(path, reg), ts_sum(TS_REG_LR, 0)))
			continue;
		before = ts_explore_look(ex, ex->at - ex->insn.len);
		if (!before || ts_insn_writes(before) & BIT_ULL(reg))
			return true;
	}
	return false;
}

/* Give @scan->chain a rule, if @path has followed the ABI from the pc to its first call. */
void ts_chain_at_call(struct ts_scan *scan, const struct ts_path *path)
{
	struct ts_machine *machine = &scan->ex.machine;
	struct ts_rule rule = ts_rule_by_back_chain(machine->abi);
	const struct ts_store *store;

	if (scan->unchained || path->nr_stores >= TS_MAX_PATH_STORES / 2 ||
	    path->flags & TS_PATH_LR_ASTRAY)
		return;
	rule.sp = ts_path_load(machine, path, ts_path_sp(path));
	if (!ts_same(rule.sp, ts_word_at(TS_REG_SP, 0)) && !ts_same(rule.sp, ts_sum(TS_REG_SP, 0)))
		return;

	ts_for_each_store(store, machine, path) {
		if (ts_same(store->value, ts_sum(TS_REG_LR, 0)) ||
		    (!rule.sp.loaded &&
		     ts_same(store->addr, ts_sum(TS_REG_SP, machine->abi->link_slot))))
			rule.ra = store->value;
		/* Only the size of the frame would tell whether that is the slot. */
		else if (rule.sp.loaded && may_save_link(machine->abi, store))
			return;
	}
	if (rule.ra.loaded && carries_link(&scan->ex, path))
		return;
	scan->chain = rule;
	scan->floor = scan->ex.floor;
	ts_explore_shorten(&scan->ex, CHAIN_LIMIT);
}

/*
 * Code that pushes and pops single words, as V8's does, keeps no back chain. Then
 * only a return will do, however far off:
 *
 *	ld	r4, 0(r1)
 *	addi	r1, r1, 8
 */
void ts_chain_at_block(struct ts_scan *scan)
{
	if (!(scan->ex.path->flags & TS_PATH_UNALIGNED))
		return;
	if (scan->chain.kind)
		scan->ex.floor = scan->floor;
	scan->chain.kind = TS_RULE_NONE;
	scan->unchained = true;
}

/* Whether @rule has no frame or two, or its return address outside the usual slot. */
static bool keeps_own_convention(const struct ts_scan *scan, const struct ts_rule *rule)
{
	const struct ts_rule *chain = &scan->chain;

	return ts_same(rule->sp, ts_sum(TS_REG_SP, 0)) || rule->bias || !rule->ra.loaded ||
	       (chain->ra.loaded && !ts_same(rule->ra, chain->ra));
}

/*
 * The way to a return shows the frame pointer too, and any code that has its
 * own convention. Otherwise the back chain is the better guide: it needs no
 * other register, and holds even if the path has strayed into another function.
 */
void ts_chain_weigh(struct ts_scan *scan, enum ts_confidence returns, struct ts_rule *rule)
{
	rule->confidence = returns;
	if (returns == TS_SURE && keeps_own_convention(scan, rule))
		return;
	if (returns == TS_SURE && ts_same(rule->ra, scan->chain.ra))
		scan->chain.fp = rule->fp;
	*rule = scan->chain;
}
