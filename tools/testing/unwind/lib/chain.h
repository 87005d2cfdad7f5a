/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Call chains as the oracles hold them, and the stock kernel's way to one.
 */
#ifndef _UNWIND_CHAIN_H
#define _UNWIND_CHAIN_H

#include "target.h"

#define MAX_DEPTH	1024
#define USER_MASK	GENMASK(47, 0)

/**
 * struct chain - a call chain
 * @nr: its length
 * @entries: in the form that perf gets
 * @pcs: the addresses that they stand for, with their modes
 * @returns: which of them are return addresses
 * @sps: each frame's stack pointer, or 0 where that is not known
 */
struct chain {
	unsigned int nr;
	u64 entries[MAX_DEPTH];
	unsigned long pcs[MAX_DEPTH];
	bool returns[MAX_DEPTH];
	unsigned long sps[MAX_DEPTH];
};

struct registers {
	unsigned long pc;
	unsigned long r[TS_NR_REGS];
};

typedef bool read_word_fn(unsigned long addr, unsigned long *word);

static inline void chain_add(struct chain *chain, unsigned long pc, bool returns)
{
	if (chain->nr == MAX_DEPTH)
		return;
	chain->returns[chain->nr] = returns;
	chain->pcs[chain->nr] = pc;
	/* Of MIPS16e code, perf has the odd address. */
	if (returns || !IS_ENABLED(CONFIG_MIPS))
		pc &= ~target_mode_bits;
	chain->entries[chain->nr++] = pc - returns;
}

/* The stock walk of x86 and arm64. */
static inline void follow_records(const struct ts_abi *abi, const struct registers *regs,
				  read_word_fn *read, struct chain *chain)
{
	unsigned long fp = regs->r[TS_REG_FP], next, ra;

	while (chain->nr < MAX_DEPTH && read(fp, &next) && read(fp + abi->word, &ra) && ra) {
		chain_add(chain, ra & USER_MASK, true);
		if (next <= fp)
			break;
		fp = next;
	}
}

/* Add the callers that Linux 6.12's own walker would find. Defined in arch/. */
void target_stock_walk(const struct ts_abi *abi, const struct registers *regs,
		       read_word_fn *read, struct chain *chain);

/* Fill @regs from those that kernel/record.c samples. Defined in arch/, but for MIPS. */
void target_perf_registers(const uint64_t *sampled, struct registers *regs);

#endif /* _UNWIND_CHAIN_H */
