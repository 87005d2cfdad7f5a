/* SPDX-License-Identifier: GPL-2.0 */
/* What the stock x86 code needs, and what its referees share. */
#ifndef REFEREE_X86_H
#define REFEREE_X86_H

#include "referee.h"

#define __read_mostly
#define HWEIGHT(n)		hweight64(n)
#define PERF_X86_EVENT_EXCL	0
#define EVENT_CONSTRAINT_END	{}

struct event_constraint {
	struct { u64 idxmsk64; };
	u64 code, size, cmask;
	int weight, overlap, flags;
};

/* Just what the stock code reads of an event. */
struct stock_hw { u64 config; };
struct stock_event { struct stock_hw hw; struct perf_event_attr attr; };

#define COUNTING	0x530000	/* an event select's enables */
#define MISSING(code)	(!(code) || (code) == -1ULL)

#define for_each(item, array) for (typeof(&(array)[0]) item = (array); \
				   item < (array) + ARRAY_SIZE(array); item++)

/* Run as many copies of an event as fit, and return the counters that they got. */
static inline u64 counters_of(struct perf_event_attr attr)
{
	struct perf_event *event;
	u64 counters = 0;

	tap_context("family %#x, model %#x, type %u, config %#llx", hw.x86, hw.model, attr.type,
		    attr.config);
	rig_clear();
	while ((event = rig_run(attr)))
		counters |= BIT_ULL(event->hw.idx);
	return counters;
}

#endif
