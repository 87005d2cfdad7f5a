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
	void (*request)(void);
	/* Two nops in that, before and after its calls */
	const char *request_start, *request_done;
};

/* Labels that are local to each build */
extern const char request_start[] __attribute__((visibility("hidden")));
extern const char request_done[] __attribute__((visibility("hidden")));

/* Named for their compiler options, which are in the Makefile. */
extern const struct shapes shapes_O0, shapes_O2, shapes_Os, shapes_hardened, shapes_mips16;

#endif
