// SPDX-License-Identifier: GPL-2.0
/*
 * Walks of an address space made of buffers.
 */
#include "walking.h"

static const struct space *space_of(const struct ts_walk *walk)
{
	return container_of(walk, struct space_walk, walk)->space;
}

static void find(struct ts_walk *walk, unsigned long addr, struct ts_region *found)
{
	const struct region *region = space_region(space_of(walk), addr);

	found->start = region ? region->start : round_down(addr, SPACE_PAGE);
	found->size = region ? region->size : SPACE_PAGE;
	if (!region || region->kind == REGION_DEVICE)
		return;
	found->flags = TS_REGION_MEMORY;
	if (region->kind == REGION_DATA)
		return;
	found->flags |= TS_REGION_CODE;
	if (region->kind == REGION_GENERATED)
		found->flags |= TS_REGION_GENERATED;
	else
		found->source = (void *)region;
	if (region->patched)
		found->flags |= TS_REGION_PATCHED;
	found->table = region->table;
	found->bias = region->offset - region->start;
}

static bool read_code(struct ts_walk *walk, const struct ts_region *region, unsigned long addr,
		      u8 *line)
{
	return space_read_line(space_of(walk), addr, line);
}

static bool read_word(struct ts_walk *walk, unsigned long addr, unsigned int size, u64 *word)
{
	const u8 *bytes = space_at(space_of(walk), addr, size);

	*word = 0;
	if (bytes)
		space_copy(word, bytes, size);
	return bytes;
}

const struct ts_memory space_memory = {
	.find = find,
	.read_code = read_code,
	.read_word = read_word,
};

/* Begin a walk, with no frame and no room for a chain yet. */
struct ts_walk *space_walk(struct space_walk *sw, const struct space *space,
			   struct ts_cache *cache)
{
	struct ts_walk *walk = &sw->walk;

	ts_walk_begin(walk);
	sw->space = space;
	walk->memory = &space_memory;
	walk->abi = space->abi;
	walk->cache = cache;
	walk->process = ANY_PROCESS;
	walk->period = 0;
	walk->peek_mask = GENMASK(46, 0);
	return walk;
}

#define END_NAME(NAME, name) \
	[TS_END_##NAME] = #name,

const char *describe_end(enum ts_end end)
{
	static const char *const names[] = { "none", TS_ENDS(END_NAME) };

	return names[end];
}
