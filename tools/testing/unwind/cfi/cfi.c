// SPDX-License-Identifier: GPL-2.0
/*
 * The CFI oracle: our rules for a file against its .eh_frame, as libdw reads that.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "compare.h"
#include "lib/tally.h"

static const char usage[] =
	"usage: cfi [-c | -S] [-t] [-v] [-n COUNT] [-s SEED] FILE\n"
	"  -c  judge the table that is built from the CFI, and not that from analysis\n"
	"  -S  judge scans, and no table\n"
	"  -n  scan about COUNT instructions and COUNT return addresses, not all\n"
	"  -s  seed that choice\n"
	"  -t  list the steps of analysis\n"
	"  -v  list the failures";

struct group {
	unsigned long verdicts[NR_VERDICTS];
	struct costs costs;
};

/* By whether the pc is interrupted: all of them, and those that reach a return. */
static struct group all[2], returning[2];
static unsigned long population[2], wanted = ULONG_MAX, incomparable;
static bool verbose;
static u64 seed;

static void count(struct group *group, enum verdict verdict, int cost)
{
	group->verdicts[verdict]++;
	costs_add(&group->costs, cost);
}

static void visit(const struct place *place)
{
	enum verdict verdict;
	struct ts_rule rule;
	int cost;

	if (next_random(&seed) % population[place->interrupted] >= wanted)
		return;
	if (!place->comparable) {
		incomparable++;
		return;
	}
	verdict = place_judge(place, &rule, &cost);
	count(&all[place->interrupted], verdict, cost);
	if (place->reaches_return)
		count(&returning[place->interrupted], verdict, cost);
	if (verbose && verdict != RIGHT)
		place_print(place, verdict, &rule);
}

static void trace(const char *what, unsigned long addr)
{
	static const char prefix[] = "build: ";

	if (!strncmp(what, prefix, strlen(prefix)))
		printf("# %s %lx\n", what + strlen(prefix), addr);
}

static void print_group(const char *name, const struct group *group)
{
	unsigned long total = group->costs.count;

	printf("%-22s %8lu %8.3f %8.3f %8.3f %8.0f %6u\n", name, total,
	       percent(group->verdicts[RIGHT], total),
	       percent(group->verdicts[NONE], total),
	       percent(group->verdicts[WRONG], total),
	       costs_mean(&group->costs), costs_percentile(&group->costs, 99));
}

int main(int argc, char **argv)
{
	struct listing listing;
	const struct line *line;
	int option, source = 0;

	while ((option = getopt(argc, argv, "cSn:s:tv")) != -1) {
		if (option == 'n')
			wanted = strtoul(optarg, NULL, 0);
		else if (option == 's')
			seed = strtoull(optarg, NULL, 0);
		else if (option == 't')
			ts_tracer = trace;
		else if (option == 'v')
			verbose = true;
		else if (option == 'c' || option == 'S')
			source = option;
		else
			errx(2, usage);
	}
	if (optind != argc - 1)
		errx(2, usage);

	listing_open(&listing, argv[optind]);
	if (source != 'S')
		listing_add_table(&listing, source == 'c');
	for (line = listing.lines; line < listing.end; line++) {
		population[true]++;
		population[false] += line->insn.flow == TS_FLOW_CALL;
	}
	visit_places(&listing, listing.lines, listing.end, visit);

	printf("%-22s %8s %8s %8s %8s %8s %6s\n", "addresses", "count",
	       "right%", "none%", "wrong%", "decoded", "p99");
	print_group("interrupted", &all[true]);
	print_group("interrupted,returning", &returning[true]);
	print_group("return", &all[false]);
	print_group("return,returning", &returning[false]);
	printf("# %lu more have a row that no rule can express\n", incomparable);
	return 0;
}
