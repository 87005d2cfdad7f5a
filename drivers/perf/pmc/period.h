/* SPDX-License-Identifier: GPL-2.0 */
/* 64-bit totals and periods on narrower counters. Also builds on the host. */
#ifndef PMC_PERIOD_H
#define PMC_PERIOD_H

#include <linux/types.h>

/**
 * enum pmc_overflow - when a counter, counting up, interrupts
 * @PMC_ON_WRAP: as it passes from all ones to zero
 * @PMC_ON_TOP_BIT: for as long as its top bit is set
 * @PMC_NEVER: never. Such a counter cannot sample, and is never written
 */
enum pmc_overflow {
	PMC_ON_WRAP,
	PMC_ON_TOP_BIT,
	PMC_NEVER,
};

/**
 * struct pmc_shape - how a counter counts
 * @width: in bits, from 2 to 64
 * @overflow: when it interrupts
 * @min_period: the hardware misses an overflow that comes sooner; 0 if none
 * @max_period: the furthest from overflow that it can be set; 0 if no limit
 * @step: that distance must be a multiple of this power of two, as @min_period
 *	then is; 0 if any will do
 */
struct pmc_shape {
	unsigned int width;
	enum pmc_overflow overflow;
	u64 min_period;
	u64 max_period;
	u64 step;
};

u64 pmc_elapsed(const struct pmc_shape *shape, u64 before, u64 now);
u64 pmc_start_value(const struct pmc_shape *shape, s64 left);
bool pmc_has_overflowed(const struct pmc_shape *shape, u64 value);
s64 pmc_next_period(s64 left, s64 period);

#endif
