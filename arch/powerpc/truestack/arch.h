/* SPDX-License-Identifier: GPL-2.0 */
/*
 * powerpc as the shared unwinder sees it. docs/porting.md explains each name.
 */
#ifndef _TRUESTACK_ARCH_H
#define _TRUESTACK_ARCH_H

/* r0 to r31, the link and count registers, and one for the decoder's own use. */
#define TS_NR_REGS		35
#define TS_REG_SP		1
#define TS_REG_RESULT		3
#define TS_REG_FP		31
#define TS_REG_LR		32
#define PPC_REG_CTR		33
#define PPC_REG_SCRATCH		34

#define TS_CALL_PUSHES		false
#define TS_FP_LINKS_FRAMES	false
#define TS_HAS_NARROW_ABI	true
#define TS_HAS_BACK_CHAIN	true
#define TS_PADS_CHAINS		true
#define TS_CLONE_REACH		40
#define TS_INSN_ALIGN		4
#define TS_SITE_LENGTHS		4
#define TS_PC_MODE		0UL

typedef u32 ts_witness_t;

/* ELFv1 and ELFv2 differ in nothing that the unwinder relies on. */
extern const struct ts_abi ts_ppc64le_abi, ts_ppc64_abi;
extern const struct ts_abi ts_ppc32le_abi, ts_ppc32_abi;

/* ts_user_chain(), for a caller that has another TOC. See toc.S. */
void ts_ppc_switch_toc(void);

#endif /* _TRUESTACK_ARCH_H */
