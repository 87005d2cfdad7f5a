// SPDX-License-Identifier: GPL-2.0
/*
 * Each CPU's walks, the switch, and starting and stopping.
 */
#include <linux/cpu.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <linux/vmalloc.h>

#include "kernel/kernel.h"
#include "kernel/subject.h"
#include "kernel/walk_trace.h"

/*
 * Walks are too large for the stack. Each context makes one at a time, and a
 * walk cannot be preempted, so one for each context will do.
 */
struct ts_cpu {
	struct ts_context contexts[PERF_NR_CONTEXTS];
};

static_assert(sizeof(struct ts_cpu) + sizeof(struct ts_stats) <
	      (IS_ENABLED(CONFIG_TRUESTACK_SMALL) ? SZ_64K - SZ_4K : SZ_256K));

bool ts_enable __read_mostly = true;
module_param_named(enable, ts_enable, bool, 0644);
MODULE_PARM_DESC(enable, "Use truestack's call chains, not the stock ones (default: Y)");

bool ts_ready __read_mostly;
struct ts_cache *ts_cache __read_mostly;
static enum cpuhp_state hotplug_state;
static DEFINE_PER_CPU(struct ts_cpu *, cpus);

static __always_inline struct ts_context *this_context(void)
{
	return &this_cpu_read(cpus)->contexts[interrupt_context_level()];
}

/*
 * Whether a walk may start here. perf and tracefs each keep out of their own
 * walks, but an event in the middle of one's can ask for the other's.
 */
bool ts_enabled(void)
{
	bool idle;

	if (!ts_is_on() || !ts_in_scope(current))
		return false;
	preempt_disable_notrace();
	idle = !this_context()->busy;
	preempt_enable_notrace();
	return idle;
}

#if defined(CONFIG_KPROBES) && !defined(MODULE)
/*
 * While a kprobe steps an instruction, all but x86 take any fault for that
 * instruction's, and resume at the probe. On POWER a sample can come then. So
 * a walk runs in the state of a kprobe's handler, whose faults are its own.
 */
static void suspend_kprobe(struct ts_context *context)
{
	if (likely(!kprobe_running()))
		return;
	context->kprobe_status = get_kprobe_ctlblk()->kprobe_status;
	get_kprobe_ctlblk()->kprobe_status = KPROBE_HIT_ACTIVE;
}

static void resume_kprobe(const struct ts_context *context)
{
	if (unlikely(kprobe_running()))
		get_kprobe_ctlblk()->kprobe_status = context->kprobe_status;
}
#else
/* The state of kprobes is not exported. */
static void suspend_kprobe(struct ts_context *context) { }
static void resume_kprobe(const struct ts_context *context) { }
#endif

/* Start a walk that writes to the free part of @ctx. */
struct ts_walk *ts_sample_begin(struct perf_callchain_entry_ctx *ctx)
	__acquires(RCU)
{
	struct ts_context *context;
	struct ts_walk *walk;

	/* BPF programs can ask for a chain with preemption on. */
	preempt_disable_notrace();
	context = this_context();
	context->busy = true;
	barrier();
	if (trace_truestack_walk_enabled())
		ts_trace_begin();
	ts_context_enter(context);
	context->marked = ctx->contexts;
	suspend_kprobe(context);

	walk = &context->walk;
	walk->out = ctx->entry->ip + ctx->entry->nr;
	walk->out_end = walk->out;
	if (!ctx->contexts_maxed && ctx->nr < ctx->max_stack)
		walk->out_end += ctx->max_stack - ctx->nr;
	return walk;
}

void ts_sample_end(struct ts_walk *walk, struct perf_callchain_entry_ctx *ctx,
		   enum ts_end end)
	__releases(RCU)
{
	unsigned int frames = walk->out - (ctx->entry->ip + ctx->entry->nr);

	ctx->entry->nr += frames;
	ctx->nr += frames;

	ts_count(end, 1);
	ts_count(TS_STAT_FRAMES, frames);
	if (walk->nr_records)
		ts_count(TS_STAT_RECORD_FRAMES, walk->nr_records);
	if (walk->capped)
		ts_count(TS_STAT_CAPPED_WALKS, 1);
	if (walk->nr_scans) {
		ts_count(TS_STAT_SCANS, walk->nr_scans);
		ts_count(TS_STAT_DECODED, TS_WALK_BUDGET - walk->budget);
		ts_charge_scans(ts_context_of(walk));
	}
	if (trace_truestack_walk_enabled())
		ts_trace_end(walk, end, frames);
	resume_kprobe(ts_context_of(walk));
	ts_context_leave(ts_context_of(walk));
	barrier();
	ts_context_of(walk)->busy = false;
	preempt_enable_notrace();
}

/* A user chain is left to the stock walker. */
void ts_sample_declined(void)
{
	ts_count(TS_STAT_STOCK_WALKS, 1);
	trace_truestack_walk("stock", true, false, 0, 0);
}

/* Runs before the CPU does. An offline CPU keeps its memory. */
static int prepare_cpu(unsigned int cpu)
{
	if (!per_cpu(cpus, cpu))
		per_cpu(cpus, cpu) = vzalloc_node(sizeof(struct ts_cpu), cpu_to_node(cpu));
	return per_cpu(cpus, cpu) ? 0 : -ENOMEM;
}

/* On Debian's 5.10, setting up a dynamic state of this phase calls nothing for the online CPUs. */
static int prepare_online_cpus(void)
{
	unsigned int cpu;
	int err = 0;

	cpus_read_lock();
	for_each_online_cpu(cpu)
		err = err ?: prepare_cpu(cpu);
	cpus_read_unlock();
	return err;
}

static void free_memory(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		vfree(per_cpu(cpus, cpu));
	vfree(ts_cache);
}

static int __init ts_init(void)
{
	int err;

	ts_cache = vzalloc(sizeof(*ts_cache));
	if (!ts_cache)
		return -ENOMEM;
	err = cpuhp_setup_state_nocalls(CPUHP_BP_PREPARE_DYN, "perf/truestack:prepare",
					prepare_cpu, NULL);
	if (err < 0)
		goto free;
	hotplug_state = err;

	err = prepare_online_cpus() ?: ts_stats_init();
	if (err)
		goto remove_state;
	err = ts_files_init();
	if (err)
		goto remove_stats;
	err = ts_memory_init();
	if (err)
		goto remove_files;
	err = ts_work_init();
	if (err)
		goto remove_memory;
	err = ts_image_init() ?: ts_attach();
	if (err)
		goto remove_work;
	/* A walk or a hook that sees this also sees all the rest. */
	smp_store_release(&ts_ready, true);
	ts_sessions_init();
	ts_demand_init();
	return 0;

remove_work:
	ts_work_exit();
remove_memory:
	ts_memory_exit();
remove_files:
	ts_files_exit();
remove_stats:
	ts_stats_exit();
remove_state:
	cpuhp_remove_state_nocalls(hotplug_state);
free:
	free_memory();
	return err;
}
module_init(ts_init);

/* The hook for exits is what lets a worker use an address space, so it goes last. */
static void __exit ts_exit(void)
{
	ts_sessions_exit();
	/* Setting a parameter can forget processes. */
	kernel_param_lock(THIS_MODULE);
	WRITE_ONCE(ts_ready, false);
	kernel_param_unlock(THIS_MODULE);
	ts_detach_most();
	ts_rescan_exit();
	ts_text_sync();
	ts_demand_exit();
	ts_detach();
	ts_work_exit();
	ts_demand_exit();
	ts_memory_exit();
	ts_files_exit();
	ts_stats_exit();
	cpuhp_remove_state_nocalls(hotplug_state);
	free_memory();
}
module_exit(ts_exit);

MODULE_DESCRIPTION("Exact call chains for perf and BPF");
MODULE_LICENSE("GPL");
MODULE_VERSION(TRUESTACK_VERSION);
