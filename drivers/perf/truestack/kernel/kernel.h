/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel layer: perf's entry points, the task and its memory, attachment
 * and statistics. It knows no instruction.
 *
 * All of it runs in any context, an NMI included: it takes no lock, allocates
 * nothing, never waits, and lets no read fault. Each architecture adds its
 * first registers in user.c, and its kernel stacks in kernel.c.
 */
#ifndef _TRUESTACK_KERNEL_H
#define _TRUESTACK_KERNEL_H

#include <linux/perf_event.h>
#include <linux/truestack.h>

#include "kernel/machine.h"
#include "walk/walk.h"

/* The counters. That of an &enum ts_end is at its own value. */
enum ts_stat {
	TS_STAT_USER_WALKS = TS_NR_ENDS,
	TS_STAT_KERNEL_WALKS,
	TS_STAT_STOCK_WALKS,
	TS_STAT_CAPPED_WALKS,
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

/* A mapping as it was read. */
struct ts_snapshot {
	unsigned long flags;
	unsigned long start;
	unsigned long end;
	unsigned long pgoff;
	struct anon_vma *anon_vma;
	struct file *file;
	struct address_space *mapping;
};

/**
 * struct ts_context - a walk, and what this layer keeps for it
 * @folio: the latest folio that it has read code from, or NULL
 * @page: and the page of it
 * @page_of: whose page that was
 * @page_index: and which
 * @idle_page: the latest page that it has read with ts_read_idle_page(), or 1
 * @scanning_since: the time of its first scan
 * @percent: the cap on scanning then
 * @kprobe_status: that of a kprobe which it has interrupted
 * @marked: its chain may hold context markers
 * @seen: the mapping that is being looked at
 * @later: a second look at it
 * @file_line: room for a line of a file, to compare a private copy with
 * @walk: the walk
 */
struct ts_context {
	struct folio *folio;
	struct page *page;
	const struct address_space *page_of;
	pgoff_t page_index;
	unsigned long idle_page;
	u64 scanning_since;
	unsigned int percent;
	unsigned int kprobe_status;
	bool marked;
	struct ts_snapshot seen;
	struct ts_snapshot later;
	unsigned long file_line[TS_CODE_LINE / sizeof(long)];
	struct ts_walk walk;
};

static inline struct ts_context *ts_context_of(struct ts_walk *walk)
{
	return container_of(walk, struct ts_context, walk);
}

/* A 32-bit kernel's usual function can wait for a writer. */
static inline time64_t ts_real_seconds(void)
{
	return IS_ENABLED(CONFIG_64BIT) ? ktime_get_real_seconds() : __ktime_get_real_seconds();
}

bool ts_enabled(void);
struct ts_walk *ts_sample_begin(struct perf_callchain_entry_ctx *ctx);
void ts_sample_end(struct ts_walk *walk, struct perf_callchain_entry_ctx *ctx,
		   enum ts_end end);

bool ts_may_scan(struct ts_walk *walk);
void ts_charge_scans(const struct ts_context *context);

/* The region has no private copy of a page. Its source is a &struct address_space. */
#define TS_REGION_PAGE_CACHE	TS_REGION_PRIVATE

void ts_find_mapping(struct ts_walk *walk, unsigned long addr, struct ts_region *region);
bool ts_page_is_untouched(unsigned long addr);
bool ts_read_idle_page(unsigned long addr, void *to, unsigned int len);
void ts_find_page(struct ts_walk *walk, unsigned long addr, struct ts_region *region);
bool ts_read_user_code(struct ts_walk *walk, const struct ts_region *region,
		       unsigned long addr, u8 *line);
bool ts_digest_region(struct ts_walk *walk, const struct ts_region *region, u64 *digest);
bool ts_read_user_word(struct ts_walk *walk, unsigned long addr, unsigned int size, u64 *word);

bool ts_user_wanted(struct pt_regs *regs);
void ts_user_chain(struct perf_callchain_entry_ctx *ctx, struct pt_regs *regs);

unsigned long ts_kernel_real_return(unsigned long pc, unsigned long frame);
unsigned long ts_kernel_traced_below(unsigned long pc, unsigned long sp);

bool ts_kernel_find_caller(struct ts_walk *walk);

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

/* Adapt the finished user chain in @ctx to perf's habits. The default does nothing. */
void ts_arch_user_end(struct perf_callchain_entry_ctx *ctx);

/**
 * ts_arch_kernel_start() - begin a kernel chain
 * @walk: a walk of kernel memory, with no ABI or frame yet
 * @regs: where it starts
 *
 * Return: why the chain ends, or %TS_END_NONE.
 */
enum ts_end ts_arch_kernel_start(struct ts_walk *walk, struct pt_regs *regs);

/* Go on by one frame, and emit what that finds. Return: likewise. */
enum ts_end ts_arch_kernel_next(struct ts_walk *walk);

/* Whether these bytes lie on a stack of the current task or CPU. */
bool ts_arch_on_stack(unsigned long addr, unsigned int len);

/* The real_return of kernel walks, usually through ts_kernel_real_return(). */
unsigned long ts_arch_kernel_return(const struct ts_walk *walk,
				    const struct ts_frame *caller);

#endif /* _TRUESTACK_KERNEL_H */
