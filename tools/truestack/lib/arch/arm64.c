// SPDX-License-Identifier: GPL-2.0
/*
 * arm64 and AArch32: their ELF files, and DWARF's numbers for their registers.
 */
#include "a32.h"
#include "lib/target.h"

const unsigned long target_mode_bits = A32_THUMB;

const struct ts_abi *target_abi(unsigned int machine, unsigned int class,
				unsigned int flags)
{
	if (machine == EM_ARM)
		return &ts_a32_abi;
	return machine == EM_AARCH64 && class == ELFCLASS64 ? &ts_arm64_abi : NULL;
}

unsigned int target_dwarf_number(const struct ts_abi *abi, unsigned int reg)
{
	unsigned int number;

	for (number = 0; abi->word == 4 && number < A32_PC; number++)
		if (a32_reg(number) == reg)
			return number;
	return abi->word == 4 ? UINT_MAX : reg;
}
