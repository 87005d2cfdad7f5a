/* SPDX-License-Identifier: GPL-2.0 */
/* For writing workloads whose call chains can be read from their source. */
#ifndef SELFTESTS_TRUESTACK_FRAME_H
#define SELFTESTS_TRUESTACK_FRAME_H

#include "../arch.h"

/* A function that keeps its own name and frame. Its name should start with "t_". */
#ifdef __clang__
#define FRAME __attribute__((__noinline__))
#else
#define FRAME __attribute__((__noipa__))
#endif

/* The same, for one that gets uprobes. The kernel cannot probe MIPS16. */
#ifdef __mips16
#define PROBED_FRAME FRAME __attribute__((nomips16))
#else
#define PROBED_FRAME FRAME
#endif

/* Keeps the call before it from becoming a jump. */
#define NO_TAIL_CALL() asm volatile("" ::: "memory")

/* Gives a function a frame record, whatever the compiler's options. */
#define KEEP_RECORD() (sink += (unsigned long)__builtin_frame_address(0))

#define REPEAT(i, n) for (unsigned long i = 0; i < (n); i++)

#define RETURN_ADDRESS() \
	((unsigned long)__builtin_return_address(0) & ~(unsigned long)MODE_BITS)

/* Where workloads put results, so that the compiler must compute them. */
extern volatile unsigned long sink;

/* A leaf that runs for about a thousand instructions. */
void t_spin(void);

/* Calls t_spin(). */
void t_call_spin(void);

/* A leaf that takes one page fault, once page_faults() has been called. */
void t_touch(void);

#endif
