// SPDX-License-Identifier: GPL-2.0
/*
 * The UCP and UCF classes: the eight programmable counters and the clock counter
 * of a Nehalem or Westmere package's uncore. They only count.
 */
#include <linux/export.h>
#include <linux/pmc.h>

#include <asm/cpu_device_id.h>

#include "x86.h"

#define MSR_UNC_GLOBAL_CTRL	0x391
#define MSR_UNC_FIXED_CTR	0x394
#define MSR_UNC_FIXED_CTRL	0x395
#define MSR_UNC_PMC0		0x3b0
#define MSR_UNC_EVTSEL0		0x3c0

/* Counters are numbered as their bits in the global control register. */
#define UCP_COUNTERS	GENMASK_ULL(7, 0)
#define UCF		32
#define UCF_ENABLE	BIT(0)
#define UCF_CODE	0xff	/* perf's convention for an uncore's fixed counter */

static bool registered __ro_after_init;

static const struct pmc_format ucp_formats[] = {
	{ "event", ARCH_PERFMON_EVENTSEL_EVENT },
	X86_QUALIFIER_FORMATS,
	{}
};

static const struct pmc_event ucp_events[] = {
	PMC_NAMED("clockticks",			UCF_CODE),
	PMC_NAMED("qhl_request_ioh_reads",	X86_CODE(0x20, 0x01)),
	PMC_NAMED("qhl_request_ioh_writes",	X86_CODE(0x20, 0x02)),
	PMC_NAMED("qhl_request_remote_reads",	X86_CODE(0x20, 0x04)),
	PMC_NAMED("qhl_request_remote_writes",	X86_CODE(0x20, 0x08)),
	PMC_NAMED("qhl_request_local_reads",	X86_CODE(0x20, 0x10)),
	PMC_NAMED("qhl_request_local_writes",	X86_CODE(0x20, 0x20)),
	PMC_NAMED("qmc_normal_reads_any",	X86_CODE(0x2c, 0x0f)),
	PMC_NAMED("qmc_writes_full_any",	X86_CODE(0x2f, 0x0f)),
	{}
};

static int ucp_encode(const struct pmc_pmu *pmu, const struct perf_event *event,
		      u64 code, struct pmc_request *request)
{
	if (code == UCF_CODE)
		pmc_add_option(request, BIT_ULL(UCF), UCF_ENABLE);
	else
		pmc_add_option(request, UCP_COUNTERS,
			       (code & X86_RAW_EVENT_MASK) | ARCH_PERFMON_EVENTSEL_ENABLE);
	return 0;
}

static u32 control_msr(unsigned int counter)
{
	return counter == UCF ? MSR_UNC_FIXED_CTRL : MSR_UNC_EVTSEL0 + counter;
}

static u64 ucp_read(const struct perf_event *event)
{
	unsigned int counter = event->hw.idx;

	return x86_read_msr(counter == UCF ? MSR_UNC_FIXED_CTR : MSR_UNC_PMC0 + counter);
}

static void ucp_start(struct pmc_cpu *cpu, unsigned int counter)
{
	x86_write_msr(control_msr(counter), cpu->option[counter]->config);
}

static void ucp_stop(struct pmc_cpu *cpu, unsigned int counter)
{
	x86_write_msr(control_msr(counter), 0);
}

static u64 ucp_usable(struct pmc_cpu *cpu)
{
	u64 usable = 0;

	pmc_for_each(counter, cpu->pmu->counters) {
		u64 enable = counter == UCF ? UCF_ENABLE : ARCH_PERFMON_EVENTSEL_ENABLE;

		if (!x86_firmware_owns(control_msr(counter), enable))
			usable |= BIT_ULL(counter);
	}
	return usable;
}

/* The global switches of our counters stay on, so each obeys its own control register. */
static void ucp_reset(struct pmc_cpu *cpu)
{
	pmc_for_each(counter, cpu->plan.usable)
		ucp_stop(cpu, counter);
	x86_write_msr(MSR_UNC_GLOBAL_CTRL, x86_read_msr(MSR_UNC_GLOBAL_CTRL) | cpu->plan.usable);
}

static const struct pmc_class ucp_class = {
	.name	= "UCP+UCF",
	.encode	= ucp_encode,
	.usable	= ucp_usable,
	.reset	= ucp_reset,
	.read	= ucp_read,
	.start	= ucp_start,
	.stop	= ucp_stop,
};

static struct pmc_pmu ucp_pmu = {
	.class		= &ucp_class,
	.name		= "uncore",
	.kind		= PMC_PACKAGE,
	.counters	= UCP_COUNTERS | BIT_ULL(UCF),
	.shape		= { .width = 48, .overflow = PMC_NEVER },
	.poll_ms	= 60 * MSEC_PER_SEC,
	.events		= { ucp_events },
	.formats	= { ucp_formats },
};

static const struct x86_cpu_id ucp_cpus[] __initconst = {
	PMC_INTEL(NEHALEM,	NULL),
	PMC_INTEL(NEHALEM_EP,	NULL),
	PMC_INTEL(WESTMERE,	NULL),
	PMC_INTEL(WESTMERE_EP,	NULL),
	{}
};

/* Hypervisors name these CPUs without providing their uncore. */
int __init ucp_probe(void)
{
	int err;

	if (boot_cpu_has(X86_FEATURE_HYPERVISOR) || !x86_match_cpu(ucp_cpus))
		return -ENODEV;

	err = pmc_register(&ucp_pmu);
	registered = !err;
	return err;
}

/* For the stock uncore driver, which starts later and may be a module. */
bool pmc_uncore_in_use(void)
{
	return registered;
}
EXPORT_SYMBOL_GPL(pmc_uncore_in_use);
