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

static inline bool pmu_file(const char *pmu, const char *dir, const char *name, char *line,
			    size_t size)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), PMUS "%s/%s/%s", pmu, dir, name);
	return read_line(path, line, size);
}

/* Put @value in the bits that a format such as "config:0-7,32-35" names. */
static inline bool deposit(struct perf_event_attr *attr, char *format, uint64_t value)
{
	__u64 *word = strcmp(strsep(&format, ":"), "config1") ? &attr->config : &attr->config1;

	while (format) {
		char *range = strsep(&format, ",");
		int low = strtol(range, &range, 10), high = *range ? atoi(range + 1) : low;

		for (int bit = low; bit <= high; bit++, value >>= 1)
			*word |= (value & 1) << bit;
	}
	return !value;
}

/* Read a named event as the perf tool does. */
static inline bool parse_event(const char *pmu, const char *name, struct perf_event_attr *attr)
{
	char line[256], format[64], *terms = line;

	*attr = generic(0);
	if (!pmu_file(pmu, ".", "type", line, sizeof(line)))
		return false;
	attr->type = atoi(line);
	if (!pmu_file(pmu, "events", name, line, sizeof(line)))
		return false;

	while (terms) {
		char *value = strsep(&terms, ","), *term = strsep(&value, "=");

		if (!value || !pmu_file(pmu, "format", term, format, sizeof(format)) ||
		    !deposit(attr, format, strtoull(value, NULL, 0)))
			return false;
	}
	return true;
}

#endif
