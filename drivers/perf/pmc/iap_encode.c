// SPDX-License-Identifier: GPL-2.0
/*
 * The IAP and IAF classes: from an event code to the counters that can count it.
 *
 * An option's config is an event select register, or a fixed counter's field of
 * the fixed control register. Its extra is the MSR of its off-core response
 * register, if it has one, whose value is in the shared register of that number.
 */
#include <linux/bitfield.h>
#include <linux/cpu.h>

#include "iap.h"

#define EVENT_AND_UMASK	(ARCH_PERFMON_EVENTSEL_EVENT | ARCH_PERFMON_EVENTSEL_UMASK)

#define FIRST_LEAKY_EVENT	0xd0
#define LAST_LEAKY_EVENT	0xd3

/* What the fixed counters count, where a programmable one can too. */
static const u16 fixed_equivalents[] = { IAP_INSTRUCTIONS, IAP_CYCLES };

static u64 fixed_field(u64 evtsel)
{
	return (evtsel & ARCH_PERFMON_EVENTSEL_OS ? INTEL_FIXED_0_KERNEL : 0) |
	       (evtsel & ARCH_PERFMON_EVENTSEL_USR ? INTEL_FIXED_0_USER : 0) |
	       (evtsel & ARCH_PERFMON_EVENTSEL_ANY ? INTEL_FIXED_0_ANYTHREAD : 0) |
	       INTEL_FIXED_0_ENABLE_PMI;
}

/* Event 0 with unit mask n + 1 is perf's name for fixed counter n, which has no thresholds. */
static int encode_fixed(const struct pmc_pmu *pmu, u64 evtsel, struct pmc_request *request)
{
	unsigned int n = FIELD_GET(ARCH_PERFMON_EVENTSEL_UMASK, evtsel) - 1;

	if (n >= hweight64(pmu->fixed) || evtsel & X86_RAW_EVENT_MASK & ~EVENT_AND_UMASK)
		return -EINVAL;

	pmc_add_option(request, BIT_ULL(IAF(n)), fixed_field(evtsel));
	return 0;
}

static u64 programmable_counters(const struct pmc_pmu *pmu, u64 evtsel)
{
	unsigned int number = evtsel & ARCH_PERFMON_EVENTSEL_EVENT;
	u64 all = pmu->counters & ~pmu->fixed;

	if (iap_model->quirks & IAP_SIBLING_LEAK && cpu_smt_possible() &&
	    number >= FIRST_LEAKY_EVENT && number <= LAST_LEAKY_EVENT)
		return 0;

	for (const struct iap_constraint *row = iap_model->constraints; row && row->mask; row++)
		if ((evtsel & row->mask) == row->code)
			return all & row->counters;
	return all;
}

static bool is_offcore(u64 evtsel)
{
	u16 code = evtsel & EVENT_AND_UMASK;

	return code && (code == iap_model->offcore[0] || code == iap_model->offcore[1]);
}

/* Either response register will do, whichever of their events was asked for. */
static int encode_offcore(u64 counters, u64 evtsel, u64 response, struct pmc_request *request)
{
	u32 low, high;

	if (response & ~iap_model->response_bits)
		return -EINVAL;
	if (iap_model->quirks & IAP_SHARED_OFFCORE && cpu_smt_possible())
		return -EOPNOTSUPP;
	if (rdmsr_safe(MSR_OFFCORE_RSP_0, &low, &high))
		return -EOPNOTSUPP;	/* hidden by a hypervisor */

	for (int n = 0; n < ARRAY_SIZE(iap_model->offcore) && iap_model->offcore[n]; n++) {
		struct pmc_option *option = pmc_add_option(request, counters,
				(evtsel & ~EVENT_AND_UMASK) | iap_model->offcore[n]);

		option->extra = MSR_OFFCORE_RSP_0 + n;
		pmc_share(option, n, U64_MAX, response);
	}
	return 0;
}

/* A fixed counter goes first, to leave the programmable ones for events that need them. */
static void encode_plain(const struct pmc_pmu *pmu, u64 counters, u64 evtsel,
			 struct pmc_request *request)
{
	for (int n = 0; n < ARRAY_SIZE(fixed_equivalents); n++)
		if ((evtsel & X86_RAW_EVENT_MASK) == fixed_equivalents[n])
			pmc_add_option(request, pmu->fixed & BIT_ULL(IAF(n)), fixed_field(evtsel));
	pmc_add_option(request, counters, evtsel);
}

/* Bits that the PMU's format lacks are dropped, since tools pass whole register values. */
static u64 make_evtsel(const struct pmc_pmu *pmu, const struct perf_event_attr *attr, u64 code)
{
	u64 valid = 0;

	for (int i = 0; i < PMC_MAX_FORMATS; i++)
		for (const struct pmc_format *term = pmu->formats[i]; term && term->name; term++)
			valid |= term->word ? 0 : term->mask;
	return (code & valid) | x86_evtsel_bits(attr);
}

int iap_encode(const struct pmc_pmu *pmu, const struct perf_event *event, u64 code,
	       struct pmc_request *request)
{
	const struct perf_event_attr *attr = &event->attr;
	u64 evtsel = make_evtsel(pmu, attr, code);
	u64 counters = programmable_counters(pmu, evtsel);
	int err = x86_check_guest_filter(attr);

	if (!err && evtsel & ARCH_PERFMON_EVENTSEL_ANY)
		err = x86_check_sibling_access(attr);
	if (err)
		return err;

	if (!(evtsel & ARCH_PERFMON_EVENTSEL_EVENT) && evtsel & ARCH_PERFMON_EVENTSEL_UMASK)
		return encode_fixed(pmu, evtsel, request);
	if (!counters)
		return -EOPNOTSUPP;
	if (is_offcore(evtsel))
		return encode_offcore(counters, evtsel, attr->type == PERF_TYPE_HW_CACHE ?
				      FIELD_GET(IAP_TABLE_RESPONSE, code) : attr->config1, request);
	encode_plain(pmu, counters, evtsel, request);
	return 0;
}
