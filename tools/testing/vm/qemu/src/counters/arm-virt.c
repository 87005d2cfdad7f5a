// SPDX-License-Identifier: GPL-2.0
/*
 * Two more options for the virt board, which otherwise has one type of core and
 * one private interrupt for all PMUs:
 *
 *   little=CPU   the second half of the CPUs are of this model
 *   pmu-spi=on   each PMU has a shared interrupt of its own
 *
 * Only with the second does the device tree tell the core types apart.
 */
#include "qemu/osdep.h"
#include "qapi/error.h"
#include "cpu.h"
#include "hw/arm/fdt.h"
#include "hw/boards.h"
#include "sysemu/device_tree.h"
#include "counters/engine.h"

#define FIRST_SPI	192	/* beyond the board's own */
#define SPI_TO_INTID	32

static char *little;
static bool use_spis;

static void set_little(Object *board, const char *value, Error **errp)
{
	g_autofree char *type = g_strdup_printf(ARM_CPU_TYPE_NAME("%s"), value);

	if (object_class_by_name(type))
		little = g_strdup(value);
	else
		error_setg(errp, "there is no CPU model '%s'", value);
}

static void set_spis(Object *board, bool value, Error **errp)
{
	use_spis = value;
}

void virt_counters_add_options(ObjectClass *board)
{
	object_class_property_add_str(board, "little", NULL, set_little);
	object_class_property_add_bool(board, "pmu-spi", NULL, set_spis);
}

static bool is_little(unsigned int cpu)
{
	return little && in_second_half(cpu);
}

Object *virt_counters_new_cpu(unsigned int cpu, const char *usual_type)
{
	g_autofree char *type = NULL;
	Object *object;

	if (!is_little(cpu))
		return object_new(usual_type);

	type = g_strdup_printf(ARM_CPU_TYPE_NAME("%s"), little);
	object = object_new(type);
	/* Translated code holds the values of ID registers, so each type needs its own. */
	CPU(object)->cluster_index = 1;
	return object;
}

int virt_counters_gic_input(unsigned int cpu, int usual)
{
	return use_spis ? FIRST_SPI + cpu : usual;
}

int virt_counters_intid(unsigned int cpu, int usual)
{
	return use_spis ? SPI_TO_INTID + FIRST_SPI + cpu : usual;
}

static void add_node(void *fdt, const char *path, const char *compatible, bool of_little)
{
	unsigned int cpus = current_machine->smp.cpus, count = 0;
	g_autofree uint32_t *interrupts = g_new(uint32_t, 3 * cpus);
	g_autofree uint32_t *affinity = g_new(uint32_t, cpus);

	for (unsigned int cpu = 0; cpu < cpus; cpu++) {
		g_autofree char *node = g_strdup_printf("/cpus/cpu@%u", cpu);

		if (is_little(cpu) != of_little)
			continue;
		interrupts[3 * count] = cpu_to_be32(GIC_FDT_IRQ_TYPE_SPI);
		interrupts[3 * count + 1] = cpu_to_be32(FIRST_SPI + cpu);
		interrupts[3 * count + 2] = cpu_to_be32(GIC_FDT_IRQ_FLAGS_LEVEL_HI);
		affinity[count++] = cpu_to_be32(qemu_fdt_get_phandle(fdt, node));
	}
	if (!count)
		return;
	qemu_fdt_add_subnode(fdt, path);
	qemu_fdt_setprop_string(fdt, path, "compatible", compatible);
	qemu_fdt_setprop(fdt, path, "interrupts", interrupts, 3 * count * sizeof(uint32_t));
	qemu_fdt_setprop(fdt, path, "interrupt-affinity", affinity, count * sizeof(uint32_t));
}

bool virt_counters_add_nodes(void *fdt)
{
	g_autofree char *compatible = g_strdup_printf("arm,%s-pmu", little ?: "");

	if (!use_spis)
		return false;
	add_node(fdt, "/pmu", "arm,armv8-pmuv3", false);
	add_node(fdt, "/pmu-little", compatible, true);
	return true;
}
