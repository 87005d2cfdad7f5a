// SPDX-License-Identifier: GPL-2.0
/*
 * The slow parts of reading an interpreter's objects.
 */
#include "interp/read.h"
#include "walk/parts.h"

/* Return: whether @size bytes at @addr are ordinary memory. @window then moves there. */
bool ts_move_window(struct ts_merge *merge, struct ts_window *window, unsigned long addr,
		    unsigned int size)
{
	const struct ts_region *region;
	unsigned long end;

	merge->steps -= TS_STEPS_WINDOW;
	if (addr < TS_LOWEST_CODE)
		return false;
	region = ts_region(merge->walk, addr);
	end = region->start + region->size;
	if (!(region->flags & TS_REGION_MEMORY) || end - addr < size)
		return false;
	window->start = max_t(unsigned long, region->start, TS_LOWEST_CODE);
	window->size = max_t(unsigned long, end - window->start, TS_MAX_OBJECT) - TS_MAX_OBJECT;
	return true;
}

/* Return: whether @merge->object now has @size bytes from @addr. */
bool ts_copy_object(struct ts_merge *merge, struct ts_window *window, unsigned long addr,
		    unsigned int size)
{
	merge->steps -= TS_STEPS_COPY + size / 16;
	return (addr - window->start < window->size || ts_move_window(merge, window, addr, size)) &&
	       merge->ops->copy(addr, merge->object, size);
}
