// SPDX-License-Identifier: GPL-2.0
/*
 * Looking at the instructions just before an address.
 */
#include "scan/methods.h"

/* Bytes in which a run is examined: enough for an epilogue. */
#define RUN_REACH	64

/* Find what ends at @ra. If it is a call, it is left in @ex->other. */
enum ts_site ts_call_site(struct ts_explorer *ex, unsigned long ra)
{
	const struct ts_isa *isa = ex->code.isa;
	enum ts_site site = TS_SITE_NONE;
	const u8 *len;

	if (!IS_ALIGNED(ra & ~(unsigned long)isa->mode_bits, BIT(isa->align_shift)))
		return TS_SITE_NONE;
	for (len = isa->call_lengths; *len; len++) {
		const struct ts_insn *call = ts_explore_look(ex, ra - *len);

		if (!call) {
			if (len == isa->call_lengths)
				return TS_SITE_UNREADABLE;
		} else if (call->len == *len) {
			if (call->flow == TS_FLOW_CALL)
				return TS_SITE_CALL;
			if (call->flags & TS_INSN_PADDING)
				site = TS_SITE_PADDING;
		}
	}
	return site;
}

/* "mov %rbp, %rsp", or "ldp x29, x30, [sp], #16" */
static bool leaves_record(const struct ts_isa *isa, const struct ts_insn *insn)
{
	const struct ts_op *op = insn->ops;

	if (isa->record == TS_RECORD_AT_TOP)
		return op->reg == TS_REG_SP && op->base == TS_REG_FP && !op->imm;
	return insn->nr_ops > 2 && op[1].kind == TS_OP_LOAD && op[1].reg == TS_REG_LR;
}

static bool pops_aligned(const struct ts_abi *abi, const struct ts_insn *insn)
{
	int change = ts_insn_sp_change(insn);

	return change > 0 && IS_ALIGNED(change, abi->align);
}

static unsigned int features(const struct ts_abi *abi, const struct ts_insn *insn)
{
	const struct ts_isa *isa = abi->isa;
	unsigned int found = insn->flags & TS_INSN_OUTERMOST ? TS_RUN_OUTERMOST : 0;
	const struct ts_op *op = insn->ops;

	if (!insn->nr_ops)
		return found;
	/* Go's scheduler: "mov 56(%rbx), %rsp" */
	if (op->kind == TS_OP_LOAD && op->reg == TS_REG_SP && op->base != TS_REG_SP &&
	    op->base != TS_REG_FP)
		found |= TS_RUN_SWITCHES_STACK;
	if (insn->flags & TS_INSN_PUSH)
		found |= TS_RUN_ENDS_IN_PUSH;
	/* Popping a call's arguments leaves the stack aligned, and an epilogue does not. */
	if (ts_insn_raises_sp(insn) && !(abi->args_on_stack && pops_aligned(abi, insn)))
		found |= TS_RUN_RAISES_SP | (leaves_record(isa, insn) ? TS_RUN_LEAVES_RECORD : 0);
	return found;
}

/* Return: the TS_RUN_* of the instructions shortly before @pc, since any jump or return. */
unsigned int ts_run_before(struct ts_explorer *ex, unsigned long pc)
{
	const struct ts_isa *isa = ex->code.isa;
	const unsigned int reach = RUN_REACH + ts_lead_in(isa);
	unsigned long at = pc - reach;
	unsigned int found = 0;

	while (pc - at - 1 < reach) {
		const struct ts_insn *insn = ts_explore_look(ex, at);

		if (!insn) {
			at = round_up(at + 1, TS_CODE_LINE) | (pc & isa->mode_bits);
			continue;
		}
		if (ts_insn_writes(insn) & BIT_ULL(TS_REG_SP))
			found &= ~TS_RUN_ENDS_IN_PUSH;
		if (insn->flow == TS_FLOW_NEXT)
			found |= pc - at <= RUN_REACH ? features(ex->code.abi, insn) : 0;
		else if (insn->flow == TS_FLOW_CALL)
			found = (found & (TS_RUN_OUTERMOST | TS_RUN_SWITCHES_STACK)) |
				features(ex->code.abi, insn);
		else if (insn->flow != TS_FLOW_BRANCH)
			found = 0;
		at += insn->len;
		if (pc - at < reach)
			at = ts_explore_pass(ex, at, pc);
	}
	return at == pc ? found : 0;
}
