/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What is known of a frame at one place on a path from its function's entry.
 *
 * A value is a sum on the CFA, a constant, a sum on %TS_BASE_OPAQUE (the stack
 * pointer since it was realigned), or a register: what that held at the entry.
 * %TS_REG_LR stands for the return address.
 */
#ifndef _TRUESTACK_STATE_H
#define _TRUESTACK_STATE_H

#include "isa/rule.h"

/* What a rule has to find: three kinds of register, and in a realigned frame the old stack. */
enum { TS_SAVED_RA, TS_SAVED_FP, TS_SAVED_EXTRA, TS_SAVED_SP = TS_SAVED_EXTRA + TS_NR_EXTRAS };

#define TS_STATE_ROOT		BIT(0)	/* the frame has no caller */
#define TS_STATE_INEXACT	BIT(1)	/* see %TS_RULE_INEXACT */
#define TS_STATE_RETURNED	BIT(2)	/* the path has passed only padding since a call */
#define TS_STATE_SKIPPED	BIT(3)	/* it has not followed the values of all registers */
#define TS_STATE_REVISING	BIT(4)	/* it is replacing the rules of an earlier path */
#define TS_STATE_COLD		BIT(5)	/* it has left its function for a cold part */
#define TS_STATE_IMPOSSIBLE	BIT(6)	/* it has saved what a call left in the link register */
#define TS_STATE_PUSHED		BIT(7)	/* its last move of the stack pointer pushed an argument */
#define TS_STATE_NEEDS_FP	BIT(8)	/* the frame pointer has been saved, or was never known */
#define TS_STATE_IN_TABLE	BIT(9)	/* it is going through the table of a switch */
#define TS_STATE_LAGS		BIT(10)	/* its rule still reads a register that it has saved */
#define TS_STATE_FRAMELESS	BIT(11)	/* it has made a call with no frame */
/* Those that a branch ends. */
#define TS_STATE_IN_BLOCK	(TS_STATE_RETURNED | TS_STATE_REVISING | TS_STATE_IN_TABLE | \
				 TS_STATE_FRAMELESS)

/**
 * struct ts_state - the state at the end of one path
 * @pc: the next instruction
 * @known: registers whose entry in @regs holds
 * @watched: those that its rule depends on
 * @saved: for each TS_SAVED_*, the address of its slot, or unknown
 * @old_sp: what is in that of %TS_SAVED_SP
 * @owed_sp: the stack pointer at a call whose arguments are yet to be popped, or unknown
 * @call: the last call that it has passed, as its user numbers them
 * @id: its rule, likewise
 * @base: a register to base the rule on, in place of the stack pointer, or else that
 * @flags: TS_STATE_*
 * @in_clone: instructions for which %TS_RULE_CLONE still holds
 * @age: instructions that it has decoded, up to a few
 * @regs: register values
 */
struct ts_state {
	unsigned long pc;
	u64 known;
	u64 watched;
	struct ts_value saved[TS_SAVED_SP + 1];
	struct ts_value old_sp;
	struct ts_value owed_sp;
	u16 call;
	u16 id;
	u16 flags;
	u8 base;
	u8 in_clone;
	u8 age;
	struct ts_value regs[TS_NR_REGS];
};

static inline struct ts_value ts_state_reg(const struct ts_state *state, unsigned int reg)
{
	if (reg == TS_REG_ZERO)
		return ts_sum(TS_REG_ZERO, 0);
	return state->known & BIT_ULL(reg) ? state->regs[reg] : TS_UNKNOWN;
}

/* Return: the registers whose change can change @rule. */
static inline u64 ts_state_depends_on(const struct ts_abi *abi, const struct ts_rule *rule)
{
	u64 regs = BIT_ULL(TS_REG_SP) | BIT_ULL(TS_REG_FP) | BIT_ULL(TS_REG_LR) |
		   BIT_ULL(rule->sp.base) | BIT_ULL(rule->ra.base) | BIT_ULL(rule->fp.base);
	unsigned int i;

	for (i = 0; i < TS_NR_EXTRAS; i++)
		regs |= BIT_ULL(rule->extra[i].base) | BIT_ULL(abi->extras[i]);
	return regs & GENMASK_ULL(TS_NR_REGS - 1, 0);
}

void ts_state_from_rule(struct ts_state *state, const struct ts_abi *abi,
			const struct ts_rule *rule);
void ts_state_to_rule(const struct ts_state *state, const struct ts_abi *abi, struct ts_rule *rule);
struct ts_value ts_state_cfa_by(const struct ts_state *state, const struct ts_abi *abi,
				const struct ts_rule *rule);
bool ts_state_has_saves(const struct ts_state *state, const struct ts_abi *abi,
			const struct ts_rule *rule);
bool ts_state_meet(struct ts_state *state, const struct ts_abi *abi, const struct ts_rule *rule,
		   bool loops);
void ts_state_forget_sp(struct ts_state *state);
bool ts_state_execute(struct ts_state *state, const struct ts_abi *abi, const struct ts_insn *insn);
void ts_state_call(struct ts_state *state, const struct ts_abi *abi, const struct ts_rule *rule);

#endif /* _TRUESTACK_STATE_H */
