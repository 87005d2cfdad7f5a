/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Tables, built in user space.
 */
#ifndef _UNWIND_TABLES_H
#define _UNWIND_TABLES_H

#include "build/build.h"

/* @address is as in &struct ts_source, and @abi is for a file that does not say. */
struct table_file {
	const void *bytes;
	unsigned long size;
	unsigned long address;
	const struct ts_abi *abi;
};

bool table_map_file(struct table_file *file, const char *path, const struct ts_abi *abi);
void table_hide_cfi(struct table_file *file);
struct ts_table *table_extend(struct ts_table *table, const struct table_file *file,
			      unsigned long from, unsigned long to, enum ts_effort effort);
struct ts_table *table_build(const void *bytes, unsigned long size, unsigned long address,
			     const struct ts_abi *abi, enum ts_effort effort);
void table_free(struct ts_table *table);
unsigned long table_bytes(const struct ts_table *table);
const struct ts_table *table_of_file(const char *path, const struct ts_abi *abi, bool with_cfi,
				     enum ts_effort effort);

#endif /* _UNWIND_TABLES_H */
