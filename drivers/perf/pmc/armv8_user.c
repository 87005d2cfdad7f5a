// SPDX-License-Identifier: GPL-2.0
/*
 * Reading the ARMV8 class's counters from user space. A task may do so while
 * kernel.perf_user_access is 1 and it has an event with the rdpmc term.
 */
#include <linux/perf/arm_pmuv3.h>
#include <linux/rculist.h>
#include <linux/smp.h>
#include <linux/sysctl.h>

#include "armv8.h"

static int user_access __read_mostly;

unsigned int armv8_user_index(unsigned int counter)
{
	return READ_ONCE(user_access) ? counter + 1 : 0;
}

/* While a guest has the register, KVM holds the host's value. */
static void set_access(u64 bits)
{
	if (!IS_ENABLED(CONFIG_HW_PERF_EVENTS) || !kvm_set_pmuserenr(bits))
		write_pmuserenr(bits);
}

/*
 * The event may be of any core type, and need not be on a counter: the task can
 * lose that between finding the index and using it. It must be one of ours,
 * though, or perf would not call us again when the task leaves.
 */
static bool task_reads_counters(void)
{
	struct perf_event_context *ctx = perf_cpu_task_ctx();
	struct perf_event *event;

	if (!ctx || !ctx->nr_user)
		return false;

	guard(rcu)();
	list_for_each_entry_rcu(event, &ctx->event_list, event_entry)
		if (pmc_owns(event) && event->hw.flags & PERF_EVENT_FLAG_USER_READ_CNT)
			return true;
	return false;
}

void armv8_admit_user(void)
{
	if (!READ_ONCE(user_access))
		return;
	if (task_reads_counters()) {
		pmc_erase_idle();
		set_access(ARMV8_PMU_USERENR_ER | ARMV8_PMU_USERENR_CR);
	} else {
		set_access(0);
	}
}

static void revoke(void *unused)
{
	if (pmuv3_implemented(read_pmuver()))
		set_access(0);
}

static int change_access(const struct ctl_table *table, int write, void *buffer, size_t *length,
			 loff_t *position)
{
	int err = proc_dointvec_minmax(table, write, buffer, length, position);

	if (!err && write && !READ_ONCE(user_access))
		on_each_cpu(revoke, NULL, true);
	return err;
}

static struct ctl_table settings[] = {
	{
		.procname	= "perf_user_access",
		.data		= &user_access,
		.maxlen		= sizeof(user_access),
		.mode		= 0644,
		.proc_handler	= change_access,
		.extra1		= SYSCTL_ZERO,
		.extra2		= SYSCTL_ONE,
	},
};

void __init armv8_user_init(void)
{
	register_sysctl_init("kernel", settings);
}
