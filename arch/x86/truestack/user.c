// SPDX-License-Identifier: GPL-2.0
/*
 * The start of a chain on x86-64.
 */
#include "regs.h"

const struct ts_abi *ts_arch_user_abi(struct pt_regs *regs)
{
	return user_64bit_mode(regs) ? &ts_x86_abi : NULL;
}

/* The kernel's own test is not exported, and only some kernels' copy functions make it. */
bool ts_arch_mm_is_loaded(struct mm_struct *mm)
{
	return read_cr3_pa() == __pa(mm->pgd);
}

void ts_arch_user_start(struct ts_walk *walk, struct pt_regs *regs)
{
	x86_load_regs(walk, regs, regs->ip);
}
