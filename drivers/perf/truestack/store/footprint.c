// SPDX-License-Identifier: GPL-2.0
/*
 * Which lines of code an answer rests on, and their digest.
 */
#include "store/store.h"

/* The most lines that a span grows by at once, while others are free and when none is. */
#define NEAR	2
#define FAR	256

/**
 * ts_footprint_add() - make a footprint hold a line
 * @footprint: the footprint
 * @line: counted from that of the pc
 * @first: gets the first line that is new to the footprint
 *
 * Spans are few, so one may have to take in the lines between itself and @line.
 *
 * Return: how many lines are new, or -1 if there is no room.
 */
int ts_footprint_add(struct ts_footprint *footprint, long line, long *first)
{
	long gap, least = LONG_MAX;
	unsigned int i, nearest = 0;

	if (line != (s32)line)
		return -1;
	for (i = 0; i < TS_MAX_SPANS && footprint->lines[i]; i++) {
		gap = max(footprint->first[i] - line,
			  line - footprint->first[i] - footprint->lines[i] + 1);
		if (gap <= 0)
			return 0;
		if (gap < least) {
			least = gap;
			nearest = i;
		}
	}
	*first = line;
	if (least > NEAR && i < TS_MAX_SPANS) {
		footprint->first[i] = line;
		footprint->lines[i] = 1;
		return 1;
	}
	if (least > FAR || footprint->lines[nearest] + least > U16_MAX)
		return -1;
	if (line < footprint->first[nearest])
		footprint->first[nearest] = line;
	else
		*first = line - least + 1;
	footprint->lines[nearest] += least;
	return least;
}

/* The digest of a footprint is the sum of these, so lines can come in any order. */
u64 ts_line_digest(long line, const u8 *bytes)
{
	const u64 *words = (const u64 *)bytes;
	u64 digest = ts_mix(line, 0);
	unsigned int i;

#pragma GCC unroll 4
	for (i = 0; i < TS_CODE_LINE / sizeof(*words); i += 2)
		digest = ts_fold(words[i] ^ ts_secret[0], words[i + 1] ^ digest);
	return digest;
}
