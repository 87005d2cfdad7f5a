// SPDX-License-Identifier: GPL-2.0
/*
 * usage: switch SECONDS
 *
 * At -O2, the arguments of known_many() are popped just before a table jump,
 * which then looks like a tail call.
 */
#include "deadline.h"

static volatile long sink;

CALLED long known_one(long n)
{
	return sink = n;
}

CALLED long known_many(long a, long b, long c, long d, long e, long f, long g, long h, long i,
		       long j)
{
	return a;
}

CALLED long known_pick(long n)
{
	volatile long zeros[2] __attribute__((unused)) = { 0, 0 };

	switch (known_many(n, 1, 2, 3, 4, 5, 6, 7, 8, 9)) {
	case 0:
		return known_one(0) + 1;
	case 1:
		return known_one(3) * 7;
	case 2:
		return known_one(9) ^ 5;
	case 3:
		return known_one(1) - 2;
	case 4:
		return known_one(4) + 6;
	case 5:
		return known_one(7) + 9;
	case 6:
		return known_one(2) * 3;
	default:
		return 9;
	}
}

int main(int argc, char **argv)
{
	unsigned int x = 1;

	set_deadline(argv[1]);
	while (!expired) {
		x = x * 1103515245 + 12345;
		sink = known_pick(x >> 16 & 7);
	}
	return 0;
}
