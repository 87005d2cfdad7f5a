/* SPDX-License-Identifier: GPL-2.0 */
/* The K8 class's knowledge of AMD's families. */
#ifndef PMC_K8_H
#define PMC_K8_H

#include "x86.h"

/* Zen can retire more of these in a cycle than one counter takes. */
#define K8_RETIRED_FLOPS	0x003

/**
 * struct k8_family - what differs among AMD's cores
 * @name: shown in caps/pmu_name
 * @events: its event tables
 * @counters_for: the counters that can count an event; may be none
 * @merges: it has an event that needs two counters merged into one
 */
struct k8_family {
	const char *name;
	const struct pmc_event *events[PMC_MAX_TABLES];
	u64 (*counters_for)(unsigned int event, unsigned int umask);
	bool merges;
};

const struct k8_family *k8_find_family(void);

/* k8_lbr.c */
const struct pmc_recorder *k8_lbr_probe(void);
void k8_lbr_reset(void);

#endif
