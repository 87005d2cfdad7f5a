// SPDX-License-Identifier: GPL-2.0
/*
 * x86-64, x32 and i386 for the oracles.
 */
#include "lib/chain.h"

void target_stock_walk(const struct ts_abi *abi, const struct registers *regs,
		       read_word_fn *read, struct chain *chain)
{
	follow_records(abi, regs, read, chain);
}

void target_perf_registers(const uint64_t *sampled, struct registers *regs)
{
	/* After the first eight come rip, the flags, cs and ss. */
	static const u8 order[] = {
		X86_RAX, X86_RBX, X86_RCX, X86_RDX, X86_RSI, X86_RDI, X86_RBP, X86_RSP,
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(order); i++) {
		regs->r[order[i]] = sampled[i];
		regs->r[X86_R8 + i] = sampled[12 + i];
	}
	regs->pc = sampled[8];
}
