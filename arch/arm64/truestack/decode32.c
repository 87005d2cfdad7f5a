// SPDX-License-Identifier: GPL-2.0
/*
 * What ARM and Thumb instructions have in common: their effects.
 */
#include "a32.h"

void a32_clobber(struct a32 *d, u16 regs)
{
	d->insn->clobbers |= a32_regs(regs);
	if (regs & BIT(A32_PC))
		d->insn->flow = TS_FLOW_INDIRECT;
}

void a32_add(struct a32 *d, unsigned int rd, unsigned int rn, s32 imm)
{
	if (rd == A32_PC && !imm)
		a32_exchange(d, rn, false);
	else if (rd == A32_PC || rn == A32_PC)
		a32_clobber(d, BIT(rd));
	else
		ts_emit(d->insn, TS_OP_ADD, a32_reg(rd), a32_reg(rn), imm);
}

void a32_add_reg(struct a32 *d, bool subtract, unsigned int rd, unsigned int rn, unsigned int rm)
{
	if (rd == A32_PC || rn == A32_PC || rm == A32_PC)
		a32_clobber(d, BIT(rd));
	else
		ts_emit(d->insn, subtract ? TS_OP_SUB_REG : TS_OP_ADD_REG, a32_reg(rd), a32_reg(rn),
			a32_reg(rm));
}

/* _start begins with "mov fp, #0; mov lr, #0". */
void a32_constant(struct a32 *d, unsigned int rd, s32 imm)
{
	if (rd == A32_PC) {
		d->insn->flow = TS_FLOW_STOP;
		return;
	}
	ts_emit(d->insn, TS_OP_ADD, a32_reg(rd), TS_REG_ZERO, imm);
	if (rd == A32_LR && !imm &&
	    (d->pc & A32_THUMB ? t32_fetch(d->code, d->pc - 4) == 0xf04f0b00 &&
				 a32_half(d->code, d->pc + 4) == 0xbc02 :
				 a32_word(d->code, d->pc - 4) == 0xe3a0b000 &&
				 a32_word(d->code, d->pc + 4) == 0xe49d1004))
		d->insn->flags |= TS_INSN_OUTERMOST;
}

/* A load of the pc from the frame is a return. */
void a32_transfer(struct a32 *d, bool load, unsigned int rt, unsigned int rn, s32 offset)
{
	if (rn == A32_PC || (rt == A32_PC && rn != A32_SP && rn != A32_ARM_FP)) {
		a32_clobber(d, load ? BIT(rt) : 0);
		return;
	}
	if (load || rt != A32_PC)
		ts_emit(d->insn, load ? TS_OP_LOAD : TS_OP_STORE, a32_reg(rt), a32_reg(rn), offset);
	if (load && rt == A32_PC) {
		d->insn->flow = TS_FLOW_RETURN;
		d->insn->reg = A32_PC;
	}
}

/* Transfer one word, or two unless @rt2 is -1, by the P, U and W bits of @w. */
void a32_indexed(struct a32 *d, u32 w, bool load, int rt2, s32 amount)
{
	unsigned int rn = A32_RN(w), rt = A32_RT(w);
	s32 offset = w & A32_UP ? amount : -amount, at = w & A32_INDEX ? offset : 0;

	/* The load that overwrites the base must come last. */
	if (rt != rn)
		a32_transfer(d, load, rt, rn, at);
	if (rt2 >= 0)
		a32_transfer(d, load, rt2, rn, at + 4);
	if (rt == rn)
		a32_transfer(d, load, rt, rn, at);
	else if ((w & A32_WRITEBACK || !(w & A32_INDEX)) && rn != A32_PC)
		a32_add(d, rn, rn, offset);
}

/* ldm and stm, which push and pop are */
void a32_multiple(struct a32 *d, u32 w)
{
	const unsigned int rn = A32_RN(w), list = (u16)w;
	const s32 size = 4 * hweight32(list);
	s32 first = w & A32_UP ? 0 : 4 - size, offset;
	unsigned int rest;

	if (w & A32_INDEX)
		first += w & A32_UP ? 4 : -4;
	for (rest = list, offset = first; rest; rest &= rest - 1, offset += 4)
		if (__ffs(rest) != rn)
			a32_transfer(d, w & A32_LOAD, __ffs(rest), rn, offset);
	if (list & BIT(rn))
		a32_transfer(d, w & A32_LOAD, rn, rn, first + 4 * hweight32(list & (BIT(rn) - 1)));
	if (w & A32_WRITEBACK && rn != A32_PC && !(w & A32_LOAD && list & BIT(rn)))
		a32_add(d, rn, rn, w & A32_UP ? size : -size);
}

void a32_vfp_multiple(struct a32 *d, u32 w)
{
	s32 size = 4 * A32_BITS(w, 7, 0);

	if (A32_RN(w) != A32_PC)
		a32_add(d, A32_RN(w), A32_RN(w), w & A32_UP ? size : -size);
}

void a32_direct(struct a32 *d, enum ts_flow flow, unsigned long target)
{
	d->insn->flow = flow;
	d->insn->flags |= TS_INSN_DIRECT;
	d->insn->target = (u32)target;
}

/*
 * clone() starts a thread by a call with no frame:
 *
 *	ldr	ip, [sp], #8
 *	blx	ip
 */
static bool starts_thread(struct a32 *d, unsigned int rm)
{
	return rm == A32_IP && (d->pc & A32_THUMB ? t32_fetch(d->code, d->pc - 4) == 0xf85dcb08 :
						    a32_word(d->code, d->pc - 4) == 0xe49dc008);
}

/*
 *	movs	r0, r1
 *	moveq	r0, #1
 *	bx	lr
 */
static bool ends_longjmp(struct a32 *d)
{
	if (d->pc & A32_THUMB)
		return t32_fetch(d->code, d->pc - 4) == 0xbf082001 &&
		       a32_half(d->code, d->pc - 6) == 8;
	return a32_word(d->code, d->pc - 4) == 0x03a00001 &&
	       a32_word(d->code, d->pc - 8) == 0xe1b00001;
}

/* bx and blx. Linkers, and compilers for their tail calls, jump through ip. */
void a32_exchange(struct a32 *d, unsigned int rm, bool link)
{
	struct ts_insn *insn = d->insn;

	insn->reg = a32_reg(rm);
	if (link) {
		insn->flow = TS_FLOW_CALL;
		insn->flags |= starts_thread(d, rm) ? TS_INSN_OUTERMOST : TS_INSN_VIA_REG;
	} else if (rm == A32_PC) {
		a32_direct(d, TS_FLOW_JUMP, round_down(d->pc, 4) + (d->pc & A32_THUMB ? 4 : 8));
	} else if (rm == A32_LR) {
		insn->flow = TS_FLOW_RETURN;
		insn->flags |= ends_longjmp(d) ? TS_INSN_LONG_JUMP : 0;
	} else {
		insn->flow = TS_FLOW_INDIRECT;
		insn->flags |= rm == A32_IP ? TS_INSN_TAIL : 0;
	}
}

/* A jump through a table that lies among the code. @target is one of its cases. */
void a32_switch(struct a32 *d, unsigned long target)
{
	a32_direct(d, TS_FLOW_INDIRECT, target);
	d->insn->flags |= TS_INSN_TABLE;
}

/* Return: the constant moved to r7 just before the system call at @svc, or -1. */
int a32_syscall_number(struct ts_code *code, unsigned long svc)
{
	u32 w = svc & A32_THUMB ? t32_fetch(code, svc - 4) : a32_word(code, svc - 4);

	if (svc & A32_THUMB ? w >> 8 == 0xf04f07 || (u16)w >> 8 == 0x27 : w >> 8 == 0xe3a070)
		return (u8)w;
	return -1;
}

void a32_system_call(struct a32 *d)
{
	int nr = a32_syscall_number(d->code, d->pc);

	d->insn->flags |= TS_INSN_SYSCALL;
	ts_clobber(d->insn, TS_REG_RESULT);
	if (nr == A32_NR_EXIT || nr == A32_NR_EXIT_GROUP || nr == A32_NR_SIGRETURN ||
	    nr == A32_NR_RT_SIGRETURN)
		d->insn->flow = TS_FLOW_STOP;
}

/* Most literals are addresses or distances, of less than 16 MiB. */
static bool is_small(u32 word)
{
	return word >> 24 == 0 || word >> 24 == 0xff;
}

/*
 * Whether a literal pool may begin at @pc. Thumb code looks small too where it
 * has a 32-bit instruction with a small operand, so that is passed over.
 */
bool a32_may_be_pool(struct ts_code *code, unsigned long pc)
{
	u32 first = a32_word(code, pc), second = a32_word(code, pc + 4);

	if (!(pc & A32_THUMB))
		return is_small(first);
	if ((u16)first == T16_NOP || (u16)first == T16_OLD_NOP || ror32(first, 16) == T32_NOP)
		return true;
	if (pc & 2)
		return false;
	if (!t32_is_wide((u16)first))
		return is_small(first) && (first >> 20 == 0 || is_small(second) || first >> 24);
	return is_small(first) && is_small(second) && !t32_is_wide((u16)second);
}

bool a32_decode(struct ts_code *code, unsigned long pc, struct ts_insn *insn)
{
	struct a32 d = { code, insn, pc };
	const u8 *bytes = ts_code_at(code, pc & ~A32_THUMB, pc % 4 ? 2 : 4);

	if (!bytes)
		return false;
	if (pc & A32_THUMB) {
		if (!thumb_decode(&d, get_unaligned_le16(bytes)))
			return false;
	} else if (pc % 4) {
		insn->len = 2;
		insn->flow = TS_FLOW_STOP;
	} else {
		arm_decode(&d, get_unaligned_le32(bytes));
	}
	if (insn->flow > TS_FLOW_BRANCH && !(insn->flags & TS_INSN_TABLE) &&
	    a32_may_be_pool(code, pc + insn->len))
		insn->flags |= TS_INSN_BEFORE_DATA;
	return true;
}
