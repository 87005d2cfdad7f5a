// SPDX-License-Identifier: GPL-2.0
/* Starting the ARMV8 class, whether the device tree or ACPI describes the machine. */
#include <linux/acpi.h>
#include <linux/device.h>
#include <linux/perf/arm_pmuv3.h>
#include <linux/pmc.h>
#include <linux/smp.h>

#include <asm/virt.h>

#include "armv8.h"

static bool in_use __ro_after_init;

/* Perf's top-down metrics need this. */
static ssize_t slots_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "0x%08x\n", to_armv8_pmu(to_pmc_pmu(dev_get_drvdata(dev)))->slots);
}
static DEVICE_ATTR_RO(slots);

static struct attribute *armv8_caps[] = { &dev_attr_slots.attr, NULL };

struct description {
	struct armv8_pmu *pmu;
	const struct pmc_event *own_events;
};

static int __init describe_here(void *data)
{
	struct description *description = data;

	return armv8_describe(description->pmu, description->own_events);
}

/**
 * armv8_register() - register the PMU of a core type
 * @pmu: with its name and its interrupts
 * @cpu: an online CPU of that type
 * @own_events: the type's events beyond the architecture's, or NULL
 *
 * Return: 0 or an errno.
 */
int __init armv8_register(struct armv8_pmu *pmu, unsigned int cpu,
			  const struct pmc_event *own_events)
{
	struct description description = { pmu, own_events };

	pmu->pmc.caps = armv8_caps;
	pmu->pmc.pmu.capabilities = PERF_PMU_CAP_EXTENDED_REGS;
	return smp_call_on_cpu(cpu, describe_here, &description, false) ?: pmc_register(&pmu->pmc);
}

/* For KVM, which must not offer its guests a PMU. */
bool pmc_armv8_in_use(void)
{
	return in_use;
}

int __init pmc_arch_probe(void)
{
	int err = IS_ENABLED(CONFIG_ACPI) && !acpi_disabled ? armv8_acpi_probe() : armv8_of_probe();

	if (err)
		return err;

	in_use = true;
	armv8_guests_are_mixed_in = IS_ENABLED(CONFIG_KVM) && is_hyp_mode_available() &&
				    !pmc_kvm_switch_counters();
	armv8_user_init();
	return 0;
}
