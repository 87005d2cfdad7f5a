/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What .eh_frame says about an address, read with libdw.
 */
#ifndef _UNWIND_ROW_H
#define _UNWIND_ROW_H

#include <elfutils/libdw.h>

#include "image.h"

/**
 * struct row - a row of the table, in the unwinder's terms
 * @end: the address of the next row
 * @signal: the code is a signal trampoline
 * @root: there is no return address
 * @cfa: the CFA, less @bias. Like @ra and @fp, unknown if it has no such form.
 * @bias: in bytes
 * @ra: the return address
 * @fp: the caller's frame pointer
 */
struct row {
	unsigned long end;
	bool signal;
	bool root;
	struct ts_value cfa;
	int bias;
	struct ts_value ra;
	struct ts_value fp;
};

bool row_at(const struct ts_abi *abi, Dwarf_CFI *cfi, unsigned long pc, struct row *row);
bool row_rule(const struct row *row, const struct ts_abi *abi,
	      struct ts_rule *rule);

#endif /* _UNWIND_ROW_H */
