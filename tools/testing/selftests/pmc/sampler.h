/* SPDX-License-Identifier: GPL-2.0 */
/* Sampling events, and a tally of what their ring buffers hold. */
#ifndef RING_H
#define RING_H

#include "counter.h"

#define RING_BYTES	(1 << 20)

struct ring {
	int fd;
	struct perf_event_mmap_page *page;
};

struct tally {
	uint64_t samples;
	uint64_t in_spin;	/* of them: in spin(), and marked as user space */
	uint64_t in_kernel;	/* marked as the kernel's */
	uint64_t periods;	/* the sum of their periods */
	uint64_t last_count;	/* the event's count at the last of them */
	uint64_t throttles, unthrottles;
};

struct sample {
	struct perf_event_header header;
	uint64_t ip, period;
	struct reading reading;
};

static inline struct perf_event_attr every(uint64_t period, struct perf_event_attr attr)
{
	attr.sample_period = period;
	attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD | PERF_SAMPLE_READ;
	return attr;
}

static inline struct ring map_ring(int fd)
{
	struct ring ring = { .fd = fd };

	errno = -fd;
	must(fd >= 0, "perf_event_open");
	ring.page = mmap(NULL, getpagesize() + RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED,
			 fd, 0);
	must(ring.page != MAP_FAILED, "mmap");
	return ring;
}

static inline void close_ring(struct ring ring)
{
	munmap(ring.page, getpagesize() + RING_BYTES);
	close(ring.fd);
}

static inline void tally_sample(struct tally *tally, const struct sample *sample)
{
	int mode = sample->header.misc & PERF_RECORD_MISC_CPUMODE_MASK;

	tally->samples++;
	tally->in_spin += mode == PERF_RECORD_MISC_USER && in_spin(sample->ip);
	tally->in_kernel += mode == PERF_RECORD_MISC_KERNEL;
	tally->periods += sample->period;
	tally->last_count = sample->reading.count;
}

/* All records so far. Nothing is consumed, so the buffer never wraps. */
static inline struct tally tally_of(struct ring ring)
{
	const char *data = (char *)ring.page + getpagesize();
	uint64_t head = ring.page->data_head;
	const struct perf_event_header *header;
	struct tally tally = {};

	__sync_synchronize();
	for (uint64_t at = 0; at < head; at += header->size) {
		header = (const void *)(data + at);
		if (header->type == PERF_RECORD_SAMPLE)
			tally_sample(&tally, (const void *)header);
		tally.throttles += header->type == PERF_RECORD_THROTTLE;
		tally.unthrottles += header->type == PERF_RECORD_UNTHROTTLE;
	}
	return tally;
}

#endif
