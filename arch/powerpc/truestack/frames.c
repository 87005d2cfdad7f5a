// SPDX-License-Identifier: GPL-2.0
/*
 * The Power ISA and its ABIs, as data.
 */
#include "ppc.h"

/* The general registers in a signal frame are followed by these. */
enum { GREG_NIP = 32, GREG_CTR = 35, GREG_LR };

/* A 64-bit trampoline calls the handler, then pops the frame made for that. */
enum { SIGFRAME_64, SIGFRAME_64_POPPED };
enum { SIGFRAME_32, SIGFRAME_32_RT };

#define CALLER_FRAME_64	128
#define CALLER_FRAME_32	64
#define SIGINFO_SIZE	128

static const u8 slots[] = {
	0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
	16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31,
	[TS_REG_LR] = GREG_LR, [PPC_REG_CTR] = GREG_CTR,
};

#define SIGFRAME(word, offset, start, size) {				\
	.slots = slots, .nr_regs = ARRAY_SIZE(slots), .slot_size = word, \
	.pointer = offset, .pc = GREG_NIP * (word),			\
	.vdso_start = start, .vdso_size = size,				\
}

/* The pointers are uc_mcontext.regs, sigcontext.regs and uc_regs. */
static const struct ts_sigframe sigframes_64[] = {
	[SIGFRAME_64]		= SIGFRAME(8, CALLER_FRAME_64 + 224, 0, 8),
	[SIGFRAME_64_POPPED]	= SIGFRAME(8, 224, 8, 8),
};

static const struct ts_sigframe sigframes_32[] = {
	[SIGFRAME_32]		= SIGFRAME(4, CALLER_FRAME_32 + 28, 0, 8),
	[SIGFRAME_32_RT]	= SIGFRAME(4, CALLER_FRAME_32 + 16 + SIGINFO_SIZE + 48, 12, 8),
};

/*
 *	bctrl			(64-bit only)
 *	addi	r1, r1, 128	(64-bit only)
 *	li	r0, 172
 *	sc
 *
 * The pc may be on any instruction or, during the system call, past them all.
 */
static int match_trampoline(struct ts_code *code, unsigned long pc, bool interrupted)
{
	u32 w = isa_fetch(code, pc);
	unsigned long at = pc;

	if (w == I_BCTRL)
		at += 8;
	else if (w == I_ADDI(TS_REG_SP, TS_REG_SP, CALLER_FRAME_64))
		at += 4;
	else if (w == I_SC)
		at -= 4;
	else if (!w || w == I_NOP)
		at -= 8;

	w = isa_fetch(code, at);
	if ((w != I_LI(0, ISA_NR_SIGRETURN) && w != I_LI(0, ISA_NR_RT_SIGRETURN)) ||
	    isa_fetch(code, at + 4) != I_SC)
		return TS_NO_MATCH;
	if (code->abi->word == 8)
		return at > pc ? SIGFRAME_64 : SIGFRAME_64_POPPED;
	return SI(w) == ISA_NR_SIGRETURN ? SIGFRAME_32 : SIGFRAME_32_RT;
}

/*
 * _savegpr0_30:	std	r30, -16(r1)
 * _savegpr0_31:	std	r31, -8(r1)
 *			std	r0, 16(r1)
 *			blr
 */
static int match_helper(struct ts_code *code, unsigned long pc, bool interrupted)
{
	return ppc_helper_end(code, pc) ? 0 : TS_NO_MATCH;
}

/*
 *	std	r3, 16(r9)	the landing pad, over the return address
 *	...
 *	add	r1, r1, r10
 *	blr
 */
static int match_eh_return(struct ts_code *code, unsigned long pc, bool interrupted)
{
	return ppc_is_before_eh_return(code, pc) ? 0 : TS_NO_MATCH;
}

static const struct ts_idiom idioms[] = {
	{ "signal trampoline", TS_PLACE_TRAMPOLINE, match_trampoline },
	{ "save or restore routine", TS_PLACE_HELPER, match_helper },
	{ "end of an exception", TS_PLACE_EH_RETURN, match_eh_return },
	{}
};

static const struct ts_isa power = {
	.decode		= ts_arch_decode,
	.skip		= ts_arch_skip,
	.idioms		= idioms,
	/* r0 carries the return address, and r2 marks entries and calls. */
	.watched	= GENMASK_ULL(2, 0) | BIT_ULL(TS_REG_FP) | BIT_ULL(TS_REG_LR),
	.call_lengths	= { 4 },
	.align_shift	= 2,
	.syscall_len	= 4,
	.clone_reach	= 40,
	.record		= TS_RECORD_BACK_CHAIN,
};

#define ABI(bits, order) {						\
	.isa = &power,							\
	.sigframes = sigframes_##bits,					\
	.nr_sigframes = ARRAY_SIZE(sigframes_##bits),			\
	.preserved = GENMASK_ULL(31, 14) | BIT_ULL(TS_REG_SP),		\
	.nr_dwarf = TS_REG_LR,						\
	.extras = { 30 },						\
	.eh_data = 4,							\
	.word = (bits) / 8,						\
	.align = 16,							\
	.link_slot = (bits) == 64 ? 16 : 4,				\
	.link_carrier = 0,						\
	.entry_reg = 12,						\
	.variant = order,						\
}

const struct ts_abi ts_ppc64le_abi = ABI(64, ISA_LITTLE_ENDIAN);
const struct ts_abi ts_ppc64_abi = ABI(64, ISA_BIG_ENDIAN);
const struct ts_abi ts_ppc32le_abi = ABI(32, ISA_LITTLE_ENDIAN);
const struct ts_abi ts_ppc32_abi = ABI(32, ISA_BIG_ENDIAN);

const struct ts_abi *ts_elf_abi(const struct ts_abi *near, unsigned int machine, bool wide,
				u32 flags)
{
	bool big = IS_ENABLED(CONFIG_CPU_BIG_ENDIAN);

	if (machine == EM_PPC64)
		return big ? &ts_ppc64_abi : &ts_ppc64le_abi;
	if (machine == EM_PPC)
		return big ? &ts_ppc32_abi : &ts_ppc32le_abi;
	return NULL;
}
