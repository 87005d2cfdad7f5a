// SPDX-License-Identifier: GPL-2.0
/*
 * AArch32 and its ABI, as data.
 */
#include "a32.h"

enum { PLAIN_FRAME, RT_FRAME };

#define SIGINFO_SIZE	128
/* From the start of a ucontext to its r0 */
#define UC_REGS		32

/* Return: the kind of frame that a system call at @pc returns from, or %TS_NO_MATCH. */
static int sigreturn_at(struct ts_code *code, unsigned long pc)
{
	if (pc & A32_THUMB ? a32_half(code, pc) >> 8 != T16_SVC >> 8 :
			     a32_word(code, pc) >> 24 != 0xef)
		return TS_NO_MATCH;
	switch (a32_syscall_number(code, pc)) {
	case A32_NR_SIGRETURN:
		return PLAIN_FRAME;
	case A32_NR_RT_SIGRETURN:
		return RT_FRAME;
	}
	return TS_NO_MATCH;
}

/*
 *	mov	r7, #119	(or 173)
 *	svc	#0
 *
 * The pc may be on either instruction or, during the system call, past both.
 */
static int match_trampoline(struct ts_code *code, unsigned long pc, bool interrupted)
{
	const int step = pc & A32_THUMB ? 2 : 4;
	int offset, kind = TS_NO_MATCH;

	for (offset = interrupted ? -step : step; offset <= 4 && kind == TS_NO_MATCH;
	     offset += step)
		kind = sigreturn_at(code, pc + offset);
	return kind;
}

/*
 * _Unwind_Resume() and its kin push all registers, and their callee unwinds those
 * very words, so the return address becomes that of one frame after another:
 *
 *	bl	__gnu_Unwind_Resume
 *	ldr	lr, [sp, #64]
 *	add	sp, #72
 */
static int match_unwinder(struct ts_code *code, unsigned long pc, bool interrupted)
{
	if (pc & A32_THUMB ?
		    t32_fetch(code, pc) == 0xf8dde040 && a32_half(code, pc + 4) == 0xb012 :
		    a32_word(code, pc) == 0xe59de040 && a32_word(code, pc + 4) == 0xe28dd048)
		return 0;
	return TS_NO_MATCH;
}

static const struct ts_idiom idioms[] = {
	{ "signal trampoline", TS_PLACE_TRAMPOLINE, match_trampoline },
	{ "exception unwinder", TS_PLACE_EH_RETURN, match_unwinder },
	{}
};

/* The records that the stock walk follows are those of -mapcs-frame. Thumb code has none. */
static const struct ts_isa a32 = {
	.decode		= a32_decode,
	.skip		= a32_skip,
	.data_of	= a32_data_of,
	.may_be_data	= a32_may_be_pool,
	.guess_mode	= a32_guess_mode,
	.idioms		= idioms,
	.watched	= GENMASK_ULL(TS_REG_SP, TS_REG_FP) | BIT(A32_ARM_FP),
	.call_lengths	= { 4, 2 },
	.align_shift	= 1,
	.mode_bits	= A32_THUMB,
	.mode_in_status	= A32_STATUS_THUMB,
	.syscall_len	= 2,
	.clone_reach	= 8,
	.record		= TS_RECORD_BELOW,
};

static const u8 slots[] = {
	0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12,
	[TS_REG_FP] = A32_THUMB_FP, [TS_REG_LR] = A32_LR, [TS_REG_SP] = A32_SP,
};

#define SIGFRAME(context) {						\
	.slots = slots, .regs = (context) + UC_REGS, .pc = (context) + UC_REGS + 4 * A32_PC, \
	.slot_size = 4, .nr_regs = TS_NR_REGS,				\
}

static const struct ts_sigframe sigframes[] = {
	[PLAIN_FRAME] = SIGFRAME(0), [RT_FRAME] = SIGFRAME(SIGINFO_SIZE),
};

static const u8 dwarf[] = {
	0, 1, 2, 3, 4, 5, 6, TS_REG_FP, 8, 9, 10, 11, 12, TS_REG_SP, TS_REG_LR
};

const struct ts_abi ts_a32_abi = {
	.isa		= &a32,
	.sigframes	= sigframes,
	.nr_sigframes	= ARRAY_SIZE(sigframes),
	.preserved	= GENMASK(6, 4) | GENMASK(11, 8) | BIT_ULL(TS_REG_FP) | BIT_ULL(TS_REG_SP),
	.dwarf		= dwarf,
	.nr_dwarf	= ARRAY_SIZE(dwarf),
	.extras		= { A32_ARM_FP },
	.eh_data	= 1,
	.word		= 4,
	.align		= 8,
};
