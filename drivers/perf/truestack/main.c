// SPDX-License-Identifier: GPL-2.0
/*
 * Each CPU's unwinder, and the switch.
 */
#include <linux/cpuhotplug.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <linux/vmalloc.h>

#include "sample.h"

/*
 * Walks are too large for the stack. perf lets each context ask for one chain
 * at a time, and a walk cannot be preempted, so one for each context will do.
 * Scans have @decoded so many instructions while jiffies stood at @tick.
 * A walk that interrupts a kprobe keeps its status in @kprobe_status.
 */
struct ts_cpu {
	struct ts_unwinder unwinder;
	struct ts_walk walks[PERF_NR_CONTEXTS];
	unsigned int kprobe_status[PERF_NR_CONTEXTS];
	unsigned long tick;
	unsigned int decoded;
};

/*
 * A process can open many events that fire in one interrupt, and make each
 * walk spend its whole budget. This keeps scans to a share of a CPU's time.
 */
#define DECODED_PER_JIFFY	(2 * TS_WALK_BUDGET * DIV_ROUND_UP(MSEC_PER_SEC, HZ))

static_assert(sizeof(struct ts_cpu) + sizeof(struct ts_stats) <
	      (IS_ENABLED(CONFIG_TRUESTACK_SMALL) ? SZ_64K - SZ_4K : SZ_256K));

static bool enable __read_mostly = true;
module_param(enable, bool, 0644);
MODULE_PARM_DESC(enable, "Use truestack's call chains, not the stock ones (default: Y)");

static bool ready __read_mostly;
static enum cpuhp_state hotplug_state;
static DEFINE_PER_CPU(struct ts_cpu *, cpus);

bool ts_enabled(void)
{
	/* Pairs with the release in ts_init(). */
	return READ_ONCE(enable) && smp_load_acquire(&ready);
}

static bool is_same_tick(const struct ts_cpu *cpu)
{
	return time_in_range(jiffies, cpu->tick, cpu->tick);
}

#if defined(CONFIG_KPROBES) && !defined(MODULE)
/*
 * While a kprobe steps an instruction, all but x86 take any fault for that
 * instruction's, and resume at the probe. On POWER a sample can come then. So
 * a walk runs in the state of a kprobe's handler, whose faults are its own.
 */
static void suspend_kprobe(struct ts_cpu *cpu)
{
	if (likely(!kprobe_running()))
		return;
	cpu->kprobe_status[interrupt_context_level()] = get_kprobe_ctlblk()->kprobe_status;
	get_kprobe_ctlblk()->kprobe_status = KPROBE_HIT_ACTIVE;
}

static void resume_kprobe(const struct ts_cpu *cpu)
{
	if (unlikely(kprobe_running()))
		get_kprobe_ctlblk()->kprobe_status = cpu->kprobe_status[interrupt_context_level()];
}
#else
/* The state of kprobes is not exported. */
static void suspend_kprobe(struct ts_cpu *cpu) { }
static void resume_kprobe(const struct ts_cpu *cpu) { }
#endif

/* Start a walk of @space that writes to the free part of @ctx. */
struct ts_walk *ts_sample_begin(struct perf_callchain_entry_ctx *ctx,
				const struct ts_space_id *space)
{
	struct ts_walk *walk;
	struct ts_cpu *cpu;

	/* BPF programs can ask for a chain with preemption on. */
	preempt_disable_notrace();
	pagefault_disable();
	cpu = __this_cpu_read(cpus);
	walk = &cpu->walks[interrupt_context_level()];
	suspend_kprobe(cpu);

	memset(walk, 0, offsetof(struct ts_walk, regs));
	walk->pc_mask = ULONG_MAX;
	walk->marked = ctx->contexts;
	walk->out = ctx->entry->ip + ctx->entry->nr;
	walk->out_end = walk->out;
	if (!ctx->contexts_maxed && ctx->nr < ctx->max_stack)
		walk->out_end += ctx->max_stack - ctx->nr;

	ts_walk_begin(walk, &cpu->unwinder, space,
		      (u64)jiffies * DIV_ROUND_UP(MSEC_PER_SEC, HZ));
	if (unlikely(cpu->decoded >= DECODED_PER_JIFFY) && is_same_tick(cpu))
		walk->budget = 0;
	return walk;
}

static void charge(struct ts_cpu *cpu, unsigned int decoded)
{
	if (!is_same_tick(cpu)) {
		cpu->tick = jiffies;
		cpu->decoded = 0;
	}
	cpu->decoded += decoded;
	ts_count(TS_STAT_DECODED, decoded);
}

void ts_sample_end(struct ts_walk *walk, struct perf_callchain_entry_ctx *ctx,
		   enum ts_end end)
{
	unsigned int frames = walk->out - (ctx->entry->ip + ctx->entry->nr);
	struct ts_cpu *cpu = __this_cpu_read(cpus);

	ts_walk_finish(walk);
	ctx->entry->nr += frames;
	ctx->nr += frames;

	ts_count(end, 1);
	ts_count(TS_STAT_FRAMES, frames);
	if (walk->nr_records)
		ts_count(TS_STAT_RECORD_FRAMES, walk->nr_records);
	if (walk->nr_scans) {
		ts_count(TS_STAT_SCANS, walk->nr_scans);
		charge(cpu, TS_WALK_BUDGET - walk->budget);
	}
	resume_kprobe(cpu);
	pagefault_enable();
	preempt_enable_notrace();
}

/* Runs before the CPU does. An offline CPU keeps its unwinder. */
static int prepare_cpu(unsigned int cpu)
{
	if (!per_cpu(cpus, cpu))
		per_cpu(cpus, cpu) = vzalloc_node(sizeof(struct ts_cpu), cpu_to_node(cpu));
	return per_cpu(cpus, cpu) ? 0 : -ENOMEM;
}

static void free_unwinders(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		vfree(per_cpu(cpus, cpu));
}

static int __init ts_init(void)
{
	int err;

	err = cpuhp_setup_state(CPUHP_BP_PREPARE_DYN, "perf/truestack:prepare",
				prepare_cpu, NULL);
	if (err < 0)
		goto free;
	hotplug_state = err;

	err = ts_stats_init();
	if (err)
		goto remove_state;
	err = ts_attach();
	if (err)
		goto remove_stats;
	/* A walk that sees this also sees its CPU's unwinder. */
	smp_store_release(&ready, true);
	return 0;

remove_stats:
	ts_stats_exit();
remove_state:
	cpuhp_remove_state_nocalls(hotplug_state);
free:
	free_unwinders();
	return err;
}
module_init(ts_init);

static void __exit ts_exit(void)
{
	ts_detach();
	ts_stats_exit();
	cpuhp_remove_state_nocalls(hotplug_state);
	free_unwinders();
}
module_exit(ts_exit);

MODULE_DESCRIPTION("Exact call chains for perf and BPF");
MODULE_LICENSE("GPL");
