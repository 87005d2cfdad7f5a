// SPDX-License-Identifier: GPL-2.0
/*
 * The start of a chain on x86-64, for 64-bit, x32 and i386 tasks.
 */
#include "regs.h"

const struct ts_abi *ts_arch_user_abi(struct pt_regs *regs)
{
	if (likely(user_64bit_mode(regs)))
		return &ts_x86_abi;
	/* Only the stock walk knows where the segments of an LDT begin. */
	if (regs->cs != __USER32_CS || regs->ss != __USER_DS)
		return NULL;
	return IS_ENABLED(CONFIG_IA32_EMULATION) ? &ts_i386_abi : NULL;
}

/* The kernel's own test is not exported, and only some kernels' copy functions make it. */
bool ts_arch_mm_is_loaded(struct mm_struct *mm)
{
	return read_cr3_pa() == __pa(mm->pgd);
}

void ts_arch_user_start(struct ts_walk *walk, struct pt_regs *regs)
{
	unsigned int reg;

	x86_load_regs(walk, regs, regs->ip);
	if (likely(walk->abi == &ts_x86_abi))
		return;
	for (reg = X86_RAX; reg <= X86_RDI; reg++)
		walk->regs[reg] &= U32_MAX;
	ts_frame_interrupt(walk, (u32)regs->ip, GENMASK_ULL(X86_RDI, X86_RAX));
}
