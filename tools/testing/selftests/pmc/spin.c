// SPDX-License-Identifier: GPL-2.0
/*
 * A workload for the perf tool: runs a given number of million instructions, perhaps
 * in equal legs on each of some CPUs in turn.
 */
#include <stdio.h>
#include <stdlib.h>

#include "loop.h"

int main(int argc, char **argv)
{
	long millions = argc >= 2 ? atol(argv[1]) : 0;

	if (millions <= 0) {
		fprintf(stderr, "usage: %s MILLIONS [CPU...]\n", argv[0]);
		return 2;
	}
	if (argc == 2)
		spin(millions * MILLION);
	for (int leg = 2; leg < argc; leg++) {
		if (!move_to(atoi(argv[leg]))) {
			perror(argv[leg]);
			return 1;
		}
		spin(millions * MILLION / (argc - 2));
	}
	return 0;
}
