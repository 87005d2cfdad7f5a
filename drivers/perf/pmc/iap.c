// SPDX-License-Identifier: GPL-2.0
/*
 * The IAP and IAF classes: Intel's programmable and fixed counters, as CPUID leaf
 * 0xA describes them from version 2 on. They are one PMU, so groups can mix them.
 */
#include <linux/percpu.h>

#include "iap.h"

#define CPUID_PERFMON	0xa
#define FIXED_MODES	(INTEL_FIXED_0_KERNEL | INTEL_FIXED_0_USER)
#define FIXED_BITS	(FIXED_MODES | INTEL_FIXED_0_ANYTHREAD | INTEL_FIXED_0_ENABLE_PMI)

const struct iap_model *iap_model __ro_after_init;

/* CPUID's set of the events in architectural_events[] that are missing or broken. */
static u32 missing_events __ro_after_init;

/* The firmware's bits in the global control register. */
static DEFINE_PER_CPU(u64, firmware_running);

static const u16 architectural_events[] = {
	IAP_CYCLES, IAP_INSTRUCTIONS, IAP_BUS_CYCLES, IAP_LLC_REFERENCES, IAP_LLC_MISSES,
	IAP_BRANCHES, IAP_BRANCH_MISSES,
};

static const struct pmc_format iap_formats[] = {
	{ "event", ARCH_PERFMON_EVENTSEL_EVENT },
	X86_QUALIFIER_FORMATS,
	{}
};

/* Room for the terms that only some CPUs have, and for the last row. */
static struct pmc_format optional_formats[3] __ro_after_init;

static bool iap_has_event(const struct pmc_pmu *pmu, u64 code)
{
	if (code == IAF_REFERENCE_CYCLES)
		return pmu->fixed & BIT_ULL(IAF(2));

	for (int i = 0; i < ARRAY_SIZE(architectural_events); i++)
		if (code == architectural_events[i])
			return !(missing_events & BIT(i));
	return true;
}

static bool is_fixed(unsigned int counter)
{
	return counter >= IAF(0);
}

static u32 counter_msr(unsigned int counter)
{
	return is_fixed(counter) ? MSR_CORE_PERF_FIXED_CTR0 + counter - IAF(0) :
				   MSR_ARCH_PERFMON_PERFCTR0 + counter;
}

static u64 fixed_bits(unsigned int counter, u64 field)
{
	return field << (counter - IAF(0)) * INTEL_FIXED_BITS_STRIDE;
}

static void write_control(unsigned int counter, u64 config)
{
	u64 others;

	if (!is_fixed(counter)) {
		x86_write_msr(MSR_ARCH_PERFMON_EVENTSEL0 + counter, config);
		return;
	}
	others = x86_read_msr(MSR_CORE_PERF_FIXED_CTR_CTRL) & ~fixed_bits(counter, FIXED_BITS);
	x86_write_msr(MSR_CORE_PERF_FIXED_CTR_CTRL, others | fixed_bits(counter, config));
}

static u64 iap_read(struct pmc_cpu *cpu, unsigned int counter)
{
	return x86_read_msr(counter_msr(counter));
}

static void iap_write(struct pmc_cpu *cpu, unsigned int counter, u64 value)
{
	x86_write_msr(counter_msr(counter), value);
}

static void run_only(u64 counters)
{
	x86_write_msr(MSR_CORE_PERF_GLOBAL_CTRL, this_cpu_read(firmware_running) | counters);
}

static void iap_freeze(struct pmc_cpu *cpu)
{
	run_only(0);
}

static void iap_thaw(struct pmc_cpu *cpu)
{
	run_only(cpu->running);
}

/* Intel's cure for IAP_STALE_EVENTS: run all four counters for a moment on these events. */
static void flush_stale_events(struct pmc_cpu *cpu)
{
	static const u8 events[] = { 0xb5, 0xd2, 0xb1, 0xb1 };
	const u64 all_four = GENMASK(ARRAY_SIZE(events) - 1, 0);
	u64 evtsel[ARRAY_SIZE(events)], count[ARRAY_SIZE(events)];

	if ((cpu->plan.usable & all_four) != all_four)
		return;

	for (int i = 0; i < ARRAY_SIZE(events); i++) {
		evtsel[i] = x86_read_msr(MSR_ARCH_PERFMON_EVENTSEL0 + i);
		count[i] = iap_read(cpu, i);
		write_control(i, events[i] | ARCH_PERFMON_EVENTSEL_USR | ARCH_PERFMON_EVENTSEL_OS |
				 ARCH_PERFMON_EVENTSEL_ENABLE);
		iap_write(cpu, i, 0);
	}
	run_only(all_four);
	run_only(0);
	for (int i = 0; i < ARRAY_SIZE(events); i++) {
		write_control(i, evtsel[i]);
		iap_write(cpu, i, count[i]);
	}
}

static void iap_start(struct pmc_cpu *cpu, unsigned int counter)
{
	const struct pmc_option *option = cpu->option[counter];

	if (iap_model->quirks & IAP_STALE_EVENTS && !is_fixed(counter))
		flush_stale_events(cpu);
	if (option->extra)
		x86_write_msr(option->extra,
			      option->shared[option->extra - MSR_OFFCORE_RSP_0].value);
	write_control(counter, option->config);
}

static void iap_stop(struct pmc_cpu *cpu, unsigned int counter)
{
	write_control(counter, 0);
}

/* The interrupt is unmasked with the status clear and the counters halted, so none is lost. */
static u64 iap_overflowed(struct pmc_cpu *cpu)
{
	u64 status = x86_read_msr(MSR_CORE_PERF_GLOBAL_STATUS) & cpu->plan.usable;

	x86_write_msr(MSR_CORE_PERF_GLOBAL_OVF_CTRL, status);
	x86_unmask_interrupt();
	return status;
}

static bool firmware_owns(unsigned int counter)
{
	if (is_fixed(counter))
		return x86_firmware_owns(MSR_CORE_PERF_FIXED_CTR_CTRL,
					 fixed_bits(counter, FIXED_MODES));
	return x86_firmware_owns(MSR_ARCH_PERFMON_EVENTSEL0 + counter,
				 ARCH_PERFMON_EVENTSEL_ENABLE);
}

static u64 iap_usable(struct pmc_cpu *cpu)
{
	u64 taken = 0;

	for (u64 set = cpu->pmu->counters; set;) {
		unsigned int counter = pmc_pop_counter(&set);

		if (firmware_owns(counter))
			taken |= BIT_ULL(counter);
	}
	this_cpu_write(firmware_running, x86_read_msr(MSR_CORE_PERF_GLOBAL_CTRL) & taken);
	return ~taken;
}

static void iap_reset(struct pmc_cpu *cpu)
{
	iap_freeze(cpu);
	for (u64 set = cpu->plan.usable; set;)
		iap_stop(cpu, pmc_pop_counter(&set));
	x86_write_msr(MSR_CORE_PERF_GLOBAL_OVF_CTRL, cpu->plan.usable);
}

static const struct pmc_class iap_class = {
	.name		= "IAP+IAF",
	.encode		= iap_encode,
	.has_event	= iap_has_event,
	.usable		= iap_usable,
	.reset		= iap_reset,
	.online		= x86_online,
	.offline	= x86_offline,
	.read		= iap_read,
	.write		= iap_write,
	.start		= iap_start,
	.stop		= iap_stop,
	.freeze		= iap_freeze,
	.thaw		= iap_thaw,
	.overflowed	= iap_overflowed,
};

static struct pmc_pmu iap_pmu = {
	.class		= &iap_class,
	.name		= "cpu",
	.kind		= PMC_CPU,
	/* A write to a programmable counter takes 32 bits and extends their sign. */
	.shape		= { .overflow = PMC_ON_WRAP, .max_period = S32_MAX },
	.fixed_shape	= { .overflow = PMC_ON_WRAP },
	.formats	= { iap_formats, optional_formats },
};

static void __init describe_counters(union cpuid10_eax eax, union cpuid10_edx edx)
{
	/* Early Core 2 steppings have the three fixed counters, but leave EDX zero. */
	bool unlisted = !edx.split.num_counters_fixed && !boot_cpu_has(X86_FEATURE_HYPERVISOR);
	unsigned int nr_fixed = unlisted ? 3 : edx.split.num_counters_fixed;

	iap_pmu.fixed = (BIT_ULL(nr_fixed) - 1) << IAF(0);
	iap_pmu.counters = (BIT_ULL(eax.split.num_counters) - 1) | iap_pmu.fixed;
	/* With this microcode, transactional memory overwrites counter 3. */
	if (boot_cpu_has(X86_FEATURE_TSX_FORCE_ABORT))
		iap_pmu.counters &= ~BIT_ULL(3);

	iap_pmu.shape.width = eax.split.bit_width;
	iap_pmu.fixed_shape.width = edx.split.bit_width_fixed ?: eax.split.bit_width;
	iap_pmu.shape.min_period = iap_model->min_period ?: 2;
	iap_pmu.fixed_shape.min_period = iap_pmu.shape.min_period;
}

static void __init describe_formats(union cpuid10_eax eax, union cpuid10_edx edx)
{
	struct pmc_format *term = optional_formats;

	if (eax.split.version_id >= 3 && !edx.split.anythread_deprecated)
		*term++ = (struct pmc_format){ "any", ARCH_PERFMON_EVENTSEL_ANY };
	if (iap_model->offcore[0])
		*term = (struct pmc_format){ "offcore_rsp", U64_MAX, 1 };
}

int __init iap_probe(void)
{
	union cpuid10_eax eax;
	union cpuid10_edx edx;
	u32 ebx, ecx;

	cpuid(CPUID_PERFMON, &eax.full, &ebx, &ecx, &edx.full);
	iap_model = iap_find_model();
	if (!iap_model || eax.split.version_id < 2 ||
	    !x86_counter_exists(MSR_ARCH_PERFMON_EVENTSEL0, ARCH_PERFMON_EVENTSEL_ENABLE,
				counter_msr(0)))
		return -ENODEV;

	missing_events = ebx | ~(BIT_ULL(min_t(u32, eax.split.mask_length, 32)) - 1);
	describe_counters(eax, edx);
	describe_formats(eax, edx);
	iap_pmu.model = iap_model->name;
	memcpy(iap_pmu.events, iap_model->events, sizeof(iap_pmu.events));
	return x86_register_core(&iap_pmu, pmc_handle_overflow);
}
