/* SPDX-License-Identifier: GPL-2.0 */
/* The K8 class's knowledge of AMD's families. */
#ifndef PMC_K8_H
#define PMC_K8_H

#include "x86.h"

/**
 * struct k8_family - what differs among AMD's cores
 * @name: shown in caps/pmu_name
 * @events: its event tables
 * @counters_for: the counters that can count an event by themselves; may be none
 */
struct k8_family {
	const char *name;
	const struct pmc_event *events[PMC_MAX_TABLES];
	u64 (*counters_for)(unsigned int event, unsigned int umask);
};

const struct k8_family *k8_find_family(void);

#endif
