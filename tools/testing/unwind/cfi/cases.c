// SPDX-License-Identifier: GPL-2.0
/*
 * usage: cases FILE
 *
 * One test for each function in an assembled file of cases/: the rule at every
 * instruction and return address must be the one that its directives give.
 */
#include <err.h>

#include "compare.h"
#include "lib/tap.h"

static unsigned int nr_places, nr_failures;

static void visit(const struct place *place)
{
	enum verdict verdict;
	struct ts_rule rule;
	int cost;

	verdict = place_judge(place, &rule, &cost);
	nr_places++;
	if (verdict != RIGHT || !place->comparable) {
		place_print(place, verdict, &rule);
		nr_failures++;
	}
}

int main(int argc, char **argv)
{
	const struct line *first, *end;
	struct listing listing;
	unsigned int cursor = 0;
	struct symbol symbol;

	if (argc != 2)
		errx(2, "usage: cases FILE");
	listing_open(&listing, argv[1]);
	listing_add_table(&listing, false);
	while (image_function(&listing.image, &cursor, &symbol)) {
		nr_places = 0;
		nr_failures = 0;
		first = listing_find(&listing, symbol.start);
		for (end = first; end && end < listing.end; end++)
			if (end->pc >= symbol.start + symbol.size)
				break;
		visit_places(&listing, first, end, visit);
		tap_result(nr_places && !nr_failures, symbol.name);
	}
	return tap_finish();
}
