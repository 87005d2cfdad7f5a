// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the ARMV8 class's PMUs in the device tree, which has a node for each
 * core type. The stock driver gets the nodes that we leave.
 */
#include <linux/irq.h>
#include <linux/of.h>
#include <linux/platform_device.h>

#include "armv8.h"

struct core_type {
	const char *name;
	const struct pmc_event *events;
};

/* Users' scripts know the PMUs by the stock driver's names. */
#define CORE(_compatible, _name, _events) \
	{ .compatible = _compatible, .data = &(const struct core_type){ _name, _events } }
#define CORTEX(arch, core, events) CORE("arm,cortex-" #core "-pmu", #arch "_cortex_" #core, events)
#define NEOVERSE(arch, core)	CORE("arm,neoverse-" #core "-pmu", #arch "_neoverse_" #core, NULL)
#define NVIDIA(core)		CORE("nvidia," #core "-pmu", "armv8_nvidia_" #core, NULL)

static const struct of_device_id core_types[] = {
	CORE("arm,armv8-pmuv3", "armv8_pmuv3", NULL),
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
	NVIDIA(carmel), NVIDIA(denver),
	{}
};

/* The CPU of a node's interrupt. Negative if the kernel does not run on it. */
static int __init cpu_of_spi(struct device_node *node, int index)
{
	struct device_node *cpu __free(device_node) =
		of_parse_phandle(node, "interrupt-affinity", index);

	if (cpu)
		return of_cpu_node_to_id(cpu);
	return index < nr_cpu_ids ? index : -ENODEV;
}

/* The interrupts tell which CPUs the PMU has. */
static int __init request_irqs(struct platform_device *pdev, struct armv8_pmu *pmu)
{
	int count = platform_irq_count(pdev), err = 0;

	if (count <= 0)
		return -ENODEV;
	if (irq_is_percpu_devid(platform_get_irq(pdev, 0))) {
		int irq = pmc_get_percpu_irq(pdev, &pmu->pmc.cpus);

		return irq < 0 ? irq : armv8_request_ppi(pmu->lines, irq, &pmu->pmc.cpus);
	}

	for (int i = 0; i < count && !err; i++) {
		int cpu = cpu_of_spi(pdev->dev.of_node, i);

		if (cpu >= 0)
			err = armv8_request_spi(pmu->lines, platform_get_irq(pdev, i), cpu);
	}
	return err;
}

static int __init register_type(struct armv8_pmu *pmu, const struct core_type *type)
{
	unsigned int cpu;

	pmu->pmc.name = type->name;
	for_each_online_cpu(cpu)
		if (per_cpu_ptr(pmu->lines, cpu)->irq)
			return armv8_register(pmu, cpu, type->events);
	return -ENODEV;
}

static int __init armv8_probe(struct platform_device *pdev)
{
	struct armv8_pmu *pmu = devm_kzalloc(&pdev->dev, sizeof(*pmu), GFP_KERNEL);
	int err;

	if (!pmu)
		return -ENOMEM;
	pmu->lines = devm_alloc_percpu(&pdev->dev, struct armv8_line);
	if (!pmu->lines)
		return -ENOMEM;

	pmu->pmc.pmu.parent = &pdev->dev;
	err = request_irqs(pdev, pmu) ?:
	      register_type(pmu, of_device_get_match_data(&pdev->dev));
	if (err)
		armv8_free_irqs(pmu->lines);
	return err;
}

static struct platform_driver armv8_driver = {
	.driver = {
		.name = "pmc-armv8",
		.of_match_table = core_types,
	},
};

int __init armv8_of_probe(void)
{
	return platform_driver_probe(&armv8_driver, armv8_probe);
}
