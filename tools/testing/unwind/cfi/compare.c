// SPDX-License-Identifier: GPL-2.0
/*
 * Going through a file's addresses with what its tables say about each.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "compare.h"
#include "lib/describe.h"
#include "lib/tables.h"

/**
 * struct state - what is known at a line
 * @row: its row
 * @facts: what holds on every path to it
 * @origin: the line from which those paths start, or NULL if none has come yet
 * @dirty: its successors have not yet heard of @facts
 */
struct state {
	struct row row;
	struct facts facts;
	const struct line *origin;
	bool dirty;
};

/* The work on the function from @first to before @end. */
struct pass {
	const struct listing *listing;
	const struct line *first;
	const struct line *end;
	void (*visit)(const struct place *place);
	struct state *states;
};

static struct state *state_of(const struct pass *pass, const struct line *line)
{
	return &pass->states[line - pass->first];
}

static struct facts facts_after(const struct pass *pass, const struct line *line)
{
	struct facts facts = state_of(pass, line)->facts;

	facts_execute(&facts, &line->insn, pass->listing->image.space.abi);
	return facts;
}

static void flow(struct pass *pass, const struct line *origin,
		 const struct line *to, struct facts facts)
{
	struct state *state;

	if (!to || to < pass->first || to >= pass->end)
		return;
	state = state_of(pass, to);
	if (!facts_learn(&facts, &state->row))
		return;
	if (!state->origin)
		*state = (struct state){ state->row, facts, origin, true };
	else if (state->origin == origin && facts_meet(&state->facts, &facts))
		state->dirty = true;
}

static void pass_on(struct pass *pass, const struct line *line)
{
	struct state *state = state_of(pass, line);
	struct facts after = facts_after(pass, line);

	state->dirty = false;
	if (line_has_target(line))
		flow(pass, state->origin, listing_find(pass->listing, line->insn.target), after);
	if (line_falls_through(line) && line->reaches_return >= line[1].reaches_return)
		flow(pass, state->origin, line + 1,
		     line->insn.flags & TS_INSN_OPTIONAL ? state->facts : after);
}

static void spread(struct pass *pass, const struct line *origin, struct facts facts)
{
	const struct line *line;
	bool busy;

	flow(pass, origin, origin, facts);
	if (!state_of(pass, origin)->origin)
		flow(pass, origin, origin, (struct facts){});
	do {
		busy = false;
		for (line = origin; line < pass->end; line++) {
			if (state_of(pass, line)->dirty) {
				pass_on(pass, line);
				busy = true;
			}
		}
	} while (busy);
}

static void show(struct pass *pass, const struct line *line, bool interrupted,
		 const struct row *row, const struct facts *facts)
{
	struct place place = {
		.space = &pass->listing->image.space,
		.pc = line->pc + (interrupted ? 0 : line->insn.len),
		.interrupted = interrupted,
		.reaches_return = line->reaches_return,
		.facts = facts,
	};

	place.comparable = row_rule(row, place.space->abi, &place.expected);
	pass->visit(&place);
}

/* Go's tables never mention the frame pointer, so it is known only from a function's entry on. */
static bool read_row(const struct pass *pass, const struct line *line, unsigned long pc,
		     struct row *row)
{
	bool found = row_at(pass->listing->image.space.abi, pass->listing->cfi, pc, row);

	if (found && pass->listing->omits_fp && line != pass->first)
		row->fp = ts_sum(TS_REG_ZERO, 0);
	return found;
}

/* Code that no branch leads to runs in the frame of an indirect jump or a call. */
static void run_function(struct pass *pass)
{
	struct facts after, body = {};
	const struct line *line;
	struct row row;

	for (line = pass->first; line < pass->end; line++)
		read_row(pass, line, line->pc, &state_of(pass, line)->row);
	for (line = pass->first; line < pass->end; line++) {
		struct state *state = state_of(pass, line);

		if (line->filler)
			continue;
		if (!state->origin)
			spread(pass, line, body);
		show(pass, line, true, &state->row, &state->facts);
		after = facts_after(pass, line);
		if (line->insn.flow == TS_FLOW_CALL &&
		    read_row(pass, NULL, (line->pc & ~target_mode_bits) + line->insn.len - 1, &row)) {
			facts_learn(&after, &row);
			show(pass, line, false, &row, &after);
		}
		if (line->insn.flow == TS_FLOW_CALL ||
		    (line->insn.flow == TS_FLOW_INDIRECT && state->row.ra.loaded))
			body = after;
	}
}

/* Visit each instruction and return address from @first to before @end. */
void visit_places(const struct listing *listing, const struct line *first,
		  const struct line *end, void (*visit)(const struct place *place))
{
	while (first < end) {
		struct pass pass = { listing, first, first + 1, visit };

		while (pass.end < end && !pass.end->first)
			pass.end++;
		pass.states = calloc(pass.end - first, sizeof(*pass.states));
		if (!pass.states)
			err(2, "calloc");
		run_function(&pass);
		free(pass.states);
		first = pass.end;
	}
}

/* Give the regions of @listing their table, which comes from analysis unless it is @with_cfi. */
void listing_add_table(struct listing *listing, bool with_cfi)
{
	struct space *space = &listing->image.space;
	unsigned int i;

	for (i = 0; i < space->nr_regions; i++)
		space->regions[i].table = table_of_file(listing->image.path, space->abi, with_cfi,
							TS_THOROUGH);
}

/* Judge the table's rule or, where that has none, a scan's. */
enum verdict place_judge(const struct place *place, struct ts_rule *rule, int *cost)
{
	const unsigned long addr = (place->pc & ~target_mode_bits) - !place->interrupted;
	const struct region *region = space_region(place->space, addr);
	const struct ts_abi *abi = place->space->abi;
	const struct ts_rule *listed = NULL;

	if (region->table)
		listed = ts_table_find(region->table, addr - region->start + region->offset);
	*cost = 0;
	if (listed && listed->kind)
		*rule = *listed;
	else
		*cost = space_scan(place->space, place->pc, place->interrupted, rule);
	return facts_judge(place->facts, abi, &place->expected, rule);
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
