// SPDX-License-Identifier: GPL-2.0
/*
 * The MIPS performance counters: CP0 register 25, where select 2n is the control
 * register of counter n and select 2n + 1 its count. The interrupt is a level,
 * on the timer's line.
 */
#include "qemu/osdep.h"
#include "qemu/main-loop.h"
#include "cpu.h"
#include "exec/helper-proto.h"
#include "hw/irq.h"
#include "counters/engine.h"

#define CTL_EXL		BIT(0)
#define CTL_K		BIT(1)
#define CTL_S		BIT(2)
#define CTL_U		BIT(3)
#define CTL_MODES	(CTL_EXL | CTL_K | CTL_S | CTL_U)
#define CTL_IE		BIT(4)
#define CTL_EVENT_SHIFT	5
#define CTL_EVENT_BITS	10
#define CTL_WRITABLE	MAKE_64BIT_MASK(0, CTL_EVENT_SHIFT + CTL_EVENT_BITS)
#define CTL_W		BIT(30)
#define CTL_M		BIT(31)

#define EVENT_CYCLES		0
#define EVENT_INSTRUCTIONS	1
#define EVENT_5K_EXECUTED	15	/* on counter 0, where event 1 counts fetches */

#define PRID_CORE	0xffff00
#define PRID_5KE	0x018900
#define MAX_COUNTERS	4
#define TIMER_LINE	7

static const struct core {
	uint32_t prid;
	unsigned int counters;
	unsigned int width;
} cores[] = {
	{ PRID_5KE, 2, 32 },
	{ 0x019300, 2, 32 },	/* 24K */
	{ 0x019500, 2, 32 },	/* 34K, with a pair for each thread context */
	{ 0x019700, 4, 32 },	/* 74K */
	{ 0x01a800, 4, 32 },	/* P5600 */
	{ 0x01a900, 4, 64 },	/* I6400 */
	{ 0x01b000, 4, 64 },	/* I6500 */
};

struct mips_pmu {
	struct bank bank;
	const struct core *core;
	uint32_t control[MAX_COUNTERS];
};

static struct mips_pmu *to_pmu(struct bank *bank)
{
	return container_of(bank, struct mips_pmu, bank);
}

static unsigned int mips_mode(CPUState *cs)
{
	CPUMIPSState *env = cs->env_ptr;

	if (env->CP0_Status & BIT(CP0St_ERL) || env->hflags & MIPS_HFLAG_DM)
		return 0;
	if (env->CP0_Status & BIT(CP0St_EXL))
		return CTL_EXL;
	return CTL_K << (env->hflags & MIPS_HFLAG_KSU);
}

/* The iothread lock keeps the timer from changing Cause meanwhile. */
static void update_interrupt(CPUState *cs)
{
	struct mips_pmu *pmu = to_pmu(bank_of(cs));
	CPUMIPSState *env = cs->env_ptr;
	bool pending = false;

	for (unsigned int i = 0; i < pmu->core->counters; i++) {
		const struct counter *counter = &pmu->bank.counter[i];

		pending |= pmu->control[i] & CTL_IE && counter->value & counter->trip;
	}
	if (pending == extract32(env->CP0_Cause, CP0Ca_PCI, 1))
		return;
	env->CP0_Cause = deposit32(env->CP0_Cause, CP0Ca_PCI, 1, pending);
	qemu_set_irq(env->irq[TIMER_LINE], pending || env->CP0_Cause & BIT(CP0Ca_TI));
}

static void mips_overflow(CPUState *cs, uint32_t counters)
{
	bank_interrupt(cs, update_interrupt);
}

static enum counter_event decode_event(const struct mips_pmu *pmu, unsigned int index)
{
	unsigned int event = extract32(pmu->control[index], CTL_EVENT_SHIFT, CTL_EVENT_BITS);

	if (event == EVENT_CYCLES)
		return COUNT_CYCLES;
	if (event == EVENT_INSTRUCTIONS ||
	    (event == EVENT_5K_EXECUTED && pmu->core->prid == PRID_5KE && index == 0))
		return COUNT_INSTRUCTIONS;
	return COUNT_NOTHING;
}

/* Returns NULL if the CPU lacks the register. */
static struct mips_pmu *access_register(CPUMIPSState *env, uint32_t select)
{
	struct bank *bank = bank_access(env_cpu(env));

	counters_tally();
	return bank && select / 2 < to_pmu(bank)->core->counters ? to_pmu(bank) : NULL;
}

target_ulong helper_mfc0_counter(CPUMIPSState *env, uint32_t select)
{
	struct mips_pmu *pmu = access_register(env, select);
	unsigned int index = select / 2;

	if (!pmu)
		return 0;
	if (select % 2)
		return sextract64(pmu->bank.counter[index].value, 0, pmu->core->width);
	return (int32_t)(pmu->control[index] | (pmu->core->width == 64 ? CTL_W : 0) |
			 (index + 1 < pmu->core->counters ? CTL_M : 0));
}

void helper_mtc0_counter(CPUMIPSState *env, target_ulong value, uint32_t select)
{
	struct mips_pmu *pmu = access_register(env, select);
	unsigned int index = select / 2;

	if (!pmu)
		return;
	if (select % 2) {
		pmu->bank.counter[index].value = value & pmu->bank.counter[index].mask;
	} else {
		pmu->control[index] = value & CTL_WRITABLE;
		bank_select(&pmu->bank, index, decode_event(pmu, index), value & CTL_MODES);
	}
	qemu_mutex_lock_iothread();
	update_interrupt(env_cpu(env));
	qemu_mutex_unlock_iothread();
}

static void reset_pmu(CPUState *cs, const struct core *core)
{
	CPUMIPSState *env = cs->env_ptr;
	struct mips_pmu *pmu = bank_of(cs) ? to_pmu(bank_of(cs)) : g_new(struct mips_pmu, 1);

	if (!bank_of(cs))
		bank_attach(cs, &pmu->bank);
	*pmu = (struct mips_pmu){
		.bank = { .mode = mips_mode, .overflow = mips_overflow },
		.core = core,
	};
	for (unsigned int i = 0; i < core->counters; i++) {
		pmu->bank.counter[i].mask = MAKE_64BIT_MASK(0, core->width);
		pmu->bank.counter[i].trip = BIT_ULL(core->width - 1);
	}
	env->CP0_Config1 |= BIT(CP0C1_PC);
	env->CP0_IntCtl |= TIMER_LINE << CP0IntCtl_IPPCI;
}

void mips_counters_reset(CPUState *cs)
{
	CPUMIPSState *env = cs->env_ptr;

	for (unsigned int i = 0; i < ARRAY_SIZE(cores); i++)
		if (cores[i].prid == (env->CP0_PRid & PRID_CORE))
			reset_pmu(cs, &cores[i]);
}
