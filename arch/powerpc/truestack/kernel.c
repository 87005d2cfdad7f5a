// SPDX-License-Identifier: GPL-2.0
/*
 * Kernel chains on powerpc.
 *
 * The back chain is right at every return address. Only an interrupted frame,
 * which may not exist yet or have its return address in a register, needs a
 * rule: the first one, and the one above each interrupt.
 */
#include <linux/sched/task_stack.h>

#include "regs.h"
#include "sample.h"

/* The task's, two for interrupts, and three for emergencies. */
#define NR_STACKS	6

/**
 * struct cursor - a function's frame on the back chain
 * @sp: the frame
 * @switches: how often the chain has moved to another stack
 */
struct cursor {
	unsigned long sp;
	unsigned int switches;
};

bool ts_arch_on_stack(unsigned long addr, unsigned int len)
{
	return validate_sp_size(addr, current, len);
}

unsigned long ts_arch_kernel_return(const struct ts_walk *walk,
				    const struct ts_frame *caller)
{
	unsigned long pc = caller->pc;

	/* With plain -pg the tracer is called after the prologue. */
	if (!IS_ENABLED(CONFIG_MPROFILE_KERNEL) &&
	    !IS_ENABLED(CONFIG_ARCH_USING_PATCHABLE_FUNCTION_ENTRY))
		pc = ts_kernel_traced_below(pc, caller->sp);
	return ts_kernel_real_return(pc, caller->sp);
}

static unsigned long frame_word(unsigned long sp, unsigned int index)
{
	return READ_ONCE_NOCHECK(((unsigned long *)sp)[index]);
}

static bool same_stack(unsigned long a, unsigned long b)
{
	return (a ^ b) < THREAD_SIZE;
}

static bool is_frame(unsigned long sp)
{
	return IS_ALIGNED(sp, 16) && validate_sp(sp, current);
}

static enum ts_end move_to(struct cursor *at, unsigned long sp)
{
	if (!sp)
		return TS_END_ROOT;
	if (!is_frame(sp))
		return TS_END_STACK_UNREADABLE;
	if (same_stack(sp, at->sp) ? sp <= at->sp : ++at->switches >= NR_STACKS)
		return TS_END_NO_PROGRESS;
	at->sp = sp;
	return TS_END_NONE;
}

/* An interrupt's frame lies just below the one before, or on a new stack. */
static struct pt_regs *interrupt_regs(unsigned long sp)
{
	struct pt_regs *regs = (struct pt_regs *)(sp + STACK_INT_FRAME_REGS);
	unsigned long next = frame_word(sp, 0);

	if (!validate_sp_size(sp, current, STACK_USER_INT_FRAME_SIZE) ||
	    frame_word(sp, STACK_INT_FRAME_MARKER_LONGS) != STACK_FRAME_REGS_MARKER)
		return NULL;
	if (same_stack(sp, next) && next != sp + STACK_INT_FRAME_SIZE)
		return NULL;
	return READ_ONCE_NOCHECK(regs->gpr[1]) == next ? regs : NULL;
}

static enum ts_end emit_return(struct ts_walk *walk, unsigned long pc)
{
	if (!kernel_text_address(pc))
		return TS_END_BAD_RETURN;
	return ts_kernel_emit(walk, pc) ? TS_END_NONE : TS_END_DEPTH;
}

/* Emit the function at @regs, and its caller too if a rule finds that. */
static enum ts_end leave_interrupted(struct ts_walk *walk, struct pt_regs *regs,
				     struct cursor *at)
{
	const struct ts_frame *caller = &walk->frame;
	enum ts_end end;

	if (!ts_kernel_emit(walk, regs->nip))
		return TS_END_DEPTH;
	ts_frame_interrupt(walk, regs->nip, ppc_load_regs(walk, regs));
	end = ts_walk_step(walk);
	if (caller->calling) {
		ts_kernel_emit(walk, regs->link);
		end = ts_walk_step(walk);
	}
	if (end || !is_frame(caller->sp) || !kernel_text_address(caller->pc)) {
		walk->nr_records++;
		return TS_END_NONE;
	}
	at->sp = caller->sp;
	return emit_return(walk, caller->pc);
}

static enum ts_end cross_interrupt(struct ts_walk *walk, struct pt_regs *regs,
				   struct cursor *at)
{
	if (user_mode(regs))
		return TS_END_ROOT;
	if (walk->marked)
		ts_kernel_emit(walk, PERF_CONTEXT_KERNEL);
	return move_to(at, regs->gpr[1]) ?: leave_interrupted(walk, regs, at);
}

static enum ts_end next_frame(struct ts_walk *walk, struct cursor *at)
{
	struct pt_regs *regs = interrupt_regs(at->sp);
	unsigned long sp = at->sp;
	struct ts_frame caller;
	enum ts_end end;

	if (sp + STACK_INT_FRAME_REGS == (unsigned long)task_pt_regs(current))
		return TS_END_ROOT;
	if (regs)
		return cross_interrupt(walk, regs, at);

	end = move_to(at, frame_word(sp, 0));
	/* A function that switches stacks has a frame on each, and one caller. */
	if (end || !same_stack(sp, at->sp))
		return end;
	caller = (struct ts_frame){ frame_word(at->sp, STACK_FRAME_LR_SAVE), at->sp };
	return emit_return(walk, ts_arch_kernel_return(walk, &caller));
}

/* A tracepoint fills in only a return address, and that function's frame. */
static bool is_tracepoint(const struct pt_regs *regs)
{
	return !regs->link && !regs->trap;
}

enum ts_end ts_arch_kernel_chain(struct ts_walk *walk, struct pt_regs *regs)
{
	struct cursor at = { .sp = regs->gpr[1] };
	struct ts_frame first = { regs->nip, at.sp };
	enum ts_end end;

	walk->abi = &PPC_ABI_64;
	if (!is_frame(at.sp))
		return ts_kernel_emit(walk, regs->nip) ? TS_END_STACK_UNREADABLE :
							 TS_END_DEPTH;
	if (is_tracepoint(regs))
		end = emit_return(walk, ts_arch_kernel_return(walk, &first));
	else
		end = leave_interrupted(walk, regs, &at);
	while (!end)
		end = next_frame(walk, &at);
	return end;
}
