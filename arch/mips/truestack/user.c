// SPDX-License-Identifier: GPL-2.0
/*
 * The start of a user chain on MIPS.
 */
#include <linux/mm_types.h>
#include <asm/abi.h>
#include <asm/vdso.h>

#include "cpu.h"

const struct ts_abi *ts_arch_native_abi(void)
{
	return ts_mips_abi(IS_ENABLED(CONFIG_32BIT) ? TS_MIPS_O32 : TS_MIPS_N64, mips_cpu_isa());
}

const struct ts_abi *ts_arch_user_abi(struct pt_regs *regs)
{
	enum ts_mips_convention convention = TS_MIPS_N64;

	if (IS_ENABLED(CONFIG_32BIT) || test_thread_flag(TIF_32BIT_REGS))
		convention = TS_MIPS_O32;
	else if (test_thread_flag(TIF_32BIT_ADDR))
		convention = TS_MIPS_N32;
	return ts_mips_abi(convention, mips_cpu_isa());
}

/* No sample is an NMI. */
bool ts_arch_mm_is_loaded(struct mm_struct *mm)
{
	return true;
}

void ts_arch_user_start(struct ts_walk *walk, struct pt_regs *regs)
{
	struct mm_struct *mm = current->mm;

	if (mm && mm->context.vdso && current->thread.abi)
		walk->sigtramp = (unsigned long)mm->context.vdso +
				 current->thread.abi->vdso->off_rt_sigreturn;
	mips_load_regs(walk, regs);
}

/* MIPS has no walker of its own for user stacks, only perf's empty default. */
void perf_callchain_user(struct perf_callchain_entry_ctx *entry, struct pt_regs *regs)
{
	truestack_callchain_user(entry, regs);
}
