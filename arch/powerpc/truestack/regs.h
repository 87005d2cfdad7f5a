/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From the kernel's saved registers to the walker's.
 */
#ifndef _TRUESTACK_REGS_H
#define _TRUESTACK_REGS_H

#include <asm/ptrace.h>

#include "walk/walk.h"

#ifdef CONFIG_CPU_BIG_ENDIAN
#define PPC_ABI_64	ts_ppc64_abi
#define PPC_ABI_32	ts_ppc32_abi
#else
#define PPC_ABI_64	ts_ppc64le_abi
#define PPC_ABI_32	ts_ppc32le_abi
#endif

/* Return: the registers loaded. */
static inline u64 ppc_load_regs(struct ts_walk *walk, const struct pt_regs *regs)
{
	memcpy(walk->regs, regs->gpr, sizeof(regs->gpr));
	walk->regs[TS_REG_LR] = regs->link;
	walk->regs[PPC_REG_CTR] = regs->ctr;
	return GENMASK_ULL(PPC_REG_CTR, 0);
}

#endif /* _TRUESTACK_REGS_H */
