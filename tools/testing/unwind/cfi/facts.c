// SPDX-License-Identifier: GPL-2.0
/*
 * Which registers and slots hold the CFA, the return address and the caller's
 * frame pointer.
 */
#include "facts.h"

static const struct fact nothing;

static bool same_fact(struct fact a, struct fact b)
{
	return a.content == b.content && a.offset == b.offset;
}

static struct fact sum(const struct facts *facts, unsigned int base, s32 offset)
{
	struct fact fact = base < TS_NR_REGS ? facts->regs[base] : nothing;

	if (base == TS_BASE_CFA)
		fact.content = CFA_PLUS;
	fact.offset += offset;
	return fact.content == CFA_PLUS || !offset ? fact : nothing;
}

static struct fact load(const struct facts *facts, struct fact addr)
{
	const struct fact *slot;

	for (slot = facts->slots; slot < facts->slots + MAX_SLOTS; slot++)
		if (addr.content == CFA_PLUS && slot->content && slot->offset == addr.offset)
			return (struct fact){ slot->content };
	return nothing;
}

static void store(struct facts *facts, struct fact addr, enum content content)
{
	struct fact *slot, *vacant = facts->slots;

	if (addr.content != CFA_PLUS)
		return;
	for (slot = facts->slots; slot < facts->slots + MAX_SLOTS; slot++) {
		if (slot->offset == addr.offset)
			*slot = nothing;
		if (!slot->content)
			vacant = slot;
	}
	if (content >= RETURN_ADDRESS)
		*vacant = (struct fact){ content, addr.offset };
}

static struct fact evaluate(const struct facts *facts, struct ts_value value)
{
	struct fact fact = sum(facts, value.base, value.offset);

	return value.loaded ? load(facts, fact) : fact;
}

static void learn_saved(struct facts *facts, struct ts_value where,
			enum content content)
{
	if (where.loaded)
		store(facts, sum(facts, where.base, where.offset), content);
	else if (where.base < TS_NR_REGS)
		facts->regs[where.base] = (struct fact){ content };
}

/* Return: false if the facts contradict the row, so came along an impossible path. */
bool facts_learn(struct facts *facts, const struct row *row)
{
	struct fact base = { CFA_PLUS, -row->cfa.offset };

	if (!row->cfa.loaded && row->cfa.base < TS_NR_REGS) {
		struct fact *known = &facts->regs[row->cfa.base];

		if (known->content && !same_fact(*known, base))
			return false;
		*known = base;
	}
	learn_saved(facts, row->ra, RETURN_ADDRESS);
	learn_saved(facts, row->fp, CALLER_FP);
	return true;
}

static void apply(struct facts *facts, bool chain, const struct ts_op *op)
{
	struct fact addr = sum(facts, op->base, op->imm);

	if (op->kind == TS_OP_STORE)
		store(facts, addr, sum(facts, op->reg, 0).content);
	else if (op->kind == TS_OP_LOAD && chain && op->base == TS_REG_SP &&
		 !op->imm && addr.offset && !load(facts, addr).content)
		facts->regs[op->reg] = (struct fact){ CFA_PLUS };
	else if (op->kind == TS_OP_LOAD)
		facts->regs[op->reg] = load(facts, addr);
	else if (op->kind == TS_OP_ADD || (op->kind == TS_OP_OR && !op->imm))
		facts->regs[op->reg] = addr;
	else
		facts->regs[op->reg] = nothing;
}

void facts_execute(struct facts *facts, const struct ts_insn *insn,
		   const struct ts_abi *abi)
{
	u64 lost = insn->clobbers | (insn->flow == TS_FLOW_CALL ? ~abi->preserved : 0);
	unsigned int i;

	for (i = 0; i < insn->nr_ops; i++)
		apply(facts, ts_has_back_chain(abi->isa), &insn->ops[i]);
	for (i = 0; i < TS_NR_REGS; i++)
		if (lost & BIT_ULL(i))
			facts->regs[i] = nothing;
}

/* Keep what is true on both paths. Return: whether anything was lost. */
bool facts_meet(struct facts *facts, const struct facts *other)
{
	const struct facts before = *facts;
	struct fact *slot;
	unsigned int reg;

	for (reg = 0; reg < TS_NR_REGS; reg++)
		if (!same_fact(facts->regs[reg], other->regs[reg]))
			facts->regs[reg] = nothing;
	for (slot = facts->slots; slot < facts->slots + MAX_SLOTS; slot++)
		if (load(other, sum(other, TS_BASE_CFA, slot->offset)).content != slot->content)
			*slot = nothing;
	return memcmp(facts, &before, sizeof(before));
}

static bool holds(const struct facts *facts, struct ts_value value,
		  struct ts_value expected, enum content content)
{
	return ts_same(value, expected) ||
	       same_fact(evaluate(facts, value), (struct fact){ content });
}

/* Tables never mention a back chain, but it is there wherever a frame is. */
static bool holds_cfa(const struct facts *facts, bool chain, struct ts_value value,
		      struct ts_value expected)
{
	if (chain && ts_same(value, ts_word_at(TS_REG_SP, 0)))
		return !ts_same(expected, ts_sum(TS_REG_SP, 0));
	return holds(facts, value, expected, CFA_PLUS);
}

/*
 * A rule that has lost the frame pointer may cut a chain short, so it is none,
 * unless a back chain takes that pointer's place.
 */
enum verdict facts_judge(const struct facts *facts, const struct ts_abi *abi,
			 const struct ts_rule *expected, const struct ts_rule *rule)
{
	bool chain = ts_has_back_chain(abi->isa);

	if (rule->kind == expected->kind && rule->kind != TS_RULE_FRAME)
		return RIGHT;
	if (rule->kind != TS_RULE_FRAME && rule->kind != TS_RULE_SIGNAL)
		return NONE;
	if (rule->kind == TS_RULE_SIGNAL || expected->kind != TS_RULE_FRAME ||
	    !holds_cfa(facts, chain, rule->sp, expected->sp) ||
	    rule->bias != (rule->sp.loaded ? expected->bias : 0) ||
	    !holds(facts, rule->ra, expected->ra, RETURN_ADDRESS))
		return WRONG;
	if (rule->fp.base == TS_BASE_UNKNOWN)
		return chain ? RIGHT : NONE;
	return holds(facts, rule->fp, expected->fp, CALLER_FP) ? RIGHT : WRONG;
}
