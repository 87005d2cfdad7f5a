// SPDX-License-Identifier: GPL-2.0
/* The TSC class: the x86 timestamp counter, which any number of events can read. */
#include "x86.h"

#define TSC_CODE	0
#define TSC_READERS	GENMASK_ULL(PMC_MAX_EVENTS - 1, 0)

static const struct pmc_format tsc_formats[] = {
	{ "event", GENMASK(7, 0) },
	{}
};

static const struct pmc_event tsc_events[] = {
	PMC_NAMED("tsc", TSC_CODE),
	{}
};

static int tsc_encode(const struct pmc_pmu *pmu, const struct perf_event *event,
		      u64 code, struct pmc_request *request)
{
	if (code != TSC_CODE)
		return -EINVAL;

	pmc_add_option(request, TSC_READERS, 0);
	return 0;
}

static u64 tsc_read(const struct perf_event *event)
{
	return rdtsc_ordered();
}

static const struct pmc_class tsc_class = {
	.name	= "TSC",
	.encode	= tsc_encode,
	.read	= tsc_read,
};

static struct pmc_pmu tsc_pmu = {
	.class		= &tsc_class,
	.name		= "tsc",
	.kind		= PMC_FREE_RUNNING,
	.counters	= TSC_READERS,
	.shape		= { .width = 64, .overflow = PMC_NEVER },
	.events		= { tsc_events },
	.formats	= { tsc_formats },
};

int __init tsc_probe(void)
{
	return boot_cpu_has(X86_FEATURE_TSC) ? pmc_register(&tsc_pmu) : -ENODEV;
}
