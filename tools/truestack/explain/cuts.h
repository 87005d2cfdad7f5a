/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How many chains of a recording are whole, and where and why the others are cut.
 */
#ifndef _EXPLAIN_CUTS_H
#define _EXPLAIN_CUTS_H

#include "explain/explain.h"
#include "explain/recording.h"

/**
 * struct place - an ending, and what its file says about it
 * @ending: the ending. Of several that are merged, the commonest.
 * @count: the chains of all those
 * @reason: why they end
 * @addr: as "explain" takes it, or 0 if the file cannot be read
 */
struct place {
	const struct ending *ending;
	uint64_t count;
	enum reason reason;
	unsigned long addr;
};

/* Of @total user chains, the @unknown ones may be whole. @places are those of all but the @whole. */
struct cuts {
	uint64_t total;
	uint64_t whole;
	uint64_t unknown;
	struct place *places;
	size_t nr;
};

static inline bool is_unknown(enum reason reason)
{
	return reason >= REASON_UNREADABLE;
}

void cuts_find(struct cuts *cuts, const struct recording *recording, const struct endings *endings);
const char *cuts_summary(const struct cuts *cuts);

#endif /* _EXPLAIN_CUTS_H */
