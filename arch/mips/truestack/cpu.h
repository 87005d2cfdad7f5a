/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The running CPU and its saved registers, for user and kernel chains alike.
 */
#ifndef _TRUESTACK_CPU_H
#define _TRUESTACK_CPU_H

#include <asm/cpu-features.h>
#include <asm/mipsregs.h>

#include "mips.h"
#include "kernel/kernel.h"

/* Labels in genex.S, entry.S and tlbex-fault.S. */
extern const char handle_int[], handle_ri_rdhwr_tlbp[];
extern const char ret_from_exception[], ret_from_irq[], syscall_exit_partial[];
extern const char tlb_do_page_fault_0[], tlb_do_page_fault_1[];

static inline enum ts_mips_isa mips_cpu_isa(void)
{
	if (IS_ENABLED(CONFIG_CPU_CAVIUM_OCTEON))
		return TS_MIPS_OCTEON;
	if (cpu_has_mips_r6)
		return cpu_has_mmips ? TS_MIPS_R6_MICRO : TS_MIPS_R6;
	return cpu_has_mmips ? TS_MIPS_MICRO : TS_MIPS_CLASSIC;
}

/* All that the entry of a system call saves, with the graft's additions. */
#define SYSCALL_SAVED	(GENMASK_ULL(R_A3, R_V0) | GENMASK_ULL(R_S1, R_S0) | \
			 BIT_ULL(R_T9) | GENMASK_ULL(R_RA, R_GP))

/* Make the frame that an exception has saved at @regs the current one. */
static inline void mips_load_regs(struct ts_walk *walk, const struct pt_regs *regs)
{
	bool syscall = (regs->cp0_cause & CAUSEF_EXCCODE) >> CAUSEB_EXCCODE == EXCCODE_SYS;

	walk->in_syscall = syscall;
	memcpy(walk->regs, regs->regs, sizeof(walk->regs));
	ts_frame_interrupt(walk, regs->cp0_epc,
			   syscall ? SYSCALL_SAVED : GENMASK_ULL(TS_NR_REGS - 1, 0));
}

#endif /* _TRUESTACK_CPU_H */
