// SPDX-License-Identifier: GPL-2.0
/*
 * arm64 for the host tools.
 */
#include "lib/chain.h"

const struct ts_abi *target_abi(unsigned int machine, unsigned int class,
				unsigned int flags)
{
	return machine == EM_AARCH64 && class == ELFCLASS64 ? &ts_arm64_abi : NULL;
}

unsigned int target_dwarf_number(unsigned int reg)
{
	return reg;
}

void target_stock_walk(const struct ts_abi *abi, const struct registers *regs,
		       read_word_fn *read, struct chain *chain)
{
	follow_records(regs, read, chain);
}

void target_perf_registers(const uint64_t *sampled, struct registers *regs)
{
	memcpy(regs->r, sampled, sizeof(regs->r));
	regs->pc = sampled[TS_NR_REGS];
}
