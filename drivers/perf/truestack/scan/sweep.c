// SPDX-License-Identifier: GPL-2.0
/*
 * Sweeping: entering code that no known branch leads to.
 *
 * The cases of a table jump, and landing pads, lie in the gaps after the ends
 * of other paths. Both run in the frame of the function's body. So once all
 * real branches have been followed, the gaps are entered in that state.
 */
#include "scan/methods.h"

void ts_sweep_init(struct ts_sweep *sweep)
{
	sweep->body.pc = 0;
	sweep->nr_gaps = 0;
}

/* Take the path that just ran for the state of the body, and of a call in it. */
void ts_sweep_set_body(struct ts_sweep *sweep, const struct ts_explorer *ex)
{
	sweep->body = *ex->path;
	sweep->body.flags |= TS_PATH_SWEPT;
	ts_path_call(&ex->machine, &sweep->body);
}

/* Note the address after the path that just ran. */
void ts_sweep_note_gap(struct ts_sweep *sweep, const struct ts_explorer *ex)
{
	if (sweep->nr_gaps < TS_MAX_GAPS && !(ex->insn.flags & TS_INSN_BEFORE_DATA) &&
	    !ts_explore_seen(ex, ex->path->pc))
		sweep->gaps[sweep->nr_gaps++] = ex->path->pc;
}

static unsigned long distance(unsigned long a, unsigned long b)
{
	return a > b ? a - b : b - a;
}

/* Queue a path at the gap nearest to @near. Return: false if there is none. */
bool ts_sweep_next(struct ts_sweep *sweep, struct ts_explorer *ex,
		   unsigned long near)
{
	unsigned int i, best = 0;

	if (!sweep->body.pc || !sweep->nr_gaps || ts_explore_spent(ex) || ex->imprecise)
		return false;
	for (i = 1; i < sweep->nr_gaps; i++)
		if (distance(sweep->gaps[i], near) < distance(sweep->gaps[best], near))
			best = i;
	ex->code.budget -= sweep->nr_gaps / 4;
	ts_explore_fork(ex, &sweep->body, sweep->gaps[best], TS_RANK_DIRECT);
	sweep->gaps[best] = sweep->gaps[--sweep->nr_gaps];
	return true;
}
