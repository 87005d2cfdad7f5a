// SPDX-License-Identifier: GPL-2.0
/*
 * Kernel chains on arm64.
 *
 * The kernel keeps frame records, and they are right at every return address.
 * Only an interrupted frame, which may have no record yet or any more, needs
 * a rule: the first one, and the one above each exception.
 */
#include <linux/efi.h>
#include <linux/kallsyms.h>
#include <linux/sched/task_stack.h>
#include <asm/efi.h>
#include <asm/sections.h>
#include <asm/stacktrace.h>

#include "kernel/kernel.h"

#define NR_STACKS	6
/* ftrace's call, which needs no record, ends within so much of a function. */
#define PATCHED_BYTES	(3 * AARCH64_INSN_SIZE)

/* A position on the stacks, which it uses up as it moves. */
struct cursor {
	struct unwind_state state;
	struct stack_info stacks[NR_STACKS];
};

/* These are kept off the stack, like the walks, to leave a scan its room. */
static DEFINE_PER_CPU(struct cursor, cursors[PERF_NR_CONTEXTS]);

static struct stack_info get_stack(unsigned int index)
{
	switch (index) {
	case 0:
		return stackinfo_get_task(current);
	case 1:
		return stackinfo_get_irq();
	case 2:
		return stackinfo_get_overflow();
	case 3:
		return in_nmi() ? stackinfo_get_sdei_normal() : stackinfo_get_unknown();
	case 4:
		return in_nmi() ? stackinfo_get_sdei_critical() : stackinfo_get_unknown();
	}
#ifdef CONFIG_EFI
	if (current_in_efi())
		return stackinfo_get_efi();
#endif
	return stackinfo_get_unknown();
}

bool ts_arch_on_stack(unsigned long addr, unsigned int len)
{
	struct stack_info stack;
	unsigned int i;

	for (i = 0; i < NR_STACKS; i++) {
		stack = get_stack(i);
		if (stackinfo_on_stack(&stack, addr, len))
			return true;
	}
	return false;
}

unsigned long ts_arch_kernel_return(const struct ts_walk *walk,
				    const struct ts_frame *caller)
{
	return ts_kernel_real_return(ptrauth_strip_kernel_insn_pac(caller->pc),
				     caller->fp);
}

/*
 * The link register often shows whether the interrupted function has made its record, at
 * a sixth of the cost of a scan. It has if that register is left from a call of its own. If
 * it is left from the call that came here, the record is the one that holds the same.
 *
 * Return: whether it does show that. If there is no record yet, @state moves to the caller.
 */
static bool leave_by_link(struct ts_walk *walk, const struct pt_regs *regs,
			  struct unwind_state *state)
{
	unsigned long link = ptrauth_strip_kernel_insn_pac(regs->regs[TS_REG_LR]);
	unsigned long size, offset, start, saved;
	const struct ts_insn *call;

	if (!is_kernel_text(regs->pc) || !is_kernel_text(link) ||
	    !kallsyms_lookup_size_offset(regs->pc, &size, &offset))
		return false;
	start = regs->pc - offset;
	call = ts_ask_call(walk, link);
	if (!call || !(call->flags & TS_INSN_DIRECT))
		return false;
	if (link - start <= size)
		return call->target != start && link - start > PATCHED_BYTES;
	if (call->target != start || !ts_read_word(walk, state->fp + sizeof(long), &saved))
		return false;
	if (ptrauth_strip_kernel_insn_pac(saved) != link)
		state->pc = link;
	return true;
}

/* Emit the frame at @regs, and move @state to its caller if a rule finds that. */
static enum ts_end leave_interrupted(struct ts_walk *walk, struct pt_regs *regs,
				     struct unwind_state *state)
{
	if (!ts_kernel_emit(walk, regs->pc))
		return TS_END_DEPTH;
	memcpy(walk->regs, &regs->user_regs, sizeof(walk->regs));
	ts_frame_interrupt(walk, regs->pc, GENMASK_ULL(TS_NR_REGS - 1, 0));

	state->fp = regs->regs[TS_REG_FP];
	state->pc = 0;
	if (!leave_by_link(walk, regs, state) && ts_kernel_find_caller(walk) && walk->frame.fp) {
		state->fp = walk->frame.fp;
		state->pc = walk->frame.pc;
	}
	return TS_END_NONE;
}

/* The entry code calls each handler with x29 pointing into its struct pt_regs. */
static struct pt_regs *exception_regs(const struct unwind_state *state)
{
	unsigned long regs = state->fp - offsetof(struct pt_regs, stackframe);

	if (state->pc < (unsigned long)__entry_text_start ||
	    state->pc >= (unsigned long)__entry_text_end)
		return NULL;
	return (struct pt_regs *)regs;
}

enum ts_end ts_arch_kernel_next(struct ts_walk *walk)
{
	struct unwind_state *state = &this_cpu_ptr(&cursors[interrupt_context_level()])->state;
	struct pt_regs *regs = exception_regs(state);
	struct ts_frame caller;

	if (state->pc && !ts_kernel_emit(walk, state->pc))
		return TS_END_DEPTH;
	if (state->fp == (unsigned long)&task_pt_regs(current)->stackframe)
		return TS_END_ROOT;
	if (regs) {
		if (ts_consume_stack(state, (unsigned long)regs, sizeof(*regs)))
			return TS_END_STACK_UNREADABLE;
		return user_mode(regs) ? TS_END_ROOT :
					 leave_interrupted(walk, regs, state);
	}

	if (unwind_next_frame_record(state))
		return TS_END_STACK_UNREADABLE;
	caller = (struct ts_frame){ .pc = state->pc, .fp = state->fp };
	state->pc = ts_arch_kernel_return(walk, &caller);
	return state->pc ? TS_END_NONE : TS_END_BAD_RETURN;
}

/*
 * A tracepoint fills in little more than a frame pointer. Its pc is the
 * return address in that very record, and so must not be emitted twice.
 */
static bool is_tracepoint(const struct pt_regs *regs)
{
	return regs->pstate == PSR_MODE_EL1h && !regs->regs[TS_REG_LR];
}

static struct unwind_state *start_at(unsigned long fp)
{
	struct cursor *at = this_cpu_ptr(&cursors[interrupt_context_level()]);
	unsigned int i;

	for (i = 0; i < NR_STACKS; i++)
		at->stacks[i] = get_stack(i);
	at->state = (struct unwind_state){ .fp = fp, .stacks = at->stacks, .nr_stacks = NR_STACKS };
	return &at->state;
}

enum ts_end ts_arch_kernel_start(struct ts_walk *walk, struct pt_regs *regs)
{
	struct unwind_state *state = start_at(regs->regs[TS_REG_FP]);

	walk->abi = &ts_arm64_abi;
	return is_tracepoint(regs) ? TS_END_NONE : leave_interrupted(walk, regs, state);
}
