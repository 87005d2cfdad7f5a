// SPDX-License-Identifier: GPL-2.0
/*
 * usage, in a guest under icount: depth FRAMES...
 *
 * For each depth, print it, the mean length of the user chains and the
 * nanoseconds that one of them adds to a sample. Under icount, time is a count
 * of instructions, the kernel's among them.
 */
#include <err.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "../../selftests/truestack/lib/ring.h"

#define PERIOD_NS	2000000
#define SPINS		1500000
#define WINDOWS		9
#define RING_SIZE	(8 << 20)

/* Each frame is of another function, and so has a rule of its own. */
#define TEN(X, n)	X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7) X(n##8) X(n##9)
#define HUNDRED(X, n)	TEN(X, n##0) TEN(X, n##1) TEN(X, n##2) TEN(X, n##3) TEN(X, n##4) \
			TEN(X, n##5) TEN(X, n##6) TEN(X, n##7) TEN(X, n##8) TEN(X, n##9)
#define LEVELS(X)	HUNDRED(X, 10) HUNDRED(X, 11) HUNDRED(X, 12) HUNDRED(X, 13) HUNDRED(X, 14) \
			HUNDRED(X, 15) HUNDRED(X, 16) HUNDRED(X, 17) HUNDRED(X, 18) HUNDRED(X, 19)
#define NR_LEVELS	1000

static int (*steps[NR_LEVELS + 1])(int step);

#define DEFINE_LEVEL(n)	static int level##n(int step) { return steps[step](step + 1) + n; }
#define LIST_LEVEL(n)	level##n,

LEVELS(DEFINE_LEVEL)

static int (*const levels[NR_LEVELS])(int step) = { LEVELS(LIST_LEVEL) };

static int event = -1;
static double elapsed_ns;

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1e9 + time.tv_nsec;
}

static int spin(int step)
{
	volatile int left;

	ioctl(event, PERF_EVENT_IOC_ENABLE, 0);
	elapsed_ns = -now();
	for (left = SPINS; left; left--)
		continue;
	elapsed_ns += now();
	ioctl(event, PERF_EVENT_IOC_DISABLE, 0);
	return 0;
}

static void spin_at(int depth)
{
	int i;

	for (i = 0; i < depth - 1; i++)
		steps[i] = levels[i];
	steps[i] = spin;
	steps[0](1);
}

struct cost {
	double ns;
	double frames;
};

/* What one sample takes, given how long the loop takes without any. */
static struct cost window_cost(struct ring *ring, int depth, double alone_ns)
{
	unsigned long samples = 0, frames = 0, i;
	const struct {
		struct perf_event_header header;
		uint64_t nr, chain[];
	} *record;

	spin_at(depth);
	for (; (record = ring_next(ring)); samples++) {
		if (record->header.type != PERF_RECORD_SAMPLE)
			errx(2, "samples were lost or throttled");
		for (i = 0; i < record->nr; i++)
			frames += record->chain[i] < PERF_CONTEXT_MAX;
	}
	return (struct cost){ (elapsed_ns - alone_ns) / samples, (double)frames / samples };
}

static int by_time(const void *a, const void *b)
{
	const struct cost *x = a, *y = b;

	return (x->ns > y->ns) - (x->ns < y->ns);
}

/* The median leaves out the windows in which the rules are found. */
static struct cost sample_cost(int depth, bool chains, double alone_ns)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = PERIOD_NS,
		.sample_type = PERF_SAMPLE_CALLCHAIN,
		.disabled = 1,
		.exclude_callchain_kernel = 1,
		.exclude_callchain_user = !chains,
	};
	struct cost costs[WINDOWS];
	struct ring ring;
	int i;

	event = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	if (!ring_map(&ring, event, RING_SIZE))
		err(2, "a cpu-clock event");
	for (i = 0; i < WINDOWS; i++)
		costs[i] = window_cost(&ring, depth, alone_ns);
	ring_unmap(&ring);
	close(event);
	qsort(costs, WINDOWS, sizeof(*costs), by_time);
	return costs[WINDOWS / 2];
}

int main(int argc, char **argv)
{
	double alone_ns, bare_ns;

	spin_at(1);
	spin_at(1);
	alone_ns = elapsed_ns;
	bare_ns = sample_cost(1, false, alone_ns).ns;
	while (*++argv) {
		int depth = atoi(*argv);
		struct cost cost;

		if (depth < 1 || depth > NR_LEVELS)
			errx(2, "a depth is from 1 to %d", NR_LEVELS);
		cost = sample_cost(depth, true, alone_ns);
		printf("%d %.1f %.0f\n", depth, cost.frames, cost.ns - bare_ns);
	}
	return 0;
}
