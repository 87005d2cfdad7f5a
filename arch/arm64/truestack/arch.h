/* SPDX-License-Identifier: GPL-2.0 */
/*
 * arm64 as the shared unwinder sees it. docs/porting.md explains each name.
 */
#ifndef _TRUESTACK_ARCH_H
#define _TRUESTACK_ARCH_H

/* x0 to x30, then sp: the order of struct pt_regs and of struct sigcontext. */
#define TS_NR_REGS		32
#define TS_REG_RESULT		0
#define TS_REG_FP		29
#define TS_REG_LR		30
#define TS_REG_SP		31

#define TS_CALL_PUSHES		false
#define TS_FP_LINKS_FRAMES	true
#define TS_CAN_SKIM		true
#define TS_HAS_NARROW_ABI	false
#define TS_INSN_ALIGN		4
#define TS_SITE_LENGTHS		4
#define TS_PC_MODE		0UL

typedef u32 ts_witness_t;

extern const struct ts_abi ts_arm64_abi;

#endif /* _TRUESTACK_ARCH_H */
