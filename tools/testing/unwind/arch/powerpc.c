// SPDX-License-Identifier: GPL-2.0
/*
 * powerpc for the host tools.
 */
#include "lib/chain.h"

const unsigned long target_mode_bits;

#define DWARF_LR	65

const struct ts_abi *target_abi(unsigned int machine, unsigned int class,
				unsigned int flags)
{
	if (machine == EM_PPC64)
		return TARGET_BIG_ENDIAN ? &ts_ppc64_abi : &ts_ppc64le_abi;
	if (machine == EM_PPC)
		return TARGET_BIG_ENDIAN ? &ts_ppc32_abi : &ts_ppc32le_abi;
	return NULL;
}

unsigned int target_dwarf_number(const struct ts_abi *abi, unsigned int reg)
{
	return reg < TS_REG_LR ? reg : reg - TS_REG_LR + DWARF_LR;
}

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
