/* SPDX-License-Identifier: GPL-2.0 */
/* Position-independent code that tests copy into files and memory. blobs.S has it. */
#ifndef SELFTESTS_TRUESTACK_BLOBS_H
#define SELFTESTS_TRUESTACK_BLOBS_H

/* Two addresses so far apart are on different pages, whatever the size of a page. */
#define STRIDE		0x10000
#define DEEP_FRAMES	100
#define EDIT_BYTES	16

#ifndef __ASSEMBLER__
#include <stdint.h>

/**
 * struct blob - some code, and offsets in it
 * @size: of @code
 * @site: the return address of its call
 * @edit: twins differ only in EDIT_BYTES from here, and in as many from their start
 * @code: unless said otherwise, a function that calls its argument
 */
struct blob {
	uint32_t size, site, edit;
	char code[] __attribute__((aligned(16)));
};

/*
 * Pairs of twins, a narrow frame and a wide one. Some 64 instructions on each side of the call
 * are the same in both, and so are the first and last that move the stack pointer after it.
 * In the scattered ones the prologue, the call and the epilogue are a STRIDE apart.
 */
extern const struct blob compact_narrow, compact_wide, scattered_narrow, scattered_wide;

/* DEEP_FRAMES functions, each of which calls the next and then runs 200 instructions. */
extern const struct blob deep_calls, deep_calls_with_records;

/*
 * A function that calls another, which calls the argument and never returns. A STRIDE after them
 * is an impostor: it calls a function that makes a wider frame, and jumps into the second.
 */
extern const struct blob endless_and_impostor;

/*
 * For forged registers: each has a load_null at its site. Nothing shows how the first returns.
 * The others call before the site and jump after it: to a STRIDE past their start, or through a
 * pointer there.
 */
extern const struct blob dead_end, direct_transfers, slot_transfers;

#endif
#endif
