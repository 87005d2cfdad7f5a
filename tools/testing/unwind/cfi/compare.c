// SPDX-License-Identifier: GPL-2.0
/*
 * Going through a file's addresses with what its tables say about each.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "compare.h"
#include "lib/describe.h"

/**
 * struct pass - one pass over a function, in the order of its addresses
 * @listing: the file
 * @first: the function's first line
 * @end: the line after its last
 * @visit: is shown each place
 * @facts: what holds at the current line
 * @body: the same after the latest call, for code that no branch leads to
 * @arrivals: for each line, what holds on the branches to it seen so far
 */
struct pass {
	const struct listing *listing;
	const struct line *first;
	const struct line *end;
	void (*visit)(const struct place *place);
	struct facts facts;
	struct facts body;
	struct facts **arrivals;
};

static void *allocate(size_t count, size_t size)
{
	void *memory = calloc(count, size);

	if (!memory)
		err(2, "calloc");
	return memory;
}

static void branch(struct pass *pass, const struct line *line)
{
	const struct line *target = listing_find(pass->listing, line->insn.target);
	struct facts **arrival;

	if (!target || target <= line || target >= pass->end)
		return;
	arrival = &pass->arrivals[target - pass->first];
	if (*arrival) {
		facts_meet(*arrival, &pass->facts);
	} else {
		*arrival = allocate(1, sizeof(**arrival));
		**arrival = pass->facts;
	}
}

/* Where a call may not have returned, only the branches are known to lead. */
static void arrive(struct pass *pass, const struct line *line, bool falls)
{
	struct facts *arrival = pass->arrivals[line - pass->first];

	if (arrival && falls)
		facts_meet(&pass->facts, arrival);
	else if (arrival)
		pass->facts = *arrival;
	else if (!falls)
		pass->facts = pass->body;
	free(arrival);
}

static void show(struct pass *pass, const struct row *row, unsigned long pc,
		 bool interrupted, bool reaches_return)
{
	const struct space *space = &pass->listing->image.space;
	struct place place = { space, pc, interrupted, reaches_return };

	facts_learn(&pass->facts, row);
	place.comparable = row_rule(row, space->abi, &place.expected);
	place.facts = &pass->facts;
	pass->visit(&place);
}

static void run_line(struct pass *pass, const struct line *line)
{
	const struct ts_insn *insn = &line->insn;
	Dwarf_CFI *cfi = pass->listing->cfi;
	struct facts before;
	struct row row;

	if (row_at(cfi, line->pc, &row))
		show(pass, &row, line->pc, true, line->reaches_return);
	before = pass->facts;
	facts_execute(&pass->facts, insn, pass->listing->image.space.abi);
	if (insn->flow == TS_FLOW_CALL && row_at(cfi, line->pc + insn->len - 1, &row)) {
		show(pass, &row, line->pc + insn->len, false, line->reaches_return);
		pass->body = pass->facts;
	}
	if (line_has_target(line))
		branch(pass, line);
	if (insn->flags & TS_INSN_OPTIONAL)
		pass->facts = before;
}

static void run_function(struct pass *pass)
{
	const struct line *line;
	bool falls = true;

	pass->arrivals = allocate(pass->end - pass->first, sizeof(*pass->arrivals));
	for (line = pass->first; line < pass->end; line++) {
		arrive(pass, line, falls);
		if (line->filler)
			continue;
		run_line(pass, line);
		falls = line_falls_through(line) && line->insn.flow != TS_FLOW_CALL;
	}
	free(pass->arrivals);
}

/* Visit each instruction and return address from @first to before @end. */
void for_each_place(const struct listing *listing, const struct line *first,
		    const struct line *end, void (*visit)(const struct place *place))
{
	while (first < end) {
		struct pass pass = { listing, first, first + 1, visit };

		while (pass.end < end && !pass.end->first)
			pass.end++;
		run_function(&pass);
		first = pass.end;
	}
}

enum verdict place_scan(const struct place *place, struct ts_rule *rule, int *cost)
{
	*cost = space_scan(place->space, place->pc, place->interrupted, rule);
	return facts_judge(place->facts, &place->expected, rule);
}

void place_print(const struct place *place, enum verdict verdict,
		 const struct ts_rule *rule)
{
	printf("# %s %s %lx%s: expected %s, got %s\n",
	       verdict == WRONG ? "wrong" : "none",
	       place->interrupted ? "interrupted" : "return", place->pc,
	       place->reaches_return ? "" : " (dead end)",
	       describe_rule(&place->expected).s, describe_rule(rule).s);
}
