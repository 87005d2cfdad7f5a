// SPDX-License-Identifier: GPL-2.0
/*
 * Where the user chains of a recording end.
 */
#include "explain/recording.h"

static int by_place(const void *a, const void *b)
{
	const struct ending *left = a, *right = b;

	return order((uintptr_t)left->last.file, (uintptr_t)right->last.file) ?:
	       order(left->last.offset, right->last.offset) ?:
	       order((uintptr_t)left->last.symbol, (uintptr_t)right->last.symbol) ?:
	       order(left->nr_frames, right->nr_frames) ?: order(left->returned, right->returned) ?:
	       order(left->after_start, right->after_start);
}

void endings_add(const struct sample *sample, void *arg)
{
	const struct frame *last = &sample->frames[sample->nr - 1];
	struct ending key = { *last, sample->pid, sample->nr, sample->nr - sample->nr_kernel > 1 };
	struct endings *endings = arg;
	struct ending *ending;

	if (sample->nr == sample->nr_kernel)
		return;
	key.after_start = key.returned && starts_with(last[-1].symbol ?: "", START_ROUTINE);
	ending = intern(&endings->seen, &key, sizeof(key), by_place);
	if (!ending->count++)
		*APPEND(endings->all, endings->nr) = ending;
}
