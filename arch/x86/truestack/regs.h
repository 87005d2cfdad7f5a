/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From the kernel's saved registers to the walker's.
 */
#ifndef _TRUESTACK_REGS_H
#define _TRUESTACK_REGS_H

#include "kernel/kernel.h"

/* Make the current frame the one that @regs describe, at @pc. */
static inline void x86_load_regs(struct ts_walk *walk, const struct pt_regs *regs,
				 unsigned long pc)
{
	unsigned long *reg = walk->regs;

	reg[X86_RAX] = regs->ax;
	reg[X86_RCX] = regs->cx;
	reg[X86_RDX] = regs->dx;
	reg[X86_RBX] = regs->bx;
	reg[X86_RSP] = regs->sp;
	reg[X86_RBP] = regs->bp;
	reg[X86_RSI] = regs->si;
	reg[X86_RDI] = regs->di;
	reg[X86_R8] = regs->r8;
	reg[X86_R9] = regs->r9;
	reg[X86_R10] = regs->r10;
	reg[X86_R11] = regs->r11;
	reg[X86_R12] = regs->r12;
	reg[X86_R13] = regs->r13;
	reg[X86_R14] = regs->r14;
	reg[X86_R15] = regs->r15;
	ts_frame_interrupt(walk, pc, X86_ALL_REGS);
}

#endif /* _TRUESTACK_REGS_H */
