// SPDX-License-Identifier: GPL-2.0
/*
 * Known paths through the kernel, for the kselftests. A write to a file in
 * debugfs, under truestack_selftest/, runs the scenario of that name.
 *
 * The tests know the functions named truestack_test_*, and who calls whom.
 */
#include <linux/debugfs.h>
#include <linux/hrtimer.h>
#include <linux/mutex.h>
#include <linux/sched.h>
#include <linux/timex.h>
#include <linux/uaccess.h>

#include "compat.h"
#include "kernel/machine.h"

#define CREATE_TRACE_POINTS
#include "kernel/selftest_trace.h"

/* A function that keeps its name and its frame. */
#define FRAME		noinline __noclone __used
/* One that no instrumentation gives a frame. */
#define FRAMELESS	FRAME notrace __no_sanitize_address __no_sanitize_coverage
#define no_tail_call()	barrier()

#define CALLS		1000
#define TIMER_NS	(100 * NSEC_PER_USEC)
/* The leaf gives up on a timer that is deferred to a thread. */
#define MAX_SPINS	10000000

/**
 * struct spin - one stay in the leaf
 * @timer: ends it early
 * @mode: of @timer
 * @nested: if set, @timer stays in the leaf itself, for that one's timer
 * @task: who spins
 * @limit: the most turns
 * @inside: the leaf is running
 * @done: @timer has come
 */
struct spin {
	struct hrtimer timer;
	enum hrtimer_mode mode;
	struct spin *nested;
	struct task_struct *task;
	unsigned int limit;
	bool inside;
	bool done;
};

static struct spin hard = { .mode = HRTIMER_MODE_REL_PINNED_HARD };
static struct spin soft = { .mode = HRTIMER_MODE_REL_PINNED_SOFT };
static struct spin soft_then_hard = { .mode = HRTIMER_MODE_REL_PINNED_SOFT, .nested = &hard };
static DEFINE_MUTEX(lock);

static const struct scenario {
	const char *name;
	struct spin *timed;
	bool irqs_off;
	bool faults;
} scenarios[] = {
	{ "calls" },
	{ "irqs_off", .irqs_off = true },
	{ "interrupt", &hard },
	{ "softirq", &soft },
	{ "nested", &soft_then_hard },
	{ "fault", .faults = true },
};

static FRAMELESS void truestack_test_leaf(struct spin *spin)
{
	unsigned int left = spin->limit;

	WRITE_ONCE(spin->inside, true);
	while (left-- && !READ_ONCE(spin->done))
		;
	WRITE_ONCE(spin->inside, false);
}

static FRAME void truestack_test_inner(struct spin *spin)
{
	/* On POWER a kprobe steps only what it cannot emulate, such as this. */
	ts_unemulated_insn();
	truestack_test_leaf(spin);
	no_tail_call();
}

static FRAME void truestack_test_outer(struct spin *spin)
{
	truestack_test_inner(spin);
	no_tail_call();
}

static FRAME void truestack_test_fire(void)
{
	trace_truestack_selftest(interrupt_context_level());
	no_tail_call();
}

static FRAME int truestack_test_store(char __user *to)
{
	int err = put_user(0, to);

	no_tail_call();
	return err;
}

static __always_inline void spin_until_timer(struct spin *spin)
{
	spin->task = current;
	spin->limit = MAX_SPINS;
	spin->done = false;
	hrtimer_start(&spin->timer, TIMER_NS, spin->mode);
	truestack_test_outer(spin);
	hrtimer_cancel(&spin->timer);
}

static FRAME enum hrtimer_restart truestack_test_timer(struct hrtimer *timer)
{
	struct spin *spin = container_of(timer, struct spin, timer);

	if (current != spin->task || !READ_ONCE(spin->inside)) {
		hrtimer_forward_now(timer, TIMER_NS);
		return HRTIMER_RESTART;
	}
	if (spin->nested)
		spin_until_timer(spin->nested);
	else
		truestack_test_fire();
	WRITE_ONCE(spin->done, true);
	return HRTIMER_NORESTART;
}

static __always_inline void call_often(void)
{
	struct spin brief = {};
	unsigned int i;

	for (i = 0; i < CALLS; i++) {
		brief.limit = i % 4;
		truestack_test_outer(&brief);
	}
}

static FRAME ssize_t truestack_test_write(struct file *file, const char __user *buf,
					  size_t len, loff_t *pos)
{
	const struct scenario *scenario = file->private_data;

	if (scenario->faults)
		return truestack_test_store((char __user *)buf) ?: len;

	mutex_lock(&lock);
	migrate_disable();
	if (scenario->irqs_off)
		local_irq_disable();
	if (scenario->timed)
		spin_until_timer(scenario->timed);
	else
		call_often();
	if (scenario->irqs_off)
		local_irq_enable();
	migrate_enable();
	mutex_unlock(&lock);
	return len;
}

static const struct file_operations scenario_fops = {
	.open = simple_open,
	.write = truestack_test_write,
};

static int __init ts_selftest_init(void)
{
	struct dentry *directory = debugfs_create_dir("truestack_selftest", NULL);
	const struct scenario *scenario;

	for (scenario = scenarios; scenario < scenarios + ARRAY_SIZE(scenarios); scenario++) {
		if (scenario->timed)
			ts_hrtimer_setup(&scenario->timed->timer, truestack_test_timer,
					 CLOCK_MONOTONIC, scenario->timed->mode);
		debugfs_create_file(scenario->name, 0200, directory, (void *)scenario,
				    &scenario_fops);
	}
	return 0;
}
late_initcall(ts_selftest_init);
