// SPDX-License-Identifier: GPL-2.0
/*
 * The K8 class: AMD's four counters, or six from family 15h on. Each has a control
 * register of its own. Nothing stops them all, or says which has overflowed.
 */
#include <linux/bitfield.h>
#include <linux/jiffies.h>
#include <linux/percpu.h>

#include "k8.h"

#define EVENT_HIGH	GENMASK_ULL(35, 32)

/* An overflow's NMI can come this long after an earlier NMI has served the overflow. */
#define NMI_LATENCY_MS	100

static const struct k8_family *family __ro_after_init;
static DEFINE_PER_CPU(u64, late_nmis_until);

static const struct pmc_format k8_formats[] = {
	{ "event", AMD64_EVENTSEL_EVENT },
	X86_QUALIFIER_FORMATS,
	{}
};

static int k8_encode(const struct pmc_pmu *pmu, const struct perf_event *event,
		     u64 code, struct pmc_request *request)
{
	unsigned int number = FIELD_GET(EVENT_HIGH, code) << 8 |
			      FIELD_GET(ARCH_PERFMON_EVENTSEL_EVENT, code);
	u64 counters = family->counters_for(number, FIELD_GET(ARCH_PERFMON_EVENTSEL_UMASK, code));

	if (!counters)
		return -EOPNOTSUPP;

	pmc_add_option(request, counters,
		       (code & AMD64_RAW_EVENT_MASK) | x86_evtsel_bits(&event->attr));
	return x86_check_guest_filter(&event->attr);
}

static bool has_six_counters(void)
{
	return cpu_feature_enabled(X86_FEATURE_PERFCTR_CORE);
}

static u32 control_msr(unsigned int counter)
{
	return has_six_counters() ? MSR_F15H_PERF_CTL + 2 * counter : MSR_K7_EVNTSEL0 + counter;
}

static u32 counter_msr(unsigned int counter)
{
	return has_six_counters() ? MSR_F15H_PERF_CTR + 2 * counter : MSR_K7_PERFCTR0 + counter;
}

static u64 k8_read(struct pmc_cpu *cpu, unsigned int counter)
{
	return x86_read_msr(counter_msr(counter));
}

static void k8_write(struct pmc_cpu *cpu, unsigned int counter, u64 value)
{
	x86_write_msr(counter_msr(counter), value);
}

static void k8_start(struct pmc_cpu *cpu, unsigned int counter)
{
	x86_write_msr(control_msr(counter), cpu->option[counter]->config);
}

static void k8_stop(struct pmc_cpu *cpu, unsigned int counter)
{
	x86_write_msr(control_msr(counter), 0);
}

static u64 k8_usable(struct pmc_cpu *cpu)
{
	u64 usable = 0;

	for (u64 set = cpu->pmu->counters; set;) {
		unsigned int counter = pmc_pop_counter(&set);

		if (!x86_firmware_owns(control_msr(counter), ARCH_PERFMON_EVENTSEL_ENABLE))
			usable |= BIT_ULL(counter);
	}
	return usable;
}

/* Zen 4 adds global switches. Left on, they make it work as its predecessors do. */
static void k8_reset(struct pmc_cpu *cpu)
{
	for (u64 set = cpu->plan.usable; set;)
		k8_stop(cpu, pmc_pop_counter(&set));
	if (boot_cpu_has(X86_FEATURE_PERFMON_V2))
		x86_write_msr(MSR_AMD64_PERF_CNTR_GLOBAL_CTL,
			      x86_read_msr(MSR_AMD64_PERF_CNTR_GLOBAL_CTL) | cpu->plan.usable);
}

static const struct pmc_class k8_class = {
	.name		= "K8",
	.encode		= k8_encode,
	.usable		= k8_usable,
	.reset		= k8_reset,
	.online		= x86_online,
	.offline	= x86_offline,
	.read		= k8_read,
	.write		= k8_write,
	.start		= k8_start,
	.stop		= k8_stop,
};

static struct pmc_pmu k8_pmu = {
	.class		= &k8_class,
	.name		= "cpu",
	.kind		= PMC_CPU,
	.shape		= { .width = 48, .overflow = PMC_ON_WRAP, .min_period = 2 },
	.formats	= { k8_formats },
};

static int k8_handle_nmi(struct pmc_pmu *pmu, struct pt_regs *regs)
{
	int handled;

	/* The hardware does not mask the interrupt, but some hypervisors do. */
	x86_unmask_interrupt();
	handled = pmc_handle_overflow(pmu, regs);
	if (!handled)
		return time_before64(get_jiffies_64(), this_cpu_read(late_nmis_until));

	this_cpu_write(late_nmis_until, get_jiffies_64() + msecs_to_jiffies(NMI_LATENCY_MS));
	return handled;
}

int __init k8_probe(void)
{
	family = k8_find_family();
	if (!family ||
	    !x86_counter_exists(control_msr(0), ARCH_PERFMON_EVENTSEL_ENABLE, counter_msr(0)))
		return -ENODEV;

	k8_pmu.model = family->name;
	k8_pmu.counters = BIT(has_six_counters() ? AMD64_NUM_COUNTERS_CORE : AMD64_NUM_COUNTERS) - 1;
	memcpy(k8_pmu.events, family->events, sizeof(k8_pmu.events));
	return x86_register_core(&k8_pmu, k8_handle_nmi);
}
