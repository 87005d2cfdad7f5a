/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The regions of a live process on the host, as the kernel layer would tell them.
 */
#ifndef _UNWIND_MAPS_H
#define _UNWIND_MAPS_H

#include "build/build.h"
#include "walk/walk.h"

#define MAX_MAPS	2048

/* @path is NULL for anonymous memory. */
struct map {
	unsigned long start;
	unsigned long end;
	unsigned long offset;
	char *path;
	bool writable;
	bool executable;
	bool shared;
};

struct maps {
	unsigned int nr;
	struct map maps[MAX_MAPS];
};

/* Unless this is set, tables are built as if the files had no CFI. */
extern bool maps_with_cfi;
extern enum ts_effort maps_effort;

void maps_read(struct maps *maps, const char *path);
const struct map *maps_find(const struct maps *maps, unsigned long addr);
void map_region(const struct map *map, bool code, const struct ts_walk *walk,
		struct ts_region *region);

#endif /* _UNWIND_MAPS_H */
