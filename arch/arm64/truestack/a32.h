/* SPDX-License-Identifier: GPL-2.0 */
/*
 * AArch32, with its two encodings: ARM (A32) and Thumb-2 (T32). An odd pc is Thumb's.
 *
 * Registers keep their numbers, but for sp, lr and the frame pointer, which take
 * those of A64. The frame pointer is Thumb's, r7. ARM's, r11, is the extra register.
 */
#ifndef _TRUESTACK_A32_H
#define _TRUESTACK_A32_H

#include "isa/isa.h"

enum { A32_THUMB_FP = 7, A32_ARM_FP = 11, A32_IP, A32_SP, A32_LR, A32_PC };

#define A32_THUMB		BIT(0)
#define A32_STATUS_THUMB	BIT(5)

#define A32_NR_EXIT		1
#define A32_NR_SIGRETURN	119
#define A32_NR_RT_SIGRETURN	173
#define A32_NR_EXIT_GROUP	248

/* Fields of an ARM instruction, or of a 32-bit Thumb one with its first half on top. */
#define A32_BITS(w, high, low)	((u32)FIELD_GET(GENMASK(high, low), w))
#define A32_COND(w)		A32_BITS(w, 31, 28)
#define A32_RN(w)		A32_BITS(w, 19, 16)
#define A32_RT(w)		A32_BITS(w, 15, 12)
#define A32_RS(w)		A32_BITS(w, 11, 8)
#define A32_RM(w)		A32_BITS(w, 3, 0)
#define A32_INDEX		BIT(24)
#define A32_UP			BIT(23)
#define A32_WRITEBACK		BIT(21)
#define A32_LOAD		BIT(20)
#define A32_ALWAYS		14

#define A32_IS(w, class)	ts_is_class(w, class)

#define ARM_NOP			(0x0fffffff, 0x0320f000)
#define ARM_OLD_NOP		0xe1a00000
#define ARM_BRANCH		(0x0e000000, 0x0a000000)
#define ARM_BRANCH_REG		(0x0fffffd0, 0x012fff10)
#define ARM_MULTIPLE		(0x0e000000, 0x08000000)
#define ARM_WORD_IMM		(0x0e400000, 0x04000000)
#define ARM_WORD_REG		(0x0e400010, 0x06000000)
#define ARM_DUAL_IMM		(0x0e5000d0, 0x004000d0)
#define ARM_DATA_IMM		(0x0e000000, 0x02000000)
#define ARM_DATA_REG		(0x0e000ff0, 0x00000000)
#define ARM_MOVW		(0x0ff00000, 0x03000000)
#define ARM_SVC			(0x0f000000, 0x0f000000)
#define T32_MULTIPLE		(0xfe400000, 0xe8000000)
#define T32_DUAL_OR_EXCLUSIVE	(0xfe400000, 0xe8400000)
#define T32_TABLE_BRANCH	(0xffffffe0, 0xe8dff000)
#define T32_DATA_REG		(0xfe000000, 0xea000000)
#define T32_DATA_IMM		(0xf8008000, 0xf0000000)
#define T32_CONTROL		(0xf8008000, 0xf0008000)
#define T32_ELEMENTS		(0xff100000, 0xf9000000)
#define T32_SINGLE		(0xfe000000, 0xf8000000)
#define T32_COPROCESSOR		(0xec000000, 0xec000000)
#define T32_NOP			0xf3af8000
#define T16_NOP			0xbf00
#define T16_OLD_NOP		0x46c0
#define T16_SVC			0xdf00
/* vpush, vpop and their kin, in either encoding */
#define A32_VFP_MULTIPLE	(0x0e200e00, 0x0c200a00)

/* The instruction that is being decoded. @pc has its mode. */
struct a32 {
	struct ts_code *code;
	struct ts_insn *insn;
	unsigned long pc;
};

static inline unsigned int a32_reg(unsigned int reg)
{
	if (reg == A32_SP || reg == A32_LR)
		return reg == A32_SP ? TS_REG_SP : TS_REG_LR;
	return reg == A32_THUMB_FP ? TS_REG_FP : reg;
}

/* Likewise for a set of registers, of which the pc is left out. */
static inline u64 a32_regs(u32 regs)
{
	return (regs & GENMASK(A32_IP, 0) & ~BIT(A32_THUMB_FP)) |
	       (regs >> A32_THUMB_FP & 1ULL) << TS_REG_FP |
	       (regs >> A32_SP & 1ULL) << TS_REG_SP | (regs >> A32_LR & 1ULL) << TS_REG_LR;
}

static inline bool t32_is_wide(u32 first)
{
	return first >= 0xe800;
}

/* Whether the Thumb instruction that begins with @first may be a bhi. */
static inline bool t32_may_check_bounds(u32 first)
{
	return first >> 8 == 0xd8 || (first & 0xfbc0) == 0xf200;
}

/* These return what is at @pc, whatever its mode, or 0 if that cannot be read. */
static inline u32 a32_half(struct ts_code *code, unsigned long pc)
{
	const u8 *bytes = ts_code_at(code, pc & ~A32_THUMB, 2);

	return bytes ? get_unaligned_le16(bytes) : 0;
}

static inline u32 a32_word(struct ts_code *code, unsigned long pc)
{
	const u8 *bytes = ts_code_at(code, pc & ~A32_THUMB, 4);

	return bytes ? get_unaligned_le32(bytes) : 0;
}

/* Two halfwords, as the manual writes a 32-bit Thumb instruction. */
static inline u32 t32_fetch(struct ts_code *code, unsigned long pc)
{
	return ror32(a32_word(code, pc), 16);
}

/* decode32_skip.c. The low half of each result is the registers written, and may have more. */
u32 arm_results(u32 w);
u32 t16_results(u32 h);
u32 t32_results(u32 w);
void a32_skip(const struct ts_abi *abi, struct ts_stretch *stretch);

/* decode32.c: effects, on registers by their numbers in instructions. */
void a32_clobber(struct a32 *d, u16 regs);
void a32_add(struct a32 *d, unsigned int rd, unsigned int rn, s32 imm);
void a32_add_reg(struct a32 *d, bool subtract, unsigned int rd, unsigned int rn, unsigned int rm);
void a32_constant(struct a32 *d, unsigned int rd, s32 imm);
void a32_transfer(struct a32 *d, bool load, unsigned int rt, unsigned int rn, s32 offset);
void a32_indexed(struct a32 *d, u32 w, bool load, int rt2, s32 amount);
void a32_multiple(struct a32 *d, u32 w);
void a32_vfp_multiple(struct a32 *d, u32 w);
void a32_direct(struct a32 *d, enum ts_flow flow, unsigned long target);
void a32_exchange(struct a32 *d, unsigned int rm, bool link);
void a32_switch(struct a32 *d, unsigned long target);
int a32_syscall_number(struct ts_code *code, unsigned long svc);
void a32_system_call(struct a32 *d);
bool a32_decode(struct ts_code *code, unsigned long pc, struct ts_insn *insn);

/* decode32_data.c: for the last three, see &struct ts_isa. */
unsigned long t32_checked_table(struct ts_code *code, unsigned long pc, unsigned int *size);
unsigned long a32_data_of(struct ts_code *code, unsigned long pc, unsigned int *size);
bool a32_may_be_pool(struct ts_code *code, unsigned long pc);
unsigned int a32_guess_mode(struct ts_code *code, unsigned long addr);

void arm_decode(struct a32 *d, u32 w);
bool thumb_decode(struct a32 *d, u32 first);

#endif /* _TRUESTACK_A32_H */
