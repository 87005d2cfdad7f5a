// SPDX-License-Identifier: GPL-2.0
/*
 * An arm64 or AArch32 program under QEMU.
 */
#include "a32.h"
#include "emulated.h"

#define NR_RT_SIGACTION	134
/* The AArch32 registers come first. */
#define ENV_XREGS	64
#define SIGFRAME_LR	552
#define SIGFRAME_SP	560
#define SIGFRAME_PC	568

#define ARM_SIGACTION	67
#define ARM_RT_SIGACTION 174
#define ENV_THUMB	333
/* An rt frame has a siginfo before its ucontext, and passes both. */
#define SIGINFO_SIZE	128
#define UC_R0		32

const struct ts_abi *emulated_abi(const char *name)
{
	return strcmp(name, "arm") ? &ts_arm64_abi : &ts_a32_abi;
}

const struct ts_abi *emulated_registers(const struct ts_abi *abi, const void *env,
					struct registers *regs)
{
	const u32 *narrow = env;

	if (abi->word == 8) {
		memcpy(regs->r, env + ENV_XREGS, sizeof(regs->r));
		return abi;
	}
	regs->pc |= *(const u8 *)(env + ENV_THUMB);
	for (unsigned int reg = 0; reg < A32_PC; reg++)
		regs->r[a32_reg(reg)] = narrow[reg];
	return abi;
}

unsigned long emulated_handler(const struct ts_abi *abi, long nr, unsigned long action)
{
	bool installs = abi->word == 8 ? nr == NR_RT_SIGACTION :
					 nr == ARM_SIGACTION || nr == ARM_RT_SIGACTION;

	return installs ? emulated_word(action, abi->word) : 0;
}

void emulated_interrupted(const struct ts_abi *abi, const struct registers *handler,
			  struct registers *regs)
{
	unsigned long frame = handler->r[TS_REG_SP];

	if (abi->word == 4) {
		frame += UC_R0 + (handler->r[2] == frame + SIGINFO_SIZE ? SIGINFO_SIZE : 0);
		regs->pc = emulated_word(frame + 4 * A32_PC, 4) |
			   !!(emulated_word(frame + 4 * (A32_PC + 1), 4) & A32_STATUS_THUMB);
		regs->r[TS_REG_SP] = emulated_word(frame + 4 * A32_SP, 4);
		regs->r[TS_REG_LR] = emulated_word(frame + 4 * A32_LR, 4);
		return;
	}
	regs->pc = emulated_word(frame + SIGFRAME_PC, 8);
	regs->r[TS_REG_SP] = emulated_word(frame + SIGFRAME_SP, 8);
	regs->r[TS_REG_LR] = emulated_word(frame + SIGFRAME_LR, 8);
}

bool emulated_is_return(unsigned long pc)
{
	const u32 ret = 0xd65f03c0;

	return emulated_word(pc, 4) == ret;
}
