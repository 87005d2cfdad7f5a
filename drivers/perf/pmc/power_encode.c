// SPDX-License-Identifier: GPL-2.0
/*
 * From the POWER class's event codes to its control registers.
 *
 * Part of a code selects the event on one counter. The rest sets fields that
 * all counters share, on which the events that run together must agree.
 */
#include <linux/bitfield.h>

#include <asm/cputable.h>
#include <asm/firmware.h>
#include <asm/reg.h>

#include "power.h"

/* The shared registers. No register holds POWER9's selection of cache events. */
enum { MMCR1, MMCR2, MMCRA, CACHE_GROUP };

/* Linux's requests for event-based branches and their branch history */
#define EVENT_EBB		GENMASK_ULL(63, 60)
#define EVENT_THRESH_CTL	(EVENT_THRESH_START | EVENT_THRESH_STOP)
#define EVENT_L1_QUALIFIER	GENMASK_ULL(21, 20)
#define P8_IS_L1		BIT_ULL(22)
#define P8_L2_SELECTOR		GENMASK_ULL(22, 20)

#define CYCLES			0x1e
#define INSTRUCTIONS		0x02

#define MMCR1_PMCSEL_SHIFT(n)	(24 - 8 * (n))
#define MMCR1_UNIT_SHIFT(n)	(60 - 4 * (n))
#define MMCR1_P8_COMB_SHIFT(n)	(35 - (n))
#define MMCR1_P9_COMB_SHIFT(n)	(38 - 2 * (n))
#define MMCR1_P8_FABRIC_MATCH	GENMASK_ULL(43, 36)
#define MMCR1_P10_RADIX_SCOPE	BIT_ULL(45)
#define MMCR1_L1_QUALIFIER	GENMASK_ULL(47, 46)

/* PMC1's freeze bits; each further counter's are lower by the stride. */
#define MMCR2_SUPERVISOR	BIT_ULL(63)
#define MMCR2_USER		BIT_ULL(62)
#define MMCR2_IDLE		BIT_ULL(58)
#define MMCR2_HYPERVISOR	BIT_ULL(57)
#define MMCR2_ALWAYS		(MMCR2_SUPERVISOR | MMCR2_USER | MMCR2_HYPERVISOR)
#define MMCR2_STRIDE		9
#define MMCR2_P10_L2L3_SEL	GENMASK_ULL(7, 3)

#define MMCR3_SOURCE_SHIFT(n)	(49 - 15 * (n))

#define MMCRA_SAMPLE_MODE	GENMASK_ULL(2, 1)
#define MMCRA_ELIGIBLE		GENMASK_ULL(6, 4)
#define MMCRA_THRESH_CTL	GENMASK_ULL(15, 8)
#define MMCRA_THRESH_SEL	GENMASK_ULL(18, 16)
#define MMCRA_P8_THRESH_CMP	GENMASK_ULL(41, 32)
#define MMCRA_SDAR_MODE		GENMASK_ULL(43, 42)
#define MMCRA_P9_THRESH_CMP	GENMASK_ULL(55, 45)

#define SDAR_ON_TLB_MISS	1
#define SDAR_ON_CACHE_MISS	2

/* EVENT_SAMPLE holds which instructions are eligible, above a two-bit mode. */
#define SAMPLE_MODE		GENMASK(1, 0)
#define SAMPLE_ELIGIBLE		GENMASK(4, 2)
#define RESERVED_SAMPLES	(BIT(0x05) | BIT(0x09) | BIT(0x0d) | BIT(0x19) | \
				 BIT(0x1a) | BIT(0x1d) | BIT(0x1e))
#define P9_RESERVED_SAMPLE	0x0c
#define P10_RESERVED_SAMPLE	0x10

#define P10_MAX_THRESHOLD	(0xff << 10)

#define SHARE(option, reg, field, value) \
	pmc_share(option, reg, field, FIELD_PREP(field, value))

static bool is_cache_unit(u64 code)
{
	return FIELD_GET(EVENT_UNIT, code) >= 6 && FIELD_GET(EVENT_UNIT, code) <= 9;
}

/* Two POWER8 events take a value to match from the threshold's bits. */
static bool is_fabric_match(u64 code)
{
	code &= (EVENT_PMC | EVENT_UNIT | EVENT_PMCSEL) & ~1;
	return power_model.generation == 8 && (code == 0x30056 || code == 0x4f052);
}

/* Three bits of exponent and seven of mantissa, which must be normalised. */
static bool p8_threshold_is_valid(u64 code)
{
	u64 threshold = FIELD_GET(P8_THRESH_CMP, code);

	return threshold < BIT(7) || threshold & GENMASK(6, 5);
}

/* POWER10's has an eight-bit mantissa, and an exponent to the base 4 above it. */
static u64 p10_threshold(u64 config1)
{
	u64 mantissa = min_t(u64, config1, P10_MAX_THRESHOLD), exponent = 0;

	for (; mantissa > 0xff; mantissa >>= 2)
		exponent++;
	return exponent << 8 | mantissa;
}

static bool uses_reserved_values(u64 code)
{
	unsigned int sample = FIELD_GET(EVENT_SAMPLE, code);

	return FIELD_GET(SAMPLE_MODE, sample) == 3 || BIT(sample) & RESERVED_SAMPLES ||
	       sample == (power_model.generation == 9 ? P9_RESERVED_SAMPLE : P10_RESERVED_SAMPLE) ||
	       FIELD_GET(EVENT_THRESH_START, code) == 0xf ||
	       FIELD_GET(EVENT_THRESH_STOP, code) == 0xf;
}

static bool fields_are_valid(u64 code)
{
	switch (power_model.generation) {
	case 8:
		/* Only the hypervisor can select other L2 and L3 events than 0. */
		return !(code & (GENMASK_ULL(63, 50) | GENMASK_ULL(10, 9))) &&
		       !(is_cache_unit(code) && code & P8_L2_SELECTOR) &&
		       (is_fabric_match(code) || p8_threshold_is_valid(code));
	case 9:
		return !(code & (GENMASK_ULL(63, 52) | BIT_ULL(9))) &&
		       !uses_reserved_values(code) &&
		       (!(code & EVENT_THRESH_SEL) || p8_threshold_is_valid(code));
	default:
		return !uses_reserved_values(code);
	}
}

static bool is_valid(u64 code)
{
	for (const u32 *bad = power_model.errata; bad && *bad; bad++)
		if (code == *bad)
			return false;

	if (FIELD_GET(EVENT_PMC, code) > 4)
		return code == POWER_PMC5_EVENT || code == POWER_PMC6_EVENT;
	return fields_are_valid(code);
}

static void share_cache_fields(struct pmc_option *option, u64 code)
{
	unsigned int generation = power_model.generation;
	u64 qualifier = FIELD_GET(EVENT_L1_QUALIFIER, code);

	if (generation == 8 ? code & P8_IS_L1 : !is_cache_unit(code) || qualifier)
		SHARE(option, MMCR1, MMCR1_L1_QUALIFIER, qualifier);

	if (generation == 9 && is_cache_unit(code))
		pmc_share(option, CACHE_GROUP, EVENT_PMCSEL, code);

	if (generation == 10) {
		SHARE(option, MMCR1, MMCR1_P10_RADIX_SCOPE, FIELD_GET(P10_RADIX_SCOPE, code));
		if (FIELD_GET(EVENT_UNIT, code) == 6)
			SHARE(option, MMCR2, MMCR2_P10_L2L3_SEL, FIELD_GET(P10_L2L3_SEL, code));
	}
}

static void share_sampling_fields(struct pmc_option *option, u64 code)
{
	u64 sample = FIELD_GET(EVENT_SAMPLE, code);
	u64 sdar_mode = power_model.generation == 10 ? FIELD_GET(P10_SDAR_MODE, code) :
						       FIELD_GET(P9_SDAR_MODE, code);

	if (code & EVENT_MARK) {
		SHARE(option, MMCRA, MMCRA_SAMPLE_ENABLE, 1);
		SHARE(option, MMCRA, MMCRA_SAMPLE_MODE, FIELD_GET(SAMPLE_MODE, sample));
		SHARE(option, MMCRA, MMCRA_ELIGIBLE, FIELD_GET(SAMPLE_ELIGIBLE, sample));
	} else if (sdar_mode) {
		SHARE(option, MMCRA, MMCRA_SDAR_MODE, sdar_mode);
	}
}

static void share_threshold_fields(struct pmc_option *option, u64 code, u64 config1)
{
	u64 control = FIELD_GET(EVENT_THRESH_CTL, code);
	u64 select = FIELD_GET(EVENT_THRESH_SEL, code);
	u64 threshold = power_model.generation == 10 ? p10_threshold(config1) :
						       FIELD_GET(P8_THRESH_CMP, code);

	if (is_fabric_match(code)) {
		SHARE(option, MMCR1, MMCR1_P8_FABRIC_MATCH, control);
		return;
	}

	/* From POWER9 on, an event with no threshold does not mind another's. */
	if (power_model.generation == 8)
		SHARE(option, MMCRA, MMCRA_P8_THRESH_CMP, threshold);
	else if (select || control || threshold)
		SHARE(option, MMCRA, MMCRA_P9_THRESH_CMP, threshold);
	else
		return;
	SHARE(option, MMCRA, MMCRA_THRESH_CTL, control);
	SHARE(option, MMCRA, MMCRA_THRESH_SEL, select);
}

/* A kernel in hypervisor state has no hypervisor above it. */
static u64 freeze_bits(const struct perf_event_attr *attr)
{
	u64 kernel = cpu_has_feature(CPU_FTR_HVMODE) ? MMCR2_HYPERVISOR : MMCR2_SUPERVISOR;
	u64 hypervisor = firmware_has_feature(FW_FEATURE_LPAR) ? MMCR2_HYPERVISOR : 0;

	return (attr->exclude_user ? MMCR2_USER : 0) | (attr->exclude_kernel ? kernel : 0) |
	       (attr->exclude_hv ? hypervisor : 0) | (attr->exclude_idle ? MMCR2_IDLE : 0);
}

/* An option's config is its code, and its extra the freeze bits as for PMC1. */
static void add_option(struct pmc_request *request, const struct perf_event *event, u64 code)
{
	unsigned int pmc = FIELD_GET(EVENT_PMC, code);
	struct pmc_option *option;

	option = pmc_add_option(request, pmc ? BIT_ULL(pmc - 1) : POWER_PROGRAMMABLE, code);
	option->extra = freeze_bits(&event->attr);
	if (option->counters & POWER_PROGRAMMABLE) {
		share_cache_fields(option, code);
		share_sampling_fields(option, code);
		share_threshold_fields(option, code, event->attr.config1);
	}
}

/* A task's thread is always running, so for a task these count the same too. */
static const u32 task_twins[][2] = {
	{ CYCLES, POWER_PMC6_EVENT },
	{ INSTRUCTIONS, POWER_PMC5_EVENT },
	{}
};

static bool has_option(const struct pmc_request *request, u64 code)
{
	for (unsigned int i = 0; i < request->nr_options; i++)
		if (request->option[i].config == code)
			return true;
	return false;
}

static void add_twins(struct pmc_request *request, const struct perf_event *event,
		      const u32 (*twins)[2])
{
	for (; twins[0][0]; twins++)
		for (int i = 0; i < 2; i++)
			if (has_option(request, (*twins)[i]) && !has_option(request, (*twins)[!i]))
				add_option(request, event, (*twins)[!i]);
}

int power_encode(const struct pmc_pmu *pmu, const struct perf_event *event, u64 code,
		 struct pmc_request *request)
{
	if (code & EVENT_EBB)
		return -EOPNOTSUPP;
	if (!is_valid(code))
		return -EINVAL;

	add_option(request, event, code);
	add_twins(request, event, power_model.twins);
	if (event->attach_state & PERF_ATTACH_TASK)
		add_twins(request, event, task_twins);
	return 0;
}

/* On POWER9 it is the event on PMC4 that selects the L2 and L3 events for all. */
bool power_group_ok(const struct pmc_plan *group)
{
	bool any = false, on_pmc4 = false;

	for (unsigned int i = 0; i < group->nr_slots; i++) {
		const struct pmc_option *option = group->slot[i].option;

		if (option->shared[CACHE_GROUP].mask) {
			any = true;
			on_pmc4 |= FIELD_GET(EVENT_PMC, option->config) == 4;
		}
	}
	return !any || on_pmc4;
}

static void select_event(struct power_controls *regs, unsigned int n, u64 code)
{
	regs->mmcr1 |= FIELD_GET(EVENT_UNIT, code) << MMCR1_UNIT_SHIFT(n);
	regs->mmcr1 |= FIELD_GET(EVENT_PMCSEL, code) << MMCR1_PMCSEL_SHIFT(n);
	if (power_model.generation == 8)
		regs->mmcr1 |= FIELD_GET(P8_COMBINE, code) << MMCR1_P8_COMB_SHIFT(n);
	else
		regs->mmcr1 |= FIELD_GET(P9_COMBINE, code) << MMCR1_P9_COMB_SHIFT(n);
	if (power_model.generation == 10)
		regs->mmcr3 |= FIELD_GET(P10_SOURCE, code) << MMCR3_SOURCE_SHIFT(n);
}

/* From POWER9 on, the mode must be zero with marked events and nonzero without. */
static u64 with_sdar_mode(u64 mmcra)
{
	if (power_model.generation == 8)
		return mmcra | FIELD_PREP(MMCRA_SDAR_MODE, SDAR_ON_TLB_MISS);
	if (mmcra & MMCRA_SAMPLE_ENABLE)
		return mmcra & ~MMCRA_SDAR_MODE;
	if (mmcra & MMCRA_SDAR_MODE)
		return mmcra;
	return mmcra | FIELD_PREP(MMCRA_SDAR_MODE, SDAR_ON_CACHE_MISS);
}

/* What the registers must hold for the running counters to count, and no others. */
void power_compute_controls(const struct pmc_cpu *cpu, struct power_controls *result)
{
	const unsigned long running = cpu->running;
	struct power_controls regs = {
		.mmcr0 = MMCR0_PMXE | MMCR0_FCECE | (running & BIT(0) ? MMCR0_PMC1CE : 0) |
			 (running & ~BIT(0) ? MMCR0_PMCjCE : 0) |
			 (running & ~POWER_PROGRAMMABLE ? 0 : MMCR0_FC56),
		.mmcr1 = pmc_plan_shared(&cpu->plan, MMCR1),
		.mmcr2 = pmc_plan_shared(&cpu->plan, MMCR2),
		.mmcra = with_sdar_mode(pmc_plan_shared(&cpu->plan, MMCRA)),
	};

	/* A stopped event stays selected, since another may depend on it. */
	pmc_for_each(n, cpu->plan.taken & POWER_PROGRAMMABLE)
		select_event(&regs, n, cpu->option[n]->config);
	for (unsigned int n = 0; n < POWER_COUNTERS; n++)
		regs.mmcr2 |= MMCR2_ALWAYS >> MMCR2_STRIDE * n;
	pmc_for_each(n, running)
		regs.mmcr2 ^= (MMCR2_ALWAYS ^ cpu->option[n]->extra) >> MMCR2_STRIDE * n;

	if (power_model.generation == 10) {
		regs.mmcr0 |= MMCR0_PMCCEXT | MMCR0_C56RUN;
		regs.mmcra |= cpu->branching ? 0 : MMCRA_BHRB_DISABLE;
	}
	if (cpu->branching)
		regs.mmcra |= cpu->branch_setting;
	*result = regs;
}
