/* SPDX-License-Identifier: GPL-2.0 */
/*
 * MIPS's register file, and its choice of ABIs.
 */
#ifndef _TRUESTACK_ARCH_H
#define _TRUESTACK_ARCH_H

/* $0 to $31: the order of struct pt_regs and of struct sigcontext. */
#define TS_NR_REGS		32
#define TS_NR_EXTRAS		2
#define TS_REG_RESULT		2
#define TS_REG_SP		29
#define TS_REG_FP		30
#define TS_REG_LR		31
#define TS_HAS_MODES		true
#define TS_HAS_SKETCHES		true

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
