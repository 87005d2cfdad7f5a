// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the ARMV8 class's PMUs on a machine with ACPI. The MADT gives each CPU's
 * interrupt and nothing about core types, so CPUs with the same MIDR make a PMU.
 */
#include <linux/acpi.h>
#include <linux/irq.h>
#include <linux/slab.h>

#include <asm/cpu.h>

#include "armv8.h"

static DEFINE_PER_CPU(struct armv8_line, lines);

/* The MADT has no polarity, which the GIC fixes anyway. Interrupt 0 stands for none. */
static int __init irq_of(unsigned int cpu)
{
	const struct acpi_madt_generic_interrupt *gicc = acpi_cpu_get_madt_gicc(cpu);
	bool edge = gicc->flags & ACPI_MADT_PERFORMANCE_IRQ_MODE;

	if (!gicc->performance_interrupt)
		return -ENODEV;
	return acpi_register_gsi(NULL, gicc->performance_interrupt,
				 edge ? ACPI_EDGE_SENSITIVE : ACPI_LEVEL_SENSITIVE,
				 ACPI_ACTIVE_HIGH);
}

/* All CPUs must have the same PPI, or each an SPI. Other machines keep the stock driver. */
static int __init request_irqs(void)
{
	int first = irq_of(0), err = 0;
	unsigned int cpu;

	if (first < 0)
		return first;

	for_each_possible_cpu(cpu) {
		int irq = irq_of(cpu);

		if (irq < 0)
			return irq;
		if (irq_is_percpu_devid(first) || irq_is_percpu_devid(irq))
			err = irq == first ? 0 : -EINVAL;
		else
			err = armv8_request_spi(&lines, irq, cpu);
		if (err)
			return err;
	}
	return irq_is_percpu_devid(first) ? armv8_request_ppi(&lines, first, cpu_possible_mask) : 0;
}

static u32 __init midr_of(unsigned int cpu)
{
	return per_cpu(cpu_data, cpu).reg_midr;
}

static bool __init is_first_of_its_type(unsigned int cpu)
{
	unsigned int other;

	for_each_online_cpu(other)
		if (midr_of(other) == midr_of(cpu))
			break;
	return other == cpu;
}

/* The PMUs have the stock driver's names. */
static int __init register_type(unsigned int cpu, unsigned int number)
{
	struct armv8_pmu *pmu = kzalloc(sizeof(*pmu), GFP_KERNEL);
	char *name = kasprintf(GFP_KERNEL, "armv8_pmuv3_%u", number);
	int err = -ENOMEM;

	if (pmu && name) {
		pmu->pmc.name = name;
		pmu->midr = midr_of(cpu);
		pmu->lines = &lines;
		err = armv8_register(pmu, cpu, NULL);
	}
	if (err) {
		kfree(name);
		kfree(pmu);
	}
	return err;
}

/* A core type needs one CPU that is online by now. Its others can come later. */
static int __init register_types(void)
{
	unsigned int cpu, registered = 0;
	int err = -ENODEV;

	for_each_online_cpu(cpu) {
		if (!is_first_of_its_type(cpu))
			continue;
		err = register_type(cpu, registered);
		if (err)
			pr_warn("pmc: no PMU for CPU %u and its like: %pe\n", cpu, ERR_PTR(err));
		registered += !err;
	}
	return registered ? 0 : err;
}

int __init armv8_acpi_probe(void)
{
	int err = request_irqs() ?: register_types();

	if (err)
		armv8_free_irqs(&lines);
	return err;
}
