/* SPDX-License-Identifier: GPL-2.0 */
/* Sample a workload and judge every chain. */
#ifndef SELFTESTS_TRUESTACK_PROFILE_H
#define SELFTESTS_TRUESTACK_PROFILE_H

#include "events.h"
#include "path.h"

#define MAX_PATHS 4

/* How the path of a workload ends: t_drive() calls it over and over. */
#define DRIVEN " t_drive ^"

/**
 * struct profile - a workload, and what its chains must be
 * @run: the workload
 * @paths: each chain must match one of these, and some must reach the first: see path.h
 * @event: by default user_clock()
 * @only: if set, only samples whose ip has a name that matches are judged
 * @filter: for a tracepoint, as in tracefs
 * @samples: how many to take at least, if not the default for the event
 * @may_be_short: chains need only be right as far as they go
 * @children_only: judge the samples of the tasks that the workload starts, and not its own
 * @whole_cpu: use an event of the CPU, which also runs while this task is switched in and out
 * @never_busy: no walk, of any event, may count as end_busy while the workload runs. One may while
 *	an event is opened or closed, since x86 patches its code in another address space.
 * @observe: called with each sample that is judged
 */
struct profile {
	void (*run)(void);
	const char *paths[MAX_PATHS];
	struct perf_event_attr event;
	const char *only;
	const char *filter;
	unsigned int samples;
	bool may_be_short;
	bool children_only;
	bool whole_cpu;
	bool never_busy;
	void (*observe)(const struct sample *sample);
};

struct tally {
	unsigned int verdicts[NR_VERDICTS];
	unsigned int reached;
	unsigned int busy;
};

/* Print nothing but errors. */
struct tally profile_tally(const struct profile *profile);

/* Return whether the chains are as the profile says, and print some of those that are not. */
bool profile_passes(const struct profile *profile);

#define chains_match(...) profile_passes(&(const struct profile) { __VA_ARGS__ })

#endif
