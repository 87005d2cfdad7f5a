/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the tools that walk have in common.
 */
#ifndef _UNWIND_WALKING_H
#define _UNWIND_WALKING_H

#include "space.h"
#include "walk/walk.h"

/* Any secret will do here, and a fixed one makes runs repeat. */
#define ANY_PROCESS	0xc2b2ae3d27d4eb4f

/* The secret of each of several processes. */
static inline u64 process_secret(u64 number)
{
	return ANY_PROCESS * (2 * number + 1);
}

/* A walk, with the space that its reads go to. */
struct space_walk {
	struct ts_walk walk;
	const struct space *space;
};

extern const struct ts_memory space_memory;

struct ts_walk *space_walk(struct space_walk *sw, const struct space *space,
			   struct ts_cache *cache);
const char *describe_end(enum ts_end end);

#endif /* _UNWIND_WALKING_H */
