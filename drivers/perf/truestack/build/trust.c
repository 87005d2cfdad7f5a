// SPDX-License-Identifier: GPL-2.0
/*
 * Whether to believe an FDE.
 *
 * Reading CFI costs a fiftieth of what reading the code does, so the code is looked
 * at only where the CFI has the shape of one that is often untrue: assembly with
 * nothing but .cfi_startproc, frames that some compilers never show being dropped, and,
 * where arguments are pushed, frames too small for a call, which assembly has.
 */
#include "build/builder.h"

#define UNWINDER_BUDGET		(TS_LONG_SCAN / 8)
#define UNWINDER_LAST_CALLS	2
#define LONGEST_UNWINDER	4096

static void add_unread_rows(struct ts_builder *b, unsigned long start, unsigned long end,
			    const struct ts_rule *rule)
{
	struct ts_rule unread = *rule;

	unread.flags |= TS_RULE_UNREAD;
	ts_add_rows(b, start, end, &unread);
}

static void add_unwinder_row(struct ts_builder *b, unsigned long addr, unsigned long pc,
			     const struct ts_rule *rule)
{
	struct ts_rule row;

	if (!b->cfi.late_calls && rule->ra.loaded) {
		ts_builder_scan(b, pc, addr == pc, UNWINDER_BUDGET, &row);
		b->cfi.late_calls = !!(row.flags & TS_RULE_UNWINDING);
	}
	row = *rule;
	row.flags |= b->cfi.late_calls ? TS_RULE_UNWINDING : 0;
	if (b->cfi.late_calls > UNWINDER_LAST_CALLS || (b->cfi.late_calls && !rule->ra.loaded))
		row.ra = TS_UNKNOWN;
	ts_add_rows(b, addr, addr, &row);
}

/*
 * An unwinder's last call but one overwrites what it has saved, and after the last it
 * writes to its callers' frames. CFI does not show where that is, but a scan does.
 */
static void add_unwinder_rows(struct ts_builder *b, unsigned long pc, unsigned long end,
			      const struct ts_rule *rule)
{
	struct ts_insn *insn = &b->span.insn;
	bool starts_block = true;

	for (; pc < end && ts_decode(&b->scan.ex.code, pc, insn); pc += insn->len) {
		if (pc == b->cfi.late_target)
			b->cfi.late_calls = UNWINDER_LAST_CALLS + 1;
		if (starts_block || pc == b->cfi.late_target)
			add_unwinder_row(b, pc, pc, rule);
		starts_block = insn->flow && (insn->flow != TS_FLOW_CALL || b->cfi.late_calls);
		if (insn->flow == TS_FLOW_CALL) {
			add_unwinder_row(b, pc + insn->len - 1, pc + insn->len, rule);
			b->cfi.late_calls += !!b->cfi.late_calls;
		} else if (insn->flow > TS_FLOW_BRANCH) {
			if (insn->flow == TS_FLOW_JUMP && b->cfi.late_calls > UNWINDER_LAST_CALLS)
				b->cfi.late_target = insn->target;
			b->cfi.late_calls = 0;
		}
	}
}

/* Its last steps may jump back, to an epilogue that an ordinary return shares. */
static void add_unwinder(struct ts_builder *b, const struct ts_fde *fde)
{
	b->cfi.late_calls = 0;
	b->cfi.late_target = 0;
	ts_cfi_run(b, fde, add_unwinder_rows);
	b->cfi.late_calls = 0;
	if (b->cfi.late_target)
		ts_cfi_run(b, fde, add_unwinder_rows);
}

/* Return: whether @insn cannot run under @rule. @last: the rule ends with it. */
static bool refutes(struct ts_builder *b, const struct ts_insn *insn, const struct ts_rule *rule,
		    bool last)
{
	const struct ts_abi *abi = b->outline.abi;
	u64 writes = ts_insn_writes(insn);
	int change = ts_insn_sp_change(insn);

	/* After clone(), only one of the two threads has a caller. */
	if (insn->flags & TS_INSN_SYSCALL)
		return !ts_rule_suits_caller(rule, abi);
	if (insn->flow == TS_FLOW_CALL)
		return ts_same(rule->ra, ts_sum(TS_REG_LR, 0));
	if (insn->flow == TS_FLOW_RETURN)
		return !ts_same(rule->sp, ts_sum(TS_REG_SP, ts_call_bytes(abi) ?: change));
	if (insn->flow != TS_FLOW_NEXT)
		return false;
	if (last && change != TS_UNKNOWN_CHANGE && rule->sp.base == TS_REG_SP)
		b->cfi.next_sp = ts_plus(rule->sp, -change);
	return !last && ((change && rule->sp.base == TS_REG_SP) ||
			 (writes & BIT_ULL(TS_REG_FP) && ts_same(rule->fp, ts_sum(TS_REG_FP, 0))) ||
			 (writes & BIT_ULL(TS_REG_LR) && ts_same(rule->ra, ts_sum(TS_REG_LR, 0))));
}

static void check_rows(struct ts_builder *b, unsigned long pc, unsigned long end,
		       const struct ts_rule *rule)
{
	struct ts_code *code = &b->scan.ex.code;
	struct ts_stretch stretch = { .watched = code->isa->watched };
	struct ts_insn *insn = &b->span.insn;
	struct ts_cfi *cfi = &b->cfi;

	if (rule->kind != TS_RULE_FRAME)
		return;
	cfi->refuted |= cfi->next_sp.base == rule->sp.base && !ts_same(cfi->next_sp, rule->sp);
	cfi->next_sp = TS_UNKNOWN;
	while (!cfi->refuted && pc < end && b->budget > 0) {
		pc = ts_skip_to(code, pc, end, &stretch);
		if (pc >= end || !ts_decode(code, pc, insn))
			break;
		pc += insn->len;
		cfi->refuted = refutes(b, insn, rule, pc >= end);
		b->budget -= TS_COST_DECODE;
	}
	b->budget -= stretch.count;
}

/* Code in another mode, and the idioms, are left to analysis too. */
static bool is_refuted(struct ts_builder *b, const struct ts_fde *fde)
{
	struct ts_code *code = &b->scan.ex.code;
	struct ts_rule idiom;

	if ((code->isa->guess_mode && code->isa->guess_mode(code, fde->start)) ||
	    (ts_scan_idiom(code, fde->start, true, &idiom) && idiom.kind == TS_RULE_HELPER))
		return true;
	b->cfi.refuted = false;
	b->cfi.next_sp = TS_UNKNOWN;
	ts_cfi_run(b, fde, check_rows);
	ts_builder_charge(b);
	return b->cfi.refuted;
}

/* Add the rows for the code of @fde. Return: false if they are to come from analysis. */
bool ts_add_fde(struct ts_builder *b, const struct ts_fde *fde)
{
	unsigned int seen = ts_cfi_add_rows(b, fde);
	bool unwinder = seen & TS_CFI_UNWINDER && fde->end - fde->start < LONGEST_UNWINDER;
	bool suspect = seen & TS_CFI_AT_ENTRY &&
		       (!(seen & TS_CFI_SHRINKS) ||
			(b->outline.abi->args_on_stack && !(seen & TS_CFI_CALLS)));

	if (!(seen & TS_CFI_UNUSABLE) && !unwinder && !suspect)
		return true;
	if (seen & TS_CFI_UNUSABLE && b->effort >= TS_FOCUSED)
		return false;
	if (ts_was_read(b, fde->start)) {
		ts_add_old_rows(b, fde->start, fde->end);
		return true;
	}
	if (b->effort >= TS_FOCUSED) {
		b->lacks_code = false;
		ts_builder_code(b);
		if (suspect && !unwinder && is_refuted(b, fde))
			return false;
		if (unwinder)
			add_unwinder(b, fde);
		if (!b->lacks_code)
			return true;
	}
	ts_cfi_run(b, fde, add_unread_rows);
	return true;
}
