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

#define ISA(frames) {							\
	.decode		= a32_decode,					\
	.skip		= a32_skip,					\
	.idioms		= idioms,					\
	.watched	= GENMASK_ULL(TS_REG_SP, TS_REG_FP),		\
	.call_lengths	= { 4, 2 },					\
	.align_shift	= 1,						\
	.mode_bits	= A32_THUMB,					\
	.mode_in_status	= A32_STATUS_THUMB,				\
	.syscall_len	= 2,						\
	.clone_reach	= 8,						\
	.record		= frames,					\
	.literal_pools	= true,						\
}

/* The records that the stock walk follows are those of -mapcs-frame. Thumb code has none. */
static const struct ts_isa without_records = ISA(TS_RECORD_NONE);
static const struct ts_isa with_records = ISA(TS_RECORD_BELOW);

#define SLOTS(fp) {							\
	0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12,			\
	[TS_REG_FP] = fp, [TS_REG_LR] = A32_LR, [TS_REG_SP] = A32_SP,	\
}
#define SIGFRAME(table, context) {					\
	.slots = table, .regs = (context) + UC_REGS, .pc = (context) + UC_REGS + 4 * A32_PC, \
	.slot_size = 4, .nr_regs = TS_NR_REGS,				\
}
#define SIGFRAMES(table) \
	{ [PLAIN_FRAME] = SIGFRAME(table, 0), [RT_FRAME] = SIGFRAME(table, SIGINFO_SIZE) }

static const u8 slots_r7[] = SLOTS(A32_THUMB_FP), slots_r11[] = SLOTS(A32_ARM_FP);
static const struct ts_sigframe sigframes_r7[] = SIGFRAMES(slots_r7);
static const struct ts_sigframe sigframes_r11[] = SIGFRAMES(slots_r11);

#define ABI(set, frames, fp) {						\
	.isa		= &(set),					\
	.sigframes	= frames,					\
	.nr_sigframes	= 2,						\
	.preserved	= (GENMASK(11, 4) & ~BIT(fp)) | BIT_ULL(TS_REG_FP) | BIT_ULL(TS_REG_SP), \
	.word		= 4,						\
	.align		= 8,						\
	.variant	= fp,						\
}

const struct ts_abi ts_a32_abi_r7 = ABI(without_records, sigframes_r7, A32_THUMB_FP);
const struct ts_abi ts_a32_abi_r11 = ABI(with_records, sigframes_r11, A32_ARM_FP);
