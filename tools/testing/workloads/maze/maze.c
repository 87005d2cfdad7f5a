// SPDX-License-Identifier: GPL-2.0
/*
 * TWIN=1 and TWIN=2 make files that differ only in the size of each frame. So the rule of one
 * twin, applied to the other, finds an old return address on the stack.
 *
 * With FAR, each epilogue is a long way from the call, and the frame pointer leads nowhere.
 */
#include "maze.h"

#if defined(FAR) && defined(__x86_64__)
#define SPOIL_FP()	asm volatile("xor %%ebp, %%ebp" ::: "rbp")
#elif defined(FAR) && defined(__aarch64__)
#define SPOIL_FP()	asm volatile("mov x29, xzr" ::: "x29")
#else
#define SPOIL_FP()
#endif

/* With two registers to restore, the epilogue adds to the stack pointer and is no mere "leave". */
#ifdef __x86_64__
#define SAVE_TWO()	asm volatile("" ::: "rbx", "r12")
#else
#define SAVE_TWO()
#endif

#ifdef FAR
#define WORK()		asm volatile(".rept 300; nop; .endr")
#else
#define WORK()
#endif

/* Every size fits the shortest form of an instruction, so the twins have one layout. */
#define FRAME_BYTES(n)	(16 * (1 + ((n) + TWIN * (1 + (n) % 5)) % 6))

#define FUNCTION(n)								\
__attribute__((noipa, aligned(MAZE_STRIDE))) void maze_##n(struct step *step)	\
{										\
	volatile char frame[FRAME_BYTES(0##n)] __attribute__((unused));		\
										\
	SPOIL_FP();								\
	SAVE_TWO();								\
	step->caller = (unsigned long)__builtin_return_address(0);		\
	step[1].call(step + 1);							\
	WORK();									\
	frame[1] = 0;								\
}

#define EIGHT(n)								\
	FUNCTION(n##0) FUNCTION(n##1) FUNCTION(n##2) FUNCTION(n##3)		\
	FUNCTION(n##4) FUNCTION(n##5) FUNCTION(n##6) FUNCTION(n##7)

EIGHT(0)
EIGHT(1)
EIGHT(2)
EIGHT(3)
