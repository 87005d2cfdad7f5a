/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Fetching A64 instructions, and their encodings. Groups and fields are named
 * as in the Arm ARM's index.
 */
#ifndef _TRUESTACK_A64_H
#define _TRUESTACK_A64_H

#include "isa/isa.h"

#define RD(w)		FIELD_GET(GENMASK(4, 0), w)
#define RN(w)		FIELD_GET(GENMASK(9, 5), w)
#define RT2(w)		FIELD_GET(GENMASK(14, 10), w)
#define RM(w)		FIELD_GET(GENMASK(20, 16), w)
#define SIZE(w)		FIELD_GET(GENMASK(31, 30), w)
#define SIMM(w, hi, lo)	sign_extend32((w) >> (lo), (hi) - (lo))

#define SF		BIT(31)	/* 64-bit operands */
#define OP_SUB		BIT(30)
#define SETS_FLAGS	BIT(29)
#define VECTOR		BIT(26)	/* transfers SIMD registers */
#define LOAD		BIT(22)

/* Register 31 is the stack pointer or the zero register, by instruction. */
#define ZR		31
#define IP0		16
#define IP1		17

/* Classes of instruction, as a mask and a value. */
#define IS(w, class)		ts_is_class(w, class)

#define DATA_IMMEDIATE		(0x1c000000, 0x10000000)
#define DATA_REGISTER		(0x0e000000, 0x0a000000)
#define DATA_VECTOR		(0x0e000000, 0x0e000000)
#define ADD_SUB_IMM		(0x1f800000, 0x11000000)
#define ADD_SUB_TAG		(0x1f800000, 0x11800000)
#define LOGICAL_IMM		(0x1f800000, 0x12000000)
#define MOVE_WIDE		(0x1f800000, 0x12800000)
#define ADRP			(0x9f000000, 0x90000000)
#define MOV_REG			(0xffe0ffe0, 0xaa0003e0)
#define ADD_SUB_SHIFTED		(0x1f200000, 0x0b000000)
#define ADD_SUB_EXTENDED	(0x1fe00000, 0x0b200000)
#define CMP_SP_REG		(0xffe0ffff, 0xeb2063ff)
#define ADD_SP_WORDS		(0xffe0ffff, 0x8b206fff)
#define COND_COMPARE		(0x1fe00000, 0x1a400000)
#define SELECT_RESULT		(0x7fe0081f, 0x1a800000)
#define PAC_ON_REG		(0xffff8000, 0xdac10000)
#define PAC_ON_LR		(0xffff801f, 0xdac1801e)
#define RETURN_WITH_PC		(0xffc0001f, 0x5500001f)
#define COMPARE_PAIR_BRANCH	(0x7e000000, 0x74000000)
#define B_OR_BL			(0x7c000000, 0x14000000)
#define B_COND			(0xff000000, 0x54000000)
#define COMPARE_BRANCH		(0x7e000000, 0x34000000)
#define TEST_BRANCH		(0x7e000000, 0x36000000)
#define BRANCH_REG		(0xfe000000, 0xd6000000)
#define EXCEPTION		(0xff000000, 0xd4000000)
#define SYSTEM_READ		(0xffe00000, 0xd5200000)
#define LOAD_STORE_PAIR		(0x3a000000, 0x28000000)
#define LOAD_STORE_PAIR_OFFSET	(0x3b800000, 0x29000000)
#define LOAD_STORE_UNSCALED	(0x3b200c00, 0x38000000)
#define LOAD_STORE_UNSIGNED	(0x3b000000, 0x39000000)
#define LOAD_STORE_IMM9		(0x3b200000, 0x38000000)
#define LOAD_STORE_REG		(0x3b200c00, 0x38200800)
#define LOAD_STORE_EXCLUSIVE	(0x3f000000, 0x08000000)
#define LOAD_STORE_STRUCT_POST	(0xbe800000, 0x0c800000)
#define LOAD_STORE_TAGS		(0xff200000, 0xd9200000)
#define LDR_X17_X16		(0xffc003ff, 0xf9400211)
#define FP_TO_GENERAL		(0x5f20fc00, 0x1e200000)
#define FP_TO_FIXED		(0x5f260000, 0x1e000000)
#define SIMD_TO_GENERAL		(0xbfe0ec00, 0x0e002c00)
#define SVE_ADD_LENGTH		(0xffa0f000, 0x04205000)
#define SVE_READ_LENGTH		(0xfffff000, 0x04bf5000)
#define SVE_COUNT		(0xff20e000, 0x0420e000)

#define NOP			0xd503201f
#define PACIASP			0xd503233f
#define PACIBSP			0xd503237f
#define PACIASPPC		0xdac1a3fe
#define PACIBSPPC		0xdac1a7fe
#define BTI_C			0xd503245f
#define MOV_FP_0		0xd280001d
#define PUSH_IP0_LR		0xa9bf7bf0
#define COND_NE			1
#define COND_ALWAYS		14

#define A64_SVC_0		0xd4000001
/* movz x8, #nr: the number of a system call */
#define A64_MOV_X8(nr)		(0xd2800008 | (nr) << 5)
#define A64_NR_EXIT		93
#define A64_NR_EXIT_GROUP	94
#define A64_NR_RT_SIGRETURN	139

/* Return: the instruction at @pc, or 0 (udf) if it cannot be read. */
static inline u32 a64_fetch(struct ts_code *code, unsigned long pc)
{
	const u8 *bytes = ts_code_at(code, pc, 4);

	return bytes ? get_unaligned_le32(bytes) : 0;
}

#endif /* _TRUESTACK_A64_H */
