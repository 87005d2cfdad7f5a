/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The file that record writes in a guest and replay reads on the host: a series
 * of items, each with its payload. Both ends are 64-bit and little-endian.
 */
#ifndef _UNWIND_RECORDING_H
#define _UNWIND_RECORDING_H

#include <stdint.h>

#define RECORDED_STACK	49152
#define RECORDED_REGS	40

enum item_kind { ITEM_MAPPING, ITEM_SAMPLE };

/* For a mapping the payload is a path, and for a sample its chain and its stack. */
struct item {
	uint32_t kind;
	uint32_t payload;
	union {
		struct {
			uint64_t addr;
			uint64_t len;
			uint64_t offset;
		} mapping;
		struct {
			uint64_t nr;
			uint64_t regs[RECORDED_REGS];
		} sample;
	};
};

#endif /* _UNWIND_RECORDING_H */
