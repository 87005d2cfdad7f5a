/* SPDX-License-Identifier: GPL-2.0 */
/* One perf event and its samples. The buffer fills once and never wraps. */
#ifndef SELFTESTS_TRUESTACK_SAMPLER_H
#define SELFTESTS_TRUESTACK_SAMPLER_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "ring.h"

#define MAX_ENTRIES	1024
#define SAMPLER_BYTES	(256 * 1024)
#define THIS_TASK	0
#define ALL_TASKS	(-1)

/* A chain without its context markers: the kernel's entries, then the user's. */
struct sample {
	uint64_t ip;
	pid_t tid;
	bool in_kernel;
	unsigned int nr, nr_kernel;
	uint64_t entries[MAX_ENTRIES];
};

struct sampler {
	int fd;
	int bpf_link;			/* or -1 if the chains are perf's own */
	struct ring ring;
	const char *data;
	unsigned long next, end;	/* offsets of the samples still to be read */
};

/* Keep this task, and those that it starts, on its present CPU. Return that CPU. */
int pin_to_cpu(void);

/* Pin this task and open an event on its CPU. Return a descriptor, or -1 and set errno. */
int event_open(struct perf_event_attr attr, pid_t task);

bool event_opens(struct perf_event_attr attr);

/* Start sampling. Return false and set errno on failure. */
bool sampler_start(struct sampler *sampler, struct perf_event_attr attr, pid_t task);

/* Stop, and make all samples ready to read. */
void sampler_stop(struct sampler *sampler);

/* Return false after the last sample. */
bool sampler_read(struct sampler *sampler, struct sample *sample);

void sampler_close(struct sampler *sampler);

/* Whether the entries from @first on all lie below the kernel. */
bool all_user_addresses(const struct sample *sample, unsigned int first);

/* Print a chain, with names, as TAP diagnostics. */
void sample_print(const struct sample *sample);

/* How many bytes the kernel has written. A macro, so that it adds no frame to a sample. */
#define sampler_head(sampler) ((unsigned long)ring_head(&(sampler)->ring))

#endif
