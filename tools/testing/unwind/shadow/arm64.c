// SPDX-License-Identifier: GPL-2.0
/*
 * An arm64 program under QEMU.
 */
#include "emulated.h"

#define NR_RT_SIGACTION	134
/* The AArch32 registers come first. */
#define ENV_XREGS	64
#define SIGFRAME_LR	552
#define SIGFRAME_SP	560
#define SIGFRAME_PC	568

const struct ts_abi *emulated_abi(const char *name)
{
	return &ts_arm64_abi;
}

void emulated_registers(const struct ts_abi *abi, const void *env,
			struct registers *regs)
{
	memcpy(regs->r, env + ENV_XREGS, sizeof(regs->r));
}

unsigned long emulated_handler(const struct ts_abi *abi, long nr, unsigned long action)
{
	return nr == NR_RT_SIGACTION ? emulated_word(action, 8) : 0;
}

void emulated_interrupted(const struct ts_abi *abi, const struct registers *handler,
			  struct registers *regs)
{
	unsigned long frame = handler->r[TS_REG_SP];

	regs->pc = emulated_word(frame + SIGFRAME_PC, 8);
	regs->r[TS_REG_SP] = emulated_word(frame + SIGFRAME_SP, 8);
	regs->r[TS_REG_LR] = emulated_word(frame + SIGFRAME_LR, 8);
}

bool emulated_is_return(unsigned long pc)
{
	const u32 ret = 0xd65f03c0;

	return emulated_word(pc, 4) == ret;
}
