// SPDX-License-Identifier: GPL-2.0
/*
 * User chains: the current process, and what uprobes have hidden in it.
 */
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/uprobes.h>

#include "kernel/kernel.h"

#define USER_MEMORY							\
	.find = ts_find_mapping, .read_code = ts_read_user_code,	\
	.read_word = ts_read_user_word, .may_scan = ts_may_scan

static const struct ts_memory user_memory = { USER_MEMORY };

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
	unsigned long sp = caller->sp - ts_call_bytes(walk->abi);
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
		if (stack == sp || (caller->inexact && stack > sp))
			return ra & walk->pc_mask;
	}
	return caller->pc;
}

static const struct ts_memory probed_memory = { USER_MEMORY, .real_return = undo_return_probe };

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

void __weak ts_arch_user_end(struct perf_callchain_entry_ctx *ctx)
{
}

/* No two processes have had one id at one time. Each exec is counted. */
static u64 name_process(const struct ts_abi *abi)
{
	return ts_mix(ts_mix(current->group_leader->start_time, (unsigned long)abi),
		      (u64)current->self_exec_id << 32 | current->tgid);
}

void ts_user_chain(struct perf_callchain_entry_ctx *ctx, struct pt_regs *regs)
{
	const struct ts_abi *abi = ts_arch_user_abi(regs);
	struct ts_walk *walk;
	enum ts_end end;

	if (!abi)
		return;
	walk = ts_sample_begin(ctx);
	walk->memory = &user_memory;
	walk->abi = abi;
	if (current->mm && ts_arch_mm_is_loaded(current->mm)) {
		walk->process = name_process(abi);
		walk->peek_mask = GENMASK(__fls(TASK_SIZE_MAX - 1), 0);
		walk->stack_top = current->mm->start_stack;
	}
	ts_arch_user_start(walk, regs);
	see_through_uprobes(walk);
	ts_count(TS_STAT_USER_WALKS, 1);
	end = ts_walk(walk);
	ts_sample_end(walk, ctx, walk->peek_mask || end == TS_END_DEPTH ? end : TS_END_BUSY);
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
