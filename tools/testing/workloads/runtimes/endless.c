// SPDX-License-Identifier: GPL-2.0
/*
 * usage: endless SECONDS
 *
 * A server's main(): a long set-up, then a loop that never returns. No direct
 * call leads to main(), and its prologue is far from the loop. With
 * -DREALIGNED it also realigns its stack, and has an array of variable length.
 */
#include <stdio.h>

#include "deadline.h"

#ifdef REALIGNED
#define ALIGNMENT	64
#define VARIES		1
#else
#define ALIGNMENT	8
#define VARIES		0
#endif

#define TEN(X, n) \
	X(n##0), X(n##1), X(n##2), X(n##3), X(n##4), X(n##5), X(n##6), X(n##7), X(n##8), X(n##9)
#define HUNDRED(X, n) \
	TEN(X, n##0), TEN(X, n##1), TEN(X, n##2), TEN(X, n##3), TEN(X, n##4), \
	TEN(X, n##5), TEN(X, n##6), TEN(X, n##7), TEN(X, n##8), TEN(X, n##9)
#define SET_UP(n) (known_option(state, n) < 0 ? refuse(n) : (void)0)

static volatile long sink;

static void refuse(int option)
{
	fprintf(stderr, "bad option %d\n", option);
	exit(1);
}

CALLED long known_option(long *state, int option)
{
	state[option % 8] = option;
	return sink & option;
}

CALLED long known_handle(long *state, long request)
{
	for (int i = 0; i < 8; i++)
		sink += state[i] ^ request;
	return sink;
}

CALLED long known_poll(long *state)
{
	if (expired)
		exit(0);
	return known_handle(state, sink) & 3;
}

int main(int argc, char **argv)
{
	long state[8] __attribute__((aligned(ALIGNMENT)));
	long spare[VARIES ? 8 * argc : 8];

	set_deadline(argv[1]);
	known_option(spare, 0);
	HUNDRED(SET_UP, 1), HUNDRED(SET_UP, 2), HUNDRED(SET_UP, 3), HUNDRED(SET_UP, 4);
	HUNDRED(SET_UP, 5), HUNDRED(SET_UP, 6), HUNDRED(SET_UP, 7), HUNDRED(SET_UP, 8);
	for (;;) {
		for (long ready = known_poll(state); ready; ready--)
			state[ready] += known_handle(state, ready);
	}
}
