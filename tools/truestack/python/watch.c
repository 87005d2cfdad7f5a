// SPDX-License-Identifier: GPL-2.0
/*
 * Hearing of each process that maps an interpreter, from perf's records of mappings.
 */
#include <sys/syscall.h>
#include <sys/sysinfo.h>

#include "lib/ring.h"
#include "python/python.h"

#define RING_PAGES	16
#define NR_DISMISSED	4093

struct mapping_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t start, size, offset;
	uint32_t major, minor;
	uint64_t inode, generation;
	uint32_t protection, flags;
	char name[];
};

static struct ring *rings;
static size_t nr_rings;

/* Add an event for each CPU to the @nr_fds of @fds. Return: their new number. */
size_t watch_start(struct pollfd **fds, size_t nr_fds)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.mmap = 1,
		.mmap2 = 1,
		.watermark = 1,
		.wakeup_watermark = 1,
	};
	struct ring ring;

	for (int cpu = 0; cpu < get_nprocs_conf(); cpu++) {
		int fd = syscall(SYS_perf_event_open, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);

		/* The CPU is offline. */
		if (fd < 0 && errno == ENODEV)
			continue;
		if (fd < 0 || !ring_map(&ring, fd, RING_PAGES * getpagesize())) {
			warn("cannot watch for Python processes that start later");
			break;
		}
		*APPEND(rings, nr_rings) = ring;
		*APPEND(*fds, nr_fds) = (struct pollfd){ fd, POLLIN };
	}
	return nr_fds;
}

static uint64_t digest_of(const struct mapping_record *record)
{
	uint64_t digest = record->inode ^ record->generation << 32 ^
			  record->major << 20 ^ record->minor;

	for (const char *c = record->name; *c; c++)
		digest = digest * 1099511628211 + *c;
	return digest;
}

/* Most records are of the same few files, and those are dismissed without a system call. */
static bool may_be_interpreter(const struct mapping_record *record)
{
	static uint64_t dismissed[NR_DISMISSED];
	const uint64_t digest = digest_of(record);
	const struct python_file *binary;

	if (!record->inode || dismissed[digest % NR_DISMISSED] == digest)
		return false;
	binary = binary_mapped_at(record->pid, record->start, record->start + record->size);
	if (binary && !binary->is_interpreter)
		dismissed[digest % NR_DISMISSED] = digest;
	/* A loader maps all of a file at first, and then cuts that mapping up. */
	return !binary || binary->is_interpreter;
}

/* Call @found for each process that may now have Python. Return: false if some were missed. */
bool watch_read(void (*found)(pid_t pid))
{
	const struct mapping_record *record;
	bool complete = true;

	for (struct ring *ring = rings; ring < rings + nr_rings; ring++) {
		while ((record = ring_next(ring))) {
			if (record->header.type == PERF_RECORD_LOST)
				complete = false;
			if (record->header.type == PERF_RECORD_MMAP2 && may_be_interpreter(record))
				found(record->pid);
		}
		ring_release(ring);
	}
	return complete;
}
