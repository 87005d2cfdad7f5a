// SPDX-License-Identifier: GPL-2.0
/*
 * MIPS and its ABIs, as data. None has a frame record: s8 points at no fixed
 * place in a frame.
 */
#include "mips.h"

/* In the order of their trampolines in the vDSO. Only o32 has the second. */
enum { RT_FRAME, PLAIN_FRAME, NR_FRAME_KINDS };

#define TRAMPOLINE_SIZE	8
/* A frame begins with room for arguments, and an rt frame goes on with siginfo. */
#define PLAIN_CONTEXT	24
#define UCONTEXT	(PLAIN_CONTEXT + 128)

#define SIGFRAME(kind, sc_regs, sc_pc) {				\
	.regs = sc_regs, .pc = sc_pc, .slot_size = 8, .nr_regs = TS_NR_REGS, \
	.vdso_start = (kind) * TRAMPOLINE_SIZE, .vdso_size = TRAMPOLINE_SIZE, \
}

static const struct ts_sigframe sigframes[][NR_FRAME_KINDS] = {
	[TS_MIPS_O32] = { SIGFRAME(RT_FRAME, UCONTEXT + 24 + 16, UCONTEXT + 24 + 8),
			  SIGFRAME(PLAIN_FRAME, PLAIN_CONTEXT + 16, PLAIN_CONTEXT + 8) },
	[TS_MIPS_N32] = { SIGFRAME(RT_FRAME, UCONTEXT + 24, UCONTEXT + 24 + 576) },
	[TS_MIPS_N64] = { SIGFRAME(RT_FRAME, UCONTEXT + 40, UCONTEXT + 40 + 576) },
};

static const u16 sigreturn_numbers[][NR_FRAME_KINDS] = {
	[TS_MIPS_O32] = { 4193, 4119 }, [TS_MIPS_N32] = { 6211 }, [TS_MIPS_N64] = { 5211 },
};

/*
 *	li	v0, 4193
 *	syscall
 *
 * The pc may be on either instruction or, during the system call, past both.
 */
static int match_trampoline(struct ts_code *code, unsigned long pc, bool interrupted)
{
	const u16 *numbers = sigreturn_numbers[mips_convention(code->abi)];
	unsigned int back, kind;

	if (!IS_ALIGNED(pc, 4))
		return TS_NO_MATCH;
	for (back = 0; back <= (interrupted ? TRAMPOLINE_SIZE : 0); back += 4)
		for (kind = 0; kind < code->abi->nr_sigframes; kind++)
			if (mips_fetch(code, pc - back) == LI_V0(numbers[kind]) &&
			    mips_fetch(code, pc - back + 4) == SYSCALL)
				return kind;
	return TS_NO_MATCH;
}

static int match_micromips(struct ts_code *code, unsigned long pc, bool interrupted)
{
	enum ts_mips_isa isa = mips_isa(code->abi);

	if (pc & MIPS_ISA_BIT && (isa == TS_MIPS_MICRO || isa == TS_MIPS_R6_MICRO))
		return 0;
	return TS_NO_MATCH;
}

static const struct ts_idiom idioms[] = {
	{ "microMIPS", TS_PLACE_UNSUPPORTED, match_micromips },
	{ "signal trampoline", TS_PLACE_TRAMPOLINE, match_trampoline },
	{}
};

static const struct ts_isa mips_and_mips16 = {
	.decode		= ts_arch_decode,
	.skip		= ts_arch_skip,
	.data_of	= ts_mips16_data_of,
	.guess_mode	= ts_mips16_guess_mode,
	.idioms		= idioms,
	.watched	= GENMASK_ULL(R_RA, R_SP),
	/* A call includes its delay slot. The last two lengths are MIPS16e's. */
	.call_lengths	= { 8, 4, 6, 2 },
	.align_shift	= 1,
	.mode_bits	= MIPS_ISA_BIT,
	.syscall_len	= 4,
	.clone_reach	= 8,
};

#define PRESERVED	(GENMASK_ULL(R_S7, R_S0) | GENMASK_ULL(R_S8, R_SP))

/* MIPS16e has its frame pointer in s1, and its stubs keep the return address in s2. */
#define ABI(convention, set) {						\
	.isa = &mips_and_mips16,					\
	.sigframes = sigframes[convention],				\
	.nr_sigframes = (convention) == TS_MIPS_O32 ? 2 : 1,		\
	.preserved = PRESERVED | ((convention) == TS_MIPS_O32 ? 0 : BIT_ULL(R_GP)), \
	.nr_dwarf = TS_NR_REGS,						\
	.extras = { R_S1, R_S2 },					\
	.eh_data = R_A1,						\
	.word = (convention) == TS_MIPS_O32 ? 4 : 8,			\
	.align = (convention) == TS_MIPS_O32 ? 8 : 16,			\
	.variant = (set) << 2 | (convention),				\
}
#define ABIS(set) \
	[set] = { ABI(TS_MIPS_O32, set), ABI(TS_MIPS_N32, set), ABI(TS_MIPS_N64, set) }

const struct ts_abi *ts_mips_abi(enum ts_mips_convention convention,
				 enum ts_mips_isa isa)
{
	static const struct ts_abi abis[][TS_MIPS_NR_CONVENTIONS] = {
		ABIS(TS_MIPS_CLASSIC), ABIS(TS_MIPS_MICRO), ABIS(TS_MIPS_OCTEON),
		ABIS(TS_MIPS_R6), ABIS(TS_MIPS_R6_MICRO),
	};

	return &abis[isa][convention];
}

const struct ts_abi *ts_elf_abi(const struct ts_abi *near, unsigned int machine, bool wide,
				u32 flags)
{
	if (machine != EM_MIPS)
		return NULL;
	return ts_mips_abi(wide ? TS_MIPS_N64 : flags & EF_MIPS_ABI2 ? TS_MIPS_N32 : TS_MIPS_O32,
			   mips_isa(near));
}
