// SPDX-License-Identifier: GPL-2.0
/*
 * The uncore of Nehalem and Westmere: one fixed and eight general counters for
 * a package. Its clock is the virtual clock, which runs while CPUs are idle too,
 * so it does without the engine. It raises no interrupt.
 */
#include "qemu/osdep.h"
#include "qemu/timer.h"
#include "cpu.h"
#include "counters/x86.h"

#define MSR_GLOBAL_CTRL	0x391
#define MSR_FIXED_CTR	0x394
#define MSR_FIXED_CTRL	0x395
#define MSR_PMC		0x3b0
#define MSR_EVTSEL	0x3c0

#define NR_GENERAL	8
#define COUNTER_MASK	MAKE_64BIT_MASK(0, 48)
#define GLOBAL_FIXED	BIT_ULL(32)
#define FIXED_EN	BIT(0)

/* UNC_GQ_CYCLES_NOT_EMPTY.READ_TRACKER: the model's queue is never empty. */
#define EVENT_QUEUE_BUSY 0x0101

struct uncore {
	int64_t updated;
	uint64_t global_ctrl;
	uint64_t fixed_ctrl;
	uint64_t fixed;
	uint64_t evtsel[NR_GENERAL];
	uint64_t general[NR_GENERAL];
};

static bool counts_cycles(uint64_t evtsel)
{
	return (evtsel & (EVTSEL_EVENT | EVTSEL_UMASK | EVTSEL_EDGE | EVTSEL_EN | EVTSEL_CMASK)) ==
	       (EVENT_QUEUE_BUSY | EVTSEL_EN);
}

static void advance(struct uncore *uncore)
{
	int64_t cycles = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL) - uncore->updated;

	uncore->updated += cycles;
	if (uncore->global_ctrl & GLOBAL_FIXED && uncore->fixed_ctrl & FIXED_EN)
		uncore->fixed = (uncore->fixed + cycles) & COUNTER_MASK;
	for (unsigned int i = 0; i < NR_GENERAL; i++)
		if (uncore->global_ctrl & BIT(i) && counts_cycles(uncore->evtsel[i]))
			uncore->general[i] = (uncore->general[i] + cycles) & COUNTER_MASK;
}

static uint64_t *find(struct uncore *uncore, uint32_t msr)
{
	switch (msr) {
	case MSR_GLOBAL_CTRL:
		return &uncore->global_ctrl;
	case MSR_FIXED_CTR:
		return &uncore->fixed;
	case MSR_FIXED_CTRL:
		return &uncore->fixed_ctrl;
	case MSR_PMC ... MSR_PMC + NR_GENERAL - 1:
		return &uncore->general[msr - MSR_PMC];
	case MSR_EVTSEL ... MSR_EVTSEL + NR_GENERAL - 1:
		return &uncore->evtsel[msr - MSR_EVTSEL];
	default:
		return NULL;
	}
}

bool uncore_rdmsr(struct uncore *uncore, uint32_t msr, uint64_t *value)
{
	uint64_t *reg = find(uncore, msr);

	if (reg) {
		advance(uncore);
		*value = *reg;
	}
	return reg;
}

bool uncore_wrmsr(struct uncore *uncore, uint32_t msr, uint64_t value)
{
	uint64_t *reg = find(uncore, msr);

	if (reg) {
		advance(uncore);
		*reg = value & COUNTER_MASK;
	}
	return reg;
}

struct uncore *uncore_new(unsigned int model)
{
	switch (model) {
	case 0x1a:	/* Nehalem-EP */
	case 0x1e:	/* Nehalem */
	case 0x25:	/* Westmere */
	case 0x2c:	/* Westmere-EP */
		return g_new0(struct uncore, 1);
	default:
		return NULL;
	}
}
