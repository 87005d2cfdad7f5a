// SPDX-License-Identifier: GPL-2.0
/*
 * The cap on the share of a CPU's time that scanning and building take.
 *
 * Each CPU owes for that time, and pays it off at the allowed share. Such work may
 * begin unless the debt is too old. So that scans and the building that is needed at
 * once cannot starve each other, each also has an account of its own, which is paid off
 * at half that share.
 */
#include <linux/moduleparam.h>
#include <linux/sched/clock.h>

#include "kernel/kernel.h"

/* A CPU that has been idle may scan its share of this much time at once. */
#define WINDOW_NS	(10LL * NSEC_PER_SEC)
/* No walk or part takes longer, but the clock runs on while a hypervisor has stopped the CPU. */
#define LONGEST_NS	NSEC_PER_SEC

static unsigned int scan_percent __read_mostly = 25;

enum account { SCANS, BUILDS, BOTH };

/* When each debt will be paid. An NMI can lose an update, which only forgives one walk. */
static DEFINE_PER_CPU(u64, paid_at[BOTH + 1]);

/* Debts were reckoned at the old share, and would outlast a low one by minutes. */
static int set_percent(const char *text, const struct kernel_param *param)
{
	unsigned int cpu, account;

	if (param_set_uint_minmax(text, param, 0, 100))
		return -EINVAL;
	for_each_possible_cpu(cpu)
		for (account = SCANS; account <= BOTH; account++)
			WRITE_ONCE(per_cpu(paid_at[account], cpu), 0);
	return 0;
}

static const struct kernel_param_ops percent_ops = { .set = set_percent, .get = param_get_uint };
module_param_cb(scan_percent, &percent_ops, &scan_percent, 0644);
MODULE_PARM_DESC(scan_percent, "The most of a CPU's time for reading code (default: 25)");

/* How old the whole debt may be for work to begin, or else that of the work's own account. */
static const struct {
	s64 both;
	s64 own;
} limits[] = {
	[TS_SPARE]	= { WINDOW_NS / 4, S64_MIN },
	[TS_NEARBY]	= { WINDOW_NS * 5 / 8, S64_MIN },
	[TS_USEFUL]	= { WINDOW_NS * 5 / 8, 0 },
	[TS_LACKED]	= { WINDOW_NS, WINDOW_NS / 4 },
	[TS_FIRST]	= { WINDOW_NS, WINDOW_NS },
};

static bool is_affordable(enum account account, enum ts_urgency urgency, unsigned int percent,
			  u64 now)
{
	return percent == 100 ||
	       (percent && ((s64)(this_cpu_read(paid_at[BOTH]) - now) < limits[urgency].both ||
			    (s64)(this_cpu_read(paid_at[account]) - now) < limits[urgency].own));
}

/* The caller cannot be preempted. */
static void charge(enum account account, unsigned int percent, u64 start, u64 spent)
{
	u64 *at = this_cpu_ptr(paid_at);

	if (!percent || percent == 100)
		return;
	spent = div_u64(min_t(u64, spent, LONGEST_NS) * 100, percent);
	at[BOTH] = max(at[BOTH], start) + spent;
	if (account == BOTH)
		return;
	/* What is spent while there is plenty does not count against the half. */
	at[account] = max(at[account], start);
	if (at[BOTH] - spent - start < WINDOW_NS)
		at[account] = min_t(u64, at[account], start + WINDOW_NS / 4);
	at[account] += 2 * spent;
}

/* The may_scan() of all samples. */
bool ts_may_scan(struct ts_walk *walk)
{
	struct ts_context *context = ts_context_of(walk);

	context->percent = READ_ONCE(scan_percent);
	context->scanning_since = local_clock();
	return is_affordable(SCANS, TS_LACKED, context->percent, context->scanning_since);
}

/* A walk that has scanned is over. */
void ts_charge_scans(const struct ts_context *context)
{
	charge(SCANS, context->percent, context->scanning_since,
	       local_clock() - context->scanning_since);
}

bool ts_may_build(enum ts_urgency urgency)
{
	u64 now = local_clock();

	/* While samples are scanning, they will soon have better uses for the time. */
	if (urgency == TS_NEARBY && (s64)(this_cpu_read(paid_at[SCANS]) - now) > 0)
		urgency = TS_SPARE;
	return is_affordable(BUILDS, urgency, READ_ONCE(scan_percent), now);
}

bool ts_cap_will_lift(void)
{
	return READ_ONCE(scan_percent);
}

/* Return: how long the current task has run since its last call. */
u64 ts_lap(struct ts_stopwatch *watch)
{
	const struct ts_stopwatch then = *watch;

	watch->clock = local_clock();
	watch->ran = READ_ONCE(current->se.sum_exec_runtime);
	watch->switches = READ_ONCE(current->nvcsw) + READ_ONCE(current->nivcsw);
	if (watch->switches == then.switches)
		return watch->clock - then.clock;
	/* The clock also runs while we do not. Our run time is up to a tick old, at both ends. */
	return min(watch->clock - then.clock, watch->ran - then.ran);
}

void ts_charge_build(u64 spent, enum ts_urgency urgency)
{
	preempt_disable();
	charge(urgency < TS_USEFUL ? BOTH : BUILDS, READ_ONCE(scan_percent), local_clock() - spent,
	       spent);
	preempt_enable();
}
