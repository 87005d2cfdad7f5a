// SPDX-License-Identifier: GPL-2.0
/* 64-bit totals and periods on narrower counters. */
#include <linux/bits.h>
#include <linux/minmax.h>

#include "period.h"

static u64 top_bit(const struct pmc_shape *shape)
{
	return BIT_ULL(shape->width - 1);
}

static u64 all_bits(const struct pmc_shape *shape)
{
	return top_bit(shape) | (top_bit(shape) - 1);
}

/**
 * pmc_elapsed() - the events between two readings, less than a full turn apart
 * @shape: the counter
 * @before: the earlier reading
 * @now: the later one
 *
 * Return: their number. Bits above the counter's width are ignored.
 */
u64 pmc_elapsed(const struct pmc_shape *shape, u64 before, u64 now)
{
	return (now - before) & all_bits(shape);
}

/**
 * pmc_start_value() - what to write to a counter
 * @shape: the counter
 * @left: the events after which it should interrupt; positive
 *
 * A long period is served in legs of under half the counter's range. The other
 * half is left for what is counted between an overflow and its handler.
 *
 * Return: a value for which pmc_has_overflowed() is false.
 */
u64 pmc_start_value(const struct pmc_shape *shape, s64 left)
{
	u64 limit = shape->overflow == PMC_ON_TOP_BIT ? top_bit(shape) : 0;
	u64 leg = max_t(u64, left, shape->min_period);

	leg = min(leg, top_bit(shape) - 1);
	if (shape->max_period)
		leg = min(leg, shape->max_period);
	if (shape->step)
		leg &= -shape->step;
	return (limit - leg) & all_bits(shape);
}

/**
 * pmc_has_overflowed() - tell an overflow from the counter's value
 * @shape: the counter
 * @value: a reading since it was set to pmc_start_value()
 *
 * Return: true if it has reached the point at which it interrupts.
 */
bool pmc_has_overflowed(const struct pmc_shape *shape, u64 value)
{
	if (shape->overflow == PMC_NEVER)
		return false;
	return !!(value & top_bit(shape)) == (shape->overflow == PMC_ON_TOP_BIT);
}

/**
 * pmc_next_period() - the events until the next sample, once a period is over
 * @left: zero, or minus the events counted since the period ended
 * @period: the sampling period; positive
 *
 * The overshoot comes out of the next period, so that samples do not drift. An
 * overshoot of a whole period or more is forgiven.
 *
 * Return: from 1 to @period.
 */
s64 pmc_next_period(s64 left, s64 period)
{
	return left + period > 0 ? left + period : period;
}
