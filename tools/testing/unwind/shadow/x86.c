// SPDX-License-Identifier: GPL-2.0
/*
 * An x86-64 or i386 program under QEMU.
 */
#include "emulated.h"

#define NR_RT_SIGACTION	13
#define I386_SIGACTION	67
#define I386_RT_SIGACTION 174
#define UC_RSP		160
#define UC_RIP		168
#define UC_MCONTEXT_32	20
#define SC_ESP		28
#define SC_EIP		56

const struct ts_abi *emulated_abi(const char *name)
{
	return IS_ENABLED(CONFIG_IA32_EMULATION) && !strcmp(name, "i386") ? &ts_i386_abi : &ts_x86_abi;
}

const struct ts_abi *emulated_registers(const struct ts_abi *abi, const void *env,
					struct registers *regs)
{
	if (abi->word == 8)
		memcpy(regs->r, env, (X86_R15 + 1) * sizeof(u64));
	for (unsigned int reg = 0; abi->word == 4 && reg <= X86_RDI; reg++)
		regs->r[reg] = ((const u32 *)env)[reg];
	return abi;
}

unsigned long emulated_handler(const struct ts_abi *abi, long nr, unsigned long action)
{
	bool installs = abi->word == 8 ? nr == NR_RT_SIGACTION :
					 nr == I386_SIGACTION || nr == I386_RT_SIGACTION;

	return installs ? emulated_word(action, abi->word) : 0;
}

void emulated_interrupted(const struct ts_abi *abi, const struct registers *handler,
			  struct registers *regs)
{
	if (abi->word == 4) {
		/* An rt frame has pointers to its siginfo and ucontext where a plain one has that. */
		unsigned long context = handler->r[TS_REG_SP] + 8;

		if (emulated_word(context, 4) == context + 8)
			context = emulated_word(context + 4, 4) + UC_MCONTEXT_32;
		regs->pc = emulated_word(context + SC_EIP, 4);
		regs->r[TS_REG_SP] = emulated_word(context + SC_ESP, 4);
		return;
	}
	regs->pc = emulated_word(handler->r[X86_RDX] + UC_RIP, 8);
	regs->r[TS_REG_SP] = emulated_word(handler->r[X86_RDX] + UC_RSP, 8);
}
