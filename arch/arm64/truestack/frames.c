// SPDX-License-Identifier: GPL-2.0
/*
 * A64 and its ABI, as data.
 */
#include "a64.h"

/* From the stack pointer at the trampoline to uc_mcontext.regs. */
#define SIGINFO_SIZE		128
#define UC_MCONTEXT		176
#define SIGFRAME_REGS		(SIGINFO_SIZE + UC_MCONTEXT + 8)

/*
 *	mov	x8, #139
 *	svc	#0
 *
 * The pc may be on either instruction or, during the system call, past both.
 */
static int match_trampoline(struct ts_code *code, unsigned long pc, bool interrupted)
{
	u32 w = a64_fetch(code, pc);

	if (w == A64_SVC_0)
		pc -= 4;
	else if (interrupted && w != A64_MOV_X8(A64_NR_RT_SIGRETURN))
		pc -= 8;
	if (a64_fetch(code, pc) != A64_MOV_X8(A64_NR_RT_SIGRETURN) ||
	    a64_fetch(code, pc + 4) != A64_SVC_0)
		return TS_NO_MATCH;
	return 0;
}

static const struct ts_idiom idioms[] = {
	{ "signal trampoline", TS_PLACE_TRAMPOLINE, match_trampoline },
	{}
};

static const struct ts_isa a64 = {
	.decode		= ts_arch_decode,
	.skip		= ts_arch_skip,
	.idioms		= idioms,
	.watched	= GENMASK_ULL(TS_REG_SP, TS_REG_FP),
	.call_lengths	= { 4 },
	.align_shift	= 2,
	.syscall_len	= 4,
	.clone_reach	= 8,
	.record		= TS_RECORD_ANYWHERE,
};

static const struct ts_sigframe sigframe = {
	.regs		= SIGFRAME_REGS,
	.pc		= SIGFRAME_REGS + 8 * TS_NR_REGS,
	.slot_size	= 8,
	.nr_regs	= TS_NR_REGS,
	.vdso_size	= 8,
};

const struct ts_abi ts_arm64_abi = {
	.isa		= &a64,
	.sigframes	= &sigframe,
	.nr_sigframes	= 1,
	.preserved	= GENMASK_ULL(TS_REG_FP, 19) | BIT_ULL(TS_REG_SP),
	.nr_dwarf	= TS_NR_REGS,
	.extras		= { 19 },
	.eh_data	= 1,
	.word		= 8,
	.align		= 16,
};

const struct ts_abi *ts_elf_abi(const struct ts_abi *near, unsigned int machine, bool wide,
				u32 flags)
{
	if (IS_ENABLED(CONFIG_COMPAT) && machine == EM_ARM)
		return &ts_a32_abi;
	return machine == EM_AARCH64 && wide ? &ts_arm64_abi : NULL;
}
