/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A window on machine code, read a line at a time.
 */
#ifndef _TRUESTACK_CODE_H
#define _TRUESTACK_CODE_H

#include "env.h"

#define TS_CODE_LINE	64
/* The most that one call can ask for. */
#define TS_CODE_SPAN	16

struct ts_walk;

/**
 * struct ts_abi - the calling convention of the code being walked
 * @preserved: registers that survive a call, the stack pointer among them
 * @word: bytes in a register saved on the stack
 * @align: alignment of the stack pointer at a call
 * @variant: for the architecture's own use
 */
struct ts_abi {
	u64 preserved;
	u8 word;
	u8 align;
	u8 variant;
};

/**
 * struct ts_code - the window
 * @walk: whose memory this is
 * @abi: how to read the code
 * @base: address of @bytes
 * @size: valid bytes
 * @faults: times that a line could not be had
 * @refused: the latest such line, which is not tried again
 * @bytes: up to two lines, and room for a decoder to overrun them
 */
struct ts_code {
	struct ts_walk *walk;
	const struct ts_abi *abi;
	unsigned long base;
	unsigned int size;
	unsigned int faults;
	unsigned long refused;
	u8 bytes[2 * TS_CODE_LINE + 2 * TS_CODE_SPAN] __aligned(8);
};

void ts_code_init(struct ts_code *code, struct ts_walk *walk);
void ts_code_fill(struct ts_code *code, unsigned long addr, unsigned int len);

static inline bool ts_code_holds(const struct ts_code *code,
				 unsigned long addr, unsigned int len)
{
	unsigned long offset = addr - code->base;

	return offset < code->size && offset + len <= code->size;
}

/**
 * ts_code_at() - look at code
 * @code: the window
 * @addr: the first byte
 * @len: at most %TS_CODE_SPAN
 *
 * Return: the bytes, valid until the next call, or NULL if any is unreadable.
 */
static inline const u8 *ts_code_at(struct ts_code *code, unsigned long addr,
				   unsigned int len)
{
	if (unlikely(!ts_code_holds(code, addr, len))) {
		ts_code_fill(code, addr, len);
		if (!ts_code_holds(code, addr, len))
			return NULL;
	}
	/* The process chooses @addr, so speculation must stay in the window too. */
	return code->bytes + ts_confine(addr - code->base, 2 * TS_CODE_LINE);
}

#endif /* _TRUESTACK_CODE_H */
