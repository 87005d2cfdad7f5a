/* SPDX-License-Identifier: GPL-2.0 */
/* Find where a function's instructions start, with no decoder: a timer samples only there. */
#ifndef SELFTESTS_TRUESTACK_OFFSETS_H
#define SELFTESTS_TRUESTACK_OFFSETS_H

#include "sampler.h"
#include "symbols.h"

#define MAX_OFFSET 128

static uint64_t sampled_function;
static bool sampled_offsets[MAX_OFFSET];

/* For a profile's @observe, with @only naming the function. */
static inline void offsets_note(const struct sample *sample)
{
	sampled_function = symbol_at(sample->ip)->start;
	if (sample->ip - sampled_function < MAX_OFFSET)
		sampled_offsets[sample->ip - sampled_function] = true;
}

static inline bool offset_was_sampled(unsigned long offset)
{
	return sampled_offsets[offset];
}

#endif
