/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the MIPS files share: registers, the ABI's variant, and the fields of
 * 32-bit instructions.
 */
#ifndef _TRUESTACK_MIPS_H
#define _TRUESTACK_MIPS_H

#include "isa/isa.h"

/* The ISA bit: set in the address of MIPS16e and microMIPS code. */
#define MIPS_ISA_BIT	1UL

/* Of 8 to 15 the names are o32's. */
enum mips_reg {
	R_ZERO, R_AT, R_V0, R_V1, R_A0, R_A1, R_A2, R_A3,
	R_T7 = 15, R_S0, R_S1, R_S2, R_S7 = 23,
	R_T8, R_T9, R_K0, R_K1, R_GP, R_SP, R_S8, R_RA,
};

#define VARIANT_CONVENTION	GENMASK(1, 0)
#define VARIANT_ISA		GENMASK(4, 2)

static inline enum ts_mips_convention mips_convention(const struct ts_abi *abi)
{
	return FIELD_GET(VARIANT_CONVENTION, abi->variant);
}

static inline enum ts_mips_isa mips_isa(const struct ts_abi *abi)
{
	return FIELD_GET(VARIANT_ISA, abi->variant);
}

static inline bool mips_is_r6(const struct ts_abi *abi)
{
	return mips_isa(abi) >= TS_MIPS_R6;
}

#define OPCODE(w)	FIELD_GET(GENMASK(31, 26), w)
#define RS(w)		FIELD_GET(GENMASK(25, 21), w)
#define RT(w)		FIELD_GET(GENMASK(20, 16), w)
#define RD(w)		FIELD_GET(GENMASK(15, 11), w)
#define FUNCTION(w)	FIELD_GET(GENMASK(5, 0), w)
#define IMM(w)		((s16)(w))

/* Where release 6 reuses an opcode, the older name stands. */
enum mips_opcode {
	OP_SPECIAL, OP_REGIMM, OP_J, OP_JAL, OP_BEQ, OP_BNE, OP_BLEZ, OP_BGTZ,
	OP_ADDI, OP_ADDIU, OP_SLTI, OP_SLTIU, OP_ANDI, OP_ORI, OP_XORI, OP_LUI,
	OP_COP0, OP_COP1, OP_COP2, OP_COP1X, OP_BEQL, OP_BNEL, OP_BLEZL, OP_BGTZL,
	OP_DADDI, OP_DADDIU, OP_LDL, OP_LDR, OP_SPECIAL2, OP_JALX, OP_MSA, OP_SPECIAL3,
	OP_LB, OP_LH, OP_LWL, OP_LW, OP_LBU, OP_LHU, OP_LWR, OP_LWU,
	OP_SB, OP_SH, OP_SWL, OP_SW, OP_SDL, OP_SDR, OP_SWR, OP_CACHE,
	OP_LL, OP_LWC1, OP_LWC2, OP_PREF, OP_LLD, OP_LDC1, OP_LDC2, OP_LD,
	OP_SC, OP_SWC1, OP_SWC2, OP_PCREL, OP_SCD, OP_SDC1, OP_SDC2, OP_SD,
};

/* Functions of OP_SPECIAL. */
enum mips_function {
	FN_JR = 0x08, FN_JALR,
	FN_SYSCALL = 0x0c, FN_BREAK, FN_SDBBP,
	FN_ADD = 0x20, FN_ADDU, FN_SUB, FN_SUBU, FN_AND, FN_OR,
	FN_DADD = 0x2c, FN_DADDU, FN_DSUB, FN_DSUBU,
	FN_TGE, FN_TGEU, FN_TLT, FN_TLTU, FN_TEQ, FN_SELEQZ, FN_TNE,
};

/* The least rs of a coprocessor instruction that is no move from it. */
#define COP_MT		4

#define I_TYPE(op, rs, rt, imm)	((u32)(op) << 26 | (rs) << 21 | (rt) << 16 | (u16)(imm))
#define LI_V0(nr)		I_TYPE(OP_ADDIU, R_ZERO, R_V0, nr)
#define SYSCALL			FN_SYSCALL

#ifdef __CHECKER__
#define __builtin_assume_aligned(pointer, ...)	(pointer)
#endif

static inline u32 mips_word(const u8 *bytes)
{
	const u8 *word = __builtin_assume_aligned(bytes, 4);

	return IS_ENABLED(CONFIG_CPU_BIG_ENDIAN) ? get_unaligned_be32(word) :
						   get_unaligned_le32(word);
}

static inline u16 mips_half(const u8 *bytes)
{
	return IS_ENABLED(CONFIG_CPU_BIG_ENDIAN) ? get_unaligned_be16(bytes) :
						   get_unaligned_le16(bytes);
}

/* Return: the instruction at @pc, or 0 (nop) if it cannot be read. */
static inline u32 mips_fetch(struct ts_code *code, unsigned long pc)
{
	const u8 *bytes = ts_code_at(code, pc, 4);

	return bytes ? mips_word(bytes) : 0;
}

/* Whether @w is an addition or an "or" of two registers. */
static inline bool mips_is_sum(u32 w)
{
	return OPCODE(w) == OP_SPECIAL &&
	       (FUNCTION(w) == FN_ADDU || FUNCTION(w) == FN_DADDU ||
		FUNCTION(w) == FN_OR);
}

static inline bool mips_is_move(u32 w, unsigned int to, unsigned int from)
{
	return mips_is_sum(w) && RD(w) == to && RS(w) == from && !RT(w);
}

/* The number of a register as the source of an effect. */
static inline unsigned int mips_source(unsigned int reg)
{
	return reg ?: TS_REG_ZERO;
}

/* The address that a j, jal or jalx reaches, given that of its delay slot. */
static inline unsigned long mips_in_region(unsigned long slot, u32 index)
{
	return (slot & ~GENMASK(27, 0)) | index << 2;
}

void ts_mips_effects(const struct ts_abi *abi, u32 w, struct ts_insn *insn);
bool ts_mips_branch(struct ts_code *code, unsigned long pc, u32 w,
		    struct ts_insn *insn);
unsigned long ts_mips16_data_of(struct ts_code *code, unsigned long pc, unsigned int *size);
unsigned int ts_mips16_guess_mode(struct ts_code *code, unsigned long addr);
bool ts_mips16_decode(struct ts_code *code, unsigned long pc,
		      struct ts_insn *insn);

#endif /* _TRUESTACK_MIPS_H */
