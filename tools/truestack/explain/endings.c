// SPDX-License-Identifier: GPL-2.0
/*
 * Following the processes of a recording, to find where in which file each chain ends.
 */
#include <search.h>

#include "chains.h"
#include "explain/recording.h"
#include "status/system.h"

/* A process's mappings are a list with the latest first, so a child shares its parent's. */
struct mapping {
	uint64_t start;
	uint64_t size;
	uint64_t offset;
	const char *file;
	const uint8_t *build_id;
	const struct mapping *earlier;
};

/* As a process it has @mappings. As a thread it has @waiting samples, whose chain is deferred. */
struct task {
	uint32_t id;
	const struct mapping *mappings;
	uint64_t waiting;
};

struct follower {
	const struct perf_file *file;
	unsigned int max_stack;
	void *tasks;
	void *seen;
	struct ending **endings;
	size_t nr;
};

static int by_task(const void *a, const void *b)
{
	uint32_t left = ((const struct task *)a)->id, right = ((const struct task *)b)->id;

	return (left > right) - (left < right);
}

/* Return: the tree's element that equals @key, which is copied in if there is none. */
static void *intern(void **tree, const void *key, size_t size, int (*compare)(const void *, const void *))
{
	void **node = must(tsearch(key, tree, compare));

	if (*node == key)
		*node = memcpy(must(malloc(size)), key, size);
	return *node;
}

static struct task *task_of(struct follower *follower, uint32_t id)
{
	return intern(&follower->tasks, &(struct task){ id }, sizeof(struct task), by_task);
}

/* The words are the ids, the address, the size and the offset. MMAP2 has four more before the path. */
static void add_mapping(struct follower *follower, const struct record *record)
{
	const uint64_t *words = record_bytes(record, 0, 4 * sizeof(uint64_t));
	bool longer = record->header->type == PERF_RECORD_MMAP2;
	struct task *process = task_of(follower, words[0]);
	struct mapping *mapping = must(malloc(sizeof(*mapping)));
	const uint16_t has_build_id = 1 << 14;

	*mapping = (struct mapping){ words[1], words[2], words[3], record_string(record, longer ? 8 : 4),
				     .earlier = process->mappings };
	if (longer && record->header->misc & has_build_id)
		mapping->build_id = (const uint8_t *)&words[4] + sizeof(uint32_t);
	process->mappings = mapping;
}

static int by_place(const void *a, const void *b)
{
	const struct ending *left = a, *right = b;
	int order = strcmp(left->file ?: "", right->file ?: "");

	if (order)
		return order;
	if (left->offset != right->offset)
		return left->offset < right->offset ? -1 : 1;
	return 2 * (left->returned - right->returned) + left->full - right->full;
}

static const uint8_t *build_id_of(const struct perf_file *file, const char *path)
{
	for (size_t i = 0; path && i < file->nr_build_ids; i++)
		if (!strcmp(file->build_ids[i].path, path))
			return file->build_ids[i].bytes;
	return NULL;
}

static void add_ending(struct follower *follower, uint32_t pid, struct ending key, uint64_t count)
{
	const struct mapping *mapping = task_of(follower, pid)->mappings;
	struct ending *ending;

	while (mapping && key.offset - mapping->start >= mapping->size)
		mapping = mapping->earlier;
	if (mapping) {
		key.file = mapping->file;
		key.build_id = mapping->build_id;
		key.offset += mapping->offset - mapping->start;
	}
	ending = intern(&follower->seen, &key, sizeof(key), by_place);
	if (!ending->count) {
		ending->build_id = ending->build_id ?: build_id_of(follower->file, ending->file);
		*APPEND(follower->endings, follower->nr) = ending;
	}
	ending->count += count;
}

static void take_chain(struct follower *follower, const struct record *record)
{
	const uint64_t *chain = record_chain(record), *ids = record_field(record, PERF_SAMPLE_TID);
	bool deferred = record->header->type == RECORD_CALLCHAIN_DEFERRED, user = deferred;
	unsigned int limit = record->attr->sample_max_stack ?: follower->max_stack;
	uint64_t frames = 0, user_frames = 0, last = 0, count = 1;
	struct task *thread;

	if (!chain || !ids)
		return;
	thread = task_of(follower, *ids >> 32);
	for (uint64_t i = 1; i <= chain[0]; i++) {
		if (chain[i] == CONTEXT_USER_DEFERRED) {
			thread->waiting++;
			return;
		}
		user |= chain[i] == PERF_CONTEXT_USER;
		if (chain[i] >= PERF_CONTEXT_MAX)
			continue;
		frames++;
		user_frames += user;
		last = chain[i];
	}
	if (deferred) {
		limit = DEFERRED_MAX_STACK;
		count = thread->waiting;
		thread->waiting = 0;
	}
	if (user_frames && count)
		add_ending(follower, *ids, (struct ending){ .offset = last, .returned = user_frames > 1,
							    .full = is_full(frames, limit) }, count);
}

static void take(struct follower *follower, const struct record *record)
{
	const uint32_t *ids = record_bytes(record, 0, sizeof(uint64_t));

	switch (record->header->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		add_mapping(follower, record);
		break;
	case PERF_RECORD_COMM:
		if (record->header->misc & PERF_RECORD_MISC_COMM_EXEC)
			task_of(follower, ids[0])->mappings = NULL;
		break;
	case PERF_RECORD_FORK:
		/* perf makes these up for what was running before, and marks them. */
		if (!(record->header->misc & PERF_RECORD_MISC_FORK_EXEC))
			task_of(follower, ids[0])->mappings = task_of(follower, ids[1])->mappings;
		break;
	default:
		take_chain(follower, record);
	}
}

/* Return: each place at which a user chain ends, in the order of their files. */
struct ending *find_endings(const struct perf_file *file, size_t *nr)
{
	/* A recording does not say what the limit was, unless it had its own. */
	const char *max_stack = system_read("/proc/sys/kernel/perf_event_max_stack");
	struct follower follower = { file, max_stack ? atoi(max_stack) : PERF_MAX_STACK_DEPTH };
	struct ending *endings;

	for (size_t i = 0; i < file->nr_records; i++)
		take(&follower, &file->records[i]);
	endings = must(calloc(follower.nr + 1, sizeof(*endings)));
	for (size_t i = 0; i < follower.nr; i++)
		endings[i] = *follower.endings[i];
	qsort(endings, follower.nr, sizeof(*endings), by_place);
	*nr = follower.nr;
	return endings;
}
