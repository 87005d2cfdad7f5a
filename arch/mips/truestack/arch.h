/* SPDX-License-Identifier: GPL-2.0 */
/*
 * MIPS as the shared unwinder sees it. docs/porting.md explains each name.
 */
#ifndef _TRUESTACK_ARCH_H
#define _TRUESTACK_ARCH_H

/* $0 to $31: the order of struct pt_regs and of struct sigcontext. */
#define TS_NR_REGS		32
#define TS_REG_RESULT		2
#define TS_REG_SP		29
#define TS_REG_FP		30
#define TS_REG_LR		31

#define TS_CALL_PUSHES		false
#define TS_FP_LINKS_FRAMES	false
#define TS_CAN_SKIM		true
#define TS_HAS_NARROW_ABI	true
#define TS_INSN_ALIGN		2
/* A call includes its delay slot. The last two lengths are MIPS16e's. */
#define TS_SITE_LENGTHS		8, 4, 6, 2
/* The ISA bit: set in the address of MIPS16e and microMIPS code. */
#define TS_PC_MODE		1UL

typedef u32 ts_witness_t;

enum ts_mips_convention {
	TS_MIPS_O32,
	TS_MIPS_N32,
	TS_MIPS_N64,
	TS_MIPS_NR_CONVENTIONS,
};

/* Instruction sets that give different meanings to the same bits. */
enum ts_mips_isa {
	TS_MIPS_CLASSIC,	/* up to release 5, with MIPS16e */
	TS_MIPS_MICRO,		/* the same with microMIPS instead */
	TS_MIPS_OCTEON,
	TS_MIPS_R6,
	TS_MIPS_R6_MICRO,
	TS_MIPS_NR_ISAS,
};

const struct ts_abi *ts_mips_abi(enum ts_mips_convention convention,
				 enum ts_mips_isa isa);

#endif /* _TRUESTACK_ARCH_H */
