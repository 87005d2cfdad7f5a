// SPDX-License-Identifier: GPL-2.0
/* CPUs that come and go: hotplug, and idle states and suspend, which lose the registers. */
#include <linux/cpu_pm.h>
#include <linux/cpuhotplug.h>
#include <linux/reboot.h>
#include <linux/smp.h>
#include <linux/syscore_ops.h>
#include <linux/topology.h>

#include "internal.h"

static enum cpuhp_state hotplug_state;

/* Stands in for the notices of CPU_PM on suspend, where the kernel has none. */
static RAW_NOTIFIER_HEAD(suspend_chain);

/* Attach the calling CPU to a PMU, if it is of the right type. Interrupts are off. */
static void greet(void *data)
{
	struct pmc_pmu *pmu = data;
	struct pmc_cpu *cpu = this_cpu_ptr(pmu->cpu);

	if (!pmu->class->claims || pmu->class->claims(pmu)) {
		pmc_attach(cpu);
		cpumask_set_cpu(smp_processor_id(), &pmu->cpus);
	}
	smp_store_release(&cpu->greeted, true);	/* pairs with pmc_hotplug_greet() */
}

/*
 * Perf and the watchdog come up on a CPU before any dynamic hotplug state does.
 * An event that is opened in between makes us meet the CPU early.
 */
void pmc_hotplug_greet(struct pmc_pmu *pmu, unsigned int nr)
{
	/* Once this is set, so are the PMU's CPUs and its description. */
	if (!smp_load_acquire(&per_cpu_ptr(pmu->cpu, nr)->greeted))
		smp_call_function_single(nr, greet, pmu, true);
}

/* The first CPU of a package to come up runs the package's events. */
static void join_package(struct pmc_pmu *pmu, unsigned int nr)
{
	if (cpumask_intersects(&pmu->cpus, topology_core_cpumask(nr)))
		return;

	pmc_attach(per_cpu_ptr(pmu->cpu, nr));
	cpumask_set_cpu(nr, &pmu->cpus);
}

static void leave_package(struct pmc_pmu *pmu, unsigned int nr)
{
	unsigned int heir = cpumask_any_but(topology_core_cpumask(nr), nr);

	if (!cpumask_test_and_clear_cpu(nr, &pmu->cpus) || heir >= nr_cpu_ids)
		return;

	/* The counters are in use, so the heir takes them as they are. */
	per_cpu_ptr(pmu->cpu, heir)->plan.usable = per_cpu_ptr(pmu->cpu, nr)->plan.usable;
	cpumask_set_cpu(heir, &pmu->cpus);
	perf_pmu_migrate_context(&pmu->pmu, nr, heir);
	per_cpu_ptr(pmu->cpu, nr)->plan.usable = 0;
}

static int bring_up(unsigned int nr, struct hlist_node *node)
{
	struct pmc_pmu *pmu = hlist_entry(node, struct pmc_pmu, hotplug);

	guard(irqsave)();
	if (pmu->kind == PMC_PACKAGE)
		join_package(pmu, nr);
	else
		greet(pmu);
	if (cpumask_test_cpu(nr, &pmu->cpus) && pmu->class->online)
		pmu->class->online(per_cpu_ptr(pmu->cpu, nr));
	return 0;
}

static void retire(void *data)
{
	struct pmc_pmu *pmu = data;

	pmc_retire(this_cpu_ptr(pmu->cpu));
}

/* Perf takes the events off after this, which leaves every counter stopped. */
static int take_down(unsigned int nr, struct hlist_node *node)
{
	struct pmc_pmu *pmu = hlist_entry(node, struct pmc_pmu, hotplug);

	if (cpumask_test_cpu(nr, &pmu->cpus)) {
		guard(irqsave)();
		retire(pmu);
		if (pmu->class->offline)
			pmu->class->offline(per_cpu_ptr(pmu->cpu, nr));
	}
	if (pmu->kind == PMC_PACKAGE)
		leave_package(pmu, nr);
	return 0;
}

/* For the kernel that kexec starts. Perf's own notifier runs last. */
static int system_reboots(struct notifier_block *block, unsigned long action, void *unused)
{
	on_each_cpu(retire, container_of(block, struct pmc_pmu, reboot), true);
	return NOTIFY_OK;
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

/* These run on the last CPU. The others go offline first, and hand it their package's events. */
static int system_sleeps(PMC_SYSCORE_ARGUMENTS)
{
	return notifier_to_errno(raw_notifier_call_chain(&suspend_chain, CPU_PM_ENTER, NULL));
}

static void system_wakes(PMC_SYSCORE_ARGUMENTS)
{
	raw_notifier_call_chain(&suspend_chain, CPU_PM_EXIT, NULL);
}

static int watch_power(struct notifier_block *block)
{
	block->notifier_call = power_changes;
	return IS_ENABLED(CONFIG_CPU_PM) ? cpu_pm_register_notifier(block) :
					   raw_notifier_chain_register(&suspend_chain, block);
}

/* Bring the PMU up on its online CPUs, and on the others when they come. */
int pmc_hotplug_add(struct pmc_pmu *pmu)
{
	int err = cpuhp_state_add_instance(hotplug_state, &pmu->hotplug);

	if (err)
		return err;

	err = watch_power(&pmu->power);
	if (err) {
		cpuhp_state_remove_instance(hotplug_state, &pmu->hotplug);
		return err;
	}

	/* This fails only for a block that is registered already. */
	pmu->reboot.notifier_call = system_reboots;
	register_reboot_notifier(&pmu->reboot);
	return 0;
}

/* Undo pmc_hotplug_add() for a PMU that perf never saw, and that so has no events to hand on. */
void pmc_hotplug_remove(struct pmc_pmu *pmu)
{
	unregister_reboot_notifier(&pmu->reboot);
	if (IS_ENABLED(CONFIG_CPU_PM))
		cpu_pm_unregister_notifier(&pmu->power);
	else
		raw_notifier_chain_unregister(&suspend_chain, &pmu->power);

	if (pmu->kind == PMC_PACKAGE)
		cpuhp_state_remove_instance_nocalls(hotplug_state, &pmu->hotplug);
	else
		cpuhp_state_remove_instance(hotplug_state, &pmu->hotplug);
}

int __init pmc_hotplug_init(void)
{
	int state = cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "perf/pmc:online",
					    bring_up, take_down);

	if (state < 0)
		return state;
	hotplug_state = state;
	return 0;
}

/* The first to register is the first to resume, and a class's reset needs x86's APIC. */
void __init pmc_suspend_init(void)
{
	pmc_register_syscore(system_sleeps, system_wakes);
}
