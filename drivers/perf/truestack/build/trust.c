// SPDX-License-Identifier: GPL-2.0
/*
 * Whether to believe an FDE.
 *
 * Reading CFI costs a twentieth of what reading the code does, so the code is looked
 * at only where the CFI has the shape of one that is often untrue: assembly with
 * nothing but .cfi_startproc, and frames that some compilers never show being dropped.
 */
#include "build/builder.h"

#define UNWINDER_BUDGET		(TS_LONG_SCAN / 8)
#define LONGEST_UNWINDER	4096

static void add_rows(struct ts_builder *b, unsigned long start, unsigned long end,
		     const struct ts_rule *rule)
{
	ts_add_row(&b->rows, start, ts_rule_id(&b->rows, rule));
}

static void add_unread_rows(struct ts_builder *b, unsigned long start, unsigned long end,
			    const struct ts_rule *rule)
{
	struct ts_rule unread = *rule;

	unread.flags |= TS_RULE_UNREAD;
	add_rows(b, start, end, &unread);
}

static void add_unwinder_row(struct ts_builder *b, unsigned long addr, unsigned long pc,
			     const struct ts_rule *rule)
{
	struct ts_rule flagged = *rule, seen;

	ts_builder_scan(b, pc, addr == pc, UNWINDER_BUDGET, &seen);
	flagged.flags |= seen.flags & TS_RULE_UNWINDING;
	add_rows(b, addr, addr, &flagged);
}

/* Near its end an unwinder overwrites what it has saved. CFI does not show where, but a scan does. */
static void add_unwinder_rows(struct ts_builder *b, unsigned long pc, unsigned long end,
			      const struct ts_rule *rule)
{
	struct ts_insn *insn = &b->span.insn;

	for (; pc < end && ts_decode(&b->scan.ex.code, pc, insn); pc += insn->len) {
		add_unwinder_row(b, pc, pc, rule);
		if (insn->flow == TS_FLOW_CALL)
			add_unwinder_row(b, pc + insn->len - 1, pc + insn->len, rule);
	}
}

/* Return: whether @insn is at odds with CFI that has shown only @seen. */
static bool refutes(const struct ts_insn *insn, unsigned int seen, const struct ts_abi *abi)
{
	u64 frame = BIT_ULL(TS_REG_SP) | BIT_ULL(TS_REG_FP) | BIT_ULL(TS_REG_LR);

	if (seen & TS_CFI_GROWS)
		return insn->flow == TS_FLOW_RETURN || ts_insn_raises_sp(insn);
	if (insn->flow == TS_FLOW_RETURN && abi->isa->call_pushes)
		return false;
	/* After clone(), only one of the two threads has a caller. */
	return insn->flow == TS_FLOW_CALL || insn->flags & TS_INSN_SYSCALL ||
	       ts_insn_writes(insn) & frame;
}

static bool is_refuted(struct ts_builder *b, const struct ts_fde *fde, unsigned int seen)
{
	struct ts_code *code = &b->scan.ex.code;
	struct ts_stretch stretch = { .watched = code->isa->watched };
	struct ts_insn *insn = &b->span.insn;
	unsigned long pc = fde->start;
	bool refuted = false;

	if (code->isa->guess_mode)
		pc |= code->isa->guess_mode(code, pc);
	while (!refuted && pc < fde->end && b->budget > 0) {
		pc = ts_skip_to(code, pc, fde->end, &stretch);
		if (pc >= fde->end || !ts_decode(code, pc, insn))
			break;
		refuted = refutes(insn, seen, code->abi);
		pc += insn->len;
		b->budget -= TS_COST_DECODE;
	}
	b->budget -= stretch.count;
	ts_builder_charge(b);
	return refuted;
}

/*
 * Add the rows for the code of @fde, and tell whether a function begins with it.
 *
 * Return: false if the rows are to come from analysis.
 */
bool ts_add_fde(struct ts_builder *b, const struct ts_fde *fde, bool *at_entry)
{
	unsigned int seen = ts_cfi_run(b, fde, add_rows);
	bool unwinder = seen & TS_CFI_UNWINDER && fde->end - fde->start < LONGEST_UNWINDER;
	bool suspect = (seen & (TS_CFI_AT_ENTRY | TS_CFI_SHRINKS)) == TS_CFI_AT_ENTRY;

	*at_entry = seen & TS_CFI_AT_ENTRY;
	if (!(seen & TS_CFI_UNUSABLE) && !unwinder && !suspect)
		return true;
	if (b->effort == TS_THOROUGH) {
		b->lacks_code = false;
		ts_builder_code(b);
		if (unwinder && !(seen & TS_CFI_UNUSABLE))
			ts_cfi_run(b, fde, add_unwinder_rows);
		else if (seen & TS_CFI_UNUSABLE || is_refuted(b, fde, seen))
			return false;
		if (!b->lacks_code)
			return true;
	}
	ts_cfi_run(b, fde, add_unread_rows);
	return true;
}
