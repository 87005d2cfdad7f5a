// SPDX-License-Identifier: GPL-2.0
/*
 * The IAP and IAF classes: the registers of Intel's programmable and fixed counters,
 * from version 2 of the architecture on. They are one PMU, so groups can mix them.
 */
#include <linux/percpu.h>
#include <linux/pmc.h>

#include "iap.h"

#define FIXED_MODES	(INTEL_FIXED_0_KERNEL | INTEL_FIXED_0_USER)
#define FIXED_BITS	(FIXED_MODES | INTEL_FIXED_0_ANYTHREAD | INTEL_FIXED_0_ENABLE_PMI | \
			 ICL_FIXED_0_ADAPTIVE)

#define SLOTS_BIT	BIT_ULL(IAP_SLOTS_COUNTER)
#define METRICS_BIT	BIT_ULL(IAP_METRIC(0))

const u32 iap_register_msrs[IAP_NR_REGISTERS] = {
	[IAP_RESPONSE_0]	= MSR_OFFCORE_RSP_0,
	[IAP_RESPONSE_1]	= MSR_OFFCORE_RSP_1,
	[IAP_FRONTEND]		= MSR_PEBS_FRONTEND,
	[IAP_LATENCY]		= MSR_PEBS_LD_LAT_THRESHOLD,
};

/**
 * struct iap_state - the registers that the counters of one CPU share
 * @firmware_running: the firmware's bits in the global control register
 * @global: what that register was last set to
 * @fixed_wanted: what the fixed control register must hold by the next thaw
 * @fixed_held: what it holds
 * @shared: what the registers of enum iap_register hold, if their bit is in @known
 * @known: see @shared
 * @has_pebs: this CPU can have precise events
 * @has_records: the interrupt that is being served is for PEBS records
 * @guest: what KVM must change while it runs a guest
 */
struct iap_state {
	u64 firmware_running;
	u64 global;
	u64 fixed_wanted;
	u64 fixed_held;
	u64 shared[IAP_NR_REGISTERS];
	unsigned int known;
	bool has_pebs;
	bool has_records;
	struct perf_guest_switch_msr guest[2];
};

static DEFINE_PER_CPU(struct iap_state, state);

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

static __always_inline u32 rdpmc_index(unsigned int counter)
{
	return counter < IAF(0) ? counter : INTEL_PMC_FIXED_RDPMC_BASE + counter - IAF(0);
}

static unsigned int iap_user_index(unsigned int counter)
{
	return x86_user_index(is_metric(counter) ? INTEL_PMC_FIXED_RDPMC_METRICS :
						   rdpmc_index(counter));
}

static u64 fixed_bits(unsigned int counter, u64 field)
{
	return field << (counter - IAF(0)) * INTEL_FIXED_BITS_STRIDE;
}

static void select_fixed(unsigned int counter, u64 field)
{
	struct iap_state *regs = this_cpu_ptr(&state);

	regs->fixed_wanted = (regs->fixed_wanted & ~fixed_bits(counter, FIXED_BITS)) |
			     fixed_bits(counter, field);
}

static __always_inline u64 read_counter(const struct perf_event *event)
{
	return x86_read_counter(rdpmc_index(event->hw.idx));
}

/* Only the top-down counters pass for 64 bits wide. */
static bool has_topdown_shape(const struct perf_event *event)
{
	return !pmc_spare_bits(event);
}

static u64 iap_read(const struct perf_event *event)
{
	if (unlikely(has_topdown_shape(event)))
		return iap_topdown_read(pmc_this_cpu(event->pmu), event->hw.idx);
	return read_counter(event);
}

static void iap_update(struct perf_event *event)
{
	if (likely(!has_topdown_shape(event)))
		pmc_read_with(event, read_counter);
	else if (!event->hw.state)
		iap_topdown_drain(pmc_this_cpu(event->pmu), false);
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
	counters |= this_cpu_read(state.firmware_running);
	this_cpu_write(state.global, counters);
	x86_write_msr(MSR_CORE_PERF_GLOBAL_CTRL, counters);
}

static void iap_freeze(struct pmc_cpu *cpu)
{
	run_only(0);
}

static void iap_thaw(struct pmc_cpu *cpu)
{
	struct iap_state *regs = this_cpu_ptr(&state);

	if (!cpu->live)
		return;
	/* An NMI that comes in between starts the counters, and must find this undone. */
	if (regs->fixed_held != regs->fixed_wanted) {
		x86_write_msr(MSR_CORE_PERF_FIXED_CTR_CTRL, regs->fixed_wanted);
		regs->fixed_held = regs->fixed_wanted;
	}
	run_only((cpu->live & ~IAP_METRICS) | (is_metered(cpu) ? METRICS_BIT : 0));
}

/* Intel's cure for IAP_STALE_EVENTS: run all four counters for a moment on these events. */
static void flush_stale_events(struct pmc_cpu *cpu)
{
	static const u8 events[] = { 0xb5, 0xd2, 0xb1, 0xb1 };
	const u64 all_four = GENMASK(ARRAY_SIZE(events) - 1, 0);
	u64 count[ARRAY_SIZE(events)];

	if ((cpu->plan.usable & all_four) != all_four)
		return;

	for (int i = 0; i < ARRAY_SIZE(events); i++) {
		count[i] = x86_read_counter(i);
		x86_write_msr(evtsel_msr(cpu->pmu, i), events[i] | ARCH_PERFMON_EVENTSEL_USR |
			      ARCH_PERFMON_EVENTSEL_OS | ARCH_PERFMON_EVENTSEL_ENABLE);
		iap_write(cpu, i, 0);
	}
	run_only(all_four);
	run_only(0);
	for (int i = 0; i < ARRAY_SIZE(events); i++) {
		x86_write_msr(evtsel_msr(cpu->pmu, i), cpu->control[i]);
		iap_write(cpu, i, count[i]);
	}
}

static noinline void select_event(struct pmc_cpu *cpu, unsigned int counter, u64 evtsel)
{
	if (has_quirk(cpu->pmu, IAP_STALE_EVENTS))
		flush_stale_events(cpu);
	cpu->control[counter] = evtsel;
	x86_write_msr(evtsel_msr(cpu->pmu, counter), evtsel);
}

static noinline void set_shared(const struct pmc_option *option)
{
	struct iap_state *regs = this_cpu_ptr(&state);

	pmc_for_each(reg, option->shares & GENMASK(IAP_NR_REGISTERS - 1, 0)) {
		if (pmc_changes(&regs->shared[reg], option->shared[reg].value) ||
		    !(regs->known & BIT(reg)))
			x86_write_msr(iap_register_msrs[reg], regs->shared[reg]);
		regs->known |= BIT(reg);
	}
}

static bool is_precise(unsigned int counter)
{
	return this_cpu_read(iap_precise_counters) & BIT_ULL(counter);
}

static void iap_start(struct pmc_cpu *cpu, unsigned int counter)
{
	const struct pmc_option *option = cpu->option[counter];

	if (unlikely(is_precise(counter) != !!cpu->event[counter]->attr.precise_ip))
		iap_pebs_switch(counter, !is_precise(counter));
	if (unlikely(option->shares))
		set_shared(option);
	if (counter < IAF(0)) {
		if (cpu->control[counter] != option->config)
			select_event(cpu, counter, option->config);
	} else if (!is_metric(counter)) {
		select_fixed(counter, option->config);
		if (counter == IAP_SLOTS_COUNTER && is_topdown(cpu, counter))
			iap_topdown_restore(cpu);
	}
}

/*
 * The global control register keeps a counter off, so its settings can stay. But PEBS may
 * have been armed by an overflow, unless this is the NMI that follows the record.
 */
static void iap_stop(struct pmc_cpu *cpu, unsigned int counter)
{
	if (unlikely(is_precise(counter)) && !in_nmi())
		iap_pebs_switch(counter, false);
	if (counter == IAP_SLOTS_COUNTER && is_topdown(cpu, counter))
		iap_topdown_save(cpu);
}

/* Our bits of the global status, where all the metrics have one. */
static u64 status_bits(const struct pmc_cpu *cpu)
{
	return (cpu->plan.usable & (~IAP_METRICS | METRICS_BIT)) |
	       (cpu->pmu->max_precise ? IAP_RECORDS_BIT : 0) |
	       (cpu->pmu->recorder ? X86_BRANCHES_FROZEN : 0);
}

static u64 iap_overflowed(struct pmc_cpu *cpu)
{
	u64 status = x86_read_msr(MSR_CORE_PERF_GLOBAL_STATUS) & status_bits(cpu);

	if (status)
		x86_write_msr(MSR_CORE_PERF_GLOBAL_OVF_CTRL, status);
	if (status & (SLOTS_BIT | METRICS_BIT) && is_metered(cpu))
		iap_topdown_drain(cpu, status & SLOTS_BIT);

	/* A precise counter can show its overflow before the record has been written. */
	status &= ~(this_cpu_read(iap_precise_counters) | X86_BRANCHES_FROZEN);
	if (status & IAP_RECORDS_BIT) {
		u64 recorded = iap_pebs_overflowed();

		this_cpu_write(state.has_records, true);
		if (recorded)
			status = (status & ~IAP_RECORDS_BIT) | recorded;
	}
	return status;
}

static struct pt_regs *iap_sample(struct perf_event *event, struct perf_sample_data *data,
				  struct pt_regs *regs)
{
	return event->attr.precise_ip ? iap_pebs_sample(event, data, regs) : regs;
}

/* With the counters reloaded and still halted, no interrupt is lost. */
static void iap_served(struct pmc_cpu *cpu)
{
	if (this_cpu_read(state.has_records)) {
		this_cpu_write(state.has_records, false);
		iap_pebs_served();
	}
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

/*
 * In a guest the processor would write its records at our buffer's address in the guest's
 * memory, so precise counters stop there. KVM needs every register listed every time.
 */
struct perf_guest_switch_msr *pmc_x86_guest_msrs(int *nr)
{
	struct iap_state *regs = this_cpu_ptr(&state);
	u64 precise = this_cpu_read(iap_precise_counters), global = READ_ONCE(regs->global);

	regs->guest[0] = (struct perf_guest_switch_msr){
		.msr = MSR_CORE_PERF_GLOBAL_CTRL, .host = global, .guest = global & ~precise,
	};
	regs->guest[1] = (struct perf_guest_switch_msr){
		.msr = MSR_IA32_PEBS_ENABLE, .host = precise, .guest = 0,
	};
	*nr = ARRAY_SIZE(regs->guest);
	return regs->guest;
}

/* Whether KVM must ask pmc_x86_guest_msrs() on this CPU. */
bool pmc_x86_has_pebs(void)
{
	return this_cpu_read(state.has_pebs);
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

	pmc_for_each(counter, cpu->pmu->counters) {
		if (firmware_owns(cpu->pmu, counter))
			taken |= BIT_ULL(counter);
	}
	this_cpu_write(state.firmware_running, x86_read_msr(MSR_CORE_PERF_GLOBAL_CTRL) & taken);
	return ~taken;
}

static void iap_reset(struct pmc_cpu *cpu)
{
	struct iap_state *regs = this_cpu_ptr(&state);

	iap_freeze(cpu);
	pmc_for_each(counter, cpu->plan.usable & IAP_PROGRAMMABLE) {
		cpu->control[counter] = 0;
		x86_write_msr(evtsel_msr(cpu->pmu, counter), 0);
	}

	/* The firmware's fields stay as they are. */
	regs->fixed_wanted = x86_read_msr(MSR_CORE_PERF_FIXED_CTR_CTRL);
	pmc_for_each(counter, cpu->plan.usable & IAP_FIXED)
		select_fixed(counter, 0);
	regs->fixed_held = regs->fixed_wanted;
	x86_write_msr(MSR_CORE_PERF_FIXED_CTR_CTRL, regs->fixed_held);

	regs->known = 0;
	regs->has_pebs = cpu->pmu->max_precise;
	if (regs->has_pebs)
		iap_pebs_reset();
	if (cpu->pmu->recorder)
		iap_lbr_reset();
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
	.admit_user	= x86_admit_user,
	.read		= iap_read,
	.update		= iap_update,
	.write		= iap_write,
	.start		= iap_start,
	.stop		= iap_stop,
	.freeze		= iap_freeze,
	.thaw		= iap_thaw,
	.overflowed	= iap_overflowed,
	.sample		= iap_sample,
	.served		= iap_served,
};
