/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Counting, and seeded choice.
 */
#ifndef _UNWIND_TALLY_H
#define _UNWIND_TALLY_H

#include "target.h"

/* How often each cost, in units of the budget, has been seen. */
struct costs {
	unsigned long count;
	unsigned long sum;
	unsigned int seen[2 * TS_LONG_SCAN];
};

static inline void costs_add(struct costs *costs, unsigned int cost)
{
	costs->count++;
	costs->sum += cost;
	costs->seen[min_t(size_t, cost, ARRAY_SIZE(costs->seen) - 1)]++;
}

static inline double costs_mean(const struct costs *costs)
{
	return costs->count ? (double)costs->sum / costs->count : 0;
}

static inline unsigned int costs_percentile(const struct costs *costs,
					    unsigned int percentile)
{
	unsigned long covered = costs->seen[0];
	unsigned int cost = 0;

	while (covered * 100 < costs->count * percentile)
		covered += costs->seen[++cost];
	return cost;
}

static inline double percent(unsigned long part, unsigned long whole)
{
	return whole ? 100.0 * part / whole : 0;
}

/* SplitMix64. */
static inline u64 next_random(u64 *state)
{
	u64 z = *state += 0x9e3779b97f4a7c15;

	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
	z = (z ^ z >> 27) * 0x94d049bb133111eb;
	return z ^ z >> 31;
}

#endif /* _UNWIND_TALLY_H */
