/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Walking a live process, and comparing the chain with the true one.
 */
#ifndef _UNWIND_SCORE_H
#define _UNWIND_SCORE_H

#include <stdio.h>

#include "chain.h"
#include "locate.h"
#include "walking.h"

/**
 * struct process - the process being measured
 * @locate: finds one of its addresses in a file
 * @memory: reads that memory
 * @abi: its calling convention
 * @stack_top: the stack pointer with which it began
 * @period: as in &struct ts_walk
 */
struct process {
	void (*locate)(unsigned long addr, struct location *location);
	const struct ts_memory *memory;
	const struct ts_abi *abi;
	unsigned long stack_top;
	unsigned long period;
};

void score_sample(const struct process *process, const struct registers *regs,
		  const struct chain *truth, const struct chain *recorded);
void score_report(FILE *out);

#endif /* _UNWIND_SCORE_H */
