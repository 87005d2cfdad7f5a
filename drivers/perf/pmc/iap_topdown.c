// SPDX-License-Identifier: GPL-2.0
/*
 * The IAP and IAF classes: the top-down metrics of Intel's big cores from Ice Lake on.
 *
 * Each byte of PERF_METRICS is a share of the slots that fixed counter 3 has
 * counted since both were zero. To the core a metric is a counter that holds its
 * share. A byte is coarse, so both start from zero again as often as they can.
 */
#include <linux/math64.h>
#include <linux/percpu.h>

#include "iap.h"

#define WHOLE	0xff

/* A share can shrink a little, which in 64 bits takes back what was counted too soon. */
const struct pmc_shape iap_topdown_shape = { .width = 64, .overflow = PMC_NEVER };

/* What the slots counter has just lost by wrapping. */
static DEFINE_PER_CPU(u64, carry);

/* The slots event keeps the two registers in fields that we have no other use for. */
#define saved_slots_of(event)	((event)->hw.config)
#define saved_metrics_of(event)	((event)->hw.last_tag)

static u32 slots_msr(const struct pmc_cpu *cpu)
{
	return iap_counter_msr(cpu->pmu, IAP_SLOTS_COUNTER);
}

u64 iap_topdown_read(struct pmc_cpu *cpu, unsigned int counter)
{
	u64 slots = x86_read_msr(slots_msr(cpu)) + this_cpu_read(carry);
	u8 share;

	if (counter == IAP_SLOTS_COUNTER)
		return slots;
	share = x86_read_msr(MSR_PERF_METRICS) >> BITS_PER_BYTE * (counter - IAP_METRIC(0));
	return mul_u64_u32_div(slots, share, WHOLE);
}

/* The slots event is starting. Its counter must be written first. */
void iap_topdown_restore(struct pmc_cpu *cpu)
{
	struct perf_event *slots = cpu->event[IAP_SLOTS_COUNTER];

	x86_write_msr(slots_msr(cpu), saved_slots_of(slots));
	x86_write_msr(MSR_PERF_METRICS, saved_metrics_of(slots));
}

/*
 * The slots event is stopping, and its metrics with it. A task that reads the
 * registers itself takes differences, so it must find them again as they were.
 */
void iap_topdown_save(struct pmc_cpu *cpu)
{
	struct perf_event *slots = cpu->event[IAP_SLOTS_COUNTER];
	bool mapped = READ_ONCE(slots->rb);

	pmc_pause(cpu, IAP_METRICS);
	saved_slots_of(slots) = mapped ? x86_read_msr(slots_msr(cpu)) : 0;
	saved_metrics_of(slots) = mapped ? x86_read_msr(MSR_PERF_METRICS) : 0;
}

/* Bring the slots and all their metrics up to date at one instant, and start from zero. */
void iap_topdown_drain(struct pmc_cpu *cpu, bool wrapped)
{
	struct perf_event *slots = cpu->event[IAP_SLOTS_COUNTER];
	u64 paused;

	pmc_freeze(cpu);
	this_cpu_write(carry, (u64)wrapped << cpu->pmu->fixed_shape.width);
	paused = pmc_pause(cpu, BIT_ULL(IAP_SLOTS_COUNTER) | IAP_METRICS);
	this_cpu_write(carry, 0);
	saved_slots_of(slots) = 0;
	saved_metrics_of(slots) = 0;
	pmc_resume(cpu, paused);
	pmc_thaw(cpu);
}
