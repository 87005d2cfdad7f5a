// SPDX-License-Identifier: GPL-2.0
/*
 * Intel's architectural performance monitoring: version 2 as in the Core 2, and
 * version 3 as in Nehalem for every other model.
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "counters/x86.h"

#define MSR_PMC		0x0c1
#define MSR_EVTSEL	0x186

#define MAX_GENERAL	4
#define NR_FIXED	3
#define FIXED(i)	(MAX_GENERAL + (i))	/* its place in the bank */
#define GLOBAL_FIXED(i)	BIT_ULL(32 + (i))
#define RDPMC_FIXED	BIT(30)

#define FIXED_OS	BIT(0)
#define FIXED_USR	BIT(1)
#define FIXED_PMI	BIT(3)

#define EVENT_CYCLES		0x003c
#define EVENT_BUS_CYCLES	0x013c
#define EVENT_INSTRUCTIONS	0x00c0
#define NR_ARCH_EVENTS		7

#define MODEL_MEROM	0x0f
#define MODEL_PENRYN	0x17

struct intel_pmu {
	struct x86_pmu pmu;
	unsigned int general;
	uint64_t evtsel[MAX_GENERAL];
	uint64_t fixed_ctrl;
	uint64_t global_ctrl;
	uint64_t global_status;
	uint64_t global_ovf_ctrl;	/* stays zero */
};

static struct intel_pmu *to_intel(struct x86_pmu *pmu)
{
	return container_of(pmu, struct intel_pmu, pmu);
}

static uint64_t *intel_find(struct x86_pmu *pmu, uint32_t msr)
{
	struct intel_pmu *intel = to_intel(pmu);

	if (msr - MSR_PMC < intel->general)
		return &pmu->bank.counter[msr - MSR_PMC].value;
	if (msr - MSR_EVTSEL < intel->general)
		return &intel->evtsel[msr - MSR_EVTSEL];
	if (msr - MSR_CORE_PERF_FIXED_CTR0 < NR_FIXED)
		return &pmu->bank.counter[FIXED(msr - MSR_CORE_PERF_FIXED_CTR0)].value;

	switch (msr) {
	case MSR_CORE_PERF_FIXED_CTR_CTRL:
		return &intel->fixed_ctrl;
	case MSR_CORE_PERF_GLOBAL_STATUS:
		return &intel->global_status;
	case MSR_CORE_PERF_GLOBAL_CTRL:
		return &intel->global_ctrl;
	case MSR_CORE_PERF_GLOBAL_OVF_CTRL:
		return &intel->global_ovf_ctrl;
	default:
		return NULL;
	}
}

static enum counter_event decode_event(uint64_t evtsel)
{
	switch (evtsel & (EVTSEL_EVENT | EVTSEL_UMASK)) {
	case EVENT_CYCLES:
	case EVENT_BUS_CYCLES:
		return COUNT_CYCLES;
	case EVENT_INSTRUCTIONS:
		return COUNT_INSTRUCTIONS;
	default:
		return COUNT_NOTHING;
	}
}

/* The event select that would make a general counter do what bank counter @index does. */
static uint64_t evtsel_of(const struct intel_pmu *intel, unsigned int index)
{
	unsigned int field;

	if (index < FIXED(0))
		return intel->evtsel[index];
	field = extract64(intel->fixed_ctrl, 4 * (index - FIXED(0)), 4);
	return EVTSEL_EN | (index == FIXED(0) ? EVENT_INSTRUCTIONS : EVENT_CYCLES) |
	       (field & FIXED_OS ? EVTSEL_OS : 0) | (field & FIXED_USR ? EVTSEL_USR : 0) |
	       (field & FIXED_PMI ? EVTSEL_INT : 0);
}

static uint64_t global_bit(unsigned int index)
{
	return index < FIXED(0) ? BIT_ULL(index) : GLOBAL_FIXED(index - FIXED(0));
}

static void intel_write(struct x86_pmu *pmu, uint32_t msr, uint64_t *reg, uint64_t value)
{
	struct intel_pmu *intel = to_intel(pmu);

	if (reg == &intel->global_ovf_ctrl)
		intel->global_status &= ~value;
	else if (msr - MSR_PMC < intel->general)
		*reg = (int32_t)value;	/* a general counter takes 32 bits, and extends the sign */
	else if (reg != &intel->global_status)
		*reg = value;

	for (unsigned int i = 0; i < FIXED(NR_FIXED); i++) {
		uint64_t evtsel = intel->global_ctrl & global_bit(i) ? evtsel_of(intel, i) : 0;

		pmu->bank.counter[i].value &= pmu->bank.counter[i].mask;
		bank_select(&pmu->bank, i, decode_event(evtsel), x86_evtsel_modes(evtsel));
	}
}

static struct counter *intel_rdpmc(struct x86_pmu *pmu, uint32_t index)
{
	if (index - RDPMC_FIXED < NR_FIXED)
		return &pmu->bank.counter[FIXED(index - RDPMC_FIXED)];
	return index < to_intel(pmu)->general ? &pmu->bank.counter[index] : NULL;
}

static void intel_overflow(CPUState *cs, uint32_t counters)
{
	struct intel_pmu *intel = to_intel(x86_pmu_of(cs));

	for (unsigned int i = 0; i < FIXED(NR_FIXED); i++) {
		if (!(counters & BIT(i)))
			continue;
		intel->global_status |= global_bit(i);
		if (evtsel_of(intel, i) & EVTSEL_INT)
			apic_deliver_pmi(X86_CPU(cs)->apic_state, true);
	}
}

struct x86_pmu *intel_pmu_new(unsigned int model)
{
	struct intel_pmu *intel = g_new0(struct intel_pmu, 1);
	bool core2 = model == MODEL_MEROM || model == MODEL_PENRYN;
	unsigned int version = core2 ? 2 : 3;
	unsigned int width = core2 ? 40 : 48;

	intel->general = core2 ? 2 : MAX_GENERAL;
	intel->global_ctrl = MAKE_64BIT_MASK(0, intel->general);
	intel->pmu = (struct x86_pmu){
		.bank = { .mode = x86_mode, .overflow = intel_overflow },
		.find = intel_find,
		.write = intel_write,
		.rdpmc = intel_rdpmc,
		.cpuid_eax = version | intel->general << 8 | width << 16 | NR_ARCH_EVENTS << 24,
		.cpuid_edx = NR_FIXED | width << 5,
	};
	for (unsigned int i = 0; i < FIXED(NR_FIXED); i++)
		intel->pmu.bank.counter[i].mask = MAKE_64BIT_MASK(0, width);
	return &intel->pmu;
}
