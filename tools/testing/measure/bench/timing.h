/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A clock fine enough for one walk, on an x86-64 host.
 */
#ifndef _BENCH_TIMING_H
#define _BENCH_TIMING_H

#include <time.h>
#include <x86intrin.h>

static inline unsigned long ticks(void)
{
	unsigned long now;

	_mm_lfence();
	now = __rdtsc();
	_mm_lfence();
	return now;
}

static inline double clock_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1e9 + now.tv_nsec;
}

static inline double ns_per_tick(void)
{
	double began = clock_ns();
	unsigned long start = ticks();

	nanosleep(&(struct timespec){ .tv_nsec = 100000000 }, NULL);
	return (clock_ns() - began) / (ticks() - start);
}

#endif /* _BENCH_TIMING_H */
