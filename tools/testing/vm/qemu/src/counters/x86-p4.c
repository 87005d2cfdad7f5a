// SPDX-License-Identifier: GPL-2.0
/*
 * The Pentium 4's counters. An ESCR detects an event; a counter's CCCR chooses
 * one of the ESCRs that are wired to it. The two threads of a core share every
 * register: an ESCR says whose events count, and a CCCR who is interrupted.
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "counters/x86.h"

#define MSR_COUNTER	0x300
#define MSR_CCCR	0x360
#define MSR_ESCR	0x3a0
#define MSR_FSB_ESCR0	0x3a2
#define MSR_CRU_ESCR0	0x3b8
#define MSR_CRU_ESCR2	0x3cc

#define NR_COUNTERS	18
#define NR_ESCRS	0x42
#define COUNTER_MASK	MAKE_64BIT_MASK(0, 40)

#define ESCR_USR(thread)	((thread) ? BIT(0) : BIT(2))
#define ESCR_OS(thread)		((thread) ? BIT(1) : BIT(3))
#define ESCR_MODES		0xf
#define ESCR_MASK(escr)		extract64(escr, 9, 16)
#define ESCR_EVENT(escr)	extract64(escr, 25, 6)

#define CCCR_ENABLE		BIT(12)
#define CCCR_SELECT(cccr)	extract64(cccr, 13, 3)
#define CCCR_COMPARE		BIT(18)
#define CCCR_COMPLEMENT		BIT(19)
#define CCCR_THRESHOLD		MAKE_64BIT_MASK(20, 4)
#define CCCR_EDGE		BIT(24)
#define CCCR_PMI(thread)	BIT(26 + (thread))
#define CCCR_OVF		BIT(31)

/* "At most 15 events in this cycle", which is true of every cycle. */
#define CCCR_EVERY_CYCLE	(CCCR_COMPARE | CCCR_COMPLEMENT | CCCR_THRESHOLD)

/* Each unit's ESCRs come in pairs: the first is wired to these counters, ... */
#define BPU_FIRST	(BIT(0) | BIT(1))
#define IQ_FIRST	(BIT(12) | BIT(13) | BIT(16))
/* ... and the second to these. */
#define BPU_SECOND	(BIT(2) | BIT(3))
#define IQ_SECOND	(BIT(14) | BIT(15) | BIT(17))

/* The ESCRs that are modelled, each with the one event that it can count. */
static const struct route {
	uint32_t escr;
	uint32_t counters[2];
	unsigned int select;
	unsigned int event_select;
	enum counter_event event;	/* with bit 0 of the event mask */
} routes[] = {
	/* global_power_events, instr_retired and execution_event */
	{ MSR_FSB_ESCR0, { BPU_FIRST, BPU_SECOND }, 6, 0x13, COUNT_CYCLES },
	{ MSR_CRU_ESCR0, { IQ_FIRST, IQ_SECOND }, 4, 0x02, COUNT_INSTRUCTIONS },
	{ MSR_CRU_ESCR2, { IQ_FIRST, IQ_SECOND }, 5, 0x0c, COUNT_NOTHING },
};

struct p4_pmu {
	struct x86_pmu pmu;
	uint64_t cccr[NR_COUNTERS];
	uint64_t escr[NR_ESCRS];
};

static struct p4_pmu *to_p4(struct x86_pmu *pmu)
{
	return container_of(pmu, struct p4_pmu, pmu);
}

static unsigned int thread_of(CPUState *cs)
{
	return cs->cpu_index % cs->nr_threads;
}

static unsigned int p4_mode(CPUState *cs)
{
	return x86_mode(cs) == EVTSEL_USR ? ESCR_USR(thread_of(cs)) : ESCR_OS(thread_of(cs));
}

static uint64_t *p4_find(struct x86_pmu *pmu, uint32_t msr)
{
	if (msr - MSR_COUNTER < NR_COUNTERS)
		return &pmu->bank.counter[msr - MSR_COUNTER].value;
	if (msr - MSR_CCCR < NR_COUNTERS)
		return &to_p4(pmu)->cccr[msr - MSR_CCCR];
	if (msr - MSR_ESCR < NR_ESCRS)
		return &to_p4(pmu)->escr[msr - MSR_ESCR];
	return NULL;
}

static enum counter_event decode_event(const struct route *route, uint64_t escr, uint64_t cccr)
{
	if (cccr & CCCR_COMPARE)
		return (cccr & (CCCR_EVERY_CYCLE | CCCR_EDGE)) == CCCR_EVERY_CYCLE ?
		       COUNT_CYCLES : COUNT_NOTHING;
	if (ESCR_EVENT(escr) == route->event_select && ESCR_MASK(escr) & BIT(0))
		return route->event;
	return COUNT_NOTHING;
}

static void connect_counter(struct p4_pmu *p4, unsigned int index)
{
	uint64_t cccr = p4->cccr[index];

	bank_select(&p4->pmu.bank, index, COUNT_NOTHING, 0);
	if (!(cccr & CCCR_ENABLE))
		return;
	for (const struct route *route = routes; route < routes + ARRAY_SIZE(routes); route++) {
		for (unsigned int side = 0; side < 2; side++) {
			uint64_t escr = p4->escr[route->escr + side - MSR_ESCR];

			if (route->select == CCCR_SELECT(cccr) && route->counters[side] & BIT(index))
				bank_select(&p4->pmu.bank, index, decode_event(route, escr, cccr),
					    escr & ESCR_MODES);
		}
	}
}

static void p4_write(struct x86_pmu *pmu, uint32_t msr, uint64_t *reg, uint64_t value)
{
	*reg = value & COUNTER_MASK;
	for (unsigned int i = 0; i < NR_COUNTERS; i++)
		connect_counter(to_p4(pmu), i);
}

static uint64_t *p4_rdpmc(struct x86_pmu *pmu, uint32_t index)
{
	return index < NR_COUNTERS ? &pmu->bank.counter[index].value : NULL;
}

static void p4_overflow(CPUState *cs, uint32_t counters)
{
	struct p4_pmu *p4 = to_p4(x86_pmu_of(cs));
	unsigned int first = cs->cpu_index - thread_of(cs);

	for (unsigned int i = 0; i < NR_COUNTERS; i++) {
		if (!(counters & BIT(i)))
			continue;
		p4->cccr[i] |= CCCR_OVF;
		for (unsigned int thread = 0; thread < MIN(cs->nr_threads, 2); thread++) {
			CPUState *target = qemu_get_cpu(first + thread);

			if (target && p4->cccr[i] & CCCR_PMI(thread))
				bank_interrupt(target, x86_raise_and_mask);
		}
	}
}

struct x86_pmu *p4_pmu_new(void)
{
	struct p4_pmu *p4 = g_new0(struct p4_pmu, 1);

	p4->pmu = (struct x86_pmu){
		.bank = { .mode = p4_mode, .overflow = p4_overflow },
		.find = p4_find,
		.write = p4_write,
		.rdpmc = p4_rdpmc,
	};
	for (unsigned int i = 0; i < NR_COUNTERS; i++)
		p4->pmu.bank.counter[i].mask = COUNTER_MASK;
	return &p4->pmu;
}
