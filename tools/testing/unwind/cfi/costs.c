// SPDX-License-Identifier: GPL-2.0
/*
 * usage: costs FILE...
 *
 * What it takes to build each file's table: from its CFI alone, from that and the
 * code, and by analysis alone.
 */
#include <err.h>
#include <stdio.h>
#include <time.h>

#include "lib/image.h"
#include "lib/tables.h"
#include "lib/tally.h"

/* The quickest of so many counts. */
#define RUNS	3

static double milliseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

/* The code is what lies in executable sections. */
static void count_code(const struct image *image, const struct ts_table *table,
		       unsigned long counts[TS_SURE + 1])
{
	const struct ts_rule *rule;
	Elf_Scn *section = NULL;
	unsigned long i;
	GElf_Shdr shdr;

	while (gelf_getshdr(section = elf_nextscn(image->elf, section), &shdr)) {
		for (i = 0; shdr.sh_flags & SHF_EXECINSTR && i < shdr.sh_size; i++) {
			rule = ts_table_find(table, shdr.sh_offset + i);
			counts[!rule ? TS_NOTHING : rule->kind > TS_RULE_FRAME ? TS_SURE :
										 rule->confidence]++;
		}
	}
}

static void measure(const char *name, const struct image *image, const struct table_file *file,
		    enum ts_effort effort)
{
	unsigned long counts[TS_SURE + 1] = {}, text;
	struct ts_table *table = NULL;
	double best = 0, start;
	unsigned int runs;

	for (runs = 0; runs < RUNS; runs++) {
		table_free(table);
		start = milliseconds();
		table = table_extend(NULL, file, 0, file->size, effort);
		start = milliseconds() - start;
		best = runs ? min(best, start) : start;
	}
	if (!table)
		errx(2, "%s gets no table", image->path);
	count_code(image, table, counts);
	text = counts[TS_NOTHING] + counts[TS_LIKELY] + counts[TS_SURE];
	printf("%-9s %9lu %9.2f %8.2f %8.3f %8.3f  %s\n", name, text, best,
	       percent(table_bytes(table), text), percent(counts[TS_LIKELY], text),
	       percent(counts[TS_NOTHING], text), image->path);
	table_free(table);
}

int main(int argc, char **argv)
{
	struct table_file file;
	struct image image;

	if (argc < 2)
		errx(2, "usage: costs FILE...");
	printf("%-9s %9s %9s %8s %8s %8s\n", "build", "text", "ms", "size%", "guess%", "none%");
	while (*++argv) {
		image_open(&image, *argv);
		if (!table_map_file(&file, *argv, image.space.abi))
			err(2, "%s", *argv);
		measure("quick", &image, &file, TS_QUICK);
		if (ts_needs_rules(image.space.abi->isa))
			measure("sketch", &image, &file, TS_SKETCH);
		measure("thorough", &image, &file, TS_THOROUGH);
		table_hide_cfi(&file);
		measure("analysis", &image, &file, TS_THOROUGH);
	}
	return 0;
}
