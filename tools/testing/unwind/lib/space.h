/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An address space made of buffers, and walks of it.
 */
#ifndef _UNWIND_SPACE_H
#define _UNWIND_SPACE_H

#include "target.h"

#define SPACE_PAGE		4096UL
#define SPACE_MAX_REGIONS	16

struct region {
	unsigned long start;
	unsigned long size;
	u8 *bytes;
};

struct space {
	const struct ts_abi *abi;
	unsigned int nr_regions;
	struct region regions[SPACE_MAX_REGIONS];
};

/* A walk, with the space that its reads go to. */
struct space_walk {
	struct ts_walk walk;
	const struct space *space;
};

extern const struct ts_memory space_memory;

u8 *space_map(struct space *space, unsigned long start, unsigned long size);
void space_free(struct space *space);
u8 *space_at(const struct space *space, unsigned long addr, unsigned long len);
void space_copy(const struct ts_abi *abi, void *to, const void *from,
		unsigned int len);
struct ts_walk *space_walk(struct space_walk *sw, const struct space *space);
bool space_decode(const struct space *space, unsigned long pc,
		  struct ts_insn *insn);
int space_scan(const struct space *space, unsigned long pc, bool interrupted,
	       struct ts_rule *rule);

#endif /* _UNWIND_SPACE_H */
