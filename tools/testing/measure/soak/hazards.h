/* SPDX-License-Identifier: GPL-2.0 */
/* The events that sample at the worst moments. */
#ifndef _SOAK_HAZARDS_H
#define _SOAK_HAZARDS_H

#include <errno.h>

#include "../../workloads/maze/judge.h"
#include "event.h"
#include "random.h"

#define CYCLES_PERIOD	1000003
#define CLOCK_PERIOD_NS	5000011
#define CALL		"syscalls/sys_enter_getppid"

/* These come with the address space locked, with the page cache locked, and as pages go. */
static const char *const hazards[] = {
	"mmap_lock/mmap_lock_acquire_returned", "filemap/mm_filemap_delete_from_page_cache",
	"kmem/mm_page_free_batched", "sched/sched_switch",
};

static inline struct perf_event_attr tracepoint(const char *name)
{
	char path[128];

	snprintf(path, sizeof(path), TRACING "%s/id", name);
	return (struct perf_event_attr){ PERF_TYPE_TRACEPOINT, .config = read_number_in(path) };
}

/* Sample this thread with those, a timer and the cycle counter. */
static inline void watch_hazards(struct watch *watch)
{
	const struct perf_event_attr cycles = { .config = PERF_COUNT_HW_CPU_CYCLES };
	const struct perf_event_attr clock = { .type = PERF_TYPE_SOFTWARE };

	for (size_t i = 0; i < ARRAY_SIZE(hazards); i++)
		if (!watch_add(watch, tracepoint(hazards[i]), 1))
			err(1, "%s", hazards[i]);
	if (!watch_add(watch, clock, CLOCK_PERIOD_NS))
		err(1, "the clock");
	/* Its interrupt is an NMI, where the CPU has one. */
	if (!watch_add(watch, cycles, CYCLES_PERIOD) && errno != ENOENT)
		err(1, "the cycle counter");
}

#endif /* _SOAK_HAZARDS_H */
