// SPDX-License-Identifier: GPL-2.0
/*
 * Running a function's way out on the live stack, where no rule can say what it does.
 *
 * A function that has moved to another stack for a call has left there whatever it needs to
 * get back. Go's way into C keeps the old stack's owner, and a depth from that stack's top:
 *
 *	ldr	x28, [sp]
 *	ldr	x5, [x28, #8]
 *	ldr	x6, [sp, #8]
 *	sub	x5, x5, x6
 *	mov	sp, x5
 *
 * Only straight code is run, so the result is what the CPU will come to.
 */
#include "walk/parts.h"

#define LONGEST_RUN	24

/* The registers, and which of them are known. */
struct machine {
	u64 known;
	unsigned long regs[TS_NR_REGS];
};

static bool get(const struct machine *m, unsigned int reg, unsigned long *value)
{
	*value = reg < TS_NR_REGS ? m->regs[reg] : 0;
	return reg == TS_REG_ZERO || m->known & BIT_ULL(reg);
}

/* Return: whether the @result of @op is known. */
static bool compute(struct ts_walk *walk, const struct machine *m, const struct ts_op *op,
		    unsigned long *result)
{
	unsigned long base, other;

	if (!get(m, op->base, &base) || !get(m, ts_op_other(op), &other))
		return false;
	if (op->kind == TS_OP_LOAD)
		return ts_read_word(walk, base + op->imm, result);
	*result = op->kind == TS_OP_ADD ? base + op->imm :
		  op->kind == TS_OP_OR ? base | op->imm :
		  op->kind == TS_OP_ADD_REG ? base + other : base - other;
	return true;
}

/* Return: false if @insn loses the stack pointer, or writes to the stack what may be read. */
static bool execute(struct ts_walk *walk, struct machine *m, const struct ts_insn *insn)
{
	const struct ts_op *op;
	unsigned long result;

	for (op = insn->ops; op < insn->ops + insn->nr_ops && walk->budget > 0; op++) {
		if (op->kind == TS_OP_STORE) {
			if (op->base == TS_REG_SP || op->base == TS_REG_FP)
				return false;
		} else if (compute(walk, m, op, &result)) {
			m->regs[op->reg] = result;
			m->known |= BIT_ULL(op->reg);
		} else {
			m->known &= ~BIT_ULL(op->reg);
		}
	}
	m->known &= ~insn->clobbers;
	if (insn->flow == TS_FLOW_CALL)
		m->known &= walk->abi->preserved;
	return m->known & BIT_ULL(TS_REG_SP) && walk->budget > 0;
}

/* Return: whether the code at the current frame's return address gives @walk->caller. */
noinline_for_stack bool ts_run_to_return(struct ts_walk *walk)
{
	const struct ts_frame *frame = &walk->frame;
	struct machine m = { BIT_ULL(TS_REG_SP) | BIT_ULL(TS_REG_FP) };
	struct ts_insn *insn = &walk->scan.ex.insn;
	struct ts_code *code = ts_walk_code(walk);
	struct ts_frame *caller = &walk->caller;
	unsigned long pc = frame->pc;
	unsigned int i = 0;

	if (frame->interrupted || frame->inexact || walk->capped)
		return false;
	m.regs[TS_REG_SP] = frame->sp;
	m.regs[TS_REG_FP] = frame->fp;
	do {
		walk->budget -= TS_COST_DECODE;
		if (i++ == LONGEST_RUN || !ts_decode(code, pc, insn) ||
		    insn->flags & TS_INSN_OPTIONAL || !execute(walk, &m, insn))
			return false;
		pc += insn->len;
	} while (insn->flow == TS_FLOW_NEXT || insn->flow == TS_FLOW_CALL);

	*caller = (struct ts_frame){ .sp = m.regs[TS_REG_SP] };
	if (insn->flow != TS_FLOW_RETURN || !get(&m, insn->reg, &caller->pc) ||
	    ts_is_on_this_stack(walk, caller))
		return false;
	if (m.known & BIT_ULL(TS_REG_FP))
		caller->fp = m.regs[TS_REG_FP];
	ts_frame_accept(walk, caller);
	return !ts_check_return(walk, caller, true) && ts_switch_stack(walk, caller);
}
