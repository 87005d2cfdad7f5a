// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the ARMV8 class's PMUs and their interrupts in the device tree, which
 * has a node for each core type. The stock driver gets the nodes that we leave,
 * and machines with ACPI.
 */
#include <linux/interrupt.h>
#include <linux/irq.h>
#include <linux/of.h>
#include <linux/platform_device.h>

#include <asm/irq_regs.h>

#include "armv8.h"

/* A PMU interrupts either on one PPI, or on an SPI for each CPU. */
struct armv8_line {
	struct pmc_pmu *pmu;
	unsigned int irq;
	bool nmi;
};

static struct armv8_line __percpu *lines_of(struct pmc_pmu *pmu)
{
	return container_of(pmu, struct armv8_pmu, pmc)->lines;
}

struct core_type {
	const char *name;
	const struct pmc_event *events;
};

/* Users' scripts know the PMUs by the stock driver's names. */
#define CORE(_compatible, _name, _events) \
	{ .compatible = "arm," _compatible, .data = &(const struct core_type){ _name, _events } }
#define CORTEX(arch, core, events)	CORE("cortex-" #core "-pmu", #arch "_cortex_" #core, events)
#define NEOVERSE(arch, core)		CORE("neoverse-" #core "-pmu", #arch "_neoverse_" #core, NULL)

static const struct of_device_id core_types[] = {
	CORE("armv8-pmuv3", "armv8_pmuv3", NULL),
	CORTEX(armv8, a35, armv8_a53_events), CORTEX(armv8, a53, armv8_a53_events),
	CORTEX(armv8, a57, armv8_a57_events), CORTEX(armv8, a72, armv8_a57_events),
	CORTEX(armv8, a73, armv8_a73_events),
	CORTEX(armv8, a34, NULL), CORTEX(armv8, a55, NULL), CORTEX(armv8, a65, NULL),
	CORTEX(armv8, a75, NULL), CORTEX(armv8, a76, NULL), CORTEX(armv8, a77, NULL),
	CORTEX(armv8, a78, NULL), CORTEX(armv8, x1, NULL),
	CORTEX(armv9, a510, NULL), CORTEX(armv9, a520, NULL), CORTEX(armv9, a710, NULL),
	CORTEX(armv9, a715, NULL), CORTEX(armv9, a720, NULL), CORTEX(armv9, a725, NULL),
	CORTEX(armv9, x2, NULL), CORTEX(armv9, x3, NULL), CORTEX(armv9, x4, NULL),
	CORTEX(armv9, x925, NULL),
	NEOVERSE(armv8, e1), NEOVERSE(armv8, n1), NEOVERSE(armv8, v1), NEOVERSE(armv8, v2),
	NEOVERSE(armv8, v3), NEOVERSE(armv8, v3ae), NEOVERSE(armv9, n2), NEOVERSE(armv9, n3),
	{}
};

/* Perf's top-down metrics need this. */
static ssize_t slots_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct armv8_pmu *pmu = container_of(dev_get_drvdata(dev), struct armv8_pmu, pmc.pmu);

	return sysfs_emit(buf, "0x%08x\n", pmu->slots);
}
static DEVICE_ATTR_RO(slots);

static struct attribute *armv8_caps[] = { &dev_attr_slots.attr, NULL };

static irqreturn_t armv8_interrupt(int irq, void *data)
{
	struct armv8_line *line = data;

	return IRQ_RETVAL(pmc_handle_overflow(line->pmu, get_irq_regs()));
}

void armv8_unmask_irq(struct pmc_cpu *cpu)
{
	struct armv8_line *line = this_cpu_ptr(lines_of(cpu->pmu));

	if (!irq_is_percpu_devid(line->irq))
		enable_irq(line->irq);
	else if (!line->nmi)
		enable_percpu_irq(line->irq, IRQ_TYPE_NONE);
	else if (!prepare_percpu_nmi(line->irq))
		enable_percpu_nmi(line->irq, IRQ_TYPE_NONE);
}

void armv8_mask_irq(struct pmc_cpu *cpu)
{
	struct armv8_line *line = this_cpu_ptr(lines_of(cpu->pmu));

	if (!irq_is_percpu_devid(line->irq)) {
		disable_irq_nosync(line->irq);
	} else if (!line->nmi) {
		disable_percpu_irq(line->irq);
	} else {
		disable_percpu_nmi(line->irq);
		teardown_percpu_nmi(line->irq);
	}
}

/* As an NMI if the kernel has them, which lets us sample with interrupts off. */
static int __init request_ppi(struct platform_device *pdev, struct pmc_pmu *pmu)
{
	struct armv8_line __percpu *lines = lines_of(pmu);
	int irq = pmc_get_percpu_irq(pdev, &pmu->cpus), err;
	unsigned int cpu;
	bool nmi;

	if (irq < 0)
		return irq;

	nmi = !pmc_request_percpu_nmi(irq, armv8_interrupt, pmu->name, &pmu->cpus, lines);
	err = nmi ? 0 : pmc_request_percpu_irq(irq, armv8_interrupt, pmu->name, &pmu->cpus, lines);
	if (err) {
		cpumask_clear(&pmu->cpus);	/* there is nothing to free */
		return err;
	}

	for_each_cpu(cpu, &pmu->cpus)
		*per_cpu_ptr(lines, cpu) = (struct armv8_line){ pmu, irq, nmi };
	return 0;
}

/* The CPU of a node's interrupt. Negative if the kernel does not run on it. */
static int __init cpu_of_spi(struct device_node *node, int index)
{
	struct device_node *cpu __free(device_node) =
		of_parse_phandle(node, "interrupt-affinity", index);

	if (cpu)
		return of_cpu_node_to_id(cpu);
	return index < nr_cpu_ids ? index : -ENODEV;
}

static int __init request_spi(struct pmc_pmu *pmu, unsigned int irq, unsigned int cpu)
{
	unsigned long flags = IRQF_PERCPU | IRQF_NOBALANCING | IRQF_NO_AUTOEN | IRQF_NO_THREAD;
	struct armv8_line *line = per_cpu_ptr(lines_of(pmu), cpu);
	int err;

	if (line->pmu)
		return -EBUSY;

	err = irq_force_affinity(irq, cpumask_of(cpu)) ?:
	      request_irq(irq, armv8_interrupt, flags, pmu->name, line);
	if (err)
		return err;

	*line = (struct armv8_line){ pmu, irq };
	cpumask_set_cpu(cpu, &pmu->cpus);
	return 0;
}

/* The interrupts tell which CPUs the PMU has. */
static int __init request_irqs(struct platform_device *pdev, struct pmc_pmu *pmu)
{
	int count = platform_irq_count(pdev), err = 0;

	if (count <= 0)
		return -ENODEV;
	if (irq_is_percpu_devid(platform_get_irq(pdev, 0)))
		return request_ppi(pdev, pmu);

	for (int i = 0; i < count && !err; i++) {
		int cpu = cpu_of_spi(pdev->dev.of_node, i);

		if (cpu >= 0)
			err = request_spi(pmu, platform_get_irq(pdev, i), cpu);
	}
	return err;
}

static void __init free_irqs(struct pmc_pmu *pmu)
{
	unsigned int cpu;

	for_each_cpu(cpu, &pmu->cpus) {
		struct armv8_line *line = per_cpu_ptr(lines_of(pmu), cpu);
		bool first = cpu == cpumask_first(&pmu->cpus);

		if (!irq_is_percpu_devid(line->irq))
			free_irq(line->irq, line);
		else if (first && line->nmi)
			free_percpu_nmi(line->irq, lines_of(pmu));
		else if (first)
			free_percpu_irq(line->irq, lines_of(pmu));
	}
}

static int __init describe_here(void *data)
{
	struct armv8_pmu *pmu = data;
	const struct core_type *type = of_device_get_match_data(pmu->pmc.pmu.parent);

	return armv8_describe(pmu, type->events);
}

static int __init armv8_probe(struct platform_device *pdev)
{
	const struct core_type *type = of_device_get_match_data(&pdev->dev);
	struct armv8_pmu *pmu = devm_kzalloc(&pdev->dev, sizeof(*pmu), GFP_KERNEL);
	struct pmc_pmu *pmc;
	int err;

	if (!pmu)
		return -ENOMEM;
	pmu->lines = devm_alloc_percpu(&pdev->dev, struct armv8_line);
	if (!pmu->lines)
		return -ENOMEM;

	pmc = &pmu->pmc;
	pmc->name = type->name;
	pmc->caps = armv8_caps;
	pmc->pmu.parent = &pdev->dev;
	pmc->pmu.capabilities = PERF_PMU_CAP_EXTENDED_REGS;

	err = request_irqs(pdev, pmc) ?:
	      smp_call_on_cpu(cpumask_any_and(&pmc->cpus, cpu_online_mask),
			      describe_here, pmu, false) ?:
	      pmc_register(pmc);
	if (err)
		free_irqs(pmc);
	return err;
}

static struct platform_driver armv8_driver = {
	.driver = {
		.name = "pmc-armv8",
		.of_match_table = core_types,
	},
};

int __init pmc_arch_probe(void)
{
	return platform_driver_probe(&armv8_driver, armv8_probe);
}
