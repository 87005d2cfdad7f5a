// SPDX-License-Identifier: GPL-2.0
/*
 * The backward method, for code from which no return can be reached: look for
 * the start of the function before the pc, and prove each candidate.
 *
 * A candidate is the start of a run that builds a frame. It need not be the
 * function's first instruction, since what comes before a prologue leaves the
 * stack alone.
 */
#include "scan.h"

#define BACKWARD_LIMIT	(TS_SCAN_BUDGET / 2)
#define PROOF_LIMIT	(TS_SCAN_BUDGET / 4)
#define BARE_LIMIT	64
/* Bytes searched at a time. */
#define CHUNK		128
/* How far into a run a prologue can begin. */
#define PROLOGUE_REACH	128
#define MAX_PROLOGUES	4
#define MAX_BARE	6
#define FUNCTION_ALIGN	16
#define SKIM_REACH	(96UL << 10)
#define SKIM_LIMIT	256

/* @constants: registers that hold one. Any other amount is that of alloca(). */
static bool builds_frame(const struct ts_insn *insn, u64 *constants)
{
	unsigned int i;

	for (i = 0; i < insn->nr_ops; i++) {
		const struct ts_op *op = &insn->ops[i];

		if (op->kind == TS_OP_ADD && op->base == TS_REG_ZERO)
			*constants |= BIT_ULL(op->reg);
		if (op->reg != TS_REG_SP || op->base != TS_REG_SP)
			continue;
		if ((op->kind == TS_OP_SUB_REG && *constants & BIT_ULL(op->imm)) ||
		    (op->kind == TS_OP_ADD && op->imm < 0))
			return true;
	}
	return insn->flags & TS_INSN_ENTRY;
}

static bool pushes_no_register(const struct ts_insn *insn)
{
	return insn->flags & TS_INSN_PUSH && insn->ops[0].kind != TS_OP_STORE;
}

/* List the runs that start in the chunk that ends at @end. */
static noinline_for_stack void list_runs(struct ts_scan *scan, unsigned long end)
{
	unsigned long first = end - CHUNK, at = first - TS_LEAD_IN;
	bool between = false, after_call = false;
	struct ts_run *run = NULL;
	const struct ts_insn *insn;
	u64 constants = 0;

	scan->nr_runs = 0;
	/* A process can put its pc where @at wraps, and unreadable lines cost nothing. */
	while (end - at - 1 < CHUNK + TS_LEAD_IN ||
	       (run && !run->prologue && at <= scan->pc && at - run->start < PROLOGUE_REACH)) {
		insn = ts_explore_look(&scan->ex, at);
		if (!insn) {
			at = round_up(at + 1, TS_CODE_LINE) | (end & TS_PC_MODE);
			between = true;
			after_call = false;
			run = NULL;
			continue;
		}
		if (between && insn->flags & TS_INSN_PADDING) {
			after_call = false;
		} else if (between) {
			between = false;
			constants = 0;
			if (at >= first) {
				run = &scan->runs[scan->nr_runs++ % TS_MAX_RUNS];
				*run = (struct ts_run){ at, after_call, false };
			}
		}
		if (run && !run->prologue && pushes_no_register(insn)) {
			/* That is an argument, so the frame was built before this run. */
			scan->nr_runs--;
			run = NULL;
		}
		if (run && builds_frame(insn, &constants))
			run->prologue = true;
		if (insn->flow > TS_FLOW_BRANCH && !(insn->flags & TS_INSN_OPTIONAL)) {
			/* Most runs after a call are of no interest. */
			if (run && run->after_call && !run->prologue)
				scan->nr_runs--;
			between = true;
			after_call = insn->flow == TS_FLOW_CALL;
			run = NULL;
		}
		at += insn->len;
	}
}

/**
 * struct search - the progress of a search
 * @guess: the best result yet
 * @found: how good that is
 * @nearest: the nearest prologue
 * @nr_prologues: prologues tried
 * @nr_bare: runs tried that build no frame
 */
struct search {
	struct ts_guess *guess;
	enum ts_confidence found;
	unsigned long nearest;
	unsigned int nr_prologues;
	unsigned int nr_bare;
};

static enum ts_confidence try_entry(struct ts_scan *scan, unsigned long entry,
				    int limit, bool sweep, struct ts_guess *guess)
{
	struct ts_rule rule;
	enum ts_confidence found = ts_prove(scan, entry, limit, sweep, &rule);

	/* Then @entry is in the middle of a function, and pushes arguments. */
	if (!found || (scan->stale_link && ts_path_only_has_link(&scan->ex.machine, scan->ex.path)))
		return TS_NOTHING;
	*guess = (struct ts_guess){ rule, entry };
	return found;
}

static bool has_called_without_frame(const struct ts_path *path)
{
	return path->flags & TS_PATH_CALLED && !path->anchor;
}

/* A function that follows a call with no gap, as after a stack check, is still aligned. */
static bool may_push_arguments(const struct ts_run *run)
{
	return TS_CALL_PUSHES && run->after_call && run->start % FUNCTION_ALIGN;
}

/*
 * A run that builds no frame may start a leaf, but may as well be a block in
 * the middle of a function. It counts only if no prologue leads to the pc.
 */
static void try_run(struct ts_scan *scan, struct search *search,
		    const struct ts_run *run)
{
	enum ts_confidence found;
	struct ts_guess leaf;

	if (run->prologue) {
		search->nr_prologues++;
		if (!search->nearest && !may_push_arguments(run))
			search->nearest = run->start;
		found = try_entry(scan, run->start, PROOF_LIMIT, false,
				  search->guess);
		search->found = found ?: search->found;
	} else if (!scan->framed && !run->after_call && !search->found &&
		   !search->nr_prologues && search->nr_bare++ < MAX_BARE) {
		if (try_entry(scan, run->start, BARE_LIMIT, false,
			      &leaf) == TS_SURE && !has_called_without_frame(scan->ex.path)) {
			*search->guess = leaf;
			search->found = TS_DOUBTFUL;
		}
	}
}

static bool is_over(const struct search *search)
{
	return search->found == TS_SURE ||
	       search->nr_prologues >= MAX_PROLOGUES ||
	       (search->nearest && (search->found || search->nr_prologues > 1));
}

/*
 * Find the nearest prologue without decoding. A line of code costs about as
 * much as one decoded instruction.
 */
static unsigned long skim(struct ts_scan *scan)
{
	struct ts_explorer *ex = &scan->ex;
	unsigned int faults = ex->code.faults;
	unsigned long at;

	if (scan->pc % sizeof(u32))
		return 0;
	for (at = scan->pc - sizeof(u32);
	     scan->pc - at < SKIM_REACH && ex->budget > SKIM_LIMIT && ex->code.faults == faults;
	     at -= sizeof(u32)) {
		if (ts_arch_lowers_sp(&ex->code, at))
			return at;
		ex->budget -= !(at % TS_CODE_LINE);
	}
	return 0;
}

static bool try_from_afar(struct ts_scan *scan, struct ts_guess *guess)
{
	guess->entry = skim(scan);
	if (!guess->entry)
		return false;
	/* Only a call shows that the return address is not saved in an earlier step. */
	if (ts_prove(scan, guess->entry, SKIM_LIMIT, false, &guess->rule))
		return scan->ex.path->flags & TS_PATH_CALLED;
	return ts_prove_from_afar(scan, &guess->rule);
}

enum ts_confidence ts_scan_backward(struct ts_scan *scan, struct ts_guess *guess)
{
	struct ts_explorer *ex = &scan->ex;
	int floor = max(ex->budget - BACKWARD_LIMIT, 0);
	unsigned long end = scan->pc + (scan->interrupted ? TS_INSN_ALIGN : 0);
	struct search search = { .guess = guess };
	unsigned int i, faults;

	ts_trace("backward", scan->pc);
	if (TS_CAN_SKIM && scan->vast && try_from_afar(scan, guess))
		return TS_LIKELY;
	while (!is_over(&search) && ex->budget > floor && end > 2 * CHUNK) {
		faults = ex->code.faults;
		list_runs(scan, end);
		if (ex->code.faults != faults)
			floor = INT_MAX;
		for (i = 1; i <= min(scan->nr_runs, TS_MAX_RUNS - 1U) &&
		     !is_over(&search); i++)
			try_run(scan, &search,
				&scan->runs[(scan->nr_runs - i) % TS_MAX_RUNS]);
		end -= CHUNK;
	}
	if (!search.found && search.nearest)
		return try_entry(scan, search.nearest, PROOF_LIMIT, true, guess);
	return search.found;
}
