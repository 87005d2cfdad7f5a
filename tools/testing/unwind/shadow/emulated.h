/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the stepping oracle needs to know of a program under QEMU's user mode.
 * Each architecture's file here defines it.
 */
#ifndef _UNWIND_EMULATED_H
#define _UNWIND_EMULATED_H

#include "lib/score.h"

/* Return: a word of the program's memory, or 0 if it cannot be read. */
unsigned long emulated_word(unsigned long addr, unsigned int size);

/* Return: the ABI of the programs that qemu-@name runs. */
const struct ts_abi *emulated_abi(const char *name);

/* Fill @regs, which has the pc, from QEMU 7.2's CPUArchState. Return: the ABI for just now. */
const struct ts_abi *emulated_registers(const struct ts_abi *abi, const void *env,
					struct registers *regs);

/* Return: the handler that a system call installs, or 0 if it does not. */
unsigned long emulated_handler(const struct ts_abi *abi, long nr, unsigned long action);

/* At a handler's entry, find the pc, stack pointer and link register it left. */
void emulated_interrupted(const struct ts_abi *abi, const struct registers *handler,
			  struct registers *regs);

/* Where calls push nothing: whether the usual return ends with the instruction at @pc. */
bool emulated_is_return(unsigned long pc);

#ifdef CONFIG_MIPS
bool emulated_has_delay_slot(unsigned long pc);
bool emulated_is_lazy_binding(const struct registers *regs, unsigned long ra);
#else
static inline bool emulated_has_delay_slot(unsigned long pc)
{
	return false;
}

static inline bool emulated_is_lazy_binding(const struct registers *regs, unsigned long ra)
{
	return false;
}
#endif

#endif /* _UNWIND_EMULATED_H */
