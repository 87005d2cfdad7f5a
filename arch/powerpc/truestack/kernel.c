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
#include "kernel/kernel.h"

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

static DEFINE_PER_CPU(struct cursor, cursors[PERF_NR_CONTEXTS]);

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
	return IS_ALIGNED(sp, 16) && validate_sp_size(sp, current, STACK_FRAME_MIN_SIZE);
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
	bool found;

	if (!ts_kernel_emit(walk, regs->nip))
		return TS_END_DEPTH;
	ts_frame_interrupt(walk, regs->nip, ppc_load_regs(walk, regs));
	found = ts_kernel_find_caller(walk);
	if (caller->calling) {
		ts_kernel_emit(walk, regs->link);
		found = ts_kernel_find_caller(walk);
	}
	if (!found || !is_frame(caller->sp))
		return TS_END_NONE;
	at->sp = caller->sp;
	return emit_return(walk, caller->pc);
}

static enum ts_end cross_interrupt(struct ts_walk *walk, struct pt_regs *regs,
				   struct cursor *at)
{
	if (user_mode(regs))
		return TS_END_ROOT;
	if (ts_context_of(walk)->marked)
		ts_kernel_emit(walk, PERF_CONTEXT_KERNEL);
	return move_to(at, regs->gpr[1]) ?: leave_interrupted(walk, regs, at);
}

enum ts_end ts_arch_kernel_next(struct ts_walk *walk)
{
	struct cursor *at = this_cpu_ptr(&cursors[interrupt_context_level()]);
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

enum ts_end ts_arch_kernel_start(struct ts_walk *walk, struct pt_regs *regs)
{
	struct cursor *at = this_cpu_ptr(&cursors[interrupt_context_level()]);
	struct ts_frame first = { regs->nip, regs->gpr[1] };

	walk->abi = &PPC_ABI_64;
	*at = (struct cursor){ .sp = first.sp };
	if (!is_frame(at->sp))
		return ts_kernel_emit(walk, regs->nip) ? TS_END_STACK_UNREADABLE :
							 TS_END_DEPTH;
	if (is_tracepoint(regs))
		return emit_return(walk, ts_arch_kernel_return(walk, &first));
	return leave_interrupted(walk, regs, at);
}
