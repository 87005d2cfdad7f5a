// SPDX-License-Identifier: GPL-2.0
/*
 * i386 and its ABI, as data.
 */
#include "x86.h"

/* The trampoline of a plain frame first pops the signal's number. */
enum { RT_FRAME, PLAIN_FRAME, POPPED_FRAME };

#define MOV_LEN		5
#define INT_LEN		2

/*
 *	pop	%eax			mov	$173, %eax
 *	mov	$119, %eax		int	$0x80
 *	int	$0x80
 *
 * The pc may be on any of them or, during the system call, past the last.
 */
static int match_trampoline(struct ts_code *code, unsigned long pc, bool interrupted)
{
	static const u8 into[] = { 0, MOV_LEN, MOV_LEN + INT_LEN };
	unsigned int i;

	if (x86_matches(code, pc, "\x58\xb8\x77\0\0\0\xcd\x80"))
		return PLAIN_FRAME;
	for (i = 0; i < (interrupted ? ARRAY_SIZE(into) : 1); i++) {
		if (x86_matches(code, pc - into[i], "\xb8\xad\0\0\0\xcd\x80"))
			return RT_FRAME;
		if (interrupted && x86_matches(code, pc - into[i], "\xb8\x77\0\0\0\xcd\x80"))
			return POPPED_FRAME;
	}
	return TS_NO_MATCH;
}

/*
 * __x86.get_pc_thunk.bx:
 *	mov	(%esp), %ebx
 *	ret
 */
static int match_pc_thunk(struct ts_code *code, unsigned long pc, bool interrupted)
{
	return interrupted && (i386_pc_thunk(code, pc) >= 0 || i386_pc_thunk(code, pc - 3) >= 0) ?
	       0 : TS_NO_MATCH;
}

static const struct ts_idiom idioms[] = {
	{ "signal trampoline", TS_PLACE_TRAMPOLINE, match_trampoline },
	{ "pc thunk", TS_PLACE_HELPER, match_pc_thunk },
	{}
};

static const struct ts_isa ia32 = {
	.decode		= i386_decode,
	.skip		= i386_skip,
	.idioms		= idioms,
	.watched	= BIT(X86_RSP) | BIT(X86_RBP),
	.call_lengths	= { 5, 6, 2, 3, 7, 4, 1, 8 },
	.syscall_len	= INT_LEN,
	.clone_reach	= 12,
	.record		= TS_RECORD_AT_TOP,
	.call_pushes	= true,
	.cold_sections	= true,
	.pushes_arguments = true,
};

/* As in struct sigcontext_32, after the segment registers. */
static const u8 slots[] = {
	[X86_RDI] = 4, [X86_RSI] = 5, [X86_RBP] = 6, [X86_RSP] = 7,
	[X86_RBX] = 8, [X86_RDX] = 9, [X86_RCX] = 10, [X86_RAX] = 11,
};

/* @context: from the stack pointer at the trampoline to that structure */
#define SIGFRAME(context) {						\
	.slots = slots, .regs = context, .pc = (context) + 4 * 14,	\
	.slot_size = 4, .nr_regs = ARRAY_SIZE(slots),			\
}

static const struct ts_sigframe sigframes[] = {
	/* Three arguments, a siginfo, and the start of a ucontext */
	[RT_FRAME]	= SIGFRAME(12 + 128 + 20),
	[PLAIN_FRAME]	= SIGFRAME(4),
	[POPPED_FRAME]	= SIGFRAME(0),
};

const struct ts_abi ts_i386_abi = {
	.isa		= &ia32,
	.sigframes	= sigframes,
	.nr_sigframes	= ARRAY_SIZE(sigframes),
	.preserved	= GENMASK(X86_RDI, X86_RBX),
	.nr_dwarf	= X86_RDI + 1,
	.extras		= { X86_RBX },
	.eh_data	= X86_RDX,
	.word		= 4,
	.align		= 16,
	.args_on_stack	= true,
};
