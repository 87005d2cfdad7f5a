/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a decoder makes of an instruction: a few effects that mean the same
 * everywhere, and where control goes next.
 */
#ifndef _TRUESTACK_INSN_H
#define _TRUESTACK_INSN_H

#include "isa/env.h"

/* As a source operand, a register that always holds zero. */
#define TS_REG_ZERO	59

/**
 * enum ts_op_kind - an effect on registers and memory
 * @TS_OP_ADD: reg = base + imm
 * @TS_OP_OR: reg = base | imm
 * @TS_OP_ADD_REG: reg = base + register number imm
 * @TS_OP_SUB_REG: reg = base - register number imm
 * @TS_OP_LOAD: reg = the word at base + imm
 * @TS_OP_STORE: the word at base + imm = reg
 *
 * A word is as wide as a saved register of the ABI. A narrower load is a
 * clobber, and a narrower store has no effect.
 */
enum ts_op_kind {
	TS_OP_ADD,
	TS_OP_OR,
	TS_OP_ADD_REG,
	TS_OP_SUB_REG,
	TS_OP_LOAD,
	TS_OP_STORE,
};

struct ts_op {
	u8 kind;
	u8 reg;
	u8 base;
	s32 imm;
};

/**
 * enum ts_flow - where control goes after an instruction
 * @TS_FLOW_NEXT: to the next instruction
 * @TS_FLOW_BRANCH: to the target or to the next instruction
 * @TS_FLOW_JUMP: to the target
 * @TS_FLOW_CALL: to a function, and perhaps back to the next instruction
 * @TS_FLOW_INDIRECT: to a computed address: a table jump or a tail call
 * @TS_FLOW_RETURN: to the caller, whose address the effects leave in reg
 * @TS_FLOW_STOP: nowhere that can be known: a trap, a breakpoint, the exit
 *	system call or bytes that are no instruction
 */
enum ts_flow {
	TS_FLOW_NEXT,
	TS_FLOW_BRANCH,
	TS_FLOW_JUMP,
	TS_FLOW_CALL,
	TS_FLOW_INDIRECT,
	TS_FLOW_RETURN,
	TS_FLOW_STOP,
};

/* The call is to the address in target. Or that is a case of the switch, beyond its table. */
#define TS_INSN_DIRECT		BIT(0)
/* The call or indirect jump is through the pointer at the address in target. */
#define TS_INSN_VIA_SLOT	BIT(1)
/* The call is to the address in reg. */
#define TS_INSN_VIA_REG		BIT(2)
/* The indirect jump is of a form that only tail calls have. */
#define TS_INSN_TAIL		BIT(3)
/* It may be skipped, and then has no effects. With %TS_FLOW_NEXT, so may all up to target. */
#define TS_INSN_OPTIONAL	BIT(4)
/* It does nothing, and compilers fill gaps with it. */
#define TS_INSN_PADDING		BIT(5)
/* It stands only at the start of a function. */
#define TS_INSN_ENTRY		BIT(6)
/* It stands only in the first frame of a process or thread. */
#define TS_INSN_OUTERMOST	BIT(7)
/* It pushes one word, which may be an argument. A register's store comes first. */
#define TS_INSN_PUSH		BIT(8)
/* It pops a varying number of arguments, which its effects leave out. */
#define TS_INSN_POPS_ARGUMENTS	BIT(9)
/* It may save a copy of the return address, through a copy of the old stack pointer. */
#define TS_INSN_SAVES_LINK	BIT(10)
/* The indirect jump is of a form that only a switch has. Or the branch checks its bounds. */
#define TS_INSN_TABLE		BIT(11)
/* It is a system call. */
#define TS_INSN_SYSCALL		BIT(12)
/* What follows the call, jump or return looks like a literal pool. Or this is no instruction. */
#define TS_INSN_BEFORE_DATA	BIT(13)
/* It ends longjmp(), whose registers are by now partly those of another frame. */
#define TS_INSN_LONG_JUMP	BIT(14)
/* It is all zeros, and so data, though the CPU could run it. */
#define TS_INSN_ZEROS		BIT(15)

/* Enough to push sixteen registers. */
#define TS_MAX_OPS	17

/**
 * struct ts_insn - a decoded instruction
 * @target: see &enum ts_flow and the flags
 * @clobbers: registers whose values are lost, after the effects in @ops
 * @flags: TS_INSN_*
 * @len: bytes to the next instruction. A branch includes its delay slot.
 * @flow: an &enum ts_flow
 * @reg: see %TS_FLOW_RETURN and %TS_INSN_VIA_REG
 * @nr_ops: entries in @ops
 * @ops: effects, in order. What a callee does to registers is not among them.
 */
struct ts_insn {
	unsigned long target;
	u64 clobbers;
	u16 flags;
	u8 len;
	u8 flow;
	u8 reg;
	u8 nr_ops;
	struct ts_op ops[TS_MAX_OPS];
};

/* Return: the second register that @op reads, or %TS_REG_ZERO. */
static inline unsigned int ts_op_other(const struct ts_op *op)
{
	return op->kind == TS_OP_ADD_REG || op->kind == TS_OP_SUB_REG ? op->imm : TS_REG_ZERO;
}

static inline void ts_emit(struct ts_insn *insn, enum ts_op_kind kind,
			   unsigned int reg, unsigned int base, s32 imm)
{
	insn->ops[insn->nr_ops++] = (struct ts_op){ kind, reg, base, imm };
}

static inline void ts_clobber(struct ts_insn *insn, unsigned int reg)
{
	insn->clobbers |= BIT_ULL(reg);
}

/* Return: the registers that @insn changes in any way. */
static inline u64 ts_insn_writes(const struct ts_insn *insn)
{
	const struct ts_op *op;
	u64 regs = insn->clobbers;

	for (op = insn->ops; op < insn->ops + insn->nr_ops; op++)
		if (op->kind != TS_OP_STORE)
			regs |= BIT_ULL(op->reg);
	return regs;
}

#define TS_UNKNOWN_CHANGE	INT_MIN

/* Return: what @insn adds to the stack pointer, or %TS_UNKNOWN_CHANGE. */
static inline int ts_insn_sp_change(const struct ts_insn *insn)
{
	const struct ts_op *op;
	int change = 0;

	if (insn->clobbers & BIT_ULL(TS_REG_SP))
		return TS_UNKNOWN_CHANGE;
	for (op = insn->ops; op < insn->ops + insn->nr_ops; op++) {
		if (op->reg != TS_REG_SP || op->kind == TS_OP_STORE)
			continue;
		if (op->kind != TS_OP_ADD || op->base != TS_REG_SP)
			return TS_UNKNOWN_CHANGE;
		change += op->imm;
	}
	return change;
}

/* Whether @insn may give back some of the stack. */
static inline bool ts_insn_raises_sp(const struct ts_insn *insn)
{
	const struct ts_op *op;

	for (op = insn->ops; op < insn->ops + insn->nr_ops; op++)
		if (op->reg == TS_REG_SP && op->kind != TS_OP_STORE &&
		    op->kind != TS_OP_SUB_REG && (op->base != TS_REG_SP || op->imm >= 0))
			return true;
	return false;
}

#endif /* _TRUESTACK_INSN_H */
