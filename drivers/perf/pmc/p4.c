// SPDX-License-Identifier: GPL-2.0
/*
 * The P4 class: the 64-bit Pentium 4 and its Xeons. An ESCR detects an event, and
 * the CCCR of one of the counters wired to it selects it.
 *
 * An option's config is its ESCR above its CCCR, both as for thread 0, and its
 * extra is the ESCR's MSR. Shared register 0 holds the replay metric.
 */
#include <linux/cpu.h>
#include <linux/topology.h>

#include "p4.h"

#define CCCR_QUALIFIERS	(P4_CCCR_COMPARE | P4_CCCR_COMPLEMENT | P4_CCCR_THRESHOLD_MASK | \
			 P4_CCCR_EDGE)
#define ESCR_QUALIFIERS	(P4_ESCR_EVENTMASK_MASK | P4_ESCR_TAG_MASK | P4_ESCR_TAG_ENABLE)
#define ESCR_THREAD0	(P4_ESCR_T0_OS | P4_ESCR_T0_USR)
#define SHARED_METRIC	0

static const struct pmc_format p4_formats[] = {
	{ "cccr", GENMASK_ULL(31, 0) },
	{ "escr", GENMASK_ULL(62, 32) },
	{ "ht", P4_CONFIG_HT },
	{}
};

static bool has_threads(void)
{
	return cpu_smt_possible();
}

static bool on_thread1(void)
{
	return has_threads() && !topology_is_primary_thread(smp_processor_id());
}

static u64 register_values(const struct p4_route *route, const struct perf_event_attr *attr,
			   u64 code)
{
	u64 escr = (p4_config_unpack_escr(code) & ESCR_QUALIFIERS) |
		   P4_ESCR_EVENT((u64)P4_OPCODE_EVNT(route->opcode)) |
		   (attr->exclude_kernel ? 0 : P4_ESCR_T0_OS) |
		   (attr->exclude_user ? 0 : P4_ESCR_T0_USR);
	u64 cccr = (code & CCCR_QUALIFIERS) | P4_CCCR_ESEL(P4_OPCODE_ESEL(route->opcode)) |
		   P4_CCCR_THREAD_ANY | P4_CCCR_OVF_PMI_T0 | P4_CCCR_ENABLE;

	return p4_config_pack_escr(escr) | cccr;
}

/* One option for each side that has the event. An ESCR serves one event at a time. */
static void add_options(struct pmc_request *request, const struct perf_event_attr *attr, u64 code)
{
	const struct p4_route *route = &p4_routes[p4_config_unpack_event(code)];
	u64 metric = p4_config_unpack_metric(code);

	for (int side = 0; side < 2; side++) {
		struct pmc_option *option;

		if (route->flags & (side ? P4_ONLY_SIDE0 : P4_ONLY_SIDE1))
			continue;
		option = pmc_add_option(request, route->counters & (side ? P4_SIDE1 : P4_SIDE0),
					register_values(route, attr, code));
		option->extra = route->escr + side;
		option->exclusive = BIT_ULL(option->extra - MSR_P4_BSU_ESCR0);
		if (metric)
			pmc_share(option, SHARED_METRIC, U64_MAX, metric);
	}
}

/* A thread has its own side, and no claim on the other or on the metric's registers. */
static int check_sibling(const struct p4_route *route, const struct perf_event_attr *attr, u64 code)
{
	if (!has_threads())
		return 0;
	if (route->flags & (P4_ONLY_SIDE0 | P4_ONLY_SIDE1) || p4_config_unpack_metric(code))
		return -EOPNOTSUPP;
	return route->flags & P4_BOTH_THREADS ? x86_check_sibling_access(attr) : 0;
}

static int p4_encode(const struct pmc_pmu *pmu, const struct perf_event *event,
		     u64 code, struct pmc_request *request)
{
	unsigned int number = p4_config_unpack_event(code);

	if (number >= P4_NR_EVENTS || p4_config_unpack_metric(code) >= P4_PEBS_METRIC__max ||
	    code & P4_PEBS_CONFIG_ENABLE)
		return -EINVAL;

	add_options(request, &event->attr, code);
	if (code == (P4_CYCLES | P4_CONFIG_ALIASABLE))
		add_options(request, &event->attr, P4_OTHER_CYCLES);
	return check_sibling(&p4_routes[number], &event->attr, code) ?:
	       x86_check_guest_filter(&event->attr);
}

static u64 p4_read(const struct perf_event *event)
{
	return x86_read_msr(MSR_P4_BPU_PERFCTR0 + event->hw.idx);
}

static void p4_update(struct perf_event *event)
{
	pmc_read_with(event, p4_read);
}

/* Twice, because one write may not take (erratum N15). */
static void p4_write(struct pmc_cpu *cpu, unsigned int counter, u64 value)
{
	x86_write_msr(MSR_P4_BPU_PERFCTR0 + counter, value);
	x86_write_msr(MSR_P4_BPU_PERFCTR0 + counter, value);
}

static void select_metric(const struct p4_metric *metric)
{
	x86_write_msr(MSR_IA32_PEBS_ENABLE, metric->pebs_enable | P4_PEBS_ENABLE_UOP_TAG);
	x86_write_msr(MSR_P4_PEBS_MATRIX_VERT, metric->matrix_vert);
}

static void p4_start(struct pmc_cpu *cpu, unsigned int counter)
{
	const struct pmc_option *option = cpu->option[counter];
	u64 escr = p4_config_unpack_escr(option->config);
	u64 cccr = p4_config_unpack_cccr(option->config);

	if (on_thread1()) {
		escr = (escr & ~ESCR_THREAD0) | (escr & P4_ESCR_T0_OS ? P4_ESCR_T1_OS : 0) |
		       (escr & P4_ESCR_T0_USR ? P4_ESCR_T1_USR : 0);
		cccr = (cccr & ~P4_CCCR_OVF_PMI_T0) | P4_CCCR_OVF_PMI_T1;
	}
	if (option->shared[SHARED_METRIC].mask)
		select_metric(&p4_metrics[option->shared[SHARED_METRIC].value]);

	/* No sooner than this: the interrupt stays asserted until every overflow flag is clear. */
	x86_unmask_interrupt();
	x86_write_msr(option->extra, escr);
	x86_write_msr(MSR_P4_BPU_CCCR0 + counter, cccr);
}

/* This clears the overflow flag. The flag is not always set, so the core goes by the count. */
static void p4_stop(struct pmc_cpu *cpu, unsigned int counter)
{
	x86_write_msr(MSR_P4_BPU_CCCR0 + counter, P4_CCCR_THREAD_ANY);
}

static u64 p4_usable(struct pmc_cpu *cpu)
{
	u64 set = !has_threads() ? P4_SIDE0 | P4_SIDE1 : on_thread1() ? P4_SIDE1 : P4_SIDE0;
	u64 usable = 0;

	pmc_for_each(counter, set) {
		if (!x86_firmware_owns(MSR_P4_BPU_CCCR0 + counter, P4_CCCR_ENABLE))
			usable |= BIT_ULL(counter);
	}
	return usable;
}

static void p4_reset(struct pmc_cpu *cpu)
{
	pmc_for_each(counter, cpu->plan.usable)
		p4_stop(cpu, counter);
	x86_connect_interrupt(cpu);
}

/* RDPMC would show a thread its sibling's counters too. */
static void p4_opened(struct perf_event *event)
{
	if (!has_threads())
		x86_offer_rdpmc(event);
}

static const struct pmc_class p4_class = {
	.name		= "P4",
	.encode		= p4_encode,
	.opened		= p4_opened,
	.user_index	= x86_user_index,
	.usable		= p4_usable,
	.reset		= p4_reset,
	.admit_user	= x86_admit_user,
	.read		= p4_read,
	.update		= p4_update,
	.write		= p4_write,
	.start		= p4_start,
	.stop		= p4_stop,
};

static struct pmc_pmu p4_pmu = {
	.class		= &p4_class,
	.name		= "cpu",
	.model		= "netburst",
	.kind		= PMC_CPU,
	.counters	= P4_SIDE0 | P4_SIDE1,
	.shape		= { .width = ARCH_P4_CNTRVAL_BITS, .overflow = PMC_ON_WRAP,
			    .min_period = 2 },
	.events		= { p4_events },
	.formats	= { p4_formats },
};

int __init p4_probe(void)
{
	if (boot_cpu_data.x86 != 0xf ||
	    !(x86_read_msr(MSR_IA32_MISC_ENABLE) & MSR_IA32_MISC_ENABLE_EMON) ||
	    !x86_counter_exists(MSR_P4_BPU_CCCR0, P4_CCCR_ENABLE, MSR_P4_BPU_PERFCTR0))
		return -ENODEV;

	return x86_register_core(&p4_pmu, pmc_handle_overflow);
}
