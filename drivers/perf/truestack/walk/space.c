// SPDX-License-Identifier: GPL-2.0
/*
 * The regions of the address space, and reading words from them.
 */
#include "walk/parts.h"

/* ts_region(), for one that the walk does not have. */
const struct ts_region *ts_find_region(struct ts_walk *walk, unsigned long addr)
{
	struct ts_region *region = &walk->regions[walk->nr_regions++ % TS_NR_REGIONS];

	region->table = NULL;
	region->source = NULL;
	region->flags = 0;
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

static bool read_line(struct ts_code *code, unsigned long addr, u8 *line)
{
	struct ts_walk *walk = container_of(code, struct ts_walk, scan.ex.code);
	const struct ts_region *region = ts_region(walk, addr);
	const struct ts_probe *probe = &walk->probe;

	if (!(region->flags & TS_REGION_CODE))
		return false;
	if (unlikely(walk->budget < -TS_WALK_BUDGET / 2 ||
		     !walk->memory->read_code(walk, region, addr, line))) {
		walk->budget -= TS_COST_FAULT;
		return false;
	}
	/* Show the bytes that the probe being handled has replaced. */
	if (unlikely(probe->len) && probe->addr - addr <= TS_CODE_LINE - probe->len)
		memcpy(line + (probe->addr - addr), probe->bytes, probe->len);
	return true;
}

/* Return: the window on the code that is walked, with nothing in it. */
struct ts_code *ts_walk_code(struct ts_walk *walk)
{
	struct ts_code *code = &walk->scan.ex.code;

	code->read = read_line;
	code->abi = walk->abi;
	ts_code_reset(code, 0);
	return code;
}
