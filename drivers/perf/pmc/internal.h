/* SPDX-License-Identifier: GPL-2.0 */
/* What the files of the PMU core share. Classes need only pmc.h. */
#ifndef PMC_INTERNAL_H
#define PMC_INTERNAL_H

#include "pmc.h"

static inline struct pmc_request *pmc_request_of(const struct perf_event *event)
{
	return event->pmu_private;
}

/* The counters of this CPU itself, as against its package's or the free-running ones */
DECLARE_PER_CPU(struct pmc_cpu *, pmc_own_counters);

/* branches.c */
static inline bool pmc_wants_branches(struct perf_event *event)
{
	return has_branch_stack(event) && is_sampling_event(event);
}

int pmc_branches_encode(const struct pmc_pmu *pmu, struct perf_event *event);
void pmc_branches_add(struct pmc_cpu *cpu, struct perf_event *event);
void pmc_branches_del(struct pmc_cpu *cpu, struct perf_event *event);
void pmc_branches_switch(void);
void pmc_branches_sample(struct pmc_cpu *cpu, struct perf_event *event,
			 struct perf_sample_data *data);

/* event.c */
int pmc_event_init(struct perf_event *event);
const struct pmc_event *pmc_find_event(const struct pmc_pmu *pmu, u32 type, u64 config);
bool pmc_has_event(const struct pmc_pmu *pmu, const struct pmc_event *row);

/* counters.c: these run on the CPU concerned, with interrupts off */
void pmc_attach(struct pmc_cpu *cpu);
int pmc_add(struct perf_event *event, int flags);
void pmc_del(struct perf_event *event, int flags);
void pmc_start(struct perf_event *event, int flags);
void pmc_stop(struct perf_event *event, int flags);
void pmc_read(struct perf_event *event);
void pmc_disable(struct pmu *pmu);
void pmc_enable(struct pmu *pmu);
void pmc_sleep(struct pmc_cpu *cpu);
void pmc_wake(struct pmc_cpu *cpu);
void pmc_retire(struct pmc_cpu *cpu);

/* counters.c, from any CPU */
void pmc_detach(struct pmc_pmu *pmu);

/* hotplug.c */
int pmc_hotplug_init(void);
void pmc_suspend_init(void);
int pmc_hotplug_add(struct pmc_pmu *pmu);
void pmc_hotplug_remove(struct pmc_pmu *pmu);
void pmc_hotplug_greet(struct pmc_pmu *pmu, unsigned int nr);

/* sysfs.c */
int pmc_sysfs_create(struct pmc_pmu *pmu);
void pmc_sysfs_free(struct pmc_pmu *pmu);

#endif
