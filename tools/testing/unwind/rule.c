// SPDX-License-Identifier: GPL-2.0
/*
 * usage: rule FILE ADDRESS interrupted|return
 *
 * Prints each step of one scan, then the rule. explain adds the disassembly.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "cfi/row.h"
#include "lib/describe.h"

static void print_step(const char *what, unsigned long addr)
{
	printf("step %s %lx\n", what, addr);
}

int main(int argc, char **argv)
{
	struct ts_rule rule, expected;
	struct image image;
	unsigned long pc;
	bool interrupted;
	struct row row;
	int cost;

	if (argc != 4)
		errx(2, "usage: rule FILE ADDRESS interrupted|return");
	image_open(&image, argv[1]);
	pc = strtoul(argv[2], NULL, 16);
	interrupted = !strcmp(argv[3], "interrupted");
	if (!space_at(&image.space, pc, 1))
		errx(2, "%s has nothing at %#lx", image.path, pc);

	ts_tracer = print_step;
	cost = space_scan(&image.space, pc, interrupted, &rule);
	printf("cost:      %d\n", cost);
	printf("truestack: %s\n", describe_rule(&rule).s);
	if (row_at(image.space.abi, dwarf_getcfi_elf(image.elf), (pc & ~target_mode_bits) - !interrupted,
		   &row) &&
	    row_rule(&row, image.space.abi, &expected))
		printf(".eh_frame: %s\n", describe_rule(&expected).s);
	return 0;
}
