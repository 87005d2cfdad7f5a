/* SPDX-License-Identifier: GPL-2.0 */
/*
 * arm64's register file.
 */
#ifndef _TRUESTACK_ARCH_H
#define _TRUESTACK_ARCH_H

/* x0 to x30, then sp: the order of struct pt_regs and of struct sigcontext. See also a32.h. */
#define TS_NR_REGS		32
#define TS_NR_EXTRAS		1
#define TS_REG_RESULT		0
#define TS_REG_FP		29
#define TS_REG_LR		30
#define TS_REG_SP		31
#define TS_SIGNS_RETURNS	true
#define TS_EXPECTS_RECORDS	true
#define TS_HAS_MODES		true
#define TS_HAS_SKETCHES		true

extern const struct ts_abi ts_arm64_abi, ts_a32_abi;

#endif /* _TRUESTACK_ARCH_H */
