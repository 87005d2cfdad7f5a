/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Sampling workloads whose chains are known.
 *
 * Within a workload the true chain follows from the source: each function has
 * one caller. Beyond it, the compiler's DWARF unwinder gives each address.
 */
#ifndef _CHECK_H
#define _CHECK_H

#include "command.h"
#include "lib/ring.h"

#define MAX_FRAMES	256

struct chain {
	unsigned int nr;
	uint64_t entries[MAX_FRAMES];
};

struct trial;

/* A @body that is run over and over, in a @setting that comes to call trial_sample(). */
struct workload {
	const char *name;
	void (*setting)(struct trial *trial);
	void (*body)(void);
};

enum verdict { EXACT, SHORT, WRONG, NR_VERDICTS };

/**
 * struct trial - one workload under one event
 * @workload: what to run
 * @attr: the event
 * @max_stack: the kernel's limit on a chain
 * @error: why the event could not be had, or 0
 * @ring: its buffer
 * @first: where in that the workload's samples start
 * @end: where they end
 * @rounds: how often the body has run
 * @fastest: the least time that it has taken, in ns
 * @outer: the true callers of workload_drive()
 * @verdicts: how many chains have had each
 * @example: a wrong chain, or else a short one
 */
struct trial {
	const struct workload *workload;
	struct perf_event_attr attr;
	unsigned int max_stack;
	int error;
	struct ring ring;
	uint64_t first;
	uint64_t end;
	unsigned int rounds;
	uint64_t fastest;
	struct chain outer;
	unsigned int verdicts[NR_VERDICTS];
	struct chain example;
};

/* Its caller reaches it through the C library. */
#define CALLED_BACK	1
/* It calls code that is not the workload's. */
#define CALLS_OUT	2

/* One of the workloads' functions. That with no @caller is workload_drive(). */
struct function {
	const char *name;
	const void *code;
	const void *caller;
	unsigned int flags;
};

/* Each list ends with an empty entry. Those of the second do nothing but take page faults. */
extern const struct workload busy_workloads[], faulting_workloads[];

void workload_drive(struct trial *trial);
const struct function *workload_function(uint64_t addr);

void trial_sample(struct trial *trial);

#endif /* _CHECK_H */
