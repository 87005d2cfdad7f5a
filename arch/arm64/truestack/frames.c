// SPDX-License-Identifier: GPL-2.0
/*
 * The frames that arm64's ABI defines: frame records and signal frames.
 */
#include "a64.h"
#include "walk.h"

/* From the stack pointer at the trampoline to uc_mcontext.regs. */
#define SIGINFO_SIZE		128
#define UC_MCONTEXT		176
#define SIGFRAME_REGS		(SIGINFO_SIZE + UC_MCONTEXT + 8)

const struct ts_abi ts_arm64_abi = {
	.preserved = GENMASK_ULL(TS_REG_FP, 19) | BIT_ULL(TS_REG_SP),
	.word = 8,
	.align = 16,
};

/* The pc may be on either instruction or, during the system call, past both. */
static bool is_sigreturn(struct ts_code *code, unsigned long pc)
{
	const u32 mov = A64_MOV_X8(A64_NR_RT_SIGRETURN);
	u32 w;

	/* The vDSO's page may not have been touched yet. */
	if (code->walk->sigtramp && pc - code->walk->sigtramp <= 8)
		return true;
	w = a64_fetch(code, pc);
	if (w == mov)
		return a64_fetch(code, pc + 4) == A64_SVC_0;
	if (w == A64_SVC_0)
		return a64_fetch(code, pc - 4) == mov;
	return code->walk->frame.interrupted &&
	       a64_fetch(code, pc - 4) == A64_SVC_0 && a64_fetch(code, pc - 8) == mov;
}

bool ts_arch_special(struct ts_code *code, unsigned long pc, struct ts_rule *rule)
{
	if (!is_sigreturn(code, pc))
		return false;
	*rule = (struct ts_rule){ .kind = TS_RULE_SIGNAL };
	return true;
}

bool ts_arch_cross_signal(struct ts_walk *walk, int kind)
{
	unsigned long regs = walk->frame.sp + SIGFRAME_REGS, pc;

	if (!ts_read_word(walk, regs + sizeof(walk->regs), &pc) ||
	    !walk->memory->read_stack(walk, regs, walk->regs, sizeof(walk->regs)))
		return false;
	ts_frame_interrupt(walk, pc, GENMASK_ULL(TS_NR_REGS - 1, 0));
	return true;
}

/*
 * A record at the very bottom of the frame can be nobody else's. Of code that
 * cannot be read, the ABI is all that is known, and it asks for records.
 */
bool ts_arch_record(const struct ts_walk *walk, enum ts_evidence evidence,
		    struct ts_rule *rule)
{
	const struct ts_frame *frame = &walk->frame;

	if (frame->fp < frame->sp || !frame->fp)
		return false;
	if (evidence == TS_EVIDENCE_NONE && !frame->loose &&
	    (frame->fp != frame->sp || frame->interrupted))
		return false;
	*rule = (struct ts_rule){
		.kind = TS_RULE_RECORD,
		.flags = TS_RULE_LOOSE,
		.sp = ts_sum(TS_REG_FP, 16),
		.ra = ts_word_at(TS_BASE_CFA, -8),
		.fp = ts_word_at(TS_BASE_CFA, -16),
	};
	return true;
}
