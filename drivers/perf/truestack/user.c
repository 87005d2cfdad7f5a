// SPDX-License-Identifier: GPL-2.0
/*
 * User chains: access to the current process, and to what uprobes have hidden.
 */
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/uprobes.h>

#include "sample.h"

#define copy_words(type, buf, from, len, fault)				\
do {									\
	unsigned int __i;						\
									\
	for (__i = 0; __i < (len) / sizeof(type); __i++)		\
		unsafe_get_user(((type *)(buf))[__i],			\
				(const type __user *)(from) + __i, fault); \
} while (0)

/* Page faults are disabled, so a page that is not mapped now fails the read. */
static bool read_user(const struct ts_walk *walk, unsigned long addr, void *buf,
		      unsigned int len)
{
	const void __user *from = (const void __user *)addr;

	/* A stack on a tagged heap has tagged addresses. */
	if (untagged_addr(addr) > walk->peek_mask || !walk->peek_mask ||
	    !user_read_access_begin(from, len))
		return false;
	if (len % sizeof(long))
		copy_words(u32, buf, from, len, fault);
	else
		copy_words(unsigned long, buf, from, len, fault);
	user_read_access_end();
	return true;
fault:
	user_read_access_end();
	return false;
}

static const struct ts_memory user_memory = {
	.read_code = read_user,
	.read_stack = read_user,
};

#ifdef CONFIG_UPROBES
/*
 * A return probe leaves the address of a trampoline, which starts a page, and
 * notes the stack pointer at the probed function's entry.
 *
 * Up to Linux 6.12 a note is freed before it leaves the list, and we may have
 * come in between. So the list is read as memory that could hold anything.
 */
static unsigned long undo_return_probe(const struct ts_walk *walk,
				       const struct ts_frame *caller)
{
	unsigned long sp = caller->sp - (TS_CALL_PUSHES ? walk->abi->word : 0);
	const struct return_instance *ri = current->utask->return_instances;
	unsigned long stack, ra;
	unsigned int left;

	if (!PAGE_ALIGNED(caller->pc))
		return caller->pc;
	for (left = MAX_URETPROBE_DEPTH; ri && left; left--) {
		if (get_kernel_nofault(stack, &ri->stack) ||
		    get_kernel_nofault(ra, &ri->orig_ret_vaddr) ||
		    get_kernel_nofault(ri, (const struct return_instance **)&ri->next))
			break;
		if (stack == sp || (caller->loose && stack > sp))
			return ra & walk->pc_mask;
	}
	return caller->pc;
}

static const struct ts_memory probed_memory = {
	.read_code = read_user,
	.read_stack = read_user,
	.real_return = undo_return_probe,
};

static void see_through_uprobes(struct ts_walk *walk)
{
	const struct uprobe_task *utask = current->utask;
	const struct arch_uprobe *running;

	if (likely(!utask))
		return;
	if (utask->return_instances)
		walk->memory = &probed_memory;
	running = ts_running_uprobe(utask);
	if (running) {
		walk->probe.addr = walk->frame.pc;
		walk->probe.len = UPROBE_SWBP_INSN_SIZE;
		memcpy(walk->probe.bytes, &running->insn, UPROBE_SWBP_INSN_SIZE);
	}
	/* The probed instruction is being stepped in a copy. */
	if (utask->active_uprobe &&
	    walk->frame.pc - utask->xol_vaddr < UPROBE_XOL_SLOT_BYTES)
		walk->frame.pc += utask->vaddr - utask->xol_vaddr;
}
#else
static void see_through_uprobes(struct ts_walk *walk) { }
#endif

/* Return: false if the stock walker is to write this chain. */
bool ts_user_wanted(struct pt_regs *regs)
{
	if (ts_enabled() && ts_arch_user_abi(regs))
		return true;
	ts_count(TS_STAT_STOCK_WALKS, 1);
	return false;
}

void ts_user_chain(struct perf_callchain_entry_ctx *ctx, struct pt_regs *regs)
{
	/* No two processes have had one id at one time. Each exec is counted. */
	const struct ts_space_id space = { {
		current->mm ? current->group_leader->start_time : 0,
		(u64)current->self_exec_id << 32 | current->tgid,
	} };
	const struct ts_abi *abi = ts_arch_user_abi(regs);
	struct ts_walk *walk;

	if (!abi)
		return;
	walk = ts_sample_begin(ctx, &space);
	walk->memory = &user_memory;
	walk->abi = abi;
	if (current->mm && ts_arch_mm_is_loaded(current->mm)) {
		walk->peek_mask = GENMASK(__fls(TASK_SIZE_MAX - 1), 0);
		walk->stack_top = current->mm->start_stack;
	}
	ts_arch_user_start(walk, regs);
	see_through_uprobes(walk);
	ts_count(TS_STAT_USER_WALKS, 1);
	ts_sample_end(walk, ctx, ts_walk(walk));
	ts_arch_user_end(ctx);
}

#ifndef MODULE
bool truestack_callchain_user(struct perf_callchain_entry_ctx *ctx,
			      struct pt_regs *regs)
{
	if (!ts_user_wanted(regs))
		return false;
	ts_user_chain(ctx, regs);
	return true;
}
#endif
