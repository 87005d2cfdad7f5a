// SPDX-License-Identifier: GPL-2.0
/* The POWER class: the six counters of each thread of a POWER8, 9 or 10. */
#include <linux/percpu.h>
#include <linux/pmc.h>
#include <linux/sched/task_stack.h>

#include <asm/pmc.h>
#include <asm/reg.h>

#include "power.h"

/**
 * struct power_state - what the control registers of one CPU were last set to
 * @regs: their values
 * @counters: the counters that those let run. None if an event has started since
 * @kept: the registers hold @regs, since the counters have been in use ever since
 * @has_run: counters have run since SIAR and SDAR were cleared
 */
struct power_state {
	struct power_controls regs;
	unsigned long counters;
	bool kept;
	bool has_run;
};

static DEFINE_PER_CPU(struct power_state, state);

/* A special register's number is part of the instruction that reaches it. */
static __always_inline u32 read_counter(unsigned int counter)
{
	switch (counter) {
	case 0:
		return mfspr(SPRN_PMC1);
	case 1:
		return mfspr(SPRN_PMC2);
	case 2:
		return mfspr(SPRN_PMC3);
	case 3:
		return mfspr(SPRN_PMC4);
	case 4:
		return mfspr(SPRN_PMC5);
	default:
		return mfspr(SPRN_PMC6);
	}
}

static __always_inline u64 power_read(const struct perf_event *event)
{
	return read_counter(event->hw.idx);
}

static void power_update(struct perf_event *event)
{
	pmc_read_with(event, power_read);
}

static void power_write(struct pmc_cpu *cpu, unsigned int counter, u64 value)
{
	switch (counter) {
	case 0:
		mtspr(SPRN_PMC1, value);
		break;
	case 1:
		mtspr(SPRN_PMC2, value);
		break;
	case 2:
		mtspr(SPRN_PMC3, value);
		break;
	case 3:
		mtspr(SPRN_PMC4, value);
		break;
	case 4:
		mtspr(SPRN_PMC5, value);
		break;
	default:
		mtspr(SPRN_PMC6, value);
	}
}

/* POWER10 can also hide the counters from user space. */
static u64 frozen_mmcr0(void)
{
	return MMCR0_FC | (power_model.generation == 10 ? MMCR0_PMCCEXT : 0);
}

/* This withdraws a pending alert. A counter that is still negative renews it. */
static void power_freeze(struct pmc_cpu *cpu)
{
	mtspr(SPRN_MMCR0, frozen_mmcr0());
	mb();	/* the counters must have stopped before they are touched */
	isync();
}

/* User space can read these, and they may hold another task's addresses. */
static __always_inline void forget_addresses(struct power_state *now)
{
	now->has_run = false;
	barrier();
	mtspr(SPRN_SIAR, 0);
	mtspr(SPRN_SDAR, 0);
}

/* Freezing the counters stops neither the marking of instructions nor POWER10's branch history. */
static void stand_idle(struct power_state *now)
{
	u64 quiet = power_model.generation == 10 ? MMCRA_BHRB_DISABLE : 0;

	now->counters = 0;
	now->kept = false;
	if ((now->regs.mmcra & (MMCRA_SAMPLE_ENABLE | quiet)) != quiet) {
		now->regs.mmcra = quiet;
		mtspr(SPRN_MMCRA, quiet);
	}
	ppc_set_pmu_inuse(0);
}

/* An NMI in here does all of this too. If it stops an event, the core calls us again. */
static noinline void select_events(struct pmc_cpu *cpu, struct power_state *now)
{
	unsigned long counters = cpu->live;
	struct power_controls regs;
	bool lost = !now->kept;

	now->counters = 0;
	now->kept = false;
	barrier();
	power_compute_controls(cpu, &regs);
	if (lost || now->regs.mmcra != (regs.mmcra & ~MMCRA_SAMPLE_ENABLE))
		mtspr(SPRN_MMCRA, regs.mmcra & ~MMCRA_SAMPLE_ENABLE);
	if (lost || now->regs.mmcr1 != regs.mmcr1)
		mtspr(SPRN_MMCR1, regs.mmcr1);
	if (lost || now->regs.mmcr2 != regs.mmcr2)
		mtspr(SPRN_MMCR2, regs.mmcr2);
	if (power_model.generation == 10 && (lost || now->regs.mmcr3 != regs.mmcr3))
		mtspr(SPRN_MMCR3, regs.mmcr3);
	now->regs = regs;
	barrier();
	now->kept = true;
	now->counters = counters;
}

static void power_thaw(struct pmc_cpu *cpu)
{
	struct power_state *now = this_cpu_ptr(&state);

	if (now->has_run)
		forget_addresses(now);
	if (!cpu->live) {
		stand_idle(now);
		return;
	}
	now->has_run = true;
	/* Marking instructions begins only once the counters run. */
	if (now->counters != cpu->live)
		select_events(cpu, now);
	else if (now->regs.mmcra & MMCRA_SAMPLE_ENABLE)
		mtspr(SPRN_MMCRA, now->regs.mmcra & ~MMCRA_SAMPLE_ENABLE);
	mb();	/* the selection must be in force before anything is counted */
	mtspr(SPRN_MMCR0, now->regs.mmcr0);

	if (now->regs.mmcra & MMCRA_SAMPLE_ENABLE) {
		mb();	/* and MMCR0 before marking */
		mtspr(SPRN_MMCRA, now->regs.mmcra);
	}
}

/* Until it hears that the counters are in use, a hypervisor does not keep their registers. */
static void power_start(struct pmc_cpu *cpu, unsigned int counter)
{
	__this_cpu_write(state.counters, 0);
	if (cpu->running || __this_cpu_read(state.kept))
		return;
	ppc_enable_pmcs();
	power_freeze(cpu);
}

static void power_reset(struct pmc_cpu *cpu)
{
	struct power_state *now = this_cpu_ptr(&state);

	power_freeze(cpu);
	for (unsigned int counter = 0; counter < POWER_COUNTERS; counter++)
		power_write(cpu, counter, 0);
	forget_addresses(now);
	/* MMCRA may hold anything, so have it written. */
	now->regs.mmcra = MMCRA_SAMPLE_ENABLE;
	stand_idle(now);
}

/*
 * One enable bit serves PMC2 to PMC6, so any negative counter interrupts. Deep
 * idle states and hypervisors can leave anything in those that have no event.
 */
static void clear_strays(struct pmc_cpu *cpu)
{
	pmc_for_each(counter, cpu->plan.usable & ~cpu->running)
		if ((s32)read_counter(counter) < 0)
			power_write(cpu, counter, 0);
}

#define POWER_DATA_ADDRESSES \
	(PERF_SAMPLE_ADDR | PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_DATA_PAGE_SIZE)

static void add_data_address(struct perf_event *event, struct perf_sample_data *data,
			     bool marked)
{
	unsigned long address;

	if (!(event->attr.sample_type & POWER_DATA_ADDRESSES) ||
	    (marked && !(mfspr(SPRN_SIER) & SIER_SDAR_VALID)))
		return;
	address = mfspr(SPRN_SDAR);
	if (is_kernel_addr(address) && event->attr.exclude_kernel)
		return;
	data->addr = address;
	data->sample_flags |= PERF_SAMPLE_ADDR;
}

/*
 * SIAR holds where the overflow happened, even if the interrupt had to wait. It
 * goes in the sample and not in @regs, from which the call chain is worked out.
 * In user space the interrupt is prompt, so there the two are kept the same,
 * unless the event is about one marked instruction.
 */
static struct pt_regs *power_sample(struct perf_event *event, struct perf_sample_data *data,
				    struct pt_regs *regs)
{
	bool marked = this_cpu_ptr(&state)->regs.mmcra & MMCRA_SAMPLE_ENABLE;
	unsigned long siar;

	if (marked && !power_model.loose_siar && !(mfspr(SPRN_SIER) & SIER_SIAR_VALID))
		return event->attr.sample_type & PERF_SAMPLE_IP ? NULL : regs;

	add_data_address(event, data, marked);
	if (user_mode(regs) && !marked)
		return regs;
	siar = mfspr(SPRN_SIAR);
	if (!siar || (user_mode(regs) && is_kernel_addr(siar)))
		return regs;
	if (is_kernel_addr(siar) && event->attr.exclude_kernel)
		return event->attr.sample_type & PERF_SAMPLE_IP ? NULL : regs;

	/* The task entered the kernel before the interrupt came. */
	if (!is_kernel_addr(siar) && !user_mode(regs)) {
		if (!(mfspr(SPRN_SIER) & SIER_SIPR) || !current->thread.regs)
			return regs;
		regs = task_pt_regs(current);
	}
	data->ip = siar;
	data->sample_flags |= PERF_SAMPLE_IP;
	return regs;
}

static const struct pmc_class power_class = {
	.name		= "POWER",
	.encode		= power_encode,
	.group_ok	= power_group_ok,
	.reset		= power_reset,
	.admit_user	= pmc_erase_idle,
	.read		= power_read,
	.update		= power_update,
	.write		= power_write,
	.start		= power_start,
	.freeze		= power_freeze,
	.thaw		= power_thaw,
	.sample		= power_sample,
};

static struct pmc_pmu power_pmu = {
	.class		= &power_class,
	.name		= "cpu",
	.kind		= PMC_CPU,
	.counters	= GENMASK_ULL(POWER_COUNTERS - 1, 0),
	.shape		= { 32, PMC_ON_TOP_BIT },
	.recorder	= &power_recorder,
	.exposed	= true,
	.filters_idle	= true,
	.lists_caches	= true,
};

/**
 * pmc_power_in_use() - whether this CPU is counting
 *
 * Return: true if interrupt handlers should let the counters' interrupt in.
 */
bool pmc_power_in_use(void)
{
	return power_pmu.cpu && this_cpu_ptr(power_pmu.cpu)->running;
}

/*
 * An NMI can come between the masking of interrupts and lockdep's note of it.
 * powerpc's entry code leaves that note alone, and perf asserts it.
 */
static int swap_lockdep_irqs(int enabled)
{
#ifdef CONFIG_PROVE_LOCKING
	return this_cpu_xchg(hardirqs_enabled, enabled);
#else
	return 0;
#endif
}

/* This is an NMI if it comes while the kernel has interrupts softly masked. */
static void power_interrupt(struct pt_regs *regs)
{
	int noted = swap_lockdep_irqs(0);

	/* Anything else makes perf ask the stock driver for the sample's address. */
	regs->result = 0;
	if (!pmc_handle_overflow(&power_pmu, regs) && power_pmu.cpu)
		clear_strays(this_cpu_ptr(power_pmu.cpu));
	swap_lockdep_irqs(noted);
}

int __init pmc_arch_probe(void)
{
	int err = power_identify(mfspr(SPRN_PVR));

	if (err)
		return err;

	power_pmu.model = power_model.name;
	power_pmu.formats[0] = power_model.formats;
	power_pmu.formats[1] = power_formats;
	memcpy(power_pmu.events, power_model.events, sizeof(power_pmu.events));

	err = reserve_pmc_hardware(power_interrupt);
	if (err)
		return err;

	err = pmc_register(&power_pmu);
	if (err)
		release_pmc_hardware();
	return err;
}
