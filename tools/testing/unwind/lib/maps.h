/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The regions of a live process on the host, as the kernel layer would tell them.
 */
#ifndef _UNWIND_MAPS_H
#define _UNWIND_MAPS_H

#include "walk/walk.h"

#define MAX_MAPS	2048

/* @inode is 0 for anonymous memory. */
struct map {
	unsigned long start;
	unsigned long end;
	unsigned long offset;
	unsigned long inode;
	bool writable;
	bool executable;
	bool shared;
};

struct maps {
	unsigned int nr;
	struct map maps[MAX_MAPS];
};

void maps_read(struct maps *maps, const char *path);
const struct map *maps_find(const struct maps *maps, unsigned long addr);
void map_region(const struct map *map, bool code, const struct ts_walk *walk,
		struct ts_region *region);

#endif /* _UNWIND_MAPS_H */
