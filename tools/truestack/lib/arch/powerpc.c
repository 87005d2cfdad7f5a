// SPDX-License-Identifier: GPL-2.0
/*
 * powerpc: its ELF files, and DWARF's numbers for its registers.
 */
#include "lib/target.h"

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
