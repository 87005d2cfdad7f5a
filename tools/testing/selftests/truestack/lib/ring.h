/* SPDX-License-Identifier: GPL-2.0 */
/* The reader of perf's ring buffer, for every test and measurement. It needs only libc. */
#ifndef SELFTESTS_TRUESTACK_RING_H
#define SELFTESTS_TRUESTACK_RING_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/**
 * struct ring - an event's buffer, and a position in it
 * @page:   the control page, which the data follows
 * @bytes:  the size of the data
 * @next:   how many bytes have been read. A copy of the struct reads on by itself.
 * @joined: room for a record that wraps around the end of the data
 */
struct ring {
	volatile struct perf_event_mmap_page *page;
	size_t bytes;
	uint64_t next;
	char *joined;
};

/* How many bytes the kernel has written. A macro, so that it adds no frame to a sample. */
#define ring_head(ring) ((ring)->page->data_head)

/* @bytes is a page times a power of two. Return false and set errno on failure. */
static inline bool ring_map(struct ring *ring, int fd, size_t bytes)
{
	char *joined = malloc(UINT16_MAX);
	void *page = MAP_FAILED;

	if (joined)
		page = mmap(NULL, getpagesize() + bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (page == MAP_FAILED) {
		free(joined);
		return false;
	}
	*ring = (struct ring){ .page = page, .bytes = bytes, .joined = joined };
	return true;
}

static inline void ring_unmap(struct ring *ring)
{
	munmap((void *)ring->page, getpagesize() + ring->bytes);
	free(ring->joined);
	*ring = (struct ring){};
}

/*
 * Return the next record, which starts with a struct perf_event_header, or NULL
 * if there is none yet. It stays valid until the next call or ring_release().
 */
static inline const void *ring_next(struct ring *ring)
{
	const char *data = (const char *)ring->page + getpagesize();
	size_t at = ring->next & (ring->bytes - 1), to_end = ring->bytes - at;
	const struct perf_event_header *header = (const void *)(data + at);

	if (ring->next == ring_head(ring))
		return NULL;
	/* Pairs with the kernel's barrier between a record and data_head. */
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	ring->next += header->size;
	if (header->size <= to_end)
		return header;
	memcpy(ring->joined, header, to_end);
	memcpy(ring->joined + to_end, data, header->size - to_end);
	return ring->joined;
}

/* Let the kernel overwrite what has been read. Without this the buffer fills once. */
static inline void ring_release(struct ring *ring)
{
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	ring->page->data_tail = ring->next;
}

#endif
