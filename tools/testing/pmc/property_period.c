// SPDX-License-Identifier: GPL-2.0
/* The expected values come from arithmetic in 128 bits, where nothing wraps. */
#include "property.h"

static bool overflowed(const struct pmc_shape *shape, u64 reading)
{
	struct perf_event event = {};

	pmc_spare_bits(&event) = 64 - shape->width;
	return pmc_has_overflowed(shape, pmc_signed(&event, reading));
}

void counter_overflows_when_due(struct input *in)
{
	struct pmc_shape shape = { .width = 8 + below(in, 57) };
	__int128 range = (__int128)1 << shape.width, leg, late;
	s64 left = positive(in);
	u64 step, start, junk = take(in, 8) * (u64)range;

	shape.overflow = below(in, 2) ? PMC_ON_WRAP : PMC_ON_TOP_BIT;
	shape.min_period = below(in, 2) * below(in, 64);
	shape.max_period = below(in, 2) ? shape.min_period + positive(in) : 0;
	if (!below(in, 4)) {
		shape.step = 1 << below(in, 5);
		shape.min_period = shape.step * (1 + below(in, 3));
		shape.max_period += shape.max_period ? shape.min_period : 0;
	}

	step = shape.step ?: 1;
	start = pmc_start_value(&shape, left);
	leg = (shape.overflow == PMC_ON_WRAP ? range : range / 2) - start;
	CHECK(leg > 0 && leg < range / 2 && leg >= shape.min_period);
	CHECK(!shape.max_period || leg <= shape.max_period);
	if (leg > left)
		CHECK_EQ(leg, shape.min_period);
	CHECK_EQ(leg % step, 0);
	if (leg + step <= left)
		CHECK(leg + step >= range / 2 || (shape.max_period && leg + step > shape.max_period));

	late = take(in, 8) % (range / 2);
	CHECK(!overflowed(&shape, start + junk));
	CHECK(!overflowed(&shape, (start + leg - 1) % range + junk));
	CHECK(overflowed(&shape, (start + leg) % range + junk));
	CHECK(overflowed(&shape, (start + leg + late) % range + junk));
	CHECK_EQ(pmc_elapsed(64 - shape.width, start, (start + leg + late) % range + junk),
		 leg + late);
}

void periods_do_not_drift(struct input *in)
{
	s64 period = positive(in), left = period;
	__int128 total = 0;

	for (int samples = 1; samples <= 8; samples++) {
		s64 late = take(in, 8) % period;

		total += (__int128)left + late;
		CHECK(total / period == samples);
		left = pmc_next_period(-late, period);
	}

	left = pmc_next_period(-positive(in), period);
	CHECK(left > 0 && left <= period);
}
