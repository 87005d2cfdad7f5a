/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMC_ARMV8_H
#define PMC_ARMV8_H

#include "pmc.h"

#define ARMV8_CHAIN		0x1e
#define ARMV8_CPU_CYCLES	0x11

/**
 * struct armv8_pmu - the PMU of one core type
 * @pmc: the core's part
 * @implemented: PMCEID0_EL0 and PMCEID1_EL0
 * @slots: the operations that a cycle can retire, or 0 if the CPU does not say
 * @lines: the interrupt of each of its CPUs
 */
struct armv8_pmu {
	struct pmc_pmu pmc;
	u64 implemented[2];
	unsigned int slots;
	struct armv8_line __percpu *lines;
};

extern const struct pmc_class armv8_class;

extern const struct pmc_event armv8_common_events[];
extern const struct pmc_event armv8_a53_events[];
extern const struct pmc_event armv8_a57_events[];
extern const struct pmc_event armv8_a73_events[];

int armv8_describe(struct armv8_pmu *pmu, const struct pmc_event *own_events);
void armv8_unmask_irq(struct pmc_cpu *cpu);
void armv8_mask_irq(struct pmc_cpu *cpu);

#endif
