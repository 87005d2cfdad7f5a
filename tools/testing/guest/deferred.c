// SPDX-License-Identifier: GPL-2.0
/*
 * Sample this program with deferred chains, which Linux has from 6.19 on. Print how many of
 * them end in the callers that the unwind tables give.
 */
#include <err.h>
#include <execinfo.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "../selftests/truestack/lib/ring.h"

#define DEPTH		32
#define SAMPLED_BYTES	16384

/* Older headers lack these. The flags follow read_format. */
#define FLAG_DEFER_CALLCHAIN	(1ULL << 38)
#define FLAG_DEFER_OUTPUT	(1ULL << 39)
#define RECORD_DEFERRED		22

struct deferred {
	struct perf_event_header header;
	uint64_t cookie;
	uint64_t nr;
	uint64_t entries[];
};

static void *truth[DEPTH];
static unsigned int depth;

static __attribute__((__noinline__)) void work(int event, struct ring *ring)
{
	depth = backtrace(truth, DEPTH);
	ioctl(event, PERF_EVENT_IOC_ENABLE, 0);
	while (ring_head(ring) < SAMPLED_BYTES)
		syscall(SYS_getppid);
	if (ioctl(event, PERF_EVENT_IOC_DISABLE, 0))
		err(1, "stopping the event");
}

/* The first of the truth is in work() itself. */
static bool has_true_callers(const struct deferred *chain)
{
	for (unsigned int i = 1; i < depth; i++)
		if (chain->nr < depth || chain->entries[chain->nr - i] != (uintptr_t)truth[depth - i] - 1)
			return false;
	return depth > 2;
}

int main(void)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr), .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = 1000000, .sample_type = PERF_SAMPLE_CALLCHAIN, .disabled = 1,
	};
	unsigned int right = 0, all = 0;
	const struct deferred *chain;
	struct ring ring;
	uint64_t flags;
	int event;

	memcpy(&flags, (char *)&attr.read_format + sizeof(flags), sizeof(flags));
	flags |= FLAG_DEFER_CALLCHAIN | FLAG_DEFER_OUTPUT;
	memcpy((char *)&attr.read_format + sizeof(flags), &flags, sizeof(flags));
	event = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	if (event < 0 || !ring_map(&ring, event, 16 * getpagesize()))
		err(1, "the event");
	work(event, &ring);
	while ((chain = ring_next(&ring))) {
		if (chain->header.type == RECORD_DEFERRED) {
			right += has_true_callers(chain);
			all++;
		}
	}
	printf("%u of %u\n", right, all);
	return 0;
}
