/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SELFTESTS_TRUESTACK_SHAPES_H
#define SELFTESTS_TRUESTACK_SHAPES_H

/* The workloads of one build of shapes.c. */
struct shapes {
	void (*leaf)(void);
	void (*tiny)(void);
	void (*early_return)(void);
	void (*many_registers)(void);
	void (*large_frames)(void);
	void (*jump_table)(void);
	void (*tail_call)(void);
	void (*no_return)(void);
	void (*sleep)(void);
};

/* Named for their compiler options, which are in the Makefile. */
extern const struct shapes shapes_O0, shapes_O2, shapes_Os, shapes_hardened, shapes_mips16;

#endif
