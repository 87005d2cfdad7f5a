/* SPDX-License-Identifier: GPL-2.0 */
/* Properties that hold for any input, be it from a seed or from a fuzzer. */
#ifndef PROPERTY_H
#define PROPERTY_H

#include "rig.h"

struct input {
	const u8 *data;
	size_t size;
};

/* The next @bytes of the input. It ends in zeros. */
static inline u64 take(struct input *in, size_t bytes)
{
	u64 value = 0;

	for (; bytes && in->size; bytes--, in->size--)
		value = value << 8 | *in->data++;
	return value;
}

static inline unsigned int below(struct input *in, unsigned int limit)
{
	return take(in, 1) % limit;
}

/* A positive number, of any order of magnitude alike. */
static inline s64 positive(struct input *in)
{
	unsigned int shift = below(in, 63) + 1;

	return take(in, 8) >> shift ?: 1;
}

void plan_agrees_with_brute_force(struct input *in);
void plan_finds_a_planted_matching(struct input *in);
void counter_overflows_when_due(struct input *in);
void periods_do_not_drift(struct input *in);
void nothing_is_lost_on_the_counters(struct input *in);

#endif
