// SPDX-License-Identifier: GPL-2.0
/*
 * An ELFv2 or a 32-bit powerpc program under QEMU. Only ELFv2's may take signals.
 */
#include "emulated.h"

#define NR_RT_SIGACTION	173
/* In words. The upper halves that SPE has lie in between. */
#define ENV_LR		64
#define UC_REGS_POINTER	224
#define UC_GP_REGS	232

enum { R5 = 5, GREG_NIP = 32, GREG_LR = 36 };

const struct ts_abi *emulated_abi(const char *name)
{
	return target_abi(strstr(name, "64") ? EM_PPC64 : EM_PPC, 0, 0);
}

const struct ts_abi *emulated_registers(const struct ts_abi *abi, const void *env,
					struct registers *regs)
{
	unsigned int reg;

	for (reg = 0; reg <= PPC_REG_CTR; reg++) {
		unsigned int i = reg < TS_REG_LR ? reg : reg - TS_REG_LR + ENV_LR;

		regs->r[reg] = abi->word == 8 ? ((const u64 *)env)[i] : ((const u32 *)env)[i];
	}
	return abi;
}

unsigned long emulated_handler(const struct ts_abi *abi, long nr, unsigned long action)
{
	return nr == NR_RT_SIGACTION ? emulated_word(action, abi->word) : 0;
}

/*
 * QEMU's signal frame lies higher than Linux's and lacks the pointer to the
 * registers. Where Linux has that pointer, QEMU has padding, so it is put there.
 */
void emulated_interrupted(const struct ts_abi *abi, const struct registers *handler,
			  struct registers *regs)
{
	unsigned long saved = handler->r[R5] + UC_GP_REGS;

	*(u64 *)(handler->r[TS_REG_SP] + UC_REGS_POINTER) = saved;
	regs->pc = emulated_word(saved + 8 * GREG_NIP, 8);
	regs->r[TS_REG_SP] = emulated_word(saved + 8 * TS_REG_SP, 8);
	regs->r[TS_REG_LR] = emulated_word(saved + 8 * GREG_LR, 8);
}

bool emulated_is_return(unsigned long pc)
{
	const u32 blr = 0x4e800020;

	return emulated_word(pc, 4) == blr;
}
