// SPDX-License-Identifier: GPL-2.0
/*
 * MIPS: its ELF files, and DWARF's numbers for its registers.
 */
#include "lib/target.h"

const unsigned long target_mode_bits = 1;

#define ARCH_32R6	0x90000000
#define ASE_MICROMIPS	0x02000000
#define MACHINE		GENMASK(23, 16)
#define MACHINE_OCTEON	0x8b
#define MACHINE_OCTEON3	0x8e

static enum ts_mips_isa isa_of(unsigned int flags)
{
	bool r6 = (flags & EF_MIPS_ARCH) >= ARCH_32R6, micro = flags & ASE_MICROMIPS;
	unsigned int machine = FIELD_GET(MACHINE, flags);

	if (r6)
		return micro ? TS_MIPS_R6_MICRO : TS_MIPS_R6;
	if (machine >= MACHINE_OCTEON && machine <= MACHINE_OCTEON3)
		return TS_MIPS_OCTEON;
	return micro ? TS_MIPS_MICRO : TS_MIPS_CLASSIC;
}

const struct ts_abi *target_abi(unsigned int machine, unsigned int class,
				unsigned int flags)
{
	if (machine != EM_MIPS)
		return NULL;
	return ts_mips_abi(class == ELFCLASS64 ? TS_MIPS_N64 :
			   flags & EF_MIPS_ABI2 ? TS_MIPS_N32 : TS_MIPS_O32,
			   isa_of(flags));
}

unsigned int target_dwarf_number(const struct ts_abi *abi, unsigned int reg)
{
	return reg;
}
