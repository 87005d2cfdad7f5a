// SPDX-License-Identifier: GPL-2.0
/*
 * The ARM (A32) decoder.
 */
#include "a32.h"

enum { SUB = 2, ADD = 4, MOV = 13 };

#define OPCODE(w)	A32_BITS(w, 24, 21)
/* "add pc, pc, ip", as linkers end a jump that is too far for a branch */
#define VENEER_JUMP	0xe08ff00c
/* The most instructions of an epilogue that have one condition */
#define LONGEST_RUN	4
/* The most instructions between two steps of an APCS prologue */
#define APCS_REACH	8

static s32 immediate(u32 w)
{
	return ror32((u8)w, 2 * A32_RS(w));
}

/*
 * An entry of the PLT, and its way to the lazy resolver, which pops the link register:
 *
 *	add	ip, pc, #n		push	{lr}
 *	add	ip, ip, #n		...
 *	ldr	pc, [ip, #n]!		ldr	pc, [lr, #8]!
 */
static void plt_jump(struct a32 *d, u32 w)
{
	u32 slot = A32_BITS(w, 11, 0), add;
	unsigned long at;

	d->insn->flow = TS_FLOW_INDIRECT;
	d->insn->flags |= TS_INSN_TAIL;
	if (A32_RN(w) == A32_LR) {
		a32_transfer(d, true, A32_LR, A32_SP, 0);
		a32_add(d, A32_SP, A32_SP, 4);
		return;
	}
	for (at = d->pc - 4; d->pc - at <= 12; at -= 4) {
		add = a32_word(d->code, at);
		slot += immediate(add);
		if (add >> 12 == 0xe28fc) {
			d->insn->flags |= TS_INSN_VIA_SLOT;
			d->insn->target = (u32)(at + 8 + slot);
		}
		if (add >> 12 != 0xe28cc)
			break;
	}
}

/*
 * gcc's switch is conditional, with the default after it and the cases after that.
 * clang's has a table of addresses or of offsets after it:
 *
 *	addls	pc, pc, r3, lsl #2	ldr	pc, [r1, r0, lsl #2]	add	pc, r1, r2
 */
static void computed_jump(struct a32 *d, u32 w)
{
	bool loads = A32_IS(w, ARM_WORD_REG);
	u32 entry = a32_word(d->code, d->pc + 4);

	d->insn->flow = TS_FLOW_INDIRECT;
	if (A32_RN(w) == A32_PC)
		d->insn->flags |= w == VENEER_JUMP ? TS_INSN_TAIL : TS_INSN_TABLE;
	else if (A32_COND(entry) != A32_ALWAYS && entry && !(entry % 4))
		a32_switch(d, loads ? entry : d->pc + 4 + entry);
}

static bool pushes_apcs_frame(u32 w)
{
	return w >> 11 == 0xe92dd800 >> 11;
}

/*
 * With -mapcs-frame a prologue keeps the old stack pointer in ip. A scan that begins within
 * one does not know that, so each step is restated against the stack pointer:
 *
 *	mov	ip, sp
 *	push	{r0-r3}			@ if the function is variadic
 *	push	{r4, fp, ip, lr, pc}
 *	sub	sp, sp, #8
 *	sub	fp, ip, #4
 */
static void set_apcs_ip(struct a32 *d)
{
	u32 before = a32_word(d->code, d->pc - 4);

	if (before >> 4 == 0xe92d000)
		a32_add(d, A32_IP, A32_SP, 4 * hweight32(before & 0xf));
	else if (!(arm_results(before) & BIT(A32_SP)))
		a32_add(d, A32_IP, A32_SP, 0);
}

static bool set_apcs_fp(struct a32 *d)
{
	s32 lowered = 0;
	unsigned int i;
	u32 before;

	for (i = 1; i <= APCS_REACH; i++) {
		before = a32_word(d->code, d->pc - 4 * i);
		if (pushes_apcs_frame(before)) {
			a32_add(d, A32_ARM_FP, A32_SP, lowered + 4 * hweight32((u16)before) - 4);
			return true;
		}
		if (before >> 12 == 0xe24dd)
			lowered += immediate(before);
		else if (arm_results(before) & (BIT(A32_SP) | BIT(A32_PC)))
			break;
	}
	return false;
}

static void data(struct a32 *d, u32 w)
{
	unsigned int rd = A32_RT(w), rn = A32_RN(w), op = OPCODE(w);
	bool adds = op == ADD || op == SUB;

	if (A32_IS(w, ARM_DATA_IMM) && adds)
		a32_add(d, rd, rn, op == ADD ? immediate(w) : -immediate(w));
	else if (A32_IS(w, ARM_DATA_IMM) && op == MOV)
		a32_constant(d, rd, immediate(w));
	else if (A32_IS(w, ARM_MOVW))
		a32_constant(d, rd, rn << 12 | A32_BITS(w, 11, 0));
	else if (A32_IS(w, ARM_DATA_REG) && op == MOV)
		a32_add(d, rd, A32_RM(w), 0);
	else if (arm_results(w) & BIT(A32_PC) && (op == ADD || A32_IS(w, ARM_WORD_REG)))
		computed_jump(d, w);
	else if (A32_IS(w, ARM_DATA_REG) && adds)
		a32_add_reg(d, op == SUB, rd, rn, A32_RM(w));
	else if (arm_results(w) & BIT(A32_PC))
		d->insn->flow = TS_FLOW_STOP;
	else
		a32_clobber(d, arm_results(w));
}

/* Decode @w as if its condition held. */
static void execute(struct a32 *d, u32 w)
{
	if (A32_IS(w, ARM_BRANCH)) {
		a32_direct(d, w & BIT(24) ? TS_FLOW_CALL : TS_FLOW_JUMP,
			   d->pc + 8 + 4L * sign_extend32(w, 23));
	} else if (A32_IS(w, ARM_BRANCH_REG)) {
		a32_exchange(d, A32_RM(w), w & BIT(5));
	} else if (A32_IS(w, ARM_MULTIPLE)) {
		if (pushes_apcs_frame(w))
			set_apcs_ip(d);
		a32_multiple(d, w);
	} else if (w >> 12 == 0xe5bcf || w == 0xe5bef008) {
		plt_jump(d, w);
	} else if (A32_IS(w, ARM_WORD_IMM)) {
		a32_indexed(d, w, w & A32_LOAD, -1, A32_BITS(w, 11, 0));
		/* A linker's veneer: "ldr pc, [pc, #-4]" */
		if (d->insn->flow && A32_RN(w) == A32_PC)
			d->insn->flags |= TS_INSN_TAIL;
	} else if (A32_IS(w, ARM_DUAL_IMM) && A32_RT(w) < A32_LR) {
		a32_indexed(d, w, !(w & BIT(5)), A32_RT(w) + 1, A32_RS(w) << 4 | A32_RM(w));
	} else if (A32_IS(w, A32_VFP_MULTIPLE)) {
		a32_vfp_multiple(d, w);
	} else if (A32_IS(w, ARM_SVC)) {
		a32_system_call(d);
	} else if (A32_IS(w, ARM_NOP) || w == ARM_OLD_NOP) {
		d->insn->flags |= TS_INSN_PADDING;
	} else if (w >> 12 != 0xe24cb || !set_apcs_fp(d)) {
		data(d, w);
	}
}

/*
 * clang makes a whole epilogue conditional. Once its first step is taken, so are the rest:
 *
 *	addeq	sp, sp, #8
 *	popeq	{r4, pc}
 */
static bool continues_epilogue(struct a32 *d, u32 w)
{
	unsigned int i;
	u32 before;

	for (i = 1; i < LONGEST_RUN; i++) {
		before = a32_word(d->code, d->pc - 4 * i);
		if (A32_COND(before) != A32_COND(w) || arm_results(before) & BIT(A32_PC))
			break;
		if (arm_results(before) & BIT(A32_SP))
			return true;
	}
	return false;
}

/* Return: the address after the run of instructions that have the condition of @w. */
static unsigned long end_of_run(struct a32 *d, u32 w)
{
	unsigned long at = d->pc + 4;
	u32 next = w;

	while (at - d->pc < 4 * LONGEST_RUN && !(arm_results(next) & BIT(A32_PC))) {
		next = a32_word(d->code, at);
		if (A32_COND(next) != A32_COND(w))
			break;
		at += 4;
	}
	return at;
}

static void conditional(struct a32 *d, u32 w)
{
	struct ts_insn *insn = d->insn;

	if (!(arm_results(w) & (BIT(A32_SP) | BIT(A32_PC)))) {
		a32_clobber(d, arm_results(w));
		return;
	}
	execute(d, w);
	if (continues_epilogue(d, w))
		return;
	if (insn->flow == TS_FLOW_JUMP) {
		insn->flow = TS_FLOW_BRANCH;
		return;
	}
	insn->flags |= TS_INSN_OPTIONAL;
	if (insn->flow == TS_FLOW_NEXT)
		insn->target = end_of_run(d, w);
}

void arm_decode(struct a32 *d, u32 w)
{
	d->insn->len = 4;
	if (A32_COND(w) == A32_ALWAYS)
		execute(d, w);
	else if (A32_COND(w) < A32_ALWAYS)
		conditional(d, w);
	else if (A32_IS(w, ARM_BRANCH))
		a32_direct(d, TS_FLOW_CALL,
			   d->pc + 8 + 4L * sign_extend32(w, 23) + (w >> 23 & 2) + A32_THUMB);
	else if (arm_results(w) & BIT(A32_PC))
		d->insn->flow = TS_FLOW_STOP;
	else
		a32_clobber(d, arm_results(w));
}
