/* SPDX-License-Identifier: GPL-2.0 */
/* Names for addresses, from ELF symbol tables, kallsyms and the tests themselves. */
#ifndef SELFTESTS_TRUESTACK_SYMBOLS_H
#define SELFTESTS_TRUESTACK_SYMBOLS_H

#include <stdbool.h>
#include <stdint.h>

struct symbol {
	uint64_t start, end;
	const char *name;
};

/* Add the kernel's functions to those of the program. Return false if they are hidden. */
bool symbols_load_kernel(void);

/* Whether that found ELFv1's names, which are kept here without their first dot. */
extern bool kernel_has_dots;

/* Give a range one more name, or move the range that has this name. */
void symbol_define(const char *name, uint64_t start, uint64_t size);

/* Return a function that holds the address, or NULL. */
const struct symbol *symbol_at(uint64_t address);

/* Whether any name of the address, or its mapping's name, matches a shell pattern. */
bool address_is(uint64_t address, const char *pattern);

#endif
