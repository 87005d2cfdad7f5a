/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMC_ARMV8_H
#define PMC_ARMV8_H

#include "pmc.h"

#define ARMV8_CHAIN		0x1e
#define ARMV8_CPU_CYCLES	0x11

/**
 * struct armv8_line - a CPU's interrupt: one PPI for many, or an SPI of its own
 * @pmu: the CPU's PMU, once that is known
 * @irq: the interrupt, or 0 if the CPU has none
 * @nmi: it comes as an NMI
 */
struct armv8_line {
	struct pmc_pmu *pmu;
	unsigned int irq;
	bool nmi;
};

/**
 * struct armv8_pmu - the PMU of one core type
 * @pmc: the core's part
 * @implemented: PMCEID0_EL0 and PMCEID1_EL0
 * @slots: the operations that a cycle can retire, or 0 if the CPU does not say
 * @midr: the identity of its CPUs, or 0 if they are all those that have a line
 * @lines: the interrupts. PMUs that go by @midr share them
 */
struct armv8_pmu {
	struct pmc_pmu pmc;
	u64 implemented[2];
	unsigned int slots;
	u32 midr;
	struct armv8_line __percpu *lines;
};

static inline struct armv8_pmu *to_armv8_pmu(struct pmc_pmu *pmu)
{
	return container_of(pmu, struct armv8_pmu, pmc);
}

/* KVM can run guests here, and will not keep their counts apart from the host's. */
extern bool armv8_guests_are_mixed_in;

extern const struct pmc_class armv8_class;

extern const struct pmc_event armv8_common_events[];
extern const struct pmc_event armv8_a53_events[];
extern const struct pmc_event armv8_a57_events[];
extern const struct pmc_event armv8_a73_events[];

int armv8_describe(struct armv8_pmu *pmu, const struct pmc_event *own_events);

/* armv8_irq.c */
int armv8_request_ppi(struct armv8_line __percpu *lines, unsigned int irq,
		      const struct cpumask *cpus);
int armv8_request_spi(struct armv8_line __percpu *lines, unsigned int irq, unsigned int cpu);
void armv8_free_irqs(struct armv8_line __percpu *lines);
bool armv8_claims(struct pmc_pmu *pmu);
void armv8_unmask_irq(struct pmc_cpu *cpu);
void armv8_mask_irq(struct pmc_cpu *cpu);

/* armv8_probe.c, and its two sources of PMUs. They return 0 if they registered any. */
int armv8_register(struct armv8_pmu *pmu, unsigned int cpu, const struct pmc_event *own_events);
int armv8_acpi_probe(void);
int armv8_of_probe(void);

/* armv8_user.c */
void armv8_user_init(void);
unsigned int armv8_user_index(unsigned int counter);
void armv8_admit_user(void);

#endif
