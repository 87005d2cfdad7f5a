// SPDX-License-Identifier: GPL-2.0
/*
 * usage: sketches [-v] FILE
 *
 * The sketch of a file against its finished table, at each call of which that is sure.
 * -v lists the differences.
 */
#include <err.h>
#include <stdio.h>

#include "lib/describe.h"
#include "lib/image.h"
#include "lib/tables.h"
#include "lib/tally.h"

static unsigned long nr_calls, nr_right, nr_wrong;
static struct ts_table *rough, *finished;
static bool verbose;

static bool follows_call(const struct space *space, unsigned long ra)
{
	struct ts_insn insn;
	const u8 *len;

	for (len = space->abi->isa->call_lengths; *len; len++)
		if (space_decode(space, ra - *len, &insn) && insn.len == *len)
			return insn.flow == TS_FLOW_CALL;
	return false;
}

/* A frame can have two bases, and a register that is saved two places. */
static bool agree(const struct ts_rule *sketch, const struct ts_rule *rule)
{
	return ts_same(sketch->ra, rule->ra) &&
	       (ts_same(sketch->sp, rule->sp) || rule->sp.base != TS_REG_SP) &&
	       (ts_same(sketch->fp, rule->fp) || !rule->fp.loaded);
}

static void judge(const struct space *space, const struct region *region, unsigned long ra)
{
	const unsigned long offset = ra - 1 - region->start + region->offset;
	const struct ts_rule *rule = ts_table_find(finished, offset);
	const struct ts_rule *sketch = ts_table_find(rough, offset);

	if (!rule || rule->confidence != TS_SURE || !rule->ra.loaded ||
	    !follows_call(space, ra | !!(rule->flags & TS_RULE_OTHER_MODE)))
		return;
	nr_calls++;
	if (!sketch || !ts_rule_is_sketch(sketch))
		return;
	nr_right += agree(sketch, rule);
	nr_wrong += !agree(sketch, rule);
	if (verbose && !agree(sketch, rule))
		printf("# %lx: expected %s, got cfa=sp+%d ra=[cfa%d]\n", ra, describe_rule(rule).s,
		       sketch->sp.offset, sketch->ra.offset);
}

int main(int argc, char **argv)
{
	const struct region *region;
	struct table_file file;
	struct image image;
	unsigned long ra;

	verbose = argc == 3 && !strcmp(argv[1], "-v");
	if (argc != 2 + verbose)
		errx(2, "usage: sketches [-v] FILE");
	image_open(&image, argv[argc - 1]);
	if (!table_map_file(&file, image.path, image.space.abi))
		err(2, "%s", image.path);
	finished = table_extend(NULL, &file, 0, file.size, TS_THOROUGH);
	table_hide_cfi(&file);
	rough = table_extend(NULL, &file, 0, file.size, TS_SKETCH);
	if (!rough || !finished)
		errx(2, "%s gets no table", image.path);

	for (region = image.space.regions; region < image.space.regions + image.space.nr_regions;
	     region++)
		for (ra = region->start + 2; region->kind == REGION_CODE &&
		     ra < region->start + region->size; ra += 2)
			judge(&image.space, region, ra);
	printf("%.3f%% right and %.3f%% wrong, of %lu calls\n", percent(nr_right, nr_calls),
	       percent(nr_wrong, nr_calls), nr_calls);
	return 0;
}
