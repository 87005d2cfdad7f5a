// SPDX-License-Identifier: GPL-2.0
/*
 * Large and variable frames. With -fstack-check, much of the time goes into probing them.
 */
#include <alloca.h>
#include <stddef.h>

#define noinline	__attribute__((noinline))
#define ROUNDS		300

static volatile long sink;

static noinline void touch(volatile char *bytes, size_t size)
{
	bytes[0] = 1;
	sink += bytes[size - 1] = 2;
}

#define FIXED(name, size, callee)		\
static noinline void name(long n)		\
{						\
	char bytes[size];			\
						\
	touch(bytes, size);			\
	callee(n);				\
	touch(bytes, size);			\
}

static noinline void leaf(long n)
{
	volatile char bytes[70000];

	bytes[n] = 1;
	sink += bytes[n];
}

static noinline void variable(long n)
{
	char bytes[n * 97 + 1];

	touch(bytes, sizeof(bytes));
	leaf(n);
	sink++;
}

static noinline void grows_in_a_loop(long n)
{
	long i;

	for (i = 0; i < n % 4; i++)
		touch(alloca(n * 31 + 1), n * 31 + 1);
	variable(n);
	sink++;
}

static noinline void realigned(long n)
{
	char bytes[20000] __attribute__((aligned(256)));

	touch(bytes, sizeof(bytes));
	grows_in_a_loop(n);
	sink++;
}

FIXED(one_page, 5000, realigned)
FIXED(some_pages, 40000, one_page)
FIXED(many_pages, 300000, some_pages)

int main(void)
{
	long n;

	for (n = 0; n < ROUNDS; n++)
		many_pages(n);
	return 0;
}
