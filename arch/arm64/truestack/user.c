// SPDX-License-Identifier: GPL-2.0
/*
 * The start of a user chain on arm64.
 */
#include <linux/mm.h>
#include <asm/vdso.h>

#include "sample.h"

/* TTBR0_EL1 without its ASID and its CnP bit. */
#define TTBR_TABLE	GENMASK_ULL(47, 1)

const struct ts_abi *ts_arch_user_abi(struct pt_regs *regs)
{
	return compat_user_mode(regs) ? NULL : &ts_arm64_abi;
}

bool ts_arch_mm_is_loaded(struct mm_struct *mm)
{
	u64 table = phys_to_ttbr(virt_to_phys(mm->pgd));

	/* Where PAN is emulated, each access loads the current task's table. */
	return system_uses_ttbr0_pan() || (read_sysreg(ttbr0_el1) & TTBR_TABLE) == table;
}

void ts_arch_user_start(struct ts_walk *walk, struct pt_regs *regs)
{
	struct mm_struct *mm = current->mm;

	/* A signature takes the bits above the address. */
	walk->pc_mask = GENMASK(vabits_actual - 1, 0);
	if (mm && mm->context.vdso)
		walk->sigtramp = (unsigned long)VDSO_SYMBOL(mm->context.vdso, sigtramp);
	memcpy(walk->regs, &regs->user_regs, sizeof(walk->regs));
	ts_frame_interrupt(walk, regs->pc, GENMASK_ULL(TS_NR_REGS - 1, 0));
}
