// SPDX-License-Identifier: GPL-2.0
/*
 * An o32 or n64 program of release 2 or earlier under QEMU.
 */
#include "emulated.h"

#define NR_SIGACTION_O32	4067
#define NR_RT_SIGACTION_O32	4194
#define NR_RT_SIGACTION_N64	5013

enum { A1 = 5, A2 = 6, T7 = 15 };

const struct ts_abi *emulated_abi(const char *name)
{
	return ts_mips_abi(strstr(name, "64") ? TS_MIPS_N64 : TS_MIPS_O32, TS_MIPS_CLASSIC);
}

const struct ts_abi *emulated_registers(const struct ts_abi *abi, const void *env,
					struct registers *regs)
{
	unsigned int reg;

	for (reg = 0; reg < TS_NR_REGS; reg++)
		regs->r[reg] = abi->word == 8 ? ((const u64 *)env)[reg] : ((const u32 *)env)[reg];
	return abi;
}

/* The flags come first, and take a word. */
unsigned long emulated_handler(const struct ts_abi *abi, long nr, unsigned long action)
{
	if (nr != NR_SIGACTION_O32 && nr != NR_RT_SIGACTION_O32 && nr != NR_RT_SIGACTION_N64)
		return 0;
	return emulated_word(action + abi->word, abi->word);
}

/* With a siginfo in a1, a2 points at a ucontext, and otherwise at its sigcontext. */
void emulated_interrupted(const struct ts_abi *abi, const struct registers *handler,
			  struct registers *regs)
{
	const struct { u16 mcontext, regs, pc; } o32 = { 24, 16, 8 }, n64 = { 40, 0, 576 },
		*at = abi->word == 8 ? &n64 : &o32;
	unsigned long context = handler->r[A2] + (handler->r[A1] ? at->mcontext : 0);

	regs->pc = emulated_word(context + at->pc, 8);
	for (unsigned int reg = 0; reg < TS_NR_REGS; reg++)
		regs->r[reg] = emulated_word(context + at->regs + 8 * reg, 8);
}

bool emulated_has_delay_slot(unsigned long pc)
{
	enum { SPECIAL, REGIMM, J, BGTZ = 7, COP1 = 17, BEQL = 20, BGTZL = 23 };
	enum { JR = 8, JALR, COP1_BC = 8, REGIMM_NO_BRANCH = 0x0c };
	u32 word = emulated_word(pc, 4), function = FIELD_GET(GENMASK(5, 0), word);

	switch (FIELD_GET(GENMASK(31, 26), word)) {
	case SPECIAL:
		return function == JR || function == JALR;
	case REGIMM:
		return !(FIELD_GET(GENMASK(20, 16), word) & REGIMM_NO_BRANCH);
	case COP1:
		return FIELD_GET(GENMASK(25, 21), word) == COP1_BC;
	case J ... BGTZ:
	case BEQL ... BGTZL:
		return true;
	}
	return false;
}

/* A stub links only to say which stub it is. The resolver returns through t7. */
bool emulated_is_lazy_binding(const struct registers *regs, unsigned long ra)
{
	return regs->r[T7] == ra;
}

/* The last instruction of a return is its delay slot. */
bool emulated_is_return(unsigned long pc)
{
	const u32 jr_ra = 0x03e00008;

	return emulated_word(pc - 4, 4) == jr_ra;
}
