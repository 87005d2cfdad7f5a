/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An ELF program or library, loaded at the addresses that objdump shows.
 */
#ifndef _UNWIND_IMAGE_H
#define _UNWIND_IMAGE_H

#include <gelf.h>

#include "space.h"

struct image {
	const char *path;
	Elf *elf;
	struct space space;
};

struct symbol {
	const char *name;
	unsigned long start;
	unsigned long size;
};

void image_open(struct image *image, const char *path);
bool image_segment(const struct image *image, unsigned int type, GElf_Phdr *phdr);
bool image_function(const struct image *image, unsigned int *cursor,
		    struct symbol *symbol);

#endif /* _UNWIND_IMAGE_H */
