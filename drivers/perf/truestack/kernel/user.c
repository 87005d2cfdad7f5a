// SPDX-License-Identifier: GPL-2.0
/*
 * User chains: the current process, and what uprobes have hidden in it.
 */
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/uprobes.h>

#include "kernel/kernel.h"
#include "kernel/subject.h"

#define WISHED_WORDS	256

static void find_mapping(struct ts_walk *walk, unsigned long addr, struct ts_region *region)
{
	const struct ts_context *context = ts_context_of(walk);
	/* A stack on a tagged heap has tagged addresses. */
	unsigned long plain = ts_untagged(addr);

	if (unlikely(!walk->peek_mask || plain > walk->peek_mask)) {
		region->start = addr;
		region->size = 1;
		return;
	}
	if (!ts_map_region(context->process, context->map, plain, region)) {
		region->flags = TS_REGION_MEMORY;
		region->size = min(region->size, walk->peek_mask - region->start + 1);
	} else if (unlikely(plain != addr)) {
		*region = (struct ts_region){ plain, 1 };
	}
	region->start += addr - plain;
}

static void wish(struct ts_walk *walk, const struct ts_region *region, unsigned long addr,
		 enum ts_wish wish)
{
	unsigned long offset = addr + region->bias;

	if (wish == TS_WISH_PART)
		ts_file_wish(region->source, offset, TS_USEFUL);
	else if (!region->source || !ts_file_wish(region->source, offset, TS_LACKED))
		ts_wish_scan(walk->abi, addr, wish == TS_WISH_SCAN_INTERRUPTED);
}

/* For a caller that is only @ahead of the walk, a sketch will do. */
static void wish_for_code(struct ts_walk *walk, unsigned long addr, bool ahead)
{
	const struct ts_rule *rule = NULL;
	struct ts_region region = {};

	find_mapping(walk, addr, &region);
	if (ahead && region.table)
		rule = ts_table_find(region.table, addr + region.bias);
	if (region.source && !(rule && ts_rule_is_sketch(rule)))
		ts_file_wish(region.source, addr + region.bias, TS_LACKED);
}

/*
 * The walk has got no further than its current frame. A table may be able to help with that.
 * Where code keeps no records, the next sample would be cut a few callers further on, so
 * whatever looks like a return address there is wished for too.
 */
static noinline void wish_for_rest(struct ts_walk *walk, enum ts_end end)
{
	const struct ts_abi *abi = walk->abi;
	bool ahead = end == TS_END_BUDGET && ts_needs_rules(abi->isa);
	unsigned long word;
	unsigned int i;

	for (i = 0; ahead && i < WISHED_WORDS; i++) {
		ahead = ts_read_word(walk, walk->frame.sp + i * abi->word, &word);
		if (ahead && word >= TS_LOWEST_CODE)
			wish_for_code(walk, ts_call_address(abi, word), true);
	}
	wish_for_code(walk, ts_call_address(abi, walk->frame.pc) + walk->frame.interrupted, false);
}

#define WORKER_MEMORY \
	.find = find_mapping, .read_code = ts_read_user_code, .read_word = ts_read_user_word
#define USER_MEMORY	WORKER_MEMORY, .may_scan = ts_may_scan, .wish = wish

const struct ts_memory ts_worker_memory = { WORKER_MEMORY };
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

/* The old program's memory is gone, and the registers are still that program's. */
static bool is_between_programs(void)
{
	return unlikely(current->in_execve) && current->mm && !current->mm->end_code;
}

static bool has_map(void)
{
	bool found;

	rcu_read_lock();
	found = ts_process_find(current->mm);
	rcu_read_unlock();
	if (unlikely(!found) && current->mm)
		ts_wish_map();
	return found || !current->mm;
}

/* Return: false if the stock walker is to write this chain. */
bool ts_user_wanted(struct pt_regs *regs)
{
	if (ts_enabled() && ts_arch_user_abi(regs) && (is_between_programs() || has_map()))
		return true;
	ts_sample_declined();
	return false;
}

void __weak ts_arch_user_end(struct perf_callchain_entry_ctx *ctx)
{
}

/* Let @walk read the current task's memory. Return: false if that cannot be done now. */
bool ts_user_walk_begin(struct ts_walk *walk, const struct ts_abi *abi)
{
	struct ts_context *context = ts_context_of(walk);
	struct mm_struct *mm = current->mm;

	walk->memory = &user_memory;
	walk->abi = abi;
	context->process = ts_process_find(mm);
	context->map = context->process ? rcu_dereference(context->process->map) : NULL;
	if (!context->map || is_between_programs() || !ts_arch_mm_is_loaded(mm))
		return false;
	walk->process = context->process->secret + (unsigned long)abi;
	walk->peek_mask = ts_user_mask();
	walk->stack_top = mm->start_stack;
	return true;
}

void ts_user_chain(struct perf_callchain_entry_ctx *ctx, struct pt_regs *regs)
{
	const struct ts_abi *abi = ts_arch_user_abi(regs);
	struct ts_walk *walk;
	enum ts_end end;

	if (!abi)
		return;
	walk = ts_sample_begin(ctx);
	ts_user_walk_begin(walk, abi);
	ts_arch_user_start(walk, regs);
	see_through_uprobes(walk);
	ts_count(TS_STAT_USER_WALKS, 1);
	end = unlikely(ts_has_subjects()) ? ts_walk_mixed(walk) : ts_walk(walk);
	if (unlikely(end > TS_END_DEPTH) && walk->peek_mask)
		wish_for_rest(walk, end);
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
