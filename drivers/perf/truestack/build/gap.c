// SPDX-License-Identifier: GPL-2.0
/*
 * Code that has no usable CFI: how much of it goes to analysis.
 *
 * Analysing a whole part takes tens of milliseconds. A sample that has failed needs
 * only its own function, which takes a hundredth of that.
 */
#include "build/builder.h"

/* A focused build analyses all stretches that are shorter. */
#define SHORT_GAP	256
/* In a longer one it looks for functions in steps of this much, and no further than this. */
#define STEP		2048UL
#define REACH		(2 * TS_PART_MARGIN)

static void add_all(struct ts_builder *b, unsigned long start, unsigned long end)
{
	const struct ts_rows *rows = &b->rows;

	if (start < rows->from && rows->from - start > TS_PART_MARGIN)
		start = rows->from - TS_PART_MARGIN;
	if (b->last_entry > start && b->last_entry < rows->from)
		start = b->last_entry;
	if (!ts_analyse(b, start, min(end, rows->to), end))
		ts_add_old_rows(b, start, end);
}

/* Return: the start of some function at or before @addr, or else @start. */
static unsigned long function_before(struct ts_builder *b, unsigned long addr, unsigned long start,
				     unsigned long limit)
{
	unsigned long found = 0, from;

	for (addr++; !found && addr - start > STEP + TS_CODE_LINE && !b->lacks_code; addr = from) {
		from = round_down(addr - STEP / 2, STEP / 2);
		found = ts_find_function(b, from - TS_CODE_LINE, addr, limit);
	}
	return found ?: start;
}

/* Return: the start of some function after @addr, or else @end. */
static unsigned long function_after(struct ts_builder *b, unsigned long addr, unsigned long end)
{
	unsigned long found = 0;

	for (; !found && addr + 2 * STEP < end && !b->lacks_code; addr += STEP)
		found = ts_find_function(b, addr, addr + STEP + TS_CODE_LINE, end);
	return found ?: end;
}

static void add_around(struct ts_builder *b, unsigned long start, unsigned long end,
		       unsigned long focus)
{
	unsigned long from, to;

	b->lacks_code = false;
	from = function_before(b, focus, focus - min(focus - start, REACH), end);
	to = function_after(b, focus, focus + min(end - focus, REACH));
	ts_add_old_rows(b, start, from);
	if (b->lacks_code || !ts_analyse(b, from, min(to, b->rows.to), end))
		to = from;
	ts_add_old_rows(b, to, end);
}

/* Add rows for the code from @start to @end, which need not all lie in the part. */
void ts_add_gap(struct ts_builder *b, unsigned long start, unsigned long end)
{
	const struct ts_rows *rows = &b->rows;
	const unsigned long focus = rows->start + b->offset % TS_PART_SIZE;
	const bool is_short = end - start < SHORT_GAP;

	if (start >= end || start >= rows->to || end <= rows->from)
		return;
	if (b->effort == TS_SKETCH && !b->old && ts_needs_rules(b->outline.abi->isa))
		ts_sketch(b, max(start, rows->from - min(rows->from, TS_PART_MARGIN)),
			  min(end, rows->to + TS_PART_MARGIN));
	else if (b->effort < TS_FOCUSED || (is_short && ts_was_read(b, start)))
		ts_add_old_rows(b, start, end);
	else if (b->effort == TS_THOROUGH || is_short)
		add_all(b, start, end);
	else if (focus >= max(start, rows->from) && focus < min(end, rows->to))
		add_around(b, start, end, focus);
	else
		ts_add_old_rows(b, start, end);
}
