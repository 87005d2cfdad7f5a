// SPDX-License-Identifier: GPL-2.0
/*
 * x86-64 and its ABI, as data.
 */
#include "x86.h"

enum { RT_FRAME, X32_FRAME };

/* Return: the kind of frame that a system call at @pc returns from, or %TS_NO_MATCH. */
static int sigreturn_at(struct ts_code *code, unsigned long pc)
{
	int nr = x86_matches(code, pc, "\x0f\x05") ? x86_syscall_number(code, pc) : -1;

	if (IS_ENABLED(CONFIG_X86_X32_ABI) && nr == X32_NR_RT_SIGRETURN)
		return X32_FRAME;
	return nr == X86_NR_RT_SIGRETURN ? RT_FRAME : TS_NO_MATCH;
}

/*
 *	mov	$15, %rax	(or %eax)
 *	syscall
 *
 * The pc may be on either instruction or, while the second runs, past it.
 */
static int match_trampoline(struct ts_code *code, unsigned long pc, bool interrupted)
{
	const u8 *first = ts_code_at(code, pc, 1);
	int kind = TS_NO_MATCH;

	if (first && *first == 0xb8)
		kind = sigreturn_at(code, pc + 5);
	else if (first && *first == 0x0f)
		kind = sigreturn_at(code, pc);
	else if (first && *first == 0x48 && x86_matches(code, pc, "\x48\xc7\xc0"))
		kind = sigreturn_at(code, pc + 7);
	return kind == TS_NO_MATCH && interrupted ? sigreturn_at(code, pc - 2) : kind;
}

static const struct ts_idiom idioms[] = {
	{ "signal trampoline", TS_PLACE_TRAMPOLINE, match_trampoline },
	{}
};

static const struct ts_isa x86_64 = {
	.decode		= ts_arch_decode,
	.skip		= ts_arch_skip,
	.idioms		= idioms,
	.watched	= BIT(X86_RSP) | BIT(X86_RBP),
	.call_lengths	= { 5, 6, 2, 3, 7, 4, 1, 8, 9, 10 },
	.syscall_len	= 2,
	.clone_reach	= 8,
	.record		= TS_RECORD_AT_TOP,
	.call_pushes	= true,
	.cold_sections	= true,
	.pushes_arguments = true,
};

/* As in struct sigcontext. */
static const u8 slots[] = {
	[X86_R8] = 0, 1, 2, 3, 4, 5, 6, 7,
	[X86_RDI] = 8, [X86_RSI] = 9, [X86_RBP] = 10, [X86_RBX] = 11,
	[X86_RDX] = 12, [X86_RAX] = 13, [X86_RCX] = 14, [X86_RSP] = 15,
};

/* @mcontext: from the stack pointer at the trampoline to uc_mcontext */
#define SIGFRAME(mcontext) {						\
	.slots = slots, .regs = mcontext, .pc = (mcontext) + 8 * ARRAY_SIZE(slots), \
	.slot_size = 8, .nr_regs = ARRAY_SIZE(slots),			\
}

static const struct ts_sigframe sigframes[] = {
	[RT_FRAME] = SIGFRAME(40), [X32_FRAME] = SIGFRAME(24),
};

static const u8 dwarf[] = {
	X86_RAX, X86_RDX, X86_RCX, X86_RBX, X86_RSI, X86_RDI, X86_RBP, X86_RSP,
	X86_R8, X86_R9, X86_R10, X86_R11, X86_R12, X86_R13, X86_R14, X86_R15,
};

/* The lazy resolver bases its frame on rbx. */
const struct ts_abi ts_x86_abi = {
	.isa		= &x86_64,
	.sigframes	= sigframes,
	.nr_sigframes	= ARRAY_SIZE(sigframes),
	.preserved	= BIT(X86_RBX) | BIT(X86_RSP) | BIT(X86_RBP) | GENMASK(X86_R15, X86_R12),
	.dwarf		= dwarf,
	.nr_dwarf	= ARRAY_SIZE(dwarf),
	.extras		= { X86_RBX },
	.eh_data	= X86_RDX,
	.word		= 8,
	.align		= 16,
};

const struct ts_abi *ts_elf_abi(const struct ts_abi *near, unsigned int machine, bool wide,
				u32 flags)
{
	if (IS_ENABLED(CONFIG_IA32_EMULATION) && machine == EM_386)
		return &ts_i386_abi;
	return machine == EM_X86_64 ? &ts_x86_abi : NULL;
}
