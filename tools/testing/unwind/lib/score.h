/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Walking a live process, and comparing the chain with the true one.
 */
#ifndef _UNWIND_SCORE_H
#define _UNWIND_SCORE_H

#include <stdio.h>

#include "locate.h"
#include "target.h"

#define MAX_DEPTH	1024

/**
 * struct chain - a call chain
 * @nr: its length
 * @entries: in the form that perf gets
 * @returns: which of them are return addresses
 * @sps: each frame's stack pointer, or 0 where that is not known
 */
struct chain {
	unsigned int nr;
	u64 entries[MAX_DEPTH];
	bool returns[MAX_DEPTH];
	unsigned long sps[MAX_DEPTH];
};

/**
 * struct process - the process being measured
 * @locate: finds one of its addresses in a file
 * @memory: reads that memory
 * @abi: its calling convention
 * @stack_top: the stack pointer with which it began
 * @now: its time in milliseconds
 */
struct process {
	void (*locate)(unsigned long addr, struct location *location);
	const struct ts_memory *memory;
	const struct ts_abi *abi;
	unsigned long stack_top;
	u64 now;
};

struct registers {
	unsigned long pc;
	unsigned long r[TS_NR_REGS];
};

static inline void chain_add(struct chain *chain, unsigned long pc, bool returns)
{
	if (chain->nr == MAX_DEPTH)
		return;
	chain->returns[chain->nr] = returns;
	chain->entries[chain->nr++] = returns ? ts_call_address(pc) : pc;
}

/* The stock walk of x86-64 and arm64. */
static inline void follow_records(const struct ts_walk *walk, struct chain *chain)
{
	unsigned long fp = walk->frame.fp, next, ra;

	while (chain->nr < MAX_DEPTH && ts_read_word(walk, fp, &next) &&
	       ts_read_word(walk, fp + walk->abi->word, &ra) && ra) {
		chain_add(chain, ra & walk->pc_mask, true);
		if (next <= fp)
			break;
		fp = next;
	}
}

/* Add the callers that Linux 6.12's own walker would find. Defined in arch/. */
void target_stock_walk(const struct ts_walk *walk, struct chain *chain);

/* Fill @regs from those that kernel/record.c samples. Defined in arch/, but for MIPS. */
void target_perf_registers(const uint64_t *sampled, struct registers *regs);

void score_sample(const struct process *process, const struct registers *regs,
		  const struct chain *truth, const struct chain *recorded);
void score_report(FILE *out);

#endif /* _UNWIND_SCORE_H */
