/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMC_POWER_H
#define PMC_POWER_H

#include "pmc.h"

/* Counter n is PMC(n + 1). PMC5 and PMC6 count one event each. */
#define POWER_COUNTERS		6
#define POWER_PROGRAMMABLE	GENMASK_ULL(3, 0)
#define POWER_PMC5_EVENT	0x500fa	/* instructions, while the thread runs */
#define POWER_PMC6_EVENT	0x600f4	/* cycles, likewise */

/* The fields of a raw event code that all models have */
#define EVENT_PMCSEL		GENMASK_ULL(7, 0)
#define EVENT_MARK		BIT_ULL(8)
#define EVENT_UNIT		GENMASK_ULL(15, 12)
#define EVENT_PMC		GENMASK_ULL(19, 16)
#define EVENT_SAMPLE		GENMASK_ULL(28, 24)
#define EVENT_THRESH_SEL	GENMASK_ULL(31, 29)
#define EVENT_THRESH_STOP	GENMASK_ULL(35, 32)
#define EVENT_THRESH_START	GENMASK_ULL(39, 36)

/* Those of some models; P9_COMBINE is POWER10's too, and two of P8's are POWER9's */
#define P8_COMBINE		BIT_ULL(11)
#define P8_CACHE_SEL		GENMASK_ULL(23, 20)
#define P8_THRESH_CMP		GENMASK_ULL(49, 40)
#define P9_COMBINE		GENMASK_ULL(11, 10)
#define P9_SDAR_MODE		GENMASK_ULL(51, 50)
#define P10_RADIX_SCOPE		BIT_ULL(9)
#define P10_CACHE_SEL		GENMASK_ULL(21, 20)
#define P10_SDAR_MODE		GENMASK_ULL(23, 22)
#define P10_L2L3_SEL		GENMASK_ULL(44, 40)
#define P10_SOURCE		GENMASK_ULL(59, 45)
#define P10_CONFIG1_THRESH_CMP	GENMASK_ULL(17, 0)

/**
 * struct power_model - one processor's events
 * @name: the processor
 * @generation: 8, 9 or 10
 * @events: its tables
 * @formats: its terms beyond power_formats
 * @twins: pairs of codes for the same event on different counters; ends with 0
 * @errata: codes that this revision cannot count; ends with 0, and may be NULL
 * @loose_siar: this revision does not always say when SIAR is valid
 */
struct power_model {
	const char *name;
	unsigned int generation;
	const struct pmc_event *events[PMC_MAX_TABLES];
	const struct pmc_format *formats;
	const u32 (*twins)[2];
	const u32 *errata;
	bool loose_siar;
};

/* The values of the monitor mode control registers */
struct power_controls {
	u64 mmcr0, mmcr1, mmcr2, mmcr3, mmcra;
};

extern struct power_model power_model;
extern const struct pmc_format power_formats[];
extern const struct pmc_recorder power_recorder;

int power_identify(unsigned int pvr);

int power_encode(const struct pmc_pmu *pmu, const struct perf_event *event, u64 code,
		 struct pmc_request *request);
bool power_group_ok(const struct pmc_plan *group);
void power_compute_controls(const struct pmc_cpu *cpu, struct power_controls *result);

#endif
