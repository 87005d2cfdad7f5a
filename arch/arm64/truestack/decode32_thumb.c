// SPDX-License-Identifier: GPL-2.0
/*
 * The Thumb-2 (T32) decoder.
 */
#include "a32.h"

enum { MOVE = 2, ADD = 8, SUB = 13 };

#define OPCODE(w)	A32_BITS(w, 24, 21)
#define LOW_RD(h)	A32_BITS(h, 2, 0)
#define LOW_RN(h)	A32_BITS(h, 5, 3)
#define TOP_RD(h)	A32_BITS(h, 10, 8)
#define ANY_RD(h)	(A32_BITS(h, 7, 7) << 3 | LOW_RD(h))
#define ANY_RM(h)	A32_BITS(h, 6, 3)

/* The most entries of a switch's table that are looked at */
#define TABLE_REACH	64
/* In ARM's form: push and pop, with no registers yet */
#define PUSH		0x092d0000
#define POP		0x08bd0000

/*
 * Nothing shows that an instruction is in an IT block, so each is decoded as if it
 * ran. A block that ends in a transfer of control is a branch around that:
 *
 *	itt	eq
 *	addeq	sp, #8
 *	popeq	{r4, pc}
 */
static void if_then(struct a32 *d, u32 mask)
{
	unsigned long at = d->pc + 2;
	unsigned int left;
	u32 w, results = 0;

	for (left = 4 - __ffs(mask); left; left--) {
		w = t32_fetch(d->code, at);
		results |= t32_is_wide(w >> 16) ? t32_results(w) : t16_results(w >> 16);
		at += t32_is_wide(w >> 16) ? 4 : 2;
	}
	if (results & BIT(A32_PC))
		a32_direct(d, TS_FLOW_BRANCH, at);
}

/*
 * A switch whose cases are too far for tbh has a table of offsets, or of addresses:
 *
 *	adr	r2, 1f			adr	r2, 1f
 *	ldr	r3, [r2, r3, lsl #2]	ldr	pc, [r2, r3, lsl #2]
 *	add	r2, r3
 *	bx	r2
 */
static void word_table(struct a32 *d, bool absolute)
{
	unsigned long table = round_up((d->pc & ~A32_THUMB) + d->insn->len, 4);
	u32 entry = a32_word(d->code, table);

	if (entry & A32_THUMB)
		a32_switch(d, absolute ? entry : table + entry);
}

static void high_registers(struct a32 *d, u32 h)
{
	unsigned int rd = ANY_RD(h), rm = ANY_RM(h);

	switch (A32_BITS(h, 9, 8)) {
	case 0:
		a32_add_reg(d, false, rd, rd, rm);
		break;
	case 2:
		if (h == T16_OLD_NOP)
			d->insn->flags |= TS_INSN_PADDING;
		else
			a32_add(d, rd, rm, 0);
		break;
	case 3:
		a32_exchange(d, rm, h & BIT(7));
		if (d->insn->flow == TS_FLOW_INDIRECT &&
		    (t32_fetch(d->code, d->pc - 6) & 0xffff0ff0) == (0xf8500020 | rm << 16) &&
		    a32_half(d->code, d->pc - 2) >> 8 == 0x44) {
			d->insn->flags = 0;
			word_table(d, false);
		}
	}
}

static void miscellaneous(struct a32 *d, u32 h)
{
	switch (A32_RS(h)) {
	case 0x0:
		a32_add(d, A32_SP, A32_SP, A32_BITS(h, 6, 0) * (h & BIT(7) ? -4 : 4));
		break;
	case 0x1:						/* cbz, cbnz */
	case 0x3:
	case 0x9:
	case 0xb:
		a32_direct(d, TS_FLOW_BRANCH, d->pc + 4 + (h >> 3 & 0x40) + 2 * A32_BITS(h, 7, 3));
		break;
	case 0x4 ... 0x5:
		a32_multiple(d, PUSH | (u8)h | (h & BIT(8) ? BIT(A32_LR) : 0));
		break;
	case 0xc ... 0xd:
		a32_multiple(d, POP | (u8)h | (h & BIT(8) ? BIT(A32_PC) : 0));
		break;
	case 0xe:						/* bkpt */
		d->insn->flow = TS_FLOW_STOP;
		break;
	case 0xf:
		if (A32_RM(h))
			if_then(d, A32_RM(h));
		else if (h == T16_NOP)
			d->insn->flags |= TS_INSN_PADDING;
		break;
	default:
		a32_clobber(d, t16_results(h));
	}
}

static void narrow(struct a32 *d, u32 h)
{
	bool load = h & BIT(11);

	switch (h >> 8) {
	case 0x1c ... 0x1f:					/* adds, subs */
		a32_add(d, LOW_RD(h), LOW_RN(h), A32_BITS(h, 8, 6) * (h & BIT(9) ? -1 : 1));
		break;
	case 0x20 ... 0x27:					/* movs */
		a32_constant(d, TOP_RD(h), (u8)h);
		break;
	case 0x30 ... 0x3f:					/* adds, subs */
		a32_add(d, TOP_RD(h), TOP_RD(h), h & BIT(11) ? -(u8)h : (u8)h);
		break;
	case 0x44 ... 0x47:
		high_registers(d, h);
		break;
	case 0x60 ... 0x6f:
		a32_transfer(d, load, LOW_RD(h), LOW_RN(h), 4 * A32_BITS(h, 10, 6));
		break;
	case 0x90 ... 0x9f:
		a32_transfer(d, load, TOP_RD(h), A32_SP, 4 * (u8)h);
		break;
	case 0xa8 ... 0xaf:
		a32_add(d, TOP_RD(h), A32_SP, 4 * (u8)h);
		break;
	case 0xb0 ... 0xbf:
		miscellaneous(d, h);
		break;
	case 0xd0 ... 0xdd:
		a32_direct(d, TS_FLOW_BRANCH, d->pc + 4 + 2L * (s8)h);
		break;
	case 0xde:						/* udf */
		d->insn->flow = TS_FLOW_STOP;
		break;
	case T16_SVC >> 8:
		a32_system_call(d);
		break;
	case 0xe0 ... 0xe7:
		a32_direct(d, TS_FLOW_JUMP, d->pc + 4 + 2L * sign_extend32(h, 10));
		break;
	default:
		a32_clobber(d, t16_results(h));
	}
}

/* tbb and tbh. Unless its bounds are checked, the table ends where its nearest case begins. */
static void table_branch(struct a32 *d, bool halves)
{
	const unsigned long table = d->pc + 4;
	unsigned int offset, entry, nearest = U16_MAX, size;

	if (!t32_checked_table(d->code, d->pc - 2, &size) &&
	    !t32_checked_table(d->code, d->pc - 4, &size))
		size = 0;
	size = min_t(u32, size ?: U32_MAX, TABLE_REACH << halves);
	for (offset = 0; offset < 2 * nearest && offset < size; offset += 1 + halves) {
		entry = a32_half(d->code, table + (offset & ~1));
		if (!halves)
			entry = (u8)(entry >> 8 * (offset % 2));
		if (2 * entry > offset)
			nearest = min(nearest, entry);
	}
	d->code->budget -= offset / TS_COST_DECODE;
	a32_switch(d, table + 2 * nearest);
}

static void control(struct a32 *d, u32 w)
{
	u32 sign = A32_BITS(w, 26, 26), j1 = A32_BITS(w, 13, 13), j2 = A32_BITS(w, 11, 11);
	u32 low = 2 * A32_BITS(w, 10, 0);
	long far = sign_extend32(sign << 24 | !(j1 ^ sign) << 23 | !(j2 ^ sign) << 22 |
				 A32_BITS(w, 25, 16) << 12 | low, 24);

	if (w & BIT(14))
		a32_direct(d, TS_FLOW_CALL, (w & BIT(12) ? d->pc : round_down(d->pc, 4)) + 4 + far);
	else if (w & BIT(12))
		a32_direct(d, TS_FLOW_JUMP, d->pc + 4 + far);
	else if (A32_BITS(w, 25, 22) < A32_ALWAYS)
		a32_direct(d, TS_FLOW_BRANCH, d->pc + 4 +
			   sign_extend32(sign << 20 | j2 << 19 | j1 << 18 |
					 A32_BITS(w, 21, 16) << 12 | low, 20));
	else if (sign)						/* udf, smc */
		d->insn->flow = TS_FLOW_STOP;
	else if (w == T32_NOP)
		d->insn->flags |= TS_INSN_PADDING;
	else if (A32_BITS(w, 22, 21) == 3)			/* mrs */
		a32_clobber(d, BIT(A32_RS(w)) & ~BIT(A32_PC));
}

static s32 expand(u32 imm12)
{
	static const u32 patterns[] = { 1, 0x00010001, 0x01000100, 0x01010101 };

	if (imm12 >> 10)
		return ror32(0x80 | (imm12 & 0x7f), imm12 >> 7);
	return (u8)imm12 * patterns[imm12 >> 8];
}

static void data_immediate(struct a32 *d, u32 w)
{
	u32 imm12 = A32_BITS(w, 26, 26) << 11 | A32_BITS(w, 14, 12) << 8 | (u8)w;
	unsigned int rd = A32_RS(w), rn = A32_RN(w), op = OPCODE(w);
	bool plain = w & BIT(25);

	if (rd == A32_PC)
		return;
	if (plain && op == MOVE)				/* movw */
		a32_constant(d, rd, rn << 12 | imm12);
	else if (plain && (op == 0 || op == 5))			/* addw, subw */
		a32_add(d, rd, rn, op ? -imm12 : imm12);
	else if (!plain && op == MOVE && rn == A32_PC)
		a32_constant(d, rd, expand(imm12));
	else if (!plain && (op == ADD || op == SUB))
		a32_add(d, rd, rn, op == ADD ? expand(imm12) : -expand(imm12));
	else
		a32_clobber(d, BIT(rd));
}

static void data_register(struct a32 *d, u32 w)
{
	unsigned int rd = A32_RS(w), op = OPCODE(w);
	bool shifted = w & 0x70f0;

	if (rd == A32_PC)
		return;
	if (!shifted && op == MOVE && A32_RN(w) == A32_PC)
		a32_add(d, rd, A32_RM(w), 0);
	else if (!shifted && (op == ADD || op == SUB))
		a32_add_reg(d, op == SUB, rd, A32_RN(w), A32_RM(w));
	else
		a32_clobber(d, BIT(rd));
}

/* ldr and str of a word. Their P, U and W bits are moved to where ARM has them. */
static void single_word(struct a32 *d, u32 w)
{
	const u32 same = w & (GENMASK(19, 12) | A32_LOAD);

	if (w & A32_UP || A32_RN(w) == A32_PC) {
		a32_indexed(d, same | A32_INDEX | (w & A32_UP), w & A32_LOAD, -1,
			    A32_BITS(w, 11, 0));
	} else if (w & BIT(11)) {
		a32_indexed(d, same | (w & BIT(10) ? A32_INDEX : 0) | (w & BIT(9) ? A32_UP : 0) |
			    (w & BIT(8) ? A32_WRITEBACK : 0), w & A32_LOAD, -1, (u8)w);
	} else {
		a32_clobber(d, t32_results(w));
		if (d->insn->flow && a32_half(d->code, d->pc - 2) >> 8 == (0xa0 | A32_RN(w)))
			word_table(d, true);
	}
}

static void wide(struct a32 *d, u32 w)
{
	if (A32_IS(w, T32_CONTROL))
		control(d, w);
	else if (A32_IS(w, T32_MULTIPLE))
		a32_multiple(d, w);
	else if (A32_IS(w, T32_DATA_IMM))
		data_immediate(d, w);
	else if (A32_IS(w, T32_DATA_REG))
		data_register(d, w);
	else if (A32_IS(w, T32_TABLE_BRANCH))
		table_branch(d, w & BIT(4));
	else if (A32_IS(w, T32_DUAL_OR_EXCLUSIVE) && w & (A32_INDEX | A32_WRITEBACK))
		a32_indexed(d, w, w & A32_LOAD, A32_RS(w), 4 * (u8)w);
	else if (A32_IS(w, T32_SINGLE) && (w & 0x01600000) == 0x00400000)
		single_word(d, w);
	else if (A32_COND(w) == A32_ALWAYS && A32_IS(w, A32_VFP_MULTIPLE))
		a32_vfp_multiple(d, w);
	else
		a32_clobber(d, t32_results(w));
}

/* The top half of a negative literal, which would swallow the push that begins the next function */
static bool ends_pool(unsigned long pc, u32 w)
{
	return pc & 2 && w >> 24 == 0xff && ((u16)w >> 9 == 0xb4 >> 1 || (u16)w == 0xe92d);
}

static void mark_bounds_check(struct a32 *d, u32 first)
{
	unsigned int size;

	if (d->insn->flow == TS_FLOW_BRANCH && t32_may_check_bounds(first) &&
	    t32_checked_table(d->code, d->pc, &size))
		d->insn->flags |= TS_INSN_TABLE;
}

/* Return: false if the second half is unreadable. */
bool thumb_decode(struct a32 *d, u32 first)
{
	const u8 *second;
	u32 w;

	d->insn->len = 2;
	if (!t32_is_wide(first)) {
		narrow(d, first);
		mark_bounds_check(d, first);
		return true;
	}
	second = ts_code_at(d->code, d->pc + 1, 2);
	if (!second)
		return false;
	w = first << 16 | get_unaligned_le16(second);
	if (ends_pool(d->pc, w)) {
		d->insn->flow = TS_FLOW_STOP;
	} else {
		d->insn->len = 4;
		wide(d, w);
		mark_bounds_check(d, first);
	}
	return true;
}
