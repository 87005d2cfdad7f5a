// SPDX-License-Identifier: GPL-2.0
/*
 * An address space made of buffers, and walks of it.
 */
#include <err.h>
#include <stdlib.h>

#include "space.h"

void (*ts_tracer)(const char *what, unsigned long addr);

/* Add zeroed pages that cover a range. Return: the byte at @start. */
u8 *space_map(struct space *space, unsigned long start, unsigned long size)
{
	struct region *region = &space->regions[space->nr_regions];

	if (space->nr_regions++ == SPACE_MAX_REGIONS)
		errx(2, "more than %d segments", SPACE_MAX_REGIONS);
	region->start = round_down(start, SPACE_PAGE);
	region->size = round_up(start + size, SPACE_PAGE) - region->start;
	region->bytes = calloc(1, region->size);
	if (!region->bytes)
		err(2, "a segment of %lu bytes", size);
	return region->bytes + (start - region->start);
}

void space_free(struct space *space)
{
	while (space->nr_regions)
		free(space->regions[--space->nr_regions].bytes);
}

/* Return: the bytes at @addr, or NULL unless one region holds all @len. */
u8 *space_at(const struct space *space, unsigned long addr, unsigned long len)
{
	const struct region *region;

	for (region = space->regions;
	     region < space->regions + space->nr_regions; region++)
		if (addr - region->start < region->size &&
		    len <= region->size - (addr - region->start))
			return region->bytes + (addr - region->start);
	return NULL;
}

/* Copy a word, or an array of the ABI's words, between host and target order. */
void space_copy(const struct ts_abi *abi, void *to, const void *from,
		unsigned int len)
{
	unsigned int flip = (len <= sizeof(u64) ? len : abi->word) - 1, i;

	if (TARGET_BIG_ENDIAN)
		for (i = 0; i < len; i++)
			((u8 *)to)[i] = ((const u8 *)from)[i ^ flip];
	else
		memcpy(to, from, len);
}

static const u8 *find(const struct ts_walk *walk, unsigned long addr,
		      unsigned int len)
{
	return space_at(container_of(walk, struct space_walk, walk)->space, addr, len);
}

static bool read_stack(const struct ts_walk *walk, unsigned long addr,
		       void *buf, unsigned int len)
{
	const u8 *bytes = find(walk, addr, len);

	if (bytes)
		space_copy(walk->abi, buf, bytes, len);
	return bytes;
}

static bool read_code(const struct ts_walk *walk, unsigned long addr,
		      void *buf, unsigned int len)
{
	const u8 *bytes;

	if (len != TS_CODE_LINE)
		return read_stack(walk, addr, buf, len);
	bytes = find(walk, addr, len);
	if (bytes)
		memcpy(buf, bytes, TS_CODE_LINE);
	return bytes;
}

const struct ts_memory space_memory = {
	.read_code = read_code,
	.read_stack = read_stack,
};

/* Prepare a walk for ts_walk_begin(), with no room for a chain yet. */
struct ts_walk *space_walk(struct space_walk *sw, const struct space *space)
{
	*sw = (struct space_walk){
		.walk = { .memory = &space_memory, .abi = space->abi, .pc_mask = ~0UL },
		.space = space,
	};
	return &sw->walk;
}

bool space_decode(const struct space *space, unsigned long pc,
		  struct ts_insn *insn)
{
	struct space_walk sw;
	struct ts_code code;

	ts_code_init(&code, space_walk(&sw, space));
	return ts_decode(&code, pc, insn);
}

/* Find a rule from the code alone. Return: how much of the budget that took. */
int space_scan(const struct space *space, unsigned long pc, bool interrupted,
	       struct ts_rule *rule)
{
	static struct ts_unwinder unwinder;
	struct space_walk sw;
	struct ts_walk *walk = space_walk(&sw, space);

	ts_walk_begin(walk, &unwinder, &(struct ts_space_id){}, 0);
	ts_frame_interrupt(walk, pc, 0);
	walk->frame.interrupted = interrupted;
	ts_scan(walk, TS_REG_FP, rule);
	ts_walk_finish(walk);
	return TS_WALK_BUDGET - walk->budget;
}
