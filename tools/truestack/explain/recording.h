/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What "perf record" has written: where each user chain ends.
 */
#ifndef _EXPLAIN_RECORDING_H
#define _EXPLAIN_RECORDING_H

#include <linux/perf_event.h>

#include "command.h"

#define BUILD_ID_BYTES	20

/* A record, with the event that it is for. The first @nr words after its header are there. */
struct record {
	const struct perf_event_header *header;
	const struct perf_event_attr *attr;
	const uint64_t *words;
	size_t nr;
	uint64_t time;
};

/* What a file's content was. */
struct build_id {
	const char *path;
	const uint8_t *bytes;
};

/* @records are those about mappings, tasks and chains, in the order of their times. */
struct perf_file {
	const char *path;
	struct record *records;
	size_t nr_records;
	struct build_id *build_ids;
	size_t nr_build_ids;
};

void perf_file_read(struct perf_file *file, const char *path);
const void *record_bytes(const struct record *record, size_t word, size_t size);
const char *record_string(const struct record *record, size_t word);
const uint64_t *record_field(const struct record *record, uint64_t field);
const uint64_t *record_chain(const struct record *record);

/**
 * struct ending - the last entry of some chains
 * @file: what was mapped there, or NULL
 * @build_id: what that file was, or NULL
 * @offset: in the file, or else the address
 * @returned: it is a caller's, not the interrupted pc
 * @full: the chains are as long as they may be
 * @count: how many they are
 */
struct ending {
	const char *file;
	const uint8_t *build_id;
	uint64_t offset;
	bool returned;
	bool full;
	uint64_t count;
};

struct ending *find_endings(const struct perf_file *file, size_t *nr);

#endif /* _EXPLAIN_RECORDING_H */
