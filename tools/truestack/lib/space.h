/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An address space made of buffers, and scans of it.
 */
#ifndef _UNWIND_SPACE_H
#define _UNWIND_SPACE_H

#include "table/table.h"
#include "target.h"

#define SPACE_PAGE		4096UL
#define SPACE_MAX_REGIONS	16

enum region_kind { REGION_CODE, REGION_GENERATED, REGION_DATA, REGION_DEVICE };

/*
 * Its code lies at @offset in @table, and has changed since if it is @patched. Its first
 * @absent bytes are not in memory.
 */
struct region {
	unsigned long start;
	unsigned long size;
	u8 *bytes;
	enum region_kind kind;
	const struct ts_table *table;
	unsigned long offset;
	unsigned long absent;
	bool patched;
};

struct space {
	const struct ts_abi *abi;
	unsigned int nr_regions;
	struct region regions[SPACE_MAX_REGIONS];
};

u8 *space_map(struct space *space, unsigned long start, unsigned long size,
	      enum region_kind kind);
void space_free(struct space *space);
const struct region *space_region(const struct space *space, unsigned long addr);
u8 *space_at(const struct space *space, unsigned long addr, unsigned long len);
bool space_read_line(const struct space *space, unsigned long addr, u8 *line);
void space_copy(void *to, const void *from, unsigned int len);
struct ts_code *space_code(const struct space *space);
bool space_decode(const struct space *space, unsigned long pc,
		  struct ts_insn *insn);
int space_scan(const struct space *space, unsigned long pc, bool interrupted,
	       struct ts_rule *rule);

#endif /* _UNWIND_SPACE_H */
