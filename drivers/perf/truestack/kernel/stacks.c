// SPDX-License-Identifier: GPL-2.0
/*
 * The user stacks that the kernel takes other than by perf_callchain_user():
 * those of tracefs's userstacktrace, and perf's deferred chains.
 */
#include <linux/sched/task_stack.h>

#include "kernel/kernel.h"

#ifdef TRUESTACK_SAVES_STACKS

/* tracefs asks for half as many. */
#define MAX_SAVED	16

static_assert(sizeof(long) == sizeof(u64));

bool truestack_takes_user_stack(void)
{
	struct pt_regs *regs = task_pt_regs(current);

	return !(current->flags & PF_KTHREAD) && user_mode(regs) && ts_user_wanted(regs);
}

/* A chain in perf's form starts with its length, so @room words hold one entry less. */
static struct perf_callchain_entry *walk_into(void *words, unsigned int room)
{
	struct perf_callchain_entry_ctx ctx = { .entry = words, .max_stack = room - 1 };

	ctx.entry->nr = 0;
	ts_user_chain(&ctx, task_pt_regs(current));
	return ctx.entry;
}

unsigned int truestack_save_user_stack(unsigned long *store, unsigned int size)
{
	u64 words[1 + MAX_SAVED];
	const struct perf_callchain_entry *chain;

	chain = walk_into(words, 1 + min_t(unsigned int, size, MAX_SAVED));
	memcpy(store, chain->ip, chain->nr * sizeof(*store));
	return chain->nr;
}

#ifdef CONFIG_UNWIND_USER
#include <linux/unwind_user_types.h>

int truestack_unwind_user(struct unwind_stacktrace *trace, unsigned int max_entries)
{
	const struct perf_callchain_entry *chain;

	trace->nr = 0;
	if (!max_entries)
		return -EINVAL;
	chain = walk_into(trace->entries, max_entries);
	trace->nr = chain->nr;
	memmove(trace->entries, chain->ip, trace->nr * sizeof(*trace->entries));
	return 0;
}
#endif

#endif /* TRUESTACK_SAVES_STACKS */
