// SPDX-License-Identifier: GPL-2.0
/*
 * The frames that x86-64's ABI defines: rbp records and signal frames.
 */
#include "walk.h"
#include "x86.h"

/* From the stack pointer at the trampoline to uc_mcontext. */
#define UC_MCONTEXT	40
/* The most that two records of unreadable code may lie apart. */
#define RECORD_REACH	(1UL << 20)

const struct ts_abi ts_x86_abi = {
	.preserved = BIT(X86_RBX) | BIT(X86_RSP) | BIT(X86_RBP) |
		     GENMASK(X86_R15, X86_R12),
	.word = 8,
	.align = 16,
};

static bool is_sigreturn_call(struct ts_code *code, unsigned long pc)
{
	return x86_matches(code, pc, "\x0f\x05") &&
	       x86_syscall_number(code, pc) == X86_NR_RT_SIGRETURN;
}

/*
 * The pc may be on the move to rax or eax, on the syscall or, while that
 * runs, past it.
 */
bool ts_arch_special(struct ts_code *code, unsigned long pc, struct ts_rule *rule)
{
	if (!x86_matches(code, pc, "\x48\xc7\xc0\x0f\0\0\0\x0f\x05") &&
	    !x86_matches(code, pc, "\xb8\x0f\0\0\0\x0f\x05") &&
	    !is_sigreturn_call(code, pc) &&
	    !(code->walk->frame.interrupted && is_sigreturn_call(code, pc - 2)))
		return false;
	*rule = (struct ts_rule){ .kind = TS_RULE_SIGNAL };
	return true;
}

bool ts_arch_cross_signal(struct ts_walk *walk, int kind)
{
	/* The order of struct sigcontext. rip comes next. */
	static const u8 order[] = {
		X86_R8, X86_R9, X86_R10, X86_R11, X86_R12, X86_R13, X86_R14, X86_R15,
		X86_RDI, X86_RSI, X86_RBP, X86_RBX, X86_RDX, X86_RAX, X86_RCX, X86_RSP,
	};
	unsigned long addr = walk->frame.sp + UC_MCONTEXT, pc;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(order); i++, addr += 8)
		if (!ts_read_word(walk, addr, &walk->regs[order[i]]))
			return false;
	if (!ts_read_word(walk, addr, &pc))
		return false;
	ts_frame_interrupt(walk, pc, X86_ALL_REGS);
	return true;
}

/* Whether rbp starts a list of records that the callee, if any, was part of. */
static bool is_in_record_list(const struct ts_walk *walk)
{
	const struct ts_frame *frame = &walk->frame;
	unsigned long next;

	return (frame->interrupted || ts_rule_has_record(&walk->rule, walk->abi)) &&
	       frame->fp - frame->sp < RECORD_REACH &&
	       ts_read_word(walk, frame->fp, &next) &&
	       (frame->interrupted ? next - frame->fp - 1 < RECORD_REACH : true);
}

/* Most code uses rbp like any register, and it often points into the stack. */
bool ts_arch_record(const struct ts_walk *walk, enum ts_evidence evidence,
		    struct ts_rule *rule)
{
	if (evidence == TS_EVIDENCE_NONE || walk->frame.fp < walk->frame.sp ||
	    (evidence == TS_EVIDENCE_UNREADABLE && !is_in_record_list(walk)))
		return false;
	*rule = (struct ts_rule){
		.kind = TS_RULE_RECORD,
		.sp = ts_sum(X86_RBP, 16),
		.ra = ts_word_at(TS_BASE_CFA, -8),
		.fp = ts_word_at(TS_BASE_CFA, -16),
	};
	return true;
}
