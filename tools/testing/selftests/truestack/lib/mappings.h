/* SPDX-License-Identifier: GPL-2.0 */
/* This process's executable mappings. */
#ifndef SELFTESTS_TRUESTACK_MAPPINGS_H
#define SELFTESTS_TRUESTACK_MAPPINGS_H

#include <stdbool.h>
#include <stdint.h>

struct mapping {
	unsigned long start, end, offset;
	bool readable_file;
	char name[64];	/* such as "<libc.so.6>", "<vdso>" or "<>" */
};

/* Take the snapshot that mapping_at() looks in. */
void mappings_read(void);

/* Return NULL if the address is not executable. */
const struct mapping *mapping_at(uint64_t address);

/*
 * Fault in the code of the program and its libraries, and the stack. The harness runs each test in
 * a child, which starts with no code in its page tables. Its stack is marked old, and on CPUs that
 * leave the accessed bit to the kernel, a walk cannot read an old page.
 */
void mappings_populate(void);

#endif
