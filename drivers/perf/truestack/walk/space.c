// SPDX-License-Identifier: GPL-2.0
/*
 * The regions of the address space, and reading words from them.
 */
#include "walk/parts.h"

/* Return: the region that holds @addr, valid until the next call. */
const struct ts_region *ts_region(struct ts_walk *walk, unsigned long addr)
{
	struct ts_region *region = walk->regions;
	unsigned int left;

	for (left = min_t(unsigned int, walk->nr_regions, TS_NR_REGIONS); left; left--, region++)
		if (ts_region_holds(region, addr))
			return region;

	region = &walk->regions[walk->nr_regions++ % TS_NR_REGIONS];
	*region = (struct ts_region){};
	walk->memory->find(walk, addr, region);
	walk->budget -= TS_COST_REGION;
	return region;
}

/* Return: whether @addr is ordinary memory, and so now within @walk->stack_start's region. */
bool ts_enter_stack(struct ts_walk *walk, unsigned long addr)
{
	const struct ts_region *region;

	if (likely(addr - walk->stack_start < walk->stack_size))
		return true;
	region = ts_region(walk, addr);
	if (!(region->flags & TS_REGION_MEMORY))
		return false;
	walk->stack_start = region->start;
	walk->stack_size = region->size;
	return true;
}

bool ts_read_slot(struct ts_walk *walk, unsigned long addr, unsigned int size,
		  unsigned long *word)
{
	u64 wide;

	if (!IS_ALIGNED(addr, size) || (!walk->memory->trusted && !ts_enter_stack(walk, addr)))
		return false;
	if (!walk->memory->read_word(walk, addr, size, &wide)) {
		walk->budget -= TS_COST_FAULT;
		return false;
	}
	*word = wide;
	return true;
}

bool ts_read_word(struct ts_walk *walk, unsigned long addr, unsigned long *word)
{
	return ts_read_slot(walk, addr, walk->abi->word, word);
}

/* Return: the pointer at @addr, through which code calls or jumps, or 0. */
unsigned long ts_read_pointer(struct ts_walk *walk, unsigned long addr)
{
	unsigned long target;

	return ts_read_word(walk, addr, &target) ? target : 0;
}
