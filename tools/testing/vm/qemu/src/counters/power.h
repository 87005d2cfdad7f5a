/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of the POWER model share. */
#ifndef COUNTERS_POWER_H
#define COUNTERS_POWER_H

#include "counters/engine.h"

#define BHRB_DEPTH 32

/**
 * struct power_pmu - one CPU's performance monitor
 * @bank: the counters
 * @bhrb: the branch history rolling buffer, latest first
 */
struct power_pmu {
	struct bank bank;
	uint64_t bhrb[BHRB_DEPTH];
};

/* A &bank.stepped */
uint32_t bhrb_stepped(CPUState *cs, const struct step *step);

#endif
