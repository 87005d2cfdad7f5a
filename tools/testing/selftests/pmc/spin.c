// SPDX-License-Identifier: GPL-2.0
/* A workload for the perf tool: runs a given number of million instructions. */
#include <stdio.h>
#include <stdlib.h>

#include "loop.h"

int main(int argc, char **argv)
{
	long millions = argc == 2 ? atol(argv[1]) : 0;

	if (millions <= 0) {
		fprintf(stderr, "usage: %s MILLIONS\n", argv[0]);
		return 2;
	}
	spin(millions * MILLION);
	return 0;
}
