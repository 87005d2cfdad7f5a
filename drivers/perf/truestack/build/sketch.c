// SPDX-License-Identifier: GPL-2.0
/*
 * A sketch of code that has no CFI: the frame that each function has at its calls.
 *
 * Where there is a link register, a compiler's function takes all its stack in its prologue,
 * and gives all of it back in each epilogue. So one pass in order of address finds the frames,
 * and need decode nothing else. A function that does otherwise gets no rule.
 */
#include "build/builder.h"

/* The most bytes that a prologue saves above the return address, with that. */
#define SAVES_REACH	192

/**
 * struct sketch - the function that the pass is in
 * @rule: its frame so far
 * @by_fp: its CFA by the frame pointer, if its prologue has set that from the stack pointer
 * @start: where its prologue begins
 * @raised: the stack that an epilogue has given back so far
 * @in_prologue: it has come to no call or way out yet
 * @varies: its stack pointer has moved by an unknown amount
 */
struct sketch {
	struct ts_rule rule;
	struct ts_value by_fp;
	unsigned long start;
	int raised;
	bool in_prologue;
	bool varies;
};

/* A register is saved before anything else is put in it. */
static void note_save(struct ts_value *value, const struct ts_op *op, int size)
{
	if (ts_same(*value, ts_sum(op->reg, 0)))
		*value = ts_word_at(TS_BASE_CFA, op->imm - size);
}

static void run_prologue(struct sketch *sketch, const struct ts_insn *insn)
{
	struct ts_rule *rule = &sketch->rule;
	const struct ts_op *op;
	unsigned int i;

	for (op = insn->ops; op < insn->ops + insn->nr_ops; op++) {
		if (op->kind == TS_OP_ADD && op->reg == TS_REG_SP)
			rule->sp = ts_plus(rule->sp, -(s64)op->imm);
		if (op->kind == TS_OP_ADD && op->reg == TS_REG_FP && op->base == TS_REG_SP)
			sketch->by_fp = ts_sum(TS_REG_FP, rule->sp.offset - op->imm);
		if (op->kind != TS_OP_STORE || op->base != TS_REG_SP)
			continue;
		note_save(&rule->ra, op, rule->sp.offset);
		note_save(&rule->fp, op, rule->sp.offset);
		for (i = 0; i < TS_NR_EXTRAS; i++)
			note_save(&rule->extra[i], op, rule->sp.offset);
	}
}

static void begin_prologue(struct ts_builder *b, struct sketch *sketch, unsigned long pc)
{
	const struct ts_abi *abi = b->outline.abi;
	const unsigned long mode = pc & abi->isa->mode_bits;

	*sketch = (struct sketch){ ts_rule_at_entry(abi), TS_UNKNOWN, pc - mode };
	sketch->in_prologue = true;
	sketch->rule.kind = TS_RULE_NONE;
	sketch->rule.confidence = TS_LIKELY;
	sketch->rule.flags = TS_RULE_UNREAD | (mode ? TS_RULE_OTHER_MODE : 0);
}

static void give_up(struct ts_builder *b, struct sketch *sketch)
{
	if (sketch->start)
		ts_add_unread_row(&b->rows, sketch->start);
	*sketch = (struct sketch){};
}

static void end_prologue(struct ts_builder *b, struct sketch *sketch)
{
	const struct ts_rule *rule = &sketch->rule;

	sketch->in_prologue = false;
	if (rule->sp.base == TS_REG_SP && !(rule->sp.offset % b->outline.abi->align) &&
	    rule->ra.loaded && rule->ra.offset < 0 && rule->ra.offset >= -SAVES_REACH)
		ts_add_row(&b->rows, sketch->start, ts_rule_id(&b->rows, rule));
	else
		give_up(b, sketch);
}

/* A function that has used alloca() takes its stack pointer back from its frame pointer. */
static void lose_sp(struct ts_builder *b, struct sketch *sketch, const struct ts_op *op)
{
	struct ts_rule rule = sketch->rule;

	if (sketch->in_prologue)
		end_prologue(b, sketch);
	if (!sketch->start || sketch->by_fp.base != TS_REG_FP) {
		give_up(b, sketch);
		return;
	}
	rule.sp = sketch->by_fp;
	if (op && op->kind == TS_OP_ADD && op->reg == TS_REG_SP && op->base == TS_REG_FP)
		ts_add_row(&b->rows, sketch->start, ts_rule_id(&b->rows, &rule));
	else if (!sketch->varies)
		ts_add_unread_row(&b->rows, sketch->start);
	sketch->varies = true;
	sketch->raised = 0;
}

/* Take in @insn, which is at @pc. */
static void take_in(struct ts_builder *b, struct sketch *sketch, const struct ts_insn *insn,
		    unsigned long pc)
{
	const int change = ts_insn_sp_change(insn);

	if (change == TS_UNKNOWN_CHANGE) {
		lose_sp(b, sketch, insn->nr_ops ? insn->ops : NULL);
		return;
	}
	if (sketch->varies && change >= 0)
		return;
	if (change < 0 && !sketch->in_prologue)
		begin_prologue(b, sketch, pc);
	if (sketch->in_prologue && change <= 0)
		run_prologue(sketch, insn);
	if (sketch->in_prologue && (change > 0 || insn->flow > TS_FLOW_BRANCH))
		end_prologue(b, sketch);
	if (change > sketch->rule.sp.offset - sketch->raised)
		give_up(b, sketch);
	else if (change > 0)
		sketch->raised = (sketch->raised + change) % sketch->rule.sp.offset;
	if (sketch->raised && insn->flow > TS_FLOW_BRANCH)
		give_up(b, sketch);
}

/* Return: where code goes on after @insn, beyond any table or literals, and in which mode. */
static unsigned long next_code(struct ts_code *code, const struct ts_insn *insn, unsigned long pc,
			       unsigned long end)
{
	const struct ts_isa *isa = code->isa;
	unsigned long mode = pc & isa->mode_bits, addr = pc - mode + insn->len;

	if (insn->flow <= TS_FLOW_BRANCH || insn->flow == TS_FLOW_CALL ||
	    insn->flags & TS_INSN_OPTIONAL)
		return pc + insn->len;
	while (isa->may_be_data && addr < end && isa->may_be_data(code, addr | mode))
		addr = round_up(addr + 1, code->abi->word);
	return addr | isa->guess_mode(code, addr);
}

/*
 * The pass has come to @insn without seeing jumps, so that may be a literal. If it cannot
 * tell, it does not take a prologue for one, but leaves the code from there on alone.
 *
 * Return: whether @insn is to be taken in.
 */
static bool is_code(struct ts_builder *b, struct sketch *sketch, const struct ts_insn *insn,
		    unsigned long pc)
{
	const struct ts_isa *isa = b->outline.abi->isa;
	const unsigned long addr = pc & ~(unsigned long)isa->mode_bits;
	struct ts_code *code = &b->scan.ex.code;

	if (!isa->may_be_data || addr % b->outline.abi->word || !isa->may_be_data(code, addr))
		return true;
	if (!isa->may_be_data(code, pc) && ts_insn_sp_change(insn) < 0) {
		sketch->start = addr;
		give_up(b, sketch);
	}
	return false;
}

/* Add rows for the code from @start to @end. They all have %TS_RULE_UNREAD. */
void ts_sketch(struct ts_builder *b, unsigned long start, unsigned long end)
{
	const struct ts_abi *abi = b->outline.abi;
	struct ts_stretch stretch = { .watched = abi->isa->watched };
	struct ts_code *code = ts_builder_code(b);
	unsigned long pc = start | abi->isa->guess_mode(code, start);
	struct ts_insn *insn = &b->span.insn;
	struct sketch sketch = {};
	unsigned int i;

	for (i = 0; i < TS_NR_EXTRAS; i++)
		stretch.watched |= BIT_ULL(abi->extras[i]);
	ts_add_unread_row(&b->rows, start);
	while (pc < end && (pc < b->rows.to || sketch.start - 1 < b->rows.to)) {
		stretch.coarse = !sketch.in_prologue && !sketch.raised;
		pc = ts_skip_to(code, pc, end, &stretch);
		if (pc >= end)
			break;
		if (!ts_decode(code, pc, insn)) {
			give_up(b, &sketch);
			break;
		}
		/* A process's first function has no prologue, and moves the stack as it likes. */
		if (sketch.start && sketch.start < b->layout.entry && pc >= b->layout.entry) {
			sketch.start = b->layout.entry & ~(unsigned long)abi->isa->mode_bits;
			give_up(b, &sketch);
		}
		if (!stretch.coarse || is_code(b, &sketch, insn, pc))
			take_in(b, &sketch, insn, pc);
		pc = next_code(code, insn, pc, end);
	}
	if (sketch.in_prologue)
		give_up(b, &sketch);
	ts_builder_charge(b);
}
