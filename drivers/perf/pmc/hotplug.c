// SPDX-License-Identifier: GPL-2.0
/* CPUs that come and go: hotplug, and idle states that lose the registers. */
#include <linux/cpu_pm.h>
#include <linux/cpuhotplug.h>
#include <linux/topology.h>

#include "internal.h"

/*
 * A CPU's counters must be ready before perf and the watchdog come up on it,
 * and there are no dynamic states that early. Borrow the state of a PMU driver
 * that cannot be in the same kernel.
 */
#define CPUHP_PMC_STARTING	CPUHP_AP_PERF_RISCV_STARTING

static enum cpuhp_state package_state;

static int bring_up(unsigned int nr, struct hlist_node *node)
{
	struct pmc_pmu *pmu = hlist_entry(node, struct pmc_pmu, starting);
	struct pmc_cpu *cpu = per_cpu_ptr(pmu->cpu, nr);

	if (!cpumask_test_cpu(nr, &pmu->cpus))
		return 0;

	/* Early in boot this is a plain call, with interrupts on. */
	guard(irqsave)();
	pmc_attach(cpu);
	if (pmu->class->online)
		pmu->class->online(cpu);
	return 0;
}

/* Perf has taken the events off by now. */
static int take_down(unsigned int nr, struct hlist_node *node)
{
	struct pmc_pmu *pmu = hlist_entry(node, struct pmc_pmu, starting);
	struct pmc_cpu *cpu = per_cpu_ptr(pmu->cpu, nr);

	if (cpumask_test_cpu(nr, &pmu->cpus) && pmu->class->offline)
		pmu->class->offline(cpu);
	return 0;
}

/* The first CPU of a package to come up runs the package's events. */
static int package_cpu_online(unsigned int nr, struct hlist_node *node)
{
	struct pmc_pmu *pmu = hlist_entry(node, struct pmc_pmu, leaving);

	if (cpumask_intersects(&pmu->cpus, topology_core_cpumask(nr)))
		return 0;

	scoped_guard(irqsave)
		pmc_attach(per_cpu_ptr(pmu->cpu, nr));
	cpumask_set_cpu(nr, &pmu->cpus);
	return 0;
}

static int package_cpu_offline(unsigned int nr, struct hlist_node *node)
{
	struct pmc_pmu *pmu = hlist_entry(node, struct pmc_pmu, leaving);
	unsigned int heir = cpumask_any_but(topology_core_cpumask(nr), nr);

	if (!cpumask_test_and_clear_cpu(nr, &pmu->cpus) || heir >= nr_cpu_ids)
		return 0;

	/* The counters are in use, so the heir takes them as they are. */
	per_cpu_ptr(pmu->cpu, heir)->plan.usable = per_cpu_ptr(pmu->cpu, nr)->plan.usable;
	cpumask_set_cpu(heir, &pmu->cpus);
	perf_pmu_migrate_context(&pmu->pmu, nr, heir);
	per_cpu_ptr(pmu->cpu, nr)->plan.usable = 0;
	return 0;
}

static int power_changes(struct notifier_block *block, unsigned long action, void *unused)
{
	struct pmc_pmu *pmu = container_of(block, struct pmc_pmu, power);
	struct pmc_cpu *cpu = this_cpu_ptr(pmu->cpu);

	if (!cpu->plan.usable)
		return NOTIFY_DONE;

	if (action == CPU_PM_ENTER)
		pmc_sleep(cpu);
	else if (action == CPU_PM_EXIT || action == CPU_PM_ENTER_FAILED)
		pmc_wake(cpu);
	return NOTIFY_OK;
}

/* Bring the PMU up on its online CPUs, and on the others when they come. */
int pmc_hotplug_add(struct pmc_pmu *pmu)
{
	int err;

	if (pmu->kind == PMC_PACKAGE)
		return cpuhp_state_add_instance(package_state, &pmu->leaving);

	pmu->power.notifier_call = power_changes;
	err = cpu_pm_register_notifier(&pmu->power);
	if (err)
		return err;

	err = cpuhp_state_add_instance(CPUHP_PMC_STARTING, &pmu->starting);
	if (err)
		cpu_pm_unregister_notifier(&pmu->power);
	return err;
}

/* Undo pmc_hotplug_add() for a PMU that perf never saw. */
void pmc_hotplug_remove(struct pmc_pmu *pmu)
{
	if (pmu->kind == PMC_PACKAGE) {
		cpuhp_state_remove_instance_nocalls(package_state, &pmu->leaving);
		return;
	}
	cpuhp_state_remove_instance(CPUHP_PMC_STARTING, &pmu->starting);
	cpu_pm_unregister_notifier(&pmu->power);
}

int __init pmc_hotplug_init(void)
{
	int state = cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "perf/pmc:online",
					    package_cpu_online, package_cpu_offline);

	if (state < 0)
		return state;
	package_state = state;

	return cpuhp_setup_state_multi(CPUHP_PMC_STARTING, "perf/pmc:starting",
				       bring_up, take_down);
}
