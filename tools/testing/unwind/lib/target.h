/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the host tools know of an architecture. Each file in arch/ defines it.
 */
#ifndef _UNWIND_TARGET_H
#define _UNWIND_TARGET_H

#include <elf.h>

#include "scan/scan.h"

#define TARGET_BIG_ENDIAN	IS_ENABLED(CONFIG_CPU_BIG_ENDIAN)
/* MIPS marks the address of MIPS16e code. */
#define TARGET_MODE_BITS	((unsigned long)IS_ENABLED(CONFIG_MIPS))

/* Return: the ABI of an ELF file with these fields, or NULL if it is foreign. */
const struct ts_abi *target_abi(unsigned int machine, unsigned int class,
				unsigned int flags);

/* Return: DWARF's number for one of the decoder's registers. */
unsigned int target_dwarf_number(unsigned int reg);

static inline u64 insn_writes(const struct ts_insn *insn)
{
	u64 regs = insn->clobbers;
	unsigned int i;

	for (i = 0; i < insn->nr_ops; i++)
		if (insn->ops[i].kind != TS_OP_STORE)
			regs |= BIT_ULL(insn->ops[i].reg);
	return regs;
}

#endif /* _UNWIND_TARGET_H */
