// SPDX-License-Identifier: GPL-2.0
/*
 * The A64 decoder.
 */
#include "a64.h"

static unsigned int or_zero(unsigned int reg)
{
	return reg == ZR ? TS_REG_ZERO : reg;
}

static void clobber(struct ts_insn *insn, unsigned int reg)
{
	if (reg != ZR)
		ts_clobber(insn, reg);
}

static void move_wide(u32 w, struct ts_insn *insn)
{
	unsigned int shift = 16 * FIELD_GET(GENMASK(22, 21), w);
	u64 imm = (u64)FIELD_GET(GENMASK(20, 5), w) << shift;
	enum { MOVN, MOVZ = 2, MOVK } opc = FIELD_GET(GENMASK(30, 29), w);

	if (RD(w) == ZR || imm > S32_MAX || (opc == MOVN && !(w & SF)) ||
	    (opc == MOVK && !shift))
		clobber(insn, RD(w));
	else if (opc == MOVK)
		ts_emit(insn, TS_OP_OR, RD(w), RD(w), imm);
	else
		ts_emit(insn, TS_OP_ADD, RD(w), TS_REG_ZERO, opc == MOVN ? ~imm : imm);
}

/* Start-up code clears the frame pointer, then calls with no frame of its own. */
static bool is_outermost(struct ts_code *code, unsigned long pc)
{
	u32 next = a64_fetch(code, pc + 4);

	if (RD(next) == TS_REG_LR && (IS(next, MOVE_WIDE) || IS(next, MOV_REG)))
		return true;
	return IS(next, MOV_REG) && IS(a64_fetch(code, pc + 8), BRANCH_REG) &&
	       a64_fetch(code, pc + 12) == A64_MOV_X8(A64_NR_EXIT);
}

static void data_immediate(u32 w, struct ts_insn *insn)
{
	if (IS(w, ADD_SUB_IMM) && (w & (SF | SETS_FLAGS)) == SF) {
		s32 imm = FIELD_GET(GENMASK(21, 10), w) << (w & BIT(22) ? 12 : 0);

		ts_emit(insn, TS_OP_ADD, RD(w), RN(w), w & OP_SUB ? -imm : imm);
	} else if (IS(w, MOVE_WIDE)) {
		move_wide(w, insn);
	} else if (((IS(w, ADD_SUB_IMM) || IS(w, ADD_SUB_TAG)) && !(w & SETS_FLAGS)) ||
		   (IS(w, LOGICAL_IMM) && (~w & GENMASK(30, 29)))) {
		ts_clobber(insn, RD(w));
	} else {
		clobber(insn, RD(w));
	}
}

static void data_register(u32 w, struct ts_insn *insn)
{
	enum ts_op_kind kind = w & OP_SUB ? TS_OP_SUB_REG : TS_OP_ADD_REG;
	const u32 uxtx = FIELD_PREP(GENMASK(15, 13), 3);

	if (IS(w, ADD_SP_WORDS)) {
		/* Compilers count in bytes, and V8 in arguments. */
		insn->flags |= TS_INSN_POPS_ARGUMENTS;
	} else if (IS(w, ADD_SUB_EXTENDED) && !(w & SETS_FLAGS)) {
		if (w & SF && (w & GENMASK(14, 10)) == uxtx)
			ts_emit(insn, kind, RD(w), RN(w), or_zero(RM(w)));
		else
			ts_clobber(insn, RD(w));
	} else if (w == PACIASPPC || w == PACIBSPPC) {
		insn->flags |= TS_INSN_ENTRY;
	} else if (RD(w) == ZR || IS(w, COND_COMPARE) || IS(w, PAC_ON_REG) || IS(w, PAC_ON_LR)) {
		/* Signing a pointer changes only bits that the walker strips. */
	} else if (IS(w, MOV_REG) && RD(w) == RM(w)) {
		/* Go's no-op, which precedes the return address at the bottom of a goroutine. */
		insn->flags |= TS_INSN_PADDING;
	} else if (IS(w, MOV_REG)) {
		ts_emit(insn, TS_OP_ADD, RD(w), or_zero(RM(w)), 0);
	} else if (IS(w, ADD_SUB_SHIFTED) && w & SF && !(w & GENMASK(15, 10))) {
		ts_emit(insn, kind, RD(w), or_zero(RN(w)), or_zero(RM(w)));
	} else {
		clobber(insn, RD(w));
	}
}

static void transfer(struct ts_insn *insn, bool load, bool word,
		     unsigned int reg, unsigned int base, s32 offset)
{
	if (word && reg != ZR)
		ts_emit(insn, load ? TS_OP_LOAD : TS_OP_STORE, reg, base, offset);
	else if (load)
		clobber(insn, reg);
}

enum index_mode { INDEX_NONE, INDEX_POST, INDEX_OFFSET, INDEX_PRE };

static void load_store_pair(u32 w, struct ts_insn *insn)
{
	enum index_mode mode = FIELD_GET(GENMASK(24, 23), w);
	bool word = SIZE(w) == 2, load = w & LOAD;
	s32 scale = word ? 8 : SIZE(w) && !load ? 16 : 4, offset;

	if (w & VECTOR)
		scale = 4 << SIZE(w);
	offset = SIMM(w, 21, 15) * scale;
	if (!(w & VECTOR)) {
		s32 at = mode == INDEX_POST ? 0 : offset;
		/* The load that overwrites the base must come last. */
		unsigned int first = RD(w) == RN(w) && load, second = !first;

		transfer(insn, load, word, first ? RT2(w) : RD(w), RN(w), at + 8 * first);
		transfer(insn, load, word, second ? RT2(w) : RD(w), RN(w), at + 8 * second);
	}
	if (mode == INDEX_POST || mode == INDEX_PRE)
		ts_emit(insn, TS_OP_ADD, RN(w), RN(w), offset);
}

static void load_store_single(u32 w, struct ts_insn *insn)
{
	unsigned int opc = FIELD_GET(GENMASK(23, 22), w);
	bool prefetch = SIZE(w) == 3 && opc == 2;
	enum index_mode mode = INDEX_OFFSET;
	s32 offset;

	if (IS(w, LOAD_STORE_UNSIGNED)) {
		offset = FIELD_GET(GENMASK(21, 10), w) << SIZE(w);
	} else {
		offset = SIMM(w, 20, 12);
		mode = FIELD_GET(GENMASK(11, 10), w);
	}
	if (!(w & VECTOR) && !prefetch)
		transfer(insn, opc, SIZE(w) == 3 && !IS(w, LOAD_STORE_REG), RD(w),
			 RN(w), mode == INDEX_POST ? 0 : offset);
	if (mode == INDEX_POST || mode == INDEX_PRE)
		ts_emit(insn, TS_OP_ADD, RN(w), RN(w), offset);
}

static void load_store_exclusive(u32 w, struct ts_insn *insn)
{
	bool ordered = w & BIT(23), pair = w & BIT(21);

	if (pair && (ordered || !(w & SF))) {
		/* Compare and swap. */
		clobber(insn, RM(w));
		if (!ordered)
			clobber(insn, RM(w) | 1);
	} else if (w & LOAD) {
		clobber(insn, RD(w));
		if (pair)
			clobber(insn, RT2(w));
	} else if (!ordered) {
		clobber(insn, RM(w));
	}
}

static void load_store(u32 w, struct ts_insn *insn)
{
	enum index_mode mode = FIELD_GET(GENMASK(11, 10), w);

	if (IS(w, LOAD_STORE_PAIR)) {
		load_store_pair(w, insn);
	} else if (IS(w, LOAD_STORE_UNSIGNED) || IS(w, LOAD_STORE_IMM9) ||
		   IS(w, LOAD_STORE_REG)) {
		load_store_single(w, insn);
	} else if (IS(w, LOAD_STORE_EXCLUSIVE)) {
		load_store_exclusive(w, insn);
	} else if (IS(w, LOAD_STORE_STRUCT_POST)) {
		ts_clobber(insn, RN(w));
	} else if (IS(w, LOAD_STORE_TAGS)) {
		if (mode == INDEX_POST || mode == INDEX_PRE)
			ts_emit(insn, TS_OP_ADD, RN(w), RN(w), SIMM(w, 20, 12) * 16);
		else if (mode == INDEX_NONE && w & LOAD)
			clobber(insn, RD(w));
	} else if (!(w & VECTOR)) {
		/* Literals, atomics and the like. */
		clobber(insn, RD(w));
	}
}

/*
 * A PLT entry is "adrp x16; ldr x17, [x16, #n]; add x16; br x17". The one
 * that leads to the lazy resolver first pushes two words, which that pops.
 */
static void plt_jump(struct ts_code *code, unsigned long pc, struct ts_insn *insn)
{
	u32 adrp = a64_fetch(code, pc - 12), ldr = a64_fetch(code, pc - 8);
	long page = SIMM(adrp, 23, 5) * 4L + FIELD_GET(GENMASK(30, 29), adrp);

	if (!IS(adrp, ADRP) || !IS(ldr, LDR_X17_X16))
		return;
	insn->flags |= TS_INSN_TAIL;
	if (a64_fetch(code, pc - 16) == PUSH_IP0_LR) {
		ts_emit(insn, TS_OP_ADD, TS_REG_SP, TS_REG_SP, 16);
	} else {
		insn->flags |= TS_INSN_VIA_SLOT;
		insn->target = round_down(pc - 12, 4096) + page * 4096 +
			       FIELD_GET(GENMASK(21, 10), ldr) * 8;
	}
}

static void branch_register(struct ts_code *code, unsigned long pc, u32 w,
			    struct ts_insn *insn)
{
	enum { BR, BLR, RET } opc = FIELD_GET(GENMASK(23, 21), w);

	insn->reg = RN(w) == ZR ? TS_REG_LR : RN(w);
	if (opc == BLR) {
		insn->flow = TS_FLOW_CALL;
		insn->flags |= TS_INSN_VIA_REG;
	} else if (opc == RET || (opc == BR && insn->reg == TS_REG_LR)) {
		insn->flow = TS_FLOW_RETURN;
		/* "csel x0, x1, x0, ne; br x30" */
		if (opc == BR && IS(a64_fetch(code, pc - 4), SELECT_RESULT))
			insn->flags |= TS_INSN_LONG_JUMP;
	} else if (opc == BR) {
		insn->flow = TS_FLOW_INDIRECT;
		if (insn->reg == IP1)
			plt_jump(code, pc, insn);
	} else {
		insn->flow = TS_FLOW_STOP;
	}
}

/* A stack probe's loop ends with the stack pointer equal to a register. */
static void branch_conditional(struct ts_code *code, unsigned long pc, u32 w,
			       struct ts_insn *insn)
{
	unsigned int cond = FIELD_GET(GENMASK(3, 0), w);
	u32 compare;

	insn->flow = cond >= COND_ALWAYS ? TS_FLOW_JUMP : TS_FLOW_BRANCH;
	insn->target = pc + SIMM(w, 23, 5) * 4L;
	if (cond != COND_NE || pc - insn->target > 16)
		return;
	compare = a64_fetch(code, pc - 4);
	if (IS(compare, CMP_SP_REG))
		ts_emit(insn, TS_OP_ADD, TS_REG_SP, or_zero(RM(compare)), 0);
}

static void exception(struct ts_code *code, unsigned long pc, u32 w,
		      struct ts_insn *insn)
{
	u32 before = a64_fetch(code, pc - 4);
	bool call = !(w & GENMASK(23, 21));

	ts_clobber(insn, TS_REG_RESULT);
	if (call)
		insn->flags |= TS_INSN_SYSCALL;
	if (!call || before == A64_MOV_X8(A64_NR_EXIT) ||
	    before == A64_MOV_X8(A64_NR_EXIT_GROUP) ||
	    before == A64_MOV_X8(A64_NR_RT_SIGRETURN))
		insn->flow = TS_FLOW_STOP;
}

static void branch_system(struct ts_code *code, unsigned long pc, u32 w,
			  struct ts_insn *insn)
{
	if (IS(w, B_OR_BL)) {
		insn->flow = w & BIT(31) ? TS_FLOW_CALL : TS_FLOW_JUMP;
		insn->flags |= TS_INSN_DIRECT;
		insn->target = pc + SIMM(w, 25, 0) * 4L;
	} else if (IS(w, B_COND)) {
		branch_conditional(code, pc, w, insn);
	} else if (IS(w, COMPARE_BRANCH) || IS(w, TEST_BRANCH)) {
		insn->flow = TS_FLOW_BRANCH;
		insn->target = pc + 4L * (IS(w, TEST_BRANCH) ? SIMM(w, 18, 5) :
							       SIMM(w, 23, 5));
	} else if (IS(w, COMPARE_PAIR_BRANCH)) {
		insn->flow = TS_FLOW_BRANCH;
		insn->target = pc + 4L * SIMM(w, 13, 5);
	} else if (IS(w, RETURN_WITH_PC)) {
		insn->flow = TS_FLOW_RETURN;
		insn->reg = TS_REG_LR;
	} else if (IS(w, BRANCH_REG)) {
		branch_register(code, pc, w, insn);
	} else if (IS(w, EXCEPTION)) {
		exception(code, pc, w, insn);
	} else if (IS(w, SYSTEM_READ)) {
		clobber(insn, RD(w));
	} else if (w == NOP) {
		insn->flags |= TS_INSN_PADDING;
	} else if (w == PACIASP || w == PACIBSP || w == BTI_C) {
		insn->flags |= TS_INSN_ENTRY;
	}
}

/* Only the few that write a general register matter. */
static void vector(u32 w, struct ts_insn *insn)
{
	/* Opcodes 2, 3 and 7 of these conversions write a vector register. */
	const unsigned int to_vector = BIT(2) | BIT(3) | BIT(7);

	if (IS(w, SVE_ADD_LENGTH))
		ts_clobber(insn, RD(w));
	else if ((IS(w, FP_TO_GENERAL) &&
		  !(to_vector & BIT(FIELD_GET(GENMASK(18, 16), w)))) ||
		 IS(w, FP_TO_FIXED) || IS(w, SIMD_TO_GENERAL) ||
		 IS(w, SVE_READ_LENGTH) || IS(w, SVE_COUNT))
		clobber(insn, RD(w));
}

bool ts_arch_decode(struct ts_code *code, unsigned long pc, struct ts_insn *insn)
{
	const u8 *bytes = ts_code_at(code, pc, 4);
	u32 w;

	if (!bytes)
		return false;
	w = get_unaligned_le32(bytes);
	insn->len = 4;

	switch (FIELD_GET(GENMASK(28, 25), w)) {
	case 0b1000 ... 0b1001:
		data_immediate(w, insn);
		if (w == MOV_FP_0 && is_outermost(code, pc))
			insn->flags |= TS_INSN_OUTERMOST;
		break;
	case 0b1010 ... 0b1011:
		branch_system(code, pc, w, insn);
		break;
	case 0b0101:
	case 0b1101:
		data_register(w, insn);
		break;
	case 0b0100:
	case 0b0110:
	case 0b1100:
	case 0b1110:
		load_store(w, insn);
		break;
	case 0b0010:
	case 0b0111:
	case 0b1111:
		vector(w, insn);
		break;
	default:
		/* SME has bit 31 set. The rest is undefined, and zero pads too. */
		if (!(w & BIT(31)))
			insn->flow = TS_FLOW_STOP;
	}
	return true;
}
