// SPDX-License-Identifier: GPL-2.0
/*
 * x86-64, x32 and i386: their ELF files, and DWARF's numbers for their registers.
 */
#include "lib/target.h"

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
