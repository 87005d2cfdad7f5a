/* SPDX-License-Identifier: GPL-2.0 */
/*
 * powerpc's register file, and its choice of ABIs.
 */
#ifndef _TRUESTACK_ARCH_H
#define _TRUESTACK_ARCH_H

/* r0 to r31, the link and count registers, and one for the decoder's own use. */
#define TS_NR_REGS		35
#define TS_NR_EXTRAS		1
#define TS_REG_SP		1
#define TS_REG_RESULT		3
#define TS_REG_FP		31
#define TS_REG_LR		32
#define PPC_REG_CTR		33
#define PPC_REG_SCRATCH		34

/* ELFv1 and ELFv2 differ in nothing that the unwinder relies on. */
extern const struct ts_abi ts_ppc64le_abi, ts_ppc64_abi;
extern const struct ts_abi ts_ppc32le_abi, ts_ppc32_abi;

#endif /* _TRUESTACK_ARCH_H */
