/* SPDX-License-Identifier: GPL-2.0 */
/* Sampling events, and a tally of what their ring buffers hold. */
#ifndef SAMPLER_H
#define SAMPLER_H

#include "../truestack/lib/ring.h"
#include "counter.h"

#define RING_BYTES	(1 << 20)

struct sampler {
	int fd;
	struct ring ring;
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

static inline struct sampler sampler_of(int fd)
{
	struct sampler sampler = { .fd = fd };

	errno = -fd;
	must(fd >= 0, "perf_event_open");
	must(ring_map(&sampler.ring, fd, RING_BYTES), "mmap");
	return sampler;
}

static inline void close_sampler(struct sampler sampler)
{
	ring_unmap(&sampler.ring);
	close(sampler.fd);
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

/* All records so far. A copy reads them, so each call starts from the first. */
static inline struct tally tally_of(struct sampler sampler)
{
	const struct perf_event_header *header;
	struct tally tally = {};

	while ((header = ring_next(&sampler.ring))) {
		if (header->type == PERF_RECORD_SAMPLE)
			tally_sample(&tally, (const void *)header);
		tally.throttles += header->type == PERF_RECORD_THROTTLE;
		tally.unthrottles += header->type == PERF_RECORD_UNTHROTTLE;
	}
	return tally;
}

#endif
