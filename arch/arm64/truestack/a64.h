/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Fetching A64 instructions, and the encodings that idioms are made of.
 */
#ifndef _TRUESTACK_A64_H
#define _TRUESTACK_A64_H

#include "code.h"

#define A64_SVC_0		0xd4000001
/* movz x8, #nr: the number of a system call */
#define A64_MOV_X8(nr)		(0xd2800008 | (nr) << 5)
/* sub sp, sp, #n and stp x29, x30, [sp, #-n]!, with the bits of n */
#define A64_SUB_SP		0xd10003ff
#define A64_SUB_AMOUNT		GENMASK(22, 10)
#define A64_PUSH_RECORD		0xa9a07bfd
#define A64_PUSH_AMOUNT		GENMASK(20, 15)

#define A64_NR_EXIT		93
#define A64_NR_EXIT_GROUP	94
#define A64_NR_RT_SIGRETURN	139

/* Return: the instruction at @pc, or 0 (udf) if it cannot be read. */
static inline u32 a64_fetch(struct ts_code *code, unsigned long pc)
{
	const u8 *bytes = ts_code_at(code, pc, 4);

	return bytes ? get_unaligned_le32(bytes) : 0;
}

#endif /* _TRUESTACK_A64_H */
