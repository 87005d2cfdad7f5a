/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Whole tables, built on the host.
 */
#ifndef _UNWIND_TABLES_H
#define _UNWIND_TABLES_H

#include "build/build.h"

struct ts_table *table_build(const void *bytes, unsigned long size, unsigned long address,
			     const struct ts_abi *abi, enum ts_effort effort);
void table_free(struct ts_table *table);
unsigned long table_bytes(const struct ts_table *table);
const struct ts_table *table_of_file(const char *path, const struct ts_abi *abi, bool with_cfi);

#endif /* _UNWIND_TABLES_H */
