// SPDX-License-Identifier: GPL-2.0
/*
 * The ARMV8 class's interrupts. They are NMIs if the kernel has such, which lets
 * us sample with interrupts off, and detect hard lockups.
 */
#include <linux/interrupt.h>
#include <linux/irq.h>
#include <linux/pmc.h>

#include <asm/cputype.h>
#include <asm/irq_regs.h>

#include "armv8.h"

#define NAME	"pmc"

static bool has_nmi;

static struct armv8_line *this_line(struct pmc_pmu *pmu)
{
	return this_cpu_ptr(to_armv8_pmu(pmu)->lines);
}

static irqreturn_t armv8_interrupt(int irq, void *data)
{
	struct armv8_line *line = data;

	return IRQ_RETVAL(pmc_handle_overflow(line->pmu, get_irq_regs()));
}

bool armv8_claims(struct pmc_pmu *pmu)
{
	struct armv8_line *line = this_line(pmu);
	u32 midr = to_armv8_pmu(pmu)->midr;

	if (!line->irq || (midr && midr != read_cpuid_id()))
		return false;
	line->pmu = pmu;
	return true;
}

void armv8_unmask_irq(struct pmc_cpu *cpu)
{
	struct armv8_line *line = this_line(cpu->pmu);

	if (!irq_is_percpu_devid(line->irq))
		(line->nmi ? enable_nmi : enable_irq)(line->irq);
	else if (!line->nmi)
		enable_percpu_irq(line->irq, IRQ_TYPE_NONE);
	else if (!prepare_percpu_nmi(line->irq))
		enable_percpu_nmi(line->irq, IRQ_TYPE_NONE);
	has_nmi |= line->nmi;
}

void armv8_mask_irq(struct pmc_cpu *cpu)
{
	struct armv8_line *line = this_line(cpu->pmu);

	if (!irq_is_percpu_devid(line->irq)) {
		(line->nmi ? disable_nmi_nosync : disable_irq_nosync)(line->irq);
	} else if (!line->nmi) {
		disable_percpu_irq(line->irq);
	} else {
		disable_percpu_nmi(line->irq);
		teardown_percpu_nmi(line->irq);
	}
}

/* For the hard lockup detector. */
bool pmc_armv8_has_nmi(void)
{
	return has_nmi;
}

/* Give @cpus, which must last, a private interrupt. It stays masked. */
int __init armv8_request_ppi(struct armv8_line __percpu *lines, unsigned int irq,
			     const struct cpumask *cpus)
{
	bool nmi = !pmc_request_percpu_nmi(irq, armv8_interrupt, NAME, cpus, lines);
	int err = nmi ? 0 : pmc_request_percpu_irq(irq, armv8_interrupt, NAME, cpus, lines);
	unsigned int cpu;

	if (err)
		return err;

	for_each_cpu(cpu, cpus)
		*per_cpu_ptr(lines, cpu) = (struct armv8_line){ .irq = irq, .nmi = nmi };
	return 0;
}

/* Give a CPU a shared interrupt to itself. It stays masked. */
int __init armv8_request_spi(struct armv8_line __percpu *lines, unsigned int irq, unsigned int cpu)
{
	unsigned long flags = IRQF_PERCPU | IRQF_NOBALANCING | IRQF_NO_AUTOEN | IRQF_NO_THREAD;
	struct armv8_line *line = per_cpu_ptr(lines, cpu);
	int err = line->irq ? -EBUSY : irq_force_affinity(irq, cpumask_of(cpu));

	if (err)
		return err;

	line->nmi = !request_nmi(irq, armv8_interrupt, flags, NAME, line);
	err = line->nmi ? 0 : request_irq(irq, armv8_interrupt, flags, NAME, line);
	if (!err)
		line->irq = irq;
	return err;
}

/* The lines have SPIs, or else all the same PPI. */
void __init armv8_free_irqs(struct armv8_line __percpu *lines)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		struct armv8_line *line = per_cpu_ptr(lines, cpu);

		if (!line->irq)
			continue;
		if (irq_is_percpu_devid(line->irq)) {
			(line->nmi ? free_percpu_nmi : free_percpu_irq)(line->irq, lines);
			return;
		}
		(line->nmi ? free_nmi : free_irq)(line->irq, line);
	}
}
