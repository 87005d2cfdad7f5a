// SPDX-License-Identifier: GPL-2.0
/*
 * A program that allocates in two places. The one that takes more frees it all.
 */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FRAME	__attribute__((noipa))

static void *volatile kept;

FRAME void borrow(void)
{
	kept = malloc(40000);
	free(kept);
	kept = NULL;
}

FRAME void forget(void)
{
	kept = memset(malloc(10000), 1, 10000);
}

FRAME void serve(void)
{
	borrow();
	forget();
	usleep(10000);
	kept = NULL;
}

int main(void)
{
	for (;;)
		serve();
}
