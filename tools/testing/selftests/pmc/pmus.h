/* SPDX-License-Identifier: GPL-2.0 */
/* Events of PMUs that have a type of their own. */
#ifndef PMUS_H
#define PMUS_H

#include <limits.h>

#include "counter.h"

/* The event has no filters, which some PMUs lack. The type is -1 if there is no such PMU. */
static inline struct perf_event_attr event_of(const char *pmu, uint64_t config)
{
	struct perf_event_attr attr = generic(config);
	char path[PATH_MAX];

	snprintf(path, sizeof(path), PMUS "%s/type", pmu);
	attr.type = read_number(path);
	attr.exclude_kernel = 0;
	attr.exclude_hv = 0;
	return attr;
}

static inline void need_pmu(struct __test_metadata *_metadata, const char *pmu)
{
	if ((int)event_of(pmu, 0).type < 0)
		SKIP_NOW("no PMU named %s", pmu);
	need_counters(_metadata);
}

#endif
