// SPDX-License-Identifier: GPL-2.0
/*
 * Kernel chains on MIPS.
 *
 * The kernel keeps no frame records, so every frame takes a rule. The entry
 * code is the exception: its stack pointer leads to a struct pt_regs.
 */
#include <linux/irq.h>
#include <linux/sched/task_stack.h>

#include "cpu.h"

/* A CPU's first function is called with room for four arguments. */
#define BOOT_ARGUMENTS	(4 * sizeof(long))

static bool is_within(unsigned long addr, const void *start, const void *end)
{
	return addr >= (unsigned long)start && addr < (unsigned long)end;
}

static void *this_irq_stack(void)
{
	return irq_stack[raw_smp_processor_id()];
}

static bool on_stack(const void *stack, unsigned long addr, unsigned int len)
{
	return is_within(addr, stack, stack + THREAD_SIZE - len + 1);
}

bool ts_arch_on_stack(unsigned long addr, unsigned int len)
{
	return on_stack(task_stack_page(current), addr, len) ||
	       on_stack(this_irq_stack(), addr, len);
}

/* The graph tracer notes where it replaced the return address, even that of a leaf. */
unsigned long ts_arch_kernel_return(const struct ts_walk *walk,
				    const struct ts_frame *caller)
{
	return ts_kernel_real_return(ts_kernel_traced_below(caller->pc, caller->sp), caller->sp);
}

/* Whether @pc is in code that an exception taken in the kernel can run. */
static bool is_entry_code(unsigned long pc)
{
	long fault_size = tlb_do_page_fault_1 - (const char *)tlb_do_page_fault_0;

	return is_within(pc, handle_int, handle_ri_rdhwr_tlbp) ||
	       is_within(pc, ret_from_exception, syscall_exit_partial) ||
	       is_within(pc, ret_from_irq, syscall_exit_partial) ||
	       is_within(pc, tlb_do_page_fault_0, tlb_do_page_fault_1 + fault_size);
}

static enum ts_end cross_exception(struct ts_walk *walk)
{
	unsigned long sp = walk->frame.sp;
	const struct pt_regs *regs;

	/* The first interrupt leaves the old stack pointer on its own stack. */
	if (sp == (unsigned long)this_irq_stack() + IRQ_STACK_START)
		sp = *(unsigned long *)sp;
	regs = (const struct pt_regs *)sp;
	if (regs == task_pt_regs(current))
		return TS_END_ROOT;
	if (!IS_ALIGNED(sp, sizeof(long)) || !ts_arch_on_stack(sp, sizeof(*regs)))
		return TS_END_STACK_UNREADABLE;
	/* The entry code pushed these registers on the stack that it found. */
	if (regs->regs[R_SP] != sp + sizeof(*regs))
		return TS_END_NO_RULE;
	mips_load_regs(walk, regs);
	return TS_END_NONE;
}

/* A return address enters the chain only once its code shows that it is one. */
static enum ts_end next_frame(struct ts_walk *walk, bool first)
{
	unsigned long top = (unsigned long)task_pt_regs(current);
	const struct ts_frame frame = walk->frame;
	enum ts_end end;

	if (is_entry_code(frame.pc))
		end = cross_exception(walk);
	else if (frame.sp == top && !frame.interrupted)
		end = TS_END_ROOT;
	else
		end = ts_walk_step(walk);

	if (first || frame.interrupted || is_entry_code(frame.pc) || frame.sp == top ||
	    walk->here.rule.kind < TS_RULE_NO_CALL)
		if (!ts_kernel_emit(walk, frame.pc))
			return TS_END_DEPTH;

	/* Above the last frame lie the user's registers, whatever a rule says. */
	if (end ? top - frame.sp <= BOOT_ARGUMENTS :
		  walk->frame.sp - top - 1 < sizeof(struct pt_regs))
		return TS_END_ROOT;
	return end;
}

enum ts_end ts_arch_kernel_next(struct ts_walk *walk)
{
	return next_frame(walk, false);
}

enum ts_end ts_arch_kernel_start(struct ts_walk *walk, struct pt_regs *regs)
{
	walk->abi = ts_arch_native_abi();
	if (regs->cp0_status) {
		mips_load_regs(walk, regs);
	} else {
		/* A tracepoint gives a return address and its stack pointer. */
		walk->frame = (struct ts_frame){
			.pc = regs->cp0_epc, .sp = regs->regs[R_SP]
		};
		walk->frame.pc = ts_arch_kernel_return(walk, &walk->frame);
	}
	return next_frame(walk, true);
}
