// SPDX-License-Identifier: GPL-2.0
/*
 * x86-64, x32 and i386 for the host tools.
 */
#include "lib/chain.h"

const unsigned long target_mode_bits;

const struct ts_abi *target_abi(unsigned int machine, unsigned int class,
				unsigned int flags)
{
	if (IS_ENABLED(CONFIG_IA32_EMULATION) && machine == EM_386)
		return &ts_i386_abi;
	return machine == EM_X86_64 ? &ts_x86_abi : NULL;
}

unsigned int target_dwarf_number(const struct ts_abi *abi, unsigned int reg)
{
	static const u8 first_eight[] = {
		[X86_RAX] = 0, [X86_RDX] = 1, [X86_RCX] = 2, [X86_RBX] = 3,
		[X86_RSI] = 4, [X86_RDI] = 5, [X86_RBP] = 6, [X86_RSP] = 7,
	};

	if (abi->word == 4)
		return reg == TS_REG_LR ? 8 : reg <= X86_RDI ? reg : UINT_MAX;
	return reg < ARRAY_SIZE(first_eight) ? first_eight[reg] : reg;
}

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
