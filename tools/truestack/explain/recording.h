/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A recording, as perf reads it: its samples, its files, and where each user chain ends.
 */
#ifndef _EXPLAIN_RECORDING_H
#define _EXPLAIN_RECORDING_H

#include "command.h"

#define BUILD_ID_BYTES		20
#define MAX_STACK_SETTING	"/proc/sys/kernel/perf_event_max_stack"
/* The C library's function that a program's first instructions call */
#define START_ROUTINE		"__libc_start_main"

/**
 * struct frame - an entry of a chain
 * @offset: in the file, or else the address
 * @symbol: its function, or NULL
 * @file: what was mapped there as perf names it, or NULL
 */
struct frame {
	uint64_t offset;
	const char *symbol;
	const char *file;
};

/* @frames are innermost first, and the first @nr_kernel are the kernel's. Equal strings are one. */
struct sample {
	const char *comm;
	pid_t pid;
	struct frame *frames;
	size_t nr;
	size_t nr_kernel;
};

struct build_id {
	const char *path;
	const char *hex;
};

/**
 * struct recording - a file or directory that perf has written
 * @name: for messages
 * @input: the option that makes perf read it
 * @max_stack: the machine's limit on chains at the time, or 0 if that is not known
 * @limits: those that its events have of their own
 * @nr_limits: their number
 * @build_ids: what its files were, in the order of their paths. recording_read() sets it.
 * @nr_build_ids: their number
 */
struct recording {
	const char *name;
	const char *input;
	unsigned int max_stack;
	unsigned int *limits;
	size_t nr_limits;
	struct build_id *build_ids;
	size_t nr_build_ids;
};

_Noreturn void cannot_run_perf(void);
void recording_open(struct recording *recording, const char *path);
void recording_read(struct recording *recording, void (*take)(const struct sample *, void *), void *arg);
bool is_generated(const char *file);
bool is_deleted(const char *file);

/**
 * struct ending - the last entry of some chains
 * @last: that entry
 * @pid: one of the processes
 * @nr_frames: the length of the chains
 * @returned: it is a caller's, not the interrupted pc
 * @after_start: the entry before it is the C library's start routine
 * @count: how many they are
 */
struct ending {
	struct frame last;
	pid_t pid;
	unsigned int nr_frames;
	bool returned;
	bool after_start;
	uint64_t count;
};

struct endings {
	void *seen;
	struct ending **all;
	size_t nr;
};

void endings_add(const struct sample *sample, void *endings);

/* A file that may be the one that ran. If @certain, it is. */
struct candidate {
	const char *path;
	bool certain;
};

struct candidate *find_candidates(const struct recording *recording, const struct ending *ending);
bool is_recorded_build(const struct recording *recording, const char *file, const uint8_t *id, ssize_t size);

#endif /* _EXPLAIN_RECORDING_H */
