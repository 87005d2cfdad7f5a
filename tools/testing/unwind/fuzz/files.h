/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An input of the builder's fuzzer: a file, and then a byte of these flags.
 */
#ifndef _UNWIND_FILES_H
#define _UNWIND_FILES_H

#include "lib/target.h"

#define FILE_ABI	GENMASK(2, 0)	/* for a file that is not ELF */
#define FILE_QUICK	BIT(3)		/* see %TS_QUICK */
#define FILE_AT_TOP	BIT(4)		/* it is bare code, near the end of memory */
#define FILE_REFUSES	BIT(5)		/* some reads fail */
#define FILE_CHANGES	BIT(6)		/* some reads get other bytes */
#define FILE_ASTRIDE	BIT(7)		/* and with that, it lies across the edge of a part */

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

#endif /* _UNWIND_FILES_H */
