// SPDX-License-Identifier: GPL-2.0
/*
 * What the MIPS ABIs define of frames: preserved registers and signal frames.
 */
#include "mips.h"
#include "walk.h"

#define PRESERVED	(GENMASK_ULL(R_S7, R_S0) | GENMASK_ULL(R_S8, R_SP))

#define ABI(convention, isa) {						\
	.preserved = PRESERVED | ((convention) == TS_MIPS_O32 ? 0 : BIT_ULL(R_GP)), \
	.word = (convention) == TS_MIPS_O32 ? 4 : 8,			\
	.align = (convention) == TS_MIPS_O32 ? 8 : 16,			\
	.variant = (isa) << 2 | (convention),				\
}
#define ABIS(isa) \
	[isa] = { ABI(TS_MIPS_O32, isa), ABI(TS_MIPS_N32, isa), ABI(TS_MIPS_N64, isa) }

const struct ts_abi *ts_mips_abi(enum ts_mips_convention convention,
				 enum ts_mips_isa isa)
{
	static const struct ts_abi abis[][TS_MIPS_NR_CONVENTIONS] = {
		ABIS(TS_MIPS_CLASSIC), ABIS(TS_MIPS_MICRO), ABIS(TS_MIPS_OCTEON),
		ABIS(TS_MIPS_R6), ABIS(TS_MIPS_R6_MICRO),
	};

	return &abis[isa][convention];
}

/* In the order of their trampolines in the vDSO. Only o32 has the second. */
enum frame_kind { RT_FRAME, PLAIN_FRAME, NR_FRAME_KINDS };

#define TRAMPOLINE_SIZE	8
/* A frame begins with room for arguments, and an rt frame goes on with siginfo. */
#define PLAIN_CONTEXT	24
#define UCONTEXT	(PLAIN_CONTEXT + 128)

/**
 * struct signal_frame - a kind of signal frame
 * @syscall: the number of the system call that ends it, or 0 if there is none
 * @regs: from the stack pointer at the trampoline to sc_regs, of 64 bits each
 * @pc: likewise to sc_pc
 */
struct signal_frame {
	u16 syscall;
	u16 regs;
	u16 pc;
};

static const struct signal_frame signal_frames[][NR_FRAME_KINDS] = {
	[TS_MIPS_O32] = { { 4193, UCONTEXT + 24 + 16, UCONTEXT + 24 + 8 },
			  { 4119, PLAIN_CONTEXT + 16, PLAIN_CONTEXT + 8 } },
	[TS_MIPS_N32] = { { 6211, UCONTEXT + 24, UCONTEXT + 24 + 576 } },
	[TS_MIPS_N64] = { { 5211, UCONTEXT + 40, UCONTEXT + 40 + 576 } },
};

/* Return: the kind of frame whose trampoline starts at @addr, or -1. */
static int trampoline_at(struct ts_code *code, unsigned long addr)
{
	const struct signal_frame *frames = signal_frames[mips_convention(code->abi)];
	unsigned long known = code->walk->sigtramp;
	int kind;

	for (kind = 0; kind < NR_FRAME_KINDS && frames[kind].syscall; kind++) {
		/* The vDSO's page may not have been touched yet. */
		if (known && addr == known + kind * TRAMPOLINE_SIZE)
			return kind;
		if (mips_fetch(code, addr) == LI_V0(frames[kind].syscall) &&
		    mips_fetch(code, addr + 4) == SYSCALL)
			return kind;
	}
	return -1;
}

bool ts_arch_special(struct ts_code *code, unsigned long pc, struct ts_rule *rule)
{
	enum ts_mips_isa isa = mips_isa(code->abi);
	unsigned int back, reach;
	int kind;

	if (pc & TS_PC_MODE && (isa == TS_MIPS_MICRO || isa == TS_MIPS_R6_MICRO)) {
		*rule = (struct ts_rule){ .kind = TS_RULE_UNSUPPORTED };
		return true;
	}
	if (!IS_ALIGNED(pc, 4))
		return false;

	/* The pc may be on either instruction or, during the system call, past both. */
	reach = code->walk->frame.interrupted ? TRAMPOLINE_SIZE : 0;
	for (back = 0; back <= reach; back += 4) {
		kind = trampoline_at(code, pc - back);
		if (kind >= 0) {
			*rule = (struct ts_rule){ .kind = TS_RULE_SIGNAL, .bias = kind };
			return true;
		}
	}
	return false;
}

/*
 * The end of o32's first trampoline is the start of its second. A system call
 * shows in the registers: it does not save at.
 */
static bool is_in_rt_sigreturn(const struct ts_walk *walk,
			       const struct signal_frame *frames)
{
	return walk->frame.interrupted && !(walk->valid & BIT_ULL(R_AT)) &&
	       walk->regs[R_V0] == frames[RT_FRAME].syscall;
}

bool ts_arch_cross_signal(struct ts_walk *walk, int kind)
{
	const struct signal_frame *frame = signal_frames[mips_convention(walk->abi)];
	unsigned long sp = walk->frame.sp;
	unsigned int reg, i;
	u64 pc, saved[8];

	frame += is_in_rt_sigreturn(walk, frame) ? RT_FRAME : kind;
	if (!IS_ALIGNED(sp, sizeof(pc)) ||
	    !walk->memory->read_stack(walk, sp + frame->pc, &pc, sizeof(pc)))
		return false;
	for (reg = 0; reg < TS_NR_REGS; reg += ARRAY_SIZE(saved)) {
		if (!walk->memory->read_stack(walk, sp + frame->regs + reg * sizeof(*saved),
					      saved, sizeof(saved)))
			return false;
		for (i = 0; i < ARRAY_SIZE(saved); i++)
			walk->regs[reg + i] = saved[i];
	}
	ts_frame_interrupt(walk, pc, GENMASK_ULL(TS_NR_REGS - 1, 0));
	return true;
}

/* No MIPS ABI has a frame record: s8 points at no fixed place in a frame. */
bool ts_arch_record(const struct ts_walk *walk, enum ts_evidence evidence,
		    struct ts_rule *rule)
{
	return false;
}
