// SPDX-License-Identifier: GPL-2.0
/*
 * An x86-64 program under QEMU.
 */
#include "emulated.h"

#define NR_RT_SIGACTION	13
#define UC_RSP		160
#define UC_RIP		168

const struct ts_abi *emulated_abi(const char *name)
{
	return &ts_x86_abi;
}

void emulated_registers(const struct ts_abi *abi, const void *env,
			struct registers *regs)
{
	memcpy(regs->r, env, (X86_R15 + 1) * sizeof(u64));
}

unsigned long emulated_handler(const struct ts_abi *abi, long nr, unsigned long action)
{
	return nr == NR_RT_SIGACTION ? emulated_word(action, 8) : 0;
}

void emulated_interrupted(const struct ts_abi *abi, const struct registers *handler,
			  struct registers *regs)
{
	regs->pc = emulated_word(handler->r[X86_RDX] + UC_RIP, 8);
	regs->r[TS_REG_SP] = emulated_word(handler->r[X86_RDX] + UC_RSP, 8);
}
