// SPDX-License-Identifier: GPL-2.0
/*
 * powerpc for the oracles.
 */
#include "lib/chain.h"

/*
 * Linux gives the link register, then the save slots above the first frame.
 * It is not held against it here when the first two are the same.
 */
void target_stock_walk(const struct ts_abi *abi, const struct registers *regs,
		       read_word_fn *read, struct chain *chain)
{
	unsigned int slot = abi->word == 8 ? 16 : 4;
	unsigned long sp = regs->r[TS_REG_SP], lr = regs->r[TS_REG_LR], next, ra;

	chain_add(chain, lr, true);
	while (read(sp, &next) && next > sp &&
	       read(next + slot, &ra) && ra) {
		if (ra != lr || sp != regs->r[TS_REG_SP])
			chain_add(chain, ra, true);
		sp = next;
	}
}

void target_perf_registers(const uint64_t *sampled, struct registers *regs)
{
	enum { NIP = 32, CTR = 35, LINK };

	memcpy(regs->r, sampled, NIP * sizeof(*sampled));
	regs->r[TS_REG_LR] = sampled[LINK];
	regs->r[PPC_REG_CTR] = sampled[CTR];
	regs->pc = sampled[NIP];
}
