// SPDX-License-Identifier: GPL-2.0
/*
 * A program with two call chains: one computes, the other blocks in the C library.
 *
 * usage: nest ROUNDS
 */
#include <stdlib.h>
#include <unistd.h>

#define FRAME		__attribute__((noipa))
/* Keeps the call before it from becoming a tail call. */
#define NO_TAIL()	__asm__ volatile("" ::: "memory")

static volatile unsigned long sink;

FRAME void spin(void)
{
	for (int i = 0; i < 200000; i++)
		sink++;
}

FRAME void doze(void)
{
	usleep(1000);
	NO_TAIL();
}

FRAME void middle(void)
{
	spin();
	doze();
	NO_TAIL();
}

FRAME void outer(long rounds)
{
	while (rounds--)
		middle();
}

int main(int argc, char **argv)
{
	outer(argc > 1 ? atol(argv[1]) : 1);
	return 0;
}
