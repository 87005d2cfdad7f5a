// SPDX-License-Identifier: GPL-2.0
/* The library of race.c: descend() calls its argument through functions on several pages. */
typedef void callee_t(void);

#define CALLER(name, call)						\
__attribute__((noipa, aligned(4096))) static void name(callee_t *callee)	\
{									\
	volatile char frame[__LINE__ * 8];				\
									\
	frame[0] = 0;							\
	call;								\
	frame[1] = frame[0];						\
}

CALLER(sixth, callee())
CALLER(fifth, sixth(callee))
CALLER(fourth, fifth(callee))
CALLER(third, fourth(callee))
CALLER(second, third(callee))
CALLER(first, second(callee))

void descend(callee_t *callee)
{
	first(callee);
}
