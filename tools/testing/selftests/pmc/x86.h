/* SPDX-License-Identifier: GPL-2.0 */
/* Events of the x86 PMUs that have a type of their own. */
#ifndef X86_H
#define X86_H

#include <limits.h>

#include "counter.h"

#define PMUS	"/sys/bus/event_source/devices/"

/* These PMUs have no filters. The type is -1 if there is no such PMU. */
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

#define NEED_PMU(pmu) do {					\
	if (read_number(PMUS pmu "/type") < 0)			\
		SKIP(return, "no PMU named %s", pmu);		\
	if (geteuid())						\
		SKIP(return, "needs root");			\
	ASSERT_TRUE(move_to(0));				\
} while (0)

#endif
