// SPDX-License-Identifier: GPL-2.0
#include <armv8.h>

#include "rig.h"

/* Most registers are unknown after a reset. */
struct armv8_model hw = {
	.version = 1, .counters = 6, .topology = { { -1 } }, .ceid = { UINT32_MAX, UINT32_MAX },
	.control = 1, .user_enable = 0xf, .count_enable = 0x8000003f,
	.interrupt_enable = 0x8000003f, .overflow = 0x8000003f,
};

int event_counter(int n)
{
	CHECK(n < hw.counters);
	return n;
}

bool armv8_claims(struct pmc_pmu *pmu) { return true; }
unsigned int armv8_user_index(unsigned int counter) { return counter + 1; }
void armv8_admit_user(void) {}
void armv8_unmask_irq(struct pmc_cpu *cpu) {}
void armv8_mask_irq(struct pmc_cpu *cpu) {}

int boot(const struct pmc_event *own_events)
{
	static struct armv8_pmu pmu;

	return armv8_describe(&pmu, own_events) ?: pmc_register(&pmu.pmc);
}
