// SPDX-License-Identifier: GPL-2.0
/*
 * Kernel chains on x86-64 with frame pointers.
 *
 * The kernel's unwinder follows rbp across stacks and trap frames. It misses
 * the caller of an interrupted function whose record is not in place, so we
 * add that.
 */
#include <asm/stacktrace.h>
#include <asm/unwind.h>

#include "regs.h"

/* These are kept off the stack, like the walks, to leave a scan its room. */
static DEFINE_PER_CPU(struct unwind_state, states[PERF_NR_CONTEXTS]);

bool ts_arch_on_stack(unsigned long addr, unsigned int len)
{
	struct stack_info info;

	return !get_stack_info((unsigned long *)addr, current, &info, NULL) &&
	       on_stack(&info, (void *)addr, len);
}

unsigned long ts_arch_kernel_return(const struct ts_walk *walk,
				    const struct ts_frame *caller)
{
	return ts_kernel_real_return(caller->pc, caller->sp - sizeof(long));
}

/* Return: false if the chain is full. */
static bool emit_missed_caller(struct ts_walk *walk, const struct pt_regs *regs)
{
	unsigned long pc = regs->ip;

	/* A kprobe's handlers see the pc after its int3. */
	if (walk->probe.addr && pc == walk->probe.addr + 1)
		pc--;
	x86_load_regs(walk, regs, pc);
	return !ts_kernel_find_caller(walk) || walk->frame.fp != regs->bp ||
	       ts_kernel_emit(walk, walk->frame.pc);
}

enum ts_end ts_arch_kernel_start(struct ts_walk *walk, struct pt_regs *regs)
{
	struct unwind_state *state = this_cpu_ptr(&states[interrupt_context_level()]);

	walk->abi = &ts_x86_abi;
	/* A tracepoint leaves the flags 0, and its frame in sp. */
	if (regs->flags & X86_EFLAGS_FIXED) {
		if (!ts_kernel_emit(walk, regs->ip) || !emit_missed_caller(walk, regs))
			return TS_END_DEPTH;
		unwind_start(state, current, regs, NULL);
	} else {
		unwind_start(state, current, NULL, (unsigned long *)regs->sp);
	}
	return TS_END_NONE;
}

enum ts_end ts_arch_kernel_next(struct ts_walk *walk)
{
	struct unwind_state *state = this_cpu_ptr(&states[interrupt_context_level()]);
	struct pt_regs *regs = unwind_get_entry_regs(state, NULL);
	unsigned long pc;

	if (unwind_done(state) || (regs && user_mode(regs)))
		return unwind_error(state) ? TS_END_STACK_UNREADABLE : TS_END_ROOT;
	pc = unwind_get_return_address(state);
	if (!pc)
		return TS_END_BAD_RETURN;
	if (!ts_kernel_emit(walk, pc) || (regs && !emit_missed_caller(walk, regs)))
		return TS_END_DEPTH;
	unwind_next_frame(state);
	return TS_END_NONE;
}
