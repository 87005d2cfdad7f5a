/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Between perf and the walker: the part that exists only in the kernel.
 */
#ifndef _TRUESTACK_SAMPLE_H
#define _TRUESTACK_SAMPLE_H

#include <linux/perf_event.h>
#include <linux/truestack.h>

#include "walk.h"

/* The counters. That of an &enum ts_end is at its own value. */
enum ts_stat {
	TS_STAT_USER_WALKS = TS_NR_ENDS,
	TS_STAT_KERNEL_WALKS,
	TS_STAT_STOCK_WALKS,
	TS_STAT_FRAMES,
	TS_STAT_RECORD_FRAMES,
	TS_STAT_SCANS,
	TS_STAT_DECODED,
	TS_NR_STATS,
};

struct ts_stats {
	unsigned long count[TS_NR_STATS];
};

DECLARE_PER_CPU(struct ts_stats, ts_stats);

static inline void ts_count(unsigned int stat, unsigned long n)
{
	this_cpu_add(ts_stats.count[stat], n);
}

int ts_stats_init(void);
void ts_stats_exit(void);

#ifdef MODULE
int ts_attach(void);
void ts_detach(void);
#else
static inline int ts_attach(void) { return 0; }
static inline void ts_detach(void) { }
#endif

bool ts_enabled(void);
struct ts_walk *ts_sample_begin(struct perf_callchain_entry_ctx *ctx,
				const struct ts_space_id *space);
void ts_sample_end(struct ts_walk *walk, struct perf_callchain_entry_ctx *ctx,
		   enum ts_end end);

bool ts_user_wanted(struct pt_regs *regs);
void ts_user_chain(struct perf_callchain_entry_ctx *ctx, struct pt_regs *regs);

unsigned long ts_kernel_real_return(unsigned long pc, unsigned long frame);
unsigned long ts_kernel_traced_below(unsigned long pc, unsigned long sp);

/* Return: false if the chain is full. */
static inline bool ts_kernel_emit(struct ts_walk *walk, unsigned long pc)
{
	if (walk->out == walk->out_end)
		return false;
	*walk->out++ = pc;
	return true;
}

/* Return: the ABI of the user code at @regs, or NULL to leave it to the kernel. */
const struct ts_abi *ts_arch_user_abi(struct pt_regs *regs);

/*
 * Whether user addresses lead into @mm, the current task's. An NMI can come
 * between the switch of address space and the switch of task.
 */
bool ts_arch_mm_is_loaded(struct mm_struct *mm);

/**
 * ts_arch_user_start() - load the first frame of a user chain
 * @walk: the walk. The architecture may also set pc_mask and sigtramp.
 * @regs: the user's registers
 */
void ts_arch_user_start(struct ts_walk *walk, struct pt_regs *regs);

/* With TS_PADS_CHAINS: adapt the finished user chain in @ctx to perf's habits. */
#ifdef TS_PADS_CHAINS
void ts_arch_user_end(struct perf_callchain_entry_ctx *ctx);
#else
static inline void ts_arch_user_end(struct perf_callchain_entry_ctx *ctx) { }
#endif

/**
 * ts_arch_kernel_chain() - write a kernel chain
 * @walk: a walk of kernel memory, with no ABI or frame yet
 * @regs: where it starts
 *
 * Return: why the chain ends.
 */
enum ts_end ts_arch_kernel_chain(struct ts_walk *walk, struct pt_regs *regs);

/* Whether these bytes lie on a stack of the current task or CPU. */
bool ts_arch_on_stack(unsigned long addr, unsigned int len);

/* The real_return of kernel walks, usually through ts_kernel_real_return(). */
unsigned long ts_arch_kernel_return(const struct ts_walk *walk,
				    const struct ts_frame *caller);

#endif /* _TRUESTACK_SAMPLE_H */
