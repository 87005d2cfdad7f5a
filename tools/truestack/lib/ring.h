/* SPDX-License-Identifier: GPL-2.0 */
/* The reader of perf's ring buffer, for the command and every test. It needs only libc. */
#ifndef _TRUESTACK_RING_H
#define _TRUESTACK_RING_H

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

static inline const char *ring_data(const struct ring *ring)
{
	return (const char *)ring->page + getpagesize();
}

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
 * Return the record at a position below the head. It starts with a struct
 * perf_event_header, and stays valid until the next read or ring_release().
 */
static inline const void *ring_record(const struct ring *ring, uint64_t position)
{
	size_t at = position & (ring->bytes - 1), to_end = ring->bytes - at;
	const struct perf_event_header *header = (const void *)(ring_data(ring) + at);

	/* Pairs with the kernel's barrier between a record and data_head. */
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	if (header->size <= to_end)
		return header;
	memcpy(ring->joined, header, to_end);
	memcpy(ring->joined + to_end, ring_data(ring), header->size - to_end);
	return ring->joined;
}

/* Return the next record, or NULL if there is none yet. */
static inline const void *ring_next(struct ring *ring)
{
	const struct perf_event_header *header;

	if (ring->next == ring_head(ring))
		return NULL;
	header = ring_record(ring, ring->next);
	ring->next += header->size;
	return header;
}

/* Let the kernel overwrite what has been read. Without this the buffer fills once. */
static inline void ring_release(struct ring *ring)
{
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	ring->page->data_tail = ring->next;
}

#endif
