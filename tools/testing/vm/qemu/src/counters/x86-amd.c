// SPDX-License-Identifier: GPL-2.0
/*
 * AMD's core counters: four since the K7, and six with the core extension, whose
 * first four are also the legacy ones. There is no overflow status.
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "counters/x86.h"

#define MSR_LEGACY_CTL	0xc0010000
#define MSR_LEGACY_CTR	0xc0010004
#define MSR_CORE_PAIRS	0xc0010200	/* control, counter, control, ... */

#define LEGACY_COUNTERS	4
#define CORE_COUNTERS	6
#define COUNTER_MASK	MAKE_64BIT_MASK(0, 48)

#define EVTSEL_EVENT_HIGH	MAKE_64BIT_MASK(32, 4)
#define EVTSEL_GUEST_ONLY	BIT_ULL(40)
#define EVTSEL_HOST_ONLY	BIT_ULL(41)

#define EVENT_CYCLES		0x76
#define EVENT_INSTRUCTIONS	0xc0

struct amd_pmu {
	struct x86_pmu pmu;
	unsigned int counters;
	uint64_t evtsel[CORE_COUNTERS];
};

static struct amd_pmu *to_amd(struct x86_pmu *pmu)
{
	return container_of(pmu, struct amd_pmu, pmu);
}

static uint64_t *amd_find(struct x86_pmu *pmu, uint32_t msr)
{
	struct amd_pmu *amd = to_amd(pmu);
	uint32_t offset = msr - MSR_CORE_PAIRS;

	if (msr - MSR_LEGACY_CTL < LEGACY_COUNTERS)
		return &amd->evtsel[msr - MSR_LEGACY_CTL];
	if (msr - MSR_LEGACY_CTR < LEGACY_COUNTERS)
		return &pmu->bank.counter[msr - MSR_LEGACY_CTR].value;
	if (amd->counters == CORE_COUNTERS && offset < 2 * CORE_COUNTERS)
		return offset % 2 ? &pmu->bank.counter[offset / 2].value : &amd->evtsel[offset / 2];
	return NULL;
}

static enum counter_event decode_event(uint64_t evtsel)
{
	/* With SVM off, which is all that is modelled, either bit alone stops a counter. */
	if (!(evtsel & EVTSEL_GUEST_ONLY) != !(evtsel & EVTSEL_HOST_ONLY))
		return COUNT_NOTHING;

	switch (evtsel & (EVTSEL_EVENT | EVTSEL_EVENT_HIGH)) {
	case EVENT_CYCLES:
		return COUNT_CYCLES;
	case EVENT_INSTRUCTIONS:
		return COUNT_INSTRUCTIONS;
	default:
		return COUNT_NOTHING;
	}
}

static void amd_write(struct x86_pmu *pmu, uint32_t msr, uint64_t *reg, uint64_t value)
{
	struct amd_pmu *amd = to_amd(pmu);

	*reg = value;
	for (unsigned int i = 0; i < amd->counters; i++) {
		pmu->bank.counter[i].value &= COUNTER_MASK;
		bank_select(&pmu->bank, i, decode_event(amd->evtsel[i]),
			    x86_evtsel_modes(amd->evtsel[i]));
	}
}

static struct counter *amd_rdpmc(struct x86_pmu *pmu, uint32_t index)
{
	return index < to_amd(pmu)->counters ? &pmu->bank.counter[index] : NULL;
}

static void amd_overflow(CPUState *cs, uint32_t counters)
{
	struct amd_pmu *amd = to_amd(x86_pmu_of(cs));

	for (unsigned int i = 0; i < amd->counters; i++)
		if (counters & BIT(i) && amd->evtsel[i] & EVTSEL_INT)
			apic_deliver_pmi(X86_CPU(cs)->apic_state, false);
}

struct x86_pmu *amd_pmu_new(bool core_extension)
{
	struct amd_pmu *amd = g_new0(struct amd_pmu, 1);

	amd->pmu = (struct x86_pmu){
		.bank = { .mode = x86_mode, .overflow = amd_overflow },
		.find = amd_find,
		.write = amd_write,
		.rdpmc = amd_rdpmc,
	};
	amd->counters = core_extension ? CORE_COUNTERS : LEGACY_COUNTERS;
	for (unsigned int i = 0; i < amd->counters; i++)
		amd->pmu.bank.counter[i].mask = COUNTER_MASK;
	return &amd->pmu;
}
