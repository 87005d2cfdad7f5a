// SPDX-License-Identifier: GPL-2.0
/*
 * The Book3S performance monitor of POWER8, 9 and 10. This file is built in
 * place of QEMU's power8-pmu.c, and has its entry points. Bits are numbered
 * from the most significant, as in the Power ISA.
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "exec/helper-proto.h"
#include "helper_regs.h"
#include "hw/ppc/ppc.h"
#include "power8-pmu.h"
#include "spr_common.h"
#include "counters/power.h"

#define MMCR0_FCS	PPC_BIT(33)
#define MMCR0_FCP	PPC_BIT(34)
#define MMCR0_C56RUN	PPC_BIT(55)	/* PMC5 and 6 ignore the run latch */
#define MMCR0_FCH	PPC_BIT(63)

#define MMCR1_UNIT(mmcr1, i)	extract64(mmcr1, 60 - 4 * (i), 4)
#define MMCR1_SELECT(mmcr1, i)	extract64(mmcr1, 24 - 8 * (i), 8)

#define MMCR2_FCS(i)	PPC_BIT(9 * (i))
#define MMCR2_FCP(i)	PPC_BIT(9 * (i) + 1)
#define MMCR2_FCWAIT(i)	PPC_BIT(9 * (i) + 5)
#define MMCR2_FCH(i)	PPC_BIT(9 * (i) + 6)

#define SIER_SIPR	PPC_BIT(38)
#define SIER_SIHV	PPC_BIT(39)
#define SIER_SIAR_VALID	PPC_BIT(41)

#define SPR_POWER_SIER2	752
#define SPR_POWER_SIER3	753
#define SPR_POWER_MMCR3	754

enum { PMC1, PMC2, PMC3, PMC4, PMC5, PMC6, NR_PMCS };

/* A mode is a privilege level with the run latch set, or with it clear. */
#define MODES_USER	0x11
#define MODES_KERNEL	0x22
#define MODES_HV	0x44
#define MODES_RUN	0x07
#define MODES_WAIT	0x70
#define MODES_ALL	(MODES_RUN | MODES_WAIT)

static const struct event {
	unsigned int pmcs;
	unsigned int select;
	enum counter_event event;
	unsigned int modes;
} events[] = {
	{ MAKE_64BIT_MASK(PMC1, 4), 0x02, COUNT_INSTRUCTIONS, MODES_ALL },
	{ MAKE_64BIT_MASK(PMC1, 4), 0x1e, COUNT_CYCLES, MODES_ALL },
	{ BIT(PMC1), 0xf0, COUNT_CYCLES, MODES_ALL },
	{ BIT(PMC1), 0xfe, COUNT_INSTRUCTIONS, MODES_ALL },
	{ BIT(PMC2), 0xf4, COUNT_CYCLES, MODES_RUN },
	{ BIT(PMC4), 0xfa, COUNT_INSTRUCTIONS, MODES_RUN },
};

static unsigned int power_mode(CPUState *cs)
{
	CPUPPCState *env = cs->env_ptr;
	unsigned int latch = env->spr[SPR_CTRL] & CTRL_RUN ? MODES_RUN : MODES_WAIT;

	if (FIELD_EX64(env->msr, MSR, PR))
		return latch & MODES_USER;
	return latch & (FIELD_EX64_HV(env->msr) ? MODES_HV : MODES_KERNEL);
}

static unsigned int unfrozen_modes(const CPUPPCState *env, unsigned int pmc)
{
	uint64_t mmcr0 = env->spr[SPR_POWER_MMCR0];
	uint64_t mmcr2 = env->spr[SPR_POWER_MMCR2];
	unsigned int modes = MODES_ALL;

	if (mmcr0 & (MMCR0_FC | (pmc < PMC5 ? MMCR0_FC14 : MMCR0_FC56)))
		return 0;
	if (mmcr0 & MMCR0_FCP || mmcr2 & MMCR2_FCP(pmc))
		modes &= ~MODES_USER;
	if (mmcr0 & MMCR0_FCS || mmcr2 & MMCR2_FCS(pmc))
		modes &= ~MODES_KERNEL;
	if (mmcr0 & MMCR0_FCH || mmcr2 & MMCR2_FCH(pmc))
		modes &= ~MODES_HV;
	if (mmcr2 & MMCR2_FCWAIT(pmc) || (pmc >= PMC5 && !(mmcr0 & MMCR0_C56RUN)))
		modes &= ~MODES_WAIT;
	return modes;
}

static struct event selected_event(uint64_t mmcr1, unsigned int pmc)
{
	if (pmc >= PMC5)
		return (struct event){
			.event = pmc == PMC5 ? COUNT_INSTRUCTIONS : COUNT_CYCLES,
			.modes = MODES_ALL,
		};
	for (unsigned int i = 0; i < ARRAY_SIZE(events); i++)
		if (events[i].pmcs & BIT(pmc) && !MMCR1_UNIT(mmcr1, pmc) &&
		    events[i].select == MMCR1_SELECT(mmcr1, pmc))
			return events[i];
	return (struct event){ .event = COUNT_NOTHING };
}

/* Make the counters and the interrupt, which is a level, follow the registers. */
void pmu_mmcr01_updated(CPUPPCState *env)
{
	struct bank *bank = bank_of(env_cpu(env));
	uint64_t mmcr0 = env->spr[SPR_POWER_MMCR0];

	hreg_update_pmu_hflags(env);
	if (!bank)
		return;
	for (unsigned int pmc = 0; pmc < NR_PMCS; pmc++) {
		struct event event = selected_event(env->spr[SPR_POWER_MMCR1], pmc);

		bank_select(bank, pmc, event.event, event.modes & unfrozen_modes(env, pmc));
	}
	ppc_set_irq(env_archcpu(env), PPC_INTERRUPT_PERFM,
		    mmcr0 & MMCR0_PMAO && !(mmcr0 & MMCR0_EBE) && !bank_is_skidding(env_cpu(env)));
}

static bool enabled_condition(const struct bank *bank, uint64_t mmcr0)
{
	for (unsigned int pmc = 0; pmc < NR_PMCS; pmc++)
		if (bank->counter[pmc].value & PMC_COUNTER_NEGATIVE_VAL &&
		    mmcr0 & (pmc == PMC1 ? MMCR0_PMC1CE : MMCR0_PMCjCE))
			return true;
	return false;
}

/* The sampled instruction is the next to run, however late the interrupt is taken. */
static void alert(CPUPPCState *env)
{
	env->spr[SPR_POWER_MMCR0] &= ~MMCR0_PMAE;
	env->spr[SPR_POWER_MMCR0] |= MMCR0_PMAO;
	env->spr[SPR_POWER_SIAR] = env->nip;
	env->spr[SPR_POWER_SIER] = SIER_SIAR_VALID |
				   (FIELD_EX64(env->msr, MSR, PR) ? SIER_SIPR : 0) |
				   (FIELD_EX64_HV(env->msr) ? SIER_SIHV : 0);
	raise_ebb_perfm_exception(env);
}

static void update(CPUPPCState *env, const struct bank *bank)
{
	uint64_t mmcr0 = env->spr[SPR_POWER_MMCR0];

	if (bank && !(mmcr0 & MMCR0_FC) && enabled_condition(bank, mmcr0)) {
		if (mmcr0 & MMCR0_FCECE)
			env->spr[SPR_POWER_MMCR0] |= MMCR0_FC;
		if (mmcr0 & MMCR0_PMAE)
			alert(env);
	}
	pmu_mmcr01_updated(env);
}

static void follow_registers(CPUState *cs)
{
	pmu_mmcr01_updated(cs->env_ptr);
}

static void power_overflow(CPUState *cs, uint32_t counters)
{
	bank_interrupt(cs, follow_registers);
	update(cs->env_ptr, bank_of(cs));
}

/* Stores a PMC or a control register. A CPU with no model has plain storage. */
void helper_store_pmc(CPUPPCState *env, uint32_t spr, uint64_t value)
{
	struct bank *bank = bank_access(env_cpu(env));

	env->spr[spr] = value;
	if (bank && spr - SPR_POWER_PMC1 < NR_PMCS)
		bank->counter[spr - SPR_POWER_PMC1].value = (uint32_t)value;
	update(env, bank);
}

target_ulong helper_read_pmc(CPUPPCState *env, uint32_t spr)
{
	struct bank *bank = bank_access(env_cpu(env));

	return bank ? bank->counter[spr - SPR_POWER_PMC1].value : env->spr[spr];
}

void helper_store_mmcr0(CPUPPCState *env, target_ulong value)
{
	helper_store_pmc(env, SPR_POWER_MMCR0, value);
}

void helper_store_mmcr1(CPUPPCState *env, uint64_t value)
{
	helper_store_pmc(env, SPR_POWER_MMCR1, value);
}

/* Translated code calls this before each access to a register of the counters. */
void helper_tally_pmu_access(void)
{
	counters_tally();
}

/* Translated code calls these two only if env->pmc_ins_cnt is set, which we never do. */
void helper_insns_inc(CPUPPCState *env, uint32_t instructions)
{
	g_assert_not_reached();
}

void helper_handle_pmc5_overflow(CPUPPCState *env)
{
	g_assert_not_reached();
}

static void add_plain_register(CPUPPCState *env, int spr, const char *name)
{
	spr_register(env, spr, name, SPR_NOACCESS, SPR_NOACCESS,
		     &spr_read_generic, &spr_write_generic, 0);
}

void cpu_ppc_pmu_init(CPUPPCState *env)
{
	struct power_pmu *pmu = g_new0(struct power_pmu, 1);
	struct bank *bank = &pmu->bank;

	bank->mode = power_mode;
	bank->overflow = power_overflow;
	bank->stepped = bhrb_stepped;
	for (unsigned int pmc = 0; pmc < NR_PMCS; pmc++) {
		bank->counter[pmc].mask = UINT32_MAX;
		bank->counter[pmc].trip = PMC_COUNTER_NEGATIVE_VAL;
	}
	bank_attach(env_cpu(env), bank);

	if (env->insns_flags2 & PPC2_ISA310) {
		add_plain_register(env, SPR_POWER_SIER2, "SIER2");
		add_plain_register(env, SPR_POWER_SIER3, "SIER3");
		add_plain_register(env, SPR_POWER_MMCR3, "MMCR3");
	}
}
