// SPDX-License-Identifier: GPL-2.0
/*
 * An address space made of buffers, and scans of it.
 */
#include <err.h>
#include <stdlib.h>

#include "space.h"

void (*ts_tracer)(const char *what, unsigned long addr);

/* Add zeroed pages that cover a range. Return: the byte at @start. */
u8 *space_map(struct space *space, unsigned long start, unsigned long size,
	      enum region_kind kind)
{
	struct region *region = &space->regions[space->nr_regions];

	if (space->nr_regions++ == SPACE_MAX_REGIONS)
		errx(2, "more than %d segments", SPACE_MAX_REGIONS);
	*region = (struct region){ .start = round_down(start, SPACE_PAGE), .kind = kind };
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

const struct region *space_region(const struct space *space, unsigned long addr)
{
	const struct region *region;

	for (region = space->regions; region < space->regions + space->nr_regions; region++)
		if (addr - region->start < region->size)
			return region;
	return NULL;
}

/* Return: the bytes at @addr, or NULL unless one region has all @len in memory. */
u8 *space_at(const struct space *space, unsigned long addr, unsigned long len)
{
	const struct region *region = space_region(space, addr);

	if (!region || addr - region->start < region->absent ||
	    len > region->size - (addr - region->start))
		return NULL;
	return region->bytes + (addr - region->start);
}

bool space_read_line(const struct space *space, unsigned long addr, u8 *line)
{
	const u8 *bytes = space_at(space, addr, TS_CODE_LINE);

	return bytes && memcpy(line, bytes, TS_CODE_LINE);
}

/* Copy a word between host and target order. */
void space_copy(void *to, const void *from, unsigned int len)
{
	unsigned int i;

	if (TARGET_BIG_ENDIAN)
		for (i = 0; i < len; i++)
			((u8 *)to)[i] = ((const u8 *)from)[len - 1 - i];
	else
		memcpy(to, from, len);
}

static const struct space *scanned;
static struct ts_scan scan;

static bool read_scanned(struct ts_code *code, unsigned long addr, u8 *line)
{
	return space_read_line(scanned, addr, line);
}

/* Return: an empty window on @space, until the next call of these functions. */
struct ts_code *space_code(const struct space *space)
{
	scanned = space;
	scan.ex.code.read = read_scanned;
	scan.ex.code.abi = space->abi;
	ts_code_reset(&scan.ex.code, 0);
	return &scan.ex.code;
}

bool space_decode(const struct space *space, unsigned long pc, struct ts_insn *insn)
{
	static struct ts_code code;

	code.read = read_scanned;
	code.abi = space->abi;
	scanned = space;
	ts_code_reset(&code, 0);
	return ts_decode(&code, pc, insn);
}

/* Scan with as much budget as the builder has. Return: what that has cost. */
int space_scan(const struct space *space, unsigned long pc, bool interrupted,
	       struct ts_rule *rule)
{
	space_code(space);
	return ts_scan(&scan, pc, interrupted, TS_LONG_SCAN, rule);
}
