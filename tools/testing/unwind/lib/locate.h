/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _UNWIND_LOCATE_H
#define _UNWIND_LOCATE_H

#include <limits.h>

/* An address as objdump shows it in @path, or as it is if @path is empty. */
struct location {
	unsigned long addr;
	char path[PATH_MAX];
};

void locate(unsigned long addr, struct location *location);

#endif /* _UNWIND_LOCATE_H */
