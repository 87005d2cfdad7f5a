/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The build layer: from a file's bytes to the parts of its table.
 *
 * Rows come from the file's own .eh_frame where that is usable, and otherwise from
 * following each function from its entry. The file is untrusted, and may change
 * while it is read: the work for a part is bounded whatever it holds. This layer
 * allocates memory, so it runs only where it may sleep. It knows no stack or task.
 */
#ifndef _TRUESTACK_BUILD_H
#define _TRUESTACK_BUILD_H

#include "table/table.h"

/* How far beyond a part analysis looks, for the ends of the functions that cross its edges. */
#define TS_PART_MARGIN	(TS_PART_SIZE / 8)

/**
 * struct ts_source - a file
 * @read: copy @len bytes, which lie within @size and one 4 KiB page. Return false
 *	if they are not at hand. It may also sleep, or refuse so as to end the build.
 * @size: its size
 * @address: if not 0, it is bare code that runs at this address
 * @lacks_cfi: any CFI that it has cannot be read
 * @fetch: optional. Try to get what is at @offset, since no part can be built without it.
 */
struct ts_source {
	bool (*read)(struct ts_source *source, unsigned long offset, void *to, unsigned int len);
	unsigned long size;
	unsigned long address;
	bool lacks_cfi;
	void (*fetch)(struct ts_source *source, unsigned long offset);
};

/**
 * enum ts_effort - how much code to read for a part. What is left out gets %TS_RULE_UNREAD.
 * @TS_QUICK: none
 * @TS_SKETCH: all that has no CFI, but only for a sketch: see ts_rule_is_sketch()
 * @TS_FOCUSED: all that is needed, but of long stretches with no CFI only a few functions
 * @TS_THOROUGH: all that is needed
 */
enum ts_effort {
	TS_QUICK,
	TS_SKETCH,
	TS_FOCUSED,
	TS_THOROUGH,
};

struct ts_builder;

/*
 * These fail with -EAGAIN when the source has refused something other than code,
 * with -ENOEXEC when the file is damaged or its code cannot run here, and with -ENOMEM.
 */
int ts_builder_open(struct ts_builder **builder, struct ts_source *source,
		    const struct ts_abi *abi);
int ts_build_part(struct ts_builder *builder, unsigned long offset, enum ts_effort effort,
		  const struct ts_part *old, struct ts_part **part);
unsigned long ts_builder_analysed(const struct ts_builder *builder);
void ts_builder_close(struct ts_builder *builder);

/**
 * struct ts_outline - what the builder has learned from a file's headers
 * @abi: the calling convention: the file's if it is ELF, or else the one given
 * @code_start: the offset of its first code
 * @code_end: and of the end of its last
 * @cfi_start: the offset at which its CFI begins
 * @cfi_end: and one by which that has ended
 * @has_cfi: it has some
 * @is_covered: it has that for nearly all its code, and of a kind that is seldom untrue
 */
struct ts_outline {
	const struct ts_abi *abi;
	unsigned long code_start;
	unsigned long code_end;
	unsigned long cfi_start;
	unsigned long cfi_end;
	bool has_cfi;
	bool is_covered;
};

const struct ts_outline *ts_builder_outline(const struct ts_builder *builder);

#endif /* _TRUESTACK_BUILD_H */
