/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel layer: perf's entry points, tasks, mappings and files; when a table is
 * built and dropped; statistics. It knows no instruction.
 *
 * What a sample runs can be in an NMI: it takes no lock, allocates nothing, never
 * waits, and lets no read fault. Each architecture adds its first registers in
 * user.c, and its kernel stacks in kernel.c.
 */
#ifndef _TRUESTACK_KERNEL_H
#define _TRUESTACK_KERNEL_H

#include <linux/perf_event.h>
#include <linux/truestack.h>

#include "kernel/machine.h"
#include "walk/walk.h"
#include "kernel/process.h"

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
	TS_STAT_PARTS_BUILT,
	TS_STAT_PARTS_DROPPED,
	TS_STAT_BUILD_US,
	TS_STAT_FILES_REFUSED,
	TS_NR_STATS,
};

/* How much there is now of something. */
enum ts_gauge {
	TS_GAUGE_TABLES,
	TS_GAUGE_TABLE_BYTES,
	TS_GAUGE_PROCESSES,
	TS_NR_GAUGES,
};

struct ts_stats {
	unsigned long count[TS_NR_STATS];
};

DECLARE_PER_CPU(struct ts_stats, ts_stats);

static inline void ts_count(unsigned int stat, unsigned long n)
{
	this_cpu_add(ts_stats.count[stat], n);
}

extern atomic_long_t ts_gauges[TS_NR_GAUGES];

static inline long ts_gauge(enum ts_gauge gauge)
{
	return atomic_long_read(&ts_gauges[gauge]);
}

static inline void ts_gauge_add(enum ts_gauge gauge, long n)
{
	atomic_long_add(n, &ts_gauges[gauge]);
}

unsigned long ts_total(unsigned int stat);
int ts_stats_init(void);
void ts_stats_exit(void);

#ifdef MODULE
int ts_attach(void);
void ts_detach_most(void);
void ts_detach(void);
#else
static inline int ts_attach(void) { return 0; }
static inline void ts_detach_most(void) { }
static inline void ts_detach(void) { }
#endif

/**
 * struct ts_context - a walk, and what this layer keeps for it
 * @busy: the walk is under way
 * @marked: its chain may hold context markers
 * @percent: the cap on scanning when it began to
 * @kprobe_status: that of a kprobe which it has interrupted
 * @process: the address space
 * @map: its map, as the walk has found it
 * @head: the latest folio that it has read code from, with a reference, or NULL
 * @page: the page of that
 * @page_of: whose page it is
 * @page_index: and which
 * @orphan: a folio whose last reference is yet to be dropped, or NULL
 * @orphaned: in the list of those that have one
 * @idle_page: the latest page that has refused to be read at its user address, or 1
 * @scanning_since: the time of its first scan
 * @walk: the walk
 */
struct ts_context {
	bool busy;
	bool marked;
	unsigned int percent;
	unsigned int kprobe_status;
	const struct ts_process *process;
	const struct ts_map *map;
	struct page *head;
	struct page *page;
	const struct inode *page_of;
	pgoff_t page_index;
	struct page *orphan;
	struct llist_node orphaned;
	unsigned long idle_page;
	u64 scanning_since;
	struct ts_walk walk;
};

static inline struct ts_context *ts_context_of(struct ts_walk *walk)
{
	return container_of(walk, struct ts_context, walk);
}

/* main.c */
extern bool ts_enable, ts_ready;
extern struct ts_cache *ts_cache;

static __always_inline bool ts_is_ready(void)
{
	/* Pairs with the release in ts_init(). */
	return smp_load_acquire(&ts_ready);
}

static __always_inline bool ts_is_on(void)
{
	return READ_ONCE(ts_enable) && ts_is_ready();
}

bool ts_enabled(void);
struct ts_walk *ts_sample_begin(struct perf_callchain_entry_ctx *ctx);
void ts_sample_end(struct ts_walk *walk, struct perf_callchain_entry_ctx *ctx,
		   enum ts_end end);
void ts_sample_declined(void);

/* scope.c */
#ifdef CONFIG_CGROUPS
DECLARE_STATIC_KEY_FALSE(ts_has_scope);

bool __ts_in_scope(struct task_struct *task);
void ts_forget_out_of_scope(void);

/* Whether @task is in a cgroup that gets our chains. */
static __always_inline bool ts_in_scope(struct task_struct *task)
{
	return !static_branch_unlikely(&ts_has_scope) || __ts_in_scope(task);
}
#else
static inline bool ts_in_scope(struct task_struct *task) { return true; }
static inline void ts_forget_out_of_scope(void) { }
#endif

/**
 * struct ts_demand - whose chains are wanted
 * @following: some processes may be
 * @everyone: all are
 */
struct ts_demand {
	bool following;
	unsigned int everyone;
};

/* demand.c */
extern struct ts_demand ts_demand;

/* Whether the hooks have anything to do. A map can be made just as following stops. */
static inline bool ts_is_following(void)
{
	return READ_ONCE(ts_demand.following) || ts_gauge(TS_GAUGE_PROCESSES);
}

bool ts_chains_are_wanted(void);
bool ts_task_is_wanted(struct task_struct *task);
void ts_wish_map(void);
void ts_tidy_soon(void);
void ts_demand_init(void);
void ts_demand_exit(void);

/* rescan.c */
void ts_wish_scan(const struct ts_abi *abi, unsigned long pc, bool interrupted);
void ts_rescan_exit(void);

/* page.c */
bool ts_page_is_untouched(unsigned long addr);
bool ts_read_idle_page(unsigned long addr, void *to, unsigned int len);

/* text.c */
bool ts_read_user_code(struct ts_walk *walk, const struct ts_region *region,
		       unsigned long addr, u8 *line);
bool ts_read_user_word(struct ts_walk *walk, unsigned long addr, unsigned int size, u64 *word);
void ts_release_page(struct ts_context *context);
void ts_text_sync(void);

/* Between these two, the context's walk may read maps, tables and the current task's memory. */
static __always_inline void ts_context_enter(struct ts_context *context)
	__acquires(RCU)
{
	rcu_read_lock();
	pagefault_disable();
	context->idle_page = 1;
	ts_walk_begin(&context->walk);
	context->walk.cache = ts_cache;
	context->walk.period = jiffies / roundup_pow_of_two(4 * HZ);
}

static __always_inline void ts_context_leave(struct ts_context *context)
	__releases(RCU)
{
	if (unlikely(context->head))
		ts_release_page(context);
	pagefault_enable();
	rcu_read_unlock();
}

/* user.c */
extern const struct ts_memory ts_worker_memory;

bool ts_user_walk_begin(struct ts_walk *walk, const struct ts_abi *abi);
bool ts_user_wanted(struct pt_regs *regs);
void ts_user_chain(struct perf_callchain_entry_ctx *ctx, struct pt_regs *regs);

/* image.c */
#ifdef CONFIG_TRUESTACK_KERNEL_CHAINS
extern struct ts_process ts_kernel;

int ts_image_init(void);
bool ts_read_kernel_code(unsigned long addr, void *to, unsigned int len);
#else
static inline int ts_image_init(void) { return 0; }
#define ts_read_kernel_code(...)	false
#endif

/* chain.c */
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

/* Return: the ABI of the kernel's own code, and of most tasks. */
const struct ts_abi *ts_arch_native_abi(void);

/* Return: the ABI of the user code at @regs, or NULL to leave it to the kernel. */
const struct ts_abi *ts_arch_user_abi(struct pt_regs *regs);

/*
 * Whether user addresses lead into @mm, the current task's, and its page tables stay
 * while interrupts are off. An NMI can come in the middle of a switch of address space.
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
