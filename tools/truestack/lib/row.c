// SPDX-License-Identifier: GPL-2.0
/*
 * Reading a row of .eh_frame.
 */
#include <dwarf.h>
#include <stdlib.h>

#include "row.h"

/* The CFA of an x86 PLT: sp + word + ((pc & 15) >= n) * word. */
#define PLT_OPS		9
#define PLT_THRESHOLD	4

static struct ts_value reg_plus(const struct ts_abi *abi, Dwarf_Word number, Dwarf_Sword offset)
{
	unsigned int reg;

	for (reg = 0; reg < TS_NR_REGS; reg++)
		if (target_dwarf_number(abi, reg) == number)
			return ts_sum(reg, offset);
	return TS_UNKNOWN;
}

static struct ts_value first_operand(const struct ts_abi *abi, const Dwarf_Op *op)
{
	switch (op->atom) {
	case DW_OP_call_frame_cfa:
		return ts_sum(TS_BASE_CFA, 0);
	case DW_OP_regx:
		return reg_plus(abi, op->number, 0);
	case DW_OP_bregx:
		return reg_plus(abi, op->number, op->number2);
	case DW_OP_breg0 ... DW_OP_breg31:
		return reg_plus(abi, op->atom - DW_OP_breg0, op->number);
	default:
		return TS_UNKNOWN;
	}
}

static void read_cfa(const struct ts_abi *abi, Dwarf_Frame *frame, unsigned long pc,
		     struct row *row)
{
	Dwarf_Op *ops;
	size_t nr, i = 1;

	row->cfa = TS_UNKNOWN;
	if (dwarf_frame_cfa(frame, &ops, &nr) || !nr)
		return;
	row->cfa = first_operand(abi, ops);
	if (nr == PLT_OPS && ops[PLT_THRESHOLD + 1].atom == DW_OP_ge) {
		if (pc % 16 >= ops[PLT_THRESHOLD].atom - DW_OP_lit0)
			row->cfa.offset += abi->word;
		return;
	}
	if (i < nr && ops[i].atom == DW_OP_deref) {
		row->cfa.loaded = 1;
		if (++i < nr && ops[i].atom == DW_OP_plus_uconst)
			row->bias = ops[i++].number;
	}
	if (i < nr)
		row->cfa = TS_UNKNOWN;
}

/* Return: false if the register is undefined, which leaves it unchanged. */
static bool read_saved(const struct ts_abi *abi, Dwarf_Frame *frame, int number,
		       struct ts_value *value)
{
	Dwarf_Op room[3], *ops;
	size_t nr, i = 0;

	*value = TS_UNKNOWN;
	if (dwarf_frame_register(frame, number, room, &ops, &nr))
		return true;
	if (!nr) {
		*value = reg_plus(abi, number, 0);
		return !ops;
	}
	/* libdw pushes the CFA before an expression, which need not use it. */
	if (nr > 1 && ops[1].atom != DW_OP_plus_uconst &&
	    ops[1].atom != DW_OP_stack_value)
		i++;
	*value = first_operand(abi, &ops[i]);
	value->loaded = ops[i++].atom != DW_OP_regx;
	if (i < nr && ops[i].atom == DW_OP_plus_uconst)
		value->offset += (Dwarf_Sword)ops[i++].number;
	if (i < nr)
		*value = TS_UNKNOWN;
	return true;
}

/* Return: false if the table does not cover @pc. */
bool row_at(const struct ts_abi *abi, Dwarf_CFI *cfi, unsigned long pc, struct row *row)
{
	Dwarf_Frame *frame;
	Dwarf_Addr end;
	int ra_number;

	if (dwarf_cfi_addrframe(cfi, pc & ~target_mode_bits, &frame))
		return false;
	*row = (struct row){};
	ra_number = dwarf_frame_info(frame, NULL, &end, &row->signal);
	row->end = end;
	/* On MIPS and ARM libdw cannot tell an undefined register from an unchanged one. */
	row->root = !read_saved(abi, frame, ra_number, &row->ra) && !abi->isa->mode_bits;
	read_saved(abi, frame, target_dwarf_number(abi, TS_REG_FP), &row->fp);
	read_cfa(abi, frame, pc, row);
	free(frame);
	return true;
}

/* Return: false if the row has no such form. */
bool row_rule(const struct row *row, const struct ts_abi *abi,
	      struct ts_rule *rule)
{
	*rule = (struct ts_rule){
		.kind = row->signal ? TS_RULE_SIGNAL :
			row->root ? TS_RULE_ROOT : TS_RULE_FRAME,
		.sp = row->cfa,
		.bias = row->bias / abi->word,
		.ra = row->ra,
		.fp = row->fp,
	};
	return rule->kind != TS_RULE_FRAME ||
	       (row->cfa.base != TS_BASE_UNKNOWN && row->ra.base != TS_BASE_UNKNOWN &&
		row->fp.base != TS_BASE_UNKNOWN);
}
