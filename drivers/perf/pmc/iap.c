// SPDX-License-Identifier: GPL-2.0
/*
 * The IAP and IAF classes: the registers of Intel's programmable and fixed counters,
 * from version 2 of the architecture on. They are one PMU, so groups can mix them.
 */
#include <linux/percpu.h>

#include "iap.h"

#define FIXED_MODES	(INTEL_FIXED_0_KERNEL | INTEL_FIXED_0_USER)
#define FIXED_BITS	(FIXED_MODES | INTEL_FIXED_0_ANYTHREAD | INTEL_FIXED_0_ENABLE_PMI)

#define SLOTS_BIT	BIT_ULL(IAP_SLOTS_COUNTER)
#define METRICS_BIT	BIT_ULL(IAP_METRIC(0))

const u32 iap_register_msrs[IAP_NR_REGISTERS] = {
	[IAP_RESPONSE_0]	= MSR_OFFCORE_RSP_0,
	[IAP_RESPONSE_1]	= MSR_OFFCORE_RSP_1,
	[IAP_FRONTEND]		= MSR_PEBS_FRONTEND,
};

/* The firmware's bits in the global control register. */
static DEFINE_PER_CPU(u64, firmware_running);

static bool has_quirk(const struct pmc_pmu *pmu, enum iap_quirk quirk)
{
	return to_iap_pmu(pmu)->model->quirks & quirk;
}

static bool is_fixed(unsigned int counter)
{
	return BIT_ULL(counter) & IAP_FIXED;
}

static bool is_metric(unsigned int counter)
{
	return BIT_ULL(counter) & IAP_METRICS;
}

static bool is_topdown(const struct pmc_cpu *cpu, unsigned int counter)
{
	const struct pmc_option *option = READ_ONCE(cpu->option[counter]);

	return option && option->shape == &iap_topdown_shape;
}

/* Whether PERF_METRICS is in use. */
static bool is_metered(const struct pmc_cpu *cpu)
{
	return cpu->running & SLOTS_BIT && is_topdown(cpu, IAP_SLOTS_COUNTER);
}

/* Version 6 has more counters than there is room for at the old addresses. */
u32 iap_counter_msr(const struct pmc_pmu *pmu, unsigned int counter)
{
	unsigned int n = is_fixed(counter) ? counter - IAF(0) : counter;

	if (to_iap_pmu(pmu)->version < 6)
		return n + (is_fixed(counter) ? MSR_CORE_PERF_FIXED_CTR0 :
						MSR_ARCH_PERFMON_PERFCTR0);
	return (is_fixed(counter) ? MSR_IA32_PMC_V6_FX0_CTR : MSR_IA32_PMC_V6_GP0_CTR) +
	       n * MSR_IA32_PMC_V6_STEP;
}

static u32 evtsel_msr(const struct pmc_pmu *pmu, unsigned int counter)
{
	if (to_iap_pmu(pmu)->version < 6)
		return MSR_ARCH_PERFMON_EVENTSEL0 + counter;
	return MSR_IA32_PMC_V6_GP0_CFG_A + counter * MSR_IA32_PMC_V6_STEP;
}

static unsigned int iap_user_index(unsigned int counter)
{
	if (is_metric(counter))
		return x86_user_index(INTEL_PMC_FIXED_RDPMC_METRICS);
	return x86_user_index(is_fixed(counter) ? INTEL_PMC_FIXED_RDPMC_BASE + counter - IAF(0) :
						  counter);
}

static u64 fixed_bits(unsigned int counter, u64 field)
{
	return field << (counter - IAF(0)) * INTEL_FIXED_BITS_STRIDE;
}

static void write_control(struct pmc_cpu *cpu, unsigned int counter, u64 config)
{
	if (is_fixed(counter)) {
		u64 others = x86_read_msr(MSR_CORE_PERF_FIXED_CTR_CTRL) &
			     ~fixed_bits(counter, FIXED_BITS);

		x86_write_msr(MSR_CORE_PERF_FIXED_CTR_CTRL, others | fixed_bits(counter, config));
	} else if (!is_metric(counter)) {
		x86_write_msr(evtsel_msr(cpu->pmu, counter), config);
	}
}

static u64 iap_read(struct pmc_cpu *cpu, unsigned int counter)
{
	if (is_topdown(cpu, counter))
		return iap_topdown_read(cpu, counter);
	return x86_read_msr(iap_counter_msr(cpu->pmu, counter));
}

static bool iap_drain(struct pmc_cpu *cpu, unsigned int counter)
{
	if (!is_topdown(cpu, counter))
		return false;
	iap_topdown_drain(cpu, false);
	return true;
}

/* The metrics are shares of the slots, and go with them. */
static void iap_write(struct pmc_cpu *cpu, unsigned int counter, u64 value)
{
	if (!is_metric(counter))
		x86_write_msr(iap_counter_msr(cpu->pmu, counter), value);
	if (counter == IAP_SLOTS_COUNTER && cpu->plan.usable & METRICS_BIT)
		x86_write_msr(MSR_PERF_METRICS, 0);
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
	run_only((cpu->running & ~IAP_METRICS) | (is_metered(cpu) ? METRICS_BIT : 0));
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
		write_control(cpu, i, events[i] | ARCH_PERFMON_EVENTSEL_USR |
			      ARCH_PERFMON_EVENTSEL_OS | ARCH_PERFMON_EVENTSEL_ENABLE);
		iap_write(cpu, i, 0);
	}
	run_only(all_four);
	run_only(0);
	for (int i = 0; i < ARRAY_SIZE(events); i++) {
		write_control(cpu, i, evtsel[i]);
		iap_write(cpu, i, count[i]);
	}
}

static void iap_start(struct pmc_cpu *cpu, unsigned int counter)
{
	const struct pmc_option *option = cpu->option[counter];

	if (has_quirk(cpu->pmu, IAP_STALE_EVENTS) && !is_fixed(counter))
		flush_stale_events(cpu);
	for (int reg = 0; reg < IAP_NR_REGISTERS; reg++)
		if (option->shared[reg].mask)
			x86_write_msr(iap_register_msrs[reg], option->shared[reg].value);
	if (counter == IAP_SLOTS_COUNTER && is_topdown(cpu, counter))
		iap_topdown_restore(cpu);
	write_control(cpu, counter, option->config);
}

static void iap_stop(struct pmc_cpu *cpu, unsigned int counter)
{
	write_control(cpu, counter, 0);
	if (counter == IAP_SLOTS_COUNTER && is_topdown(cpu, counter))
		iap_topdown_save(cpu);
}

/* Our bits of the global status, where all the metrics have one. */
static u64 status_bits(const struct pmc_cpu *cpu)
{
	return cpu->plan.usable & (~IAP_METRICS | METRICS_BIT);
}

static u64 iap_overflowed(struct pmc_cpu *cpu)
{
	u64 status = x86_read_msr(MSR_CORE_PERF_GLOBAL_STATUS) & status_bits(cpu);

	x86_write_msr(MSR_CORE_PERF_GLOBAL_OVF_CTRL, status);
	if (status & (SLOTS_BIT | METRICS_BIT) && is_metered(cpu))
		iap_topdown_drain(cpu, status & SLOTS_BIT);
	return status;
}

/* With the counters reloaded and still halted, no interrupt is lost. */
static void iap_served(struct pmc_cpu *cpu)
{
	if (!has_quirk(cpu->pmu, IAP_UNMASK_LAST))
		x86_unmask_interrupt();
}

int iap_handle_nmi(struct pmc_pmu *pmu, struct pt_regs *regs)
{
	int handled = pmc_handle_overflow(pmu, regs);

	if (has_quirk(pmu, IAP_UNMASK_LAST))
		x86_unmask_interrupt();
	return handled;
}

static bool firmware_owns(const struct pmc_pmu *pmu, unsigned int counter)
{
	if (is_metric(counter))
		counter = IAP_SLOTS_COUNTER;
	if (is_fixed(counter))
		return x86_firmware_owns(MSR_CORE_PERF_FIXED_CTR_CTRL,
					 fixed_bits(counter, FIXED_MODES));
	return x86_firmware_owns(evtsel_msr(pmu, counter), ARCH_PERFMON_EVENTSEL_ENABLE);
}

static u64 iap_usable(struct pmc_cpu *cpu)
{
	u64 taken = 0;

	for (u64 set = cpu->pmu->counters; set;) {
		unsigned int counter = pmc_pop_counter(&set);

		if (firmware_owns(cpu->pmu, counter))
			taken |= BIT_ULL(counter);
	}
	this_cpu_write(firmware_running, x86_read_msr(MSR_CORE_PERF_GLOBAL_CTRL) & taken);
	return ~taken;
}

static void iap_reset(struct pmc_cpu *cpu)
{
	iap_freeze(cpu);
	for (u64 set = cpu->plan.usable; set;)
		write_control(cpu, pmc_pop_counter(&set), 0);
	x86_write_msr(MSR_CORE_PERF_GLOBAL_OVF_CTRL, status_bits(cpu));
	x86_connect_interrupt(cpu);
}

const struct pmc_class iap_class = {
	.name		= "IAP+IAF",
	.encode		= iap_encode,
	.has_event	= iap_has_event,
	.opened		= iap_opened,
	.user_index	= iap_user_index,
	.claims		= iap_claims,
	.usable		= iap_usable,
	.reset		= iap_reset,
	.read		= iap_read,
	.drain		= iap_drain,
	.write		= iap_write,
	.start		= iap_start,
	.stop		= iap_stop,
	.freeze		= iap_freeze,
	.thaw		= iap_thaw,
	.overflowed	= iap_overflowed,
	.served		= iap_served,
};
