/* SPDX-License-Identifier: GPL-2.0 */
/* This process's executable mappings, and its page tables. */
#ifndef SELFTESTS_TRUESTACK_MAPPINGS_H
#define SELFTESTS_TRUESTACK_MAPPINGS_H

#include <stdint.h>

#define PAGEMAP_PRESENT	(1ULL << 63)
#define PAGEMAP_SWAPPED	(1ULL << 62)
#define PAGEMAP_FRAME	((1ULL << 55) - 1)

struct mapping {
	unsigned long start, end, offset;
	char name[64];	/* such as "<libc.so.6>", "<vdso>" or "<>" */
};

/* Take the snapshot that mapping_at() looks in. */
void mappings_read(void);

/* Return NULL if the address is not executable. */
const struct mapping *mapping_at(uint64_t address);

/* Return the address's entry in /proc/self/pagemap. */
uint64_t page_state(const void *address);

#endif
