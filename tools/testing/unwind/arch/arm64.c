// SPDX-License-Identifier: GPL-2.0
/*
 * arm64 and AArch32 for the oracles.
 */
#include "a32.h"
#include "lib/chain.h"

static void follow_apcs_frames(unsigned long fp, read_word_fn *read, struct chain *chain)
{
	unsigned long next, ra;

	while (chain->nr < MAX_DEPTH && read(fp - 12, &next) && read(fp - 4, &ra)) {
		chain_add(chain, ra, true);
		if (next <= fp)
			break;
		fp = next;
	}
}

void target_stock_walk(const struct ts_abi *abi, const struct registers *regs,
		       read_word_fn *read, struct chain *chain)
{
	if (abi->word == 4)
		follow_apcs_frames(regs->r[a32_reg(A32_ARM_FP)], read, chain);
	else
		follow_records(abi, regs, read, chain);
}

void target_perf_registers(const uint64_t *sampled, struct registers *regs)
{
	memcpy(regs->r, sampled, sizeof(regs->r));
	regs->pc = sampled[TS_NR_REGS];
}
