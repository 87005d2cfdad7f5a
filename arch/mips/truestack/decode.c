// SPDX-License-Identifier: GPL-2.0
/*
 * The MIPS32 and MIPS64 decoder: instructions other than branches and jumps.
 */
#include "mips.h"

#define COP0_MFTR	0x08
#define COP0_MFMC0	0x0b
#define COP0_ERET	0x42000018
#define COP0_ERETNC	0x42000058
#define COP0_DERET	0x4200001f

#define REGIMM_DAHI	0x06
#define REGIMM_SIGRIE	0x17
#define REGIMM_DATI	0x1e

#define SPECIAL2_SDBBP	0x3f
/* Functions of SPECIAL2 that write rt, not rd: Octeon's seqi, snei, cins, exts. */
#define SPECIAL2_TO_RT	(GENMASK_ULL(0x2f, 0x2e) | GENMASK_ULL(0x33, 0x32) | \
			 GENMASK_ULL(0x3b, 0x3a))

/* Functions of SPECIAL3, by the register that they write. */
#define SPECIAL3_TO_RD	(BIT_ULL(0x0a) |		/* lx */		\
			 GENMASK_ULL(0x18, 0x10) |	/* DSP arithmetic */	\
			 BIT_ULL(0x20) | BIT_ULL(0x24))	/* bshfl, dbshfl */
#define SPECIAL3_TO_RT	(GENMASK_ULL(0x07, 0x00) |	/* ext, ins */		\
			 BIT_ULL(0x0c) | BIT_ULL(0x0f) | /* insv, crc32 */	\
			 GENMASK_ULL(0x1a, 0x19) |	/* lwle, lwre */	\
			 BIT_ULL(0x1e) |		/* sce */		\
			 GENMASK_ULL(0x2f, 0x26) |	/* sc, scd, EVA loads */ \
			 BIT_ULL(0x31) |		/* append */		\
			 GENMASK_ULL(0x38, 0x36) |	/* ll, lld, extr */	\
			 BIT_ULL(0x3b))			/* rdhwr */

/* copy_s, copy_u and cfcmsa write the general register in MSA_WD. */
#define MSA_WD(w)	FIELD_GET(GENMASK(10, 6), w)
#define MSA_IS_COPY(w)	(((w) & 0x0380003f) == 0x00800019)
#define MSA_IS_CFC(w)	(((w) & 0x03ff003f) == 0x007e0019)

/* What a system call may overwrite. */
#define SYSCALL_CLOBBERS	(GENMASK_ULL(R_V1, R_AT) | GENMASK_ULL(R_T7, R_A3) | \
				 GENMASK_ULL(R_T9, R_T8))
/* Instructions from the start of a thread to its exit system call. */
#define THREAD_REACH	8

static void clobber(struct ts_insn *insn, unsigned int reg)
{
	if (reg)
		ts_clobber(insn, reg);
}

static void assign(struct ts_insn *insn, enum ts_op_kind kind, unsigned int reg,
		   unsigned int base, s32 imm)
{
	if (reg)
		ts_emit(insn, kind, reg, mips_source(base), imm);
}

static void special(u32 w, struct ts_insn *insn)
{
	switch (FUNCTION(w)) {
	case FN_OR:
		if (RS(w) && RT(w)) {
			clobber(insn, RD(w));
			break;
		}
		fallthrough;
	case FN_ADD:
	case FN_ADDU:
	case FN_DADD:
	case FN_DADDU:
		if (RS(w) && RT(w))
			assign(insn, TS_OP_ADD_REG, RD(w), RS(w), RT(w));
		else
			assign(insn, TS_OP_ADD, RD(w), RS(w) | RT(w), 0);
		break;
	case FN_SUB:
	case FN_SUBU:
	case FN_DSUB:
	case FN_DSUBU:
		assign(insn, TS_OP_SUB_REG, RD(w), RS(w), mips_source(RT(w)));
		break;
	case FN_SYSCALL:
		insn->flags |= TS_INSN_SYSCALL;
		insn->clobbers |= SYSCALL_CLOBBERS;
		break;
	case FN_BREAK:
	case FN_SDBBP:
		insn->flow = TS_FLOW_STOP;
		break;
	case FN_TEQ:
		if (RS(w) == RT(w))
			insn->flow = TS_FLOW_STOP;
		break;
	case FN_TGE ... FN_TLTU:
	case FN_TNE:
		break;
	default:
		clobber(insn, RD(w));
	}
}

static void regimm(u32 w, struct ts_insn *insn)
{
	if (RT(w) == REGIMM_SIGRIE)
		insn->flow = TS_FLOW_STOP;
	else if (RT(w) == REGIMM_DAHI || RT(w) == REGIMM_DATI)
		clobber(insn, RS(w));
}

static void cop0(u32 w, struct ts_insn *insn)
{
	if (w == COP0_ERET || w == COP0_ERETNC || w == COP0_DERET)
		insn->flow = TS_FLOW_STOP;
	else if (RS(w) < COP_MT || RS(w) == COP0_MFMC0)
		clobber(insn, RT(w));
	else if (RS(w) == COP0_MFTR)
		clobber(insn, RD(w));
}

/* The opcodes that extensions of the instruction set have filled. */
static void extension(u32 w, struct ts_insn *insn)
{
	u64 function = BIT_ULL(FUNCTION(w));

	if (OPCODE(w) == OP_MSA) {
		if (MSA_IS_COPY(w) || MSA_IS_CFC(w))
			clobber(insn, MSA_WD(w));
	} else if (OPCODE(w) == OP_SPECIAL2) {
		if (FUNCTION(w) == SPECIAL2_SDBBP)
			insn->flow = TS_FLOW_STOP;
		else
			clobber(insn, function & SPECIAL2_TO_RT ? RT(w) : RD(w));
	} else if (function & SPECIAL3_TO_RT) {
		clobber(insn, RT(w));
	} else if (function & SPECIAL3_TO_RD) {
		clobber(insn, RD(w));
	}
}

/* Add to @insn the effects of @w, which is no branch or jump. */
void ts_mips_effects(const struct ts_abi *abi, u32 w, struct ts_insn *insn)
{
	bool wide = abi->word == 8;

	switch (OPCODE(w)) {
	case OP_SPECIAL:
		special(w, insn);
		break;
	case OP_REGIMM:
		regimm(w, insn);
		break;
	case OP_ADDI:
	case OP_ADDIU:
	case OP_DADDI:
	case OP_DADDIU:
		assign(insn, TS_OP_ADD, RT(w), RS(w), IMM(w));
		break;
	case OP_ORI:
		assign(insn, TS_OP_OR, RT(w), RS(w), (u16)w);
		break;
	case OP_LUI:
		assign(insn, TS_OP_ADD, RT(w), RS(w), w << 16);
		break;
	case OP_LW:
	case OP_LD:
		if (wide == (OPCODE(w) == OP_LD))
			assign(insn, TS_OP_LOAD, RT(w), RS(w), IMM(w));
		else
			clobber(insn, RT(w));
		break;
	case OP_SW:
	case OP_SD:
		if (wide == (OPCODE(w) == OP_SD))
			assign(insn, TS_OP_STORE, RT(w), RS(w), IMM(w));
		break;
	case OP_COP0:
		cop0(w, insn);
		break;
	case OP_COP1:
	case OP_COP2:
		if (RS(w) < COP_MT)
			clobber(insn, RT(w));
		break;
	case OP_SPECIAL2:
	case OP_SPECIAL3:
	case OP_MSA:
		extension(w, insn);
		break;
	case OP_PCREL:
		clobber(insn, RS(w));
		break;
	case OP_SLTI ... OP_ANDI:
	case OP_XORI:
	case OP_LDL ... OP_LDR:
	case OP_JALX:	/* daui */
	case OP_LB ... OP_LWL:
	case OP_LBU ... OP_LWU:
	case OP_LL:
	case OP_LLD:
	case OP_SC:
	case OP_SCD:
		clobber(insn, RT(w));
		break;
	}
}

/* Whether @w loads the number of exit or exit_group. */
static bool selects_exit(const struct ts_abi *abi, u32 w)
{
	static const u16 numbers[][2] = {
		[TS_MIPS_O32] = { 4001, 4246 },
		[TS_MIPS_N32] = { 6058, 6205 },
		[TS_MIPS_N64] = { 5058, 5205 },
	};
	const u16 *nr = numbers[mips_convention(abi)];

	return w == LI_V0(nr[0]) || w == LI_V0(nr[1]);
}

/* A new thread takes its function from the stack, calls it and exits. */
static bool starts_thread(struct ts_code *code, unsigned long pc, u32 w)
{
	unsigned int i;

	if (w != I_TYPE(OP_LW, R_SP, R_T9, 0) && w != I_TYPE(OP_LD, R_SP, R_T9, 0))
		return false;
	for (i = 2; i < THREAD_REACH; i++)
		if (selects_exit(code->abi, mips_fetch(code, pc + 4 * i)))
			return true;
	return false;
}

/* Start-up code sets gp and clears ra. Elsewhere ra can be a mere temporary. */
static bool starts_process(struct ts_code *code, unsigned long pc, u32 w)
{
	u32 before;

	if (!mips_is_move(w, R_RA, R_ZERO))
		return false;
	before = mips_fetch(code, pc - 4);
	return RS(before) == R_GP && (mips_is_sum(before) ? RD(before) : RT(before)) == R_GP;
}

/* An o32 function that needs gp first of all derives it from its own address. */
static bool starts_function(struct ts_code *code, unsigned long pc, u32 w)
{
	u32 add;

	if (w - (u16)w != I_TYPE(OP_LUI, R_ZERO, R_GP, 0))
		return false;
	add = mips_fetch(code, pc + 8);
	return mips_is_sum(add) && RD(add) == R_GP && RT(add) == R_T9;
}

static void find_idiom(struct ts_code *code, unsigned long pc, u32 w,
		       struct ts_insn *insn)
{
	if (!w)
		insn->flags |= TS_INSN_PADDING;
	else if (w == SYSCALL && selects_exit(code->abi, mips_fetch(code, pc - 4)))
		insn->flow = TS_FLOW_STOP;
	else if (starts_function(code, pc, w))
		insn->flags |= TS_INSN_ENTRY;
	else if (starts_thread(code, pc, w) || starts_process(code, pc, w))
		insn->flags |= TS_INSN_OUTERMOST;
}

bool ts_arch_decode(struct ts_code *code, unsigned long pc, struct ts_insn *insn)
{
	const u8 *bytes;
	u32 w;

	if (pc & MIPS_ISA_BIT && mips_isa(code->abi) == TS_MIPS_CLASSIC)
		return ts_mips16_decode(code, pc, insn);
	/* This length brings a search that began out of step into step. */
	if (!IS_ALIGNED(pc, 4)) {
		insn->len = 2;
		insn->flow = TS_FLOW_STOP;
		return true;
	}

	bytes = ts_code_at(code, pc, 4);
	if (!bytes)
		return false;
	w = mips_word(bytes);
	insn->len = 4;
	if (!ts_mips_branch(code, pc, w, insn))
		return false;
	if (insn->flow == TS_FLOW_NEXT) {
		ts_mips_effects(code->abi, w, insn);
		find_idiom(code, pc, w, insn);
	}
	return true;
}
