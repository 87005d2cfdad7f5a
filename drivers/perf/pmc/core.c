// SPDX-License-Identifier: GPL-2.0
/* The PMU core: who drives the hardware, and registration with perf. */
#define pr_fmt(fmt) "pmc: " fmt

#include <linux/init.h>
#include <linux/moduleparam.h>
#include <linux/percpu.h>
#include <linux/pmc.h>

#include "internal.h"

static bool enable = IS_ENABLED(CONFIG_PMC_DEFAULT_ON);
module_param(enable, bool, 0444);
MODULE_PARM_DESC(enable, "Drive the performance counters in place of the stock driver");

static void task_switches(PMC_SCHED_TASK_ARGUMENTS)
{
	if (sched_in)
		pmc_branches_switch();
}

static int pmc_event_idx(struct perf_event *event)
{
	if (!(event->hw.flags & PERF_EVENT_FLAG_USER_READ_CNT) || event->hw.idx < 0)
		return 0;
	return to_pmc_pmu(event->pmu)->class->user_index(event->hw.idx);
}

static bool is_other_core_type(struct pmu *pmu, int cpu)
{
	return !cpumask_test_cpu(cpu, &to_pmc_pmu(pmu)->cpus);
}

static PMC_FILTER_TYPE filter(PMC_FILTER_ARGUMENTS)
{
	return pmc_filter(is_other_core_type);
}

static enum hrtimer_restart poll_counters(struct hrtimer *timer)
{
	struct pmc_cpu *cpu = container_of(timer, struct pmc_cpu, poll);

	pmc_for_each(counter, cpu->running)
		pmc_read(cpu->event[counter]);

	hrtimer_forward_now(timer, ms_to_ktime(cpu->pmu->poll_ms));
	return HRTIMER_RESTART;
}

static int alloc_cpus(struct pmc_pmu *pmu)
{
	unsigned int nr;

	pmu->cpu = alloc_percpu(struct pmc_cpu);
	if (!pmu->cpu)
		return -ENOMEM;

	for_each_possible_cpu(nr) {
		struct pmc_cpu *cpu = per_cpu_ptr(pmu->cpu, nr);

		cpu->pmu = pmu;
		cpu->class = pmu->class;
		pmc_hrtimer_setup(&cpu->poll, poll_counters, CLOCK_MONOTONIC,
				  HRTIMER_MODE_REL_PINNED_HARD);
	}
	return 0;
}

static void set_callbacks(struct pmu *pmu)
{
	pmu->event_init = pmc_event_init;
	pmu->pmu_enable = pmc_enable;
	pmu->pmu_disable = pmc_disable;
	pmu->add = pmc_add;
	pmu->del = pmc_del;
	pmu->start = pmc_start;
	pmu->stop = pmc_stop;
	pmu->read = to_pmc_pmu(pmu)->class->update ?: pmc_read;
	pmu->event_idx = pmc_event_idx;
	if (to_pmc_pmu(pmu)->recorder)
		pmu->sched_task = task_switches;
}

static void apply_kind(struct pmc_pmu *pmu)
{
	switch (pmu->kind) {
	case PMC_CPU:
		pmu->takes_raw = true;
		cpumask_copy(&pmu->cpus, cpu_possible_mask);
		break;
	case PMC_CORE_TYPE:
		pmc_set_filter(&pmu->pmu, filter);
		pmu->pmu.capabilities |= PERF_PMU_CAP_EXTENDED_HW_TYPE;
		break;
	case PMC_PACKAGE:
		pmu->pmu.task_ctx_nr = perf_invalid_context;
		pmu->pmu.capabilities |= PERF_PMU_CAP_NO_EXCLUDE;
		break;
	case PMC_FREE_RUNNING:
		cpumask_copy(&pmu->cpus, cpu_possible_mask);
		pmu->pmu.task_ctx_nr = perf_sw_context;
		pmu->pmu.capabilities |= PERF_PMU_CAP_NO_EXCLUDE;
		break;
	}
	if (pmu->shape.overflow == PMC_NEVER)
		pmu->pmu.capabilities |= PERF_PMU_CAP_NO_INTERRUPT;
}

/**
 * pmc_register() - reset a PMU's counters and offer them to perf, for good
 * @pmu: filled in by its class, and otherwise zero
 *
 * Install the interrupt handler first: pmc_handle_overflow() declines interrupts
 * until the PMU is ready.
 *
 * Return: 0, or an errno with everything undone.
 */
int pmc_register(struct pmc_pmu *pmu)
{
	int err;

	set_callbacks(&pmu->pmu);
	apply_kind(pmu);

	err = alloc_cpus(pmu);
	if (err)
		return err;
	err = pmc_sysfs_create(pmu);
	if (err)
		goto free_cpus;
	err = pmc_hotplug_add(pmu);
	if (err)
		goto free_sysfs;
	err = perf_pmu_register(&pmu->pmu, pmu->name, pmu->takes_raw ? PERF_TYPE_RAW : -1);
	if (err)
		goto remove_hotplug;

	pr_info("%s: class %s, model %s\n", pmu->name, pmu->class->name, pmu->model ?: pmu->name);
	return 0;

remove_hotplug:
	pmc_hotplug_remove(pmu);
free_sysfs:
	pmc_sysfs_free(pmu);
free_cpus:
	pmc_detach(pmu);
	free_percpu(pmu->cpu);
	pmu->cpu = NULL;
	return err;
}

/**
 * pmc_takes_hardware() - settle who drives the CPU's counters
 *
 * The first call probes the hardware, if pmc.enable is set.
 *
 * Return: true if we do, so that the stock driver must stand down.
 */
bool __init pmc_takes_hardware(void)
{
	static bool probed __initdata, taken __initdata;
	int err;

	if (!enable || probed)
		return taken;

	probed = true;
	err = pmc_hotplug_init() ?: pmc_arch_probe();
	if (err)
		pr_info("leaving the CPU's counters to the stock driver: %pe\n", ERR_PTR(err));
	taken = !err;
	return taken;
}

/*
 * The probe here is for kernels without a stock driver, and for arm64. There the
 * firmware's tables have been read by now, and the stock driver comes later.
 */
static int __init pmc_init(void)
{
	if (pmc_takes_hardware())
		pmc_suspend_init();
	return 0;
}
subsys_initcall(pmc_init);
