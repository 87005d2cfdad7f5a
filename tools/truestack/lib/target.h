/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What user space knows of an architecture. Each file in arch/ defines it.
 */
#ifndef _UNWIND_TARGET_H
#define _UNWIND_TARGET_H

#include <elf.h>

#include "scan/scan.h"

#define TARGET_BIG_ENDIAN	IS_ENABLED(CONFIG_CPU_BIG_ENDIAN)

/* The address of MIPS16e or Thumb code is odd. */
extern const unsigned long target_mode_bits;

/* Return: the ABI of an ELF file with these fields, or NULL if it is foreign. */
const struct ts_abi *target_abi(unsigned int machine, unsigned int class,
				unsigned int flags);

/* Return: DWARF's number for one of the decoder's registers. */
unsigned int target_dwarf_number(const struct ts_abi *abi, unsigned int reg);

#endif /* _UNWIND_TARGET_H */
