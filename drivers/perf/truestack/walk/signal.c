// SPDX-License-Identifier: GPL-2.0
/*
 * Signal frames, as each ABI describes them.
 */
#include "walk/parts.h"

/*
 * The vDSO's page may not have been touched yet, so its trampolines are known
 * by their address. During its system call, the pc is past the end of one.
 */
bool ts_in_vdso_trampoline(const struct ts_walk *walk, unsigned long pc, bool interrupted,
			   struct ts_rule *rule)
{
	const struct ts_abi *abi = walk->abi;
	unsigned long offset = pc - walk->sigtramp;
	int kind;

	if (!walk->sigtramp)
		return false;
	if (interrupted && walk->in_syscall && offset)
		offset -= abi->isa->syscall_len;
	for (kind = abi->nr_sigframes - 1; kind >= 0; kind--) {
		if (offset - abi->sigframes[kind].vdso_start <
		    abi->sigframes[kind].vdso_size + interrupted) {
			*rule = (struct ts_rule){ .kind = TS_RULE_SIGNAL, .bias = kind };
			return true;
		}
	}
	return false;
}

/* Move from a trampoline to the frame that the signal interrupted. Return: false if unreadable. */
bool ts_load_sigframe(struct ts_walk *walk, unsigned int kind)
{
	const struct ts_sigframe *frame;
	unsigned long base = walk->frame.sp, pc;
	unsigned int reg, slot, mode = walk->abi->isa->mode_in_status;
	unsigned long status;

	if (kind >= walk->abi->nr_sigframes)
		return false;
	frame = &walk->abi->sigframes[kind];
	if ((frame->pointer && !ts_read_word(walk, base + frame->pointer, &base)) ||
	    !ts_read_slot(walk, base + frame->pc, frame->slot_size, &pc))
		return false;
	if (mode) {
		if (!ts_read_slot(walk, base + frame->pc + frame->slot_size, frame->slot_size,
				  &status))
			return false;
		pc |= status & mode ? walk->abi->isa->mode_bits : 0;
	}
	for (reg = 0; reg < frame->nr_regs; reg++) {
		slot = frame->slots ? frame->slots[reg] : reg;
		if (!ts_read_slot(walk, base + frame->regs + slot * frame->slot_size,
				  frame->slot_size, &walk->regs[reg]))
			return false;
	}
	walk->in_syscall = false;
	ts_frame_interrupt(walk, pc, GENMASK_ULL(frame->nr_regs - 1, 0));
	return true;
}
