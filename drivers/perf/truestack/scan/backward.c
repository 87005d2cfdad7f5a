// SPDX-License-Identifier: GPL-2.0
/*
 * The backward method, for code from which no return can be reached: look for
 * the start of the function before the pc, and prove each candidate.
 *
 * A candidate is the start of a run that builds a frame. It need not be the
 * function's first instruction, since what comes before a prologue leaves the
 * stack alone.
 */
#include "scan/methods.h"

#define BACKWARD_LIMIT	(4096 * TS_COST_DECODE)
#define BARE_LIMIT	(64 * TS_COST_DECODE)
/* Bytes searched at a time. */
#define CHUNK		128
/* How far into a run a prologue can begin. */
#define PROLOGUE_REACH	128
/* How far apart the steps of one can be. */
#define PROLOGUE_LENGTH	48
#define MAX_PROLOGUES	4
#define MAX_BARE	6
#define FUNCTION_ALIGN	16
/* How far back every instruction is decoded, and how far a prologue is sought, in bytes. */
#define NEAR_REACH	2048
#define AFAR_REACH	(96UL << 10)
#define AFAR_LIMIT	(256 * TS_COST_DECODE)

/* Return: the registers that the run from @start to @pc leaves with a constant or a copy of sp. */
static u64 find_sources(struct ts_scan *scan, unsigned long start, unsigned long pc,
			unsigned int base)
{
	const struct ts_insn *insn;
	const struct ts_op *op;
	u64 regs = 0;

	for (; start < pc && (insn = ts_explore_look(&scan->ex, start)); start += insn->len)
		for (op = insn->ops; op < insn->ops + insn->nr_ops; op++)
			if (op->kind == TS_OP_ADD && op->base == base && op->reg != TS_REG_SP)
				regs |= BIT_ULL(op->reg);
	return regs;
}

/*
 * Whether @insn, at @pc in @run, is part of a prologue. It may then no longer be
 * valid. An amount that is no constant is that of alloca(), and so is a new
 * alignment unless the old stack pointer is kept:
 *
 *	lea	8(%rsp), %r10
 *	and	$-64, %rsp
 */
static bool builds_frame(struct ts_scan *scan, const struct ts_run *run, unsigned long pc,
			 const struct ts_insn *insn)
{
	const struct ts_op *op;

	if (insn->flags & TS_INSN_ENTRY)
		return true;
	if (insn->clobbers & BIT_ULL(TS_REG_SP))
		return find_sources(scan, run->start, pc, TS_REG_SP);
	for (op = insn->ops; op < insn->ops + insn->nr_ops; op++) {
		if (op->reg != TS_REG_SP || op->base != TS_REG_SP)
			continue;
		if (op->kind == TS_OP_ADD && op->imm < 0)
			return true;
		if (op->kind == TS_OP_SUB_REG) {
			u64 amount = BIT_ULL(op->imm);

			return find_sources(scan, run->start, pc, TS_REG_ZERO) & amount;
		}
	}
	return false;
}

static bool pushes_no_register(const struct ts_insn *insn)
{
	return insn->flags & TS_INSN_PUSH && insn->ops[0].kind != TS_OP_STORE;
}

static struct ts_run *add_run(struct ts_scan *scan, unsigned long start, bool after_call)
{
	struct ts_run *run = &scan->runs[scan->nr_runs++ % TS_MAX_RUNS];

	*run = (struct ts_run){ start, after_call, false };
	return run;
}

/*
 * Where a function may follow a literal pool, its run can begin with data. So a
 * prologue begins one of its own. Return: the run after @insn, at @pc if that is not 0.
 */
static struct ts_run *start_at_prologue(struct ts_scan *scan, struct ts_run *run,
					unsigned long pc, const struct ts_insn *insn)
{
	const struct ts_run alone = { pc };

	if (!pc || (run && run->prologue && pc - run->start < PROLOGUE_LENGTH) ||
	    !builds_frame(scan, &alone, pc, insn))
		return run;
	if (run && !run->prologue)
		scan->nr_runs--;
	run = add_run(scan, pc, false);
	run->prologue = true;
	return run;
}

/* List the runs that start in the chunk that ends at @end. */
static noinline_for_stack void list_runs(struct ts_scan *scan, unsigned long end)
{
	unsigned long first = end - CHUNK, at = first - ts_lead_in(scan->ex.code.isa);
	bool between = false, after_call = false;
	struct ts_run *run = NULL;
	const struct ts_insn *insn;
	unsigned long next;
	enum ts_flow flow;
	bool ends_run;

	scan->nr_runs = 0;
	/* A process can put its pc where @at wraps, and unreadable lines cost nothing. */
	while (end - at - 1 < CHUNK + ts_lead_in(scan->ex.code.isa) ||
	       (run && !run->prologue && at <= scan->pc && at - run->start < PROLOGUE_REACH)) {
		insn = ts_explore_look(&scan->ex, at);
		if (!insn) {
			at = round_up(at + 1, TS_CODE_LINE) | (end & scan->ex.code.isa->mode_bits);
			between = true;
			after_call = false;
			run = NULL;
			continue;
		}
		if (between && insn->flags & TS_INSN_PADDING) {
			after_call = false;
		} else if (between) {
			between = false;
			if (at >= first)
				run = add_run(scan, at, after_call);
		}
		if (run && !run->prologue && pushes_no_register(insn)) {
			/* That is an argument, so the frame was built before this run. */
			scan->nr_runs--;
			run = NULL;
		}
		next = at + insn->len;
		flow = insn->flow;
		ends_run = flow > TS_FLOW_BRANCH && !(insn->flags & TS_INSN_OPTIONAL);
		if (scan->ex.code.isa->literal_pools)
			run = start_at_prologue(scan, run, at >= first && at < end ? at : 0, insn);
		else if (run && !run->prologue)
			run->prologue = builds_frame(scan, run, at, insn);
		if (ends_run) {
			/* Most runs after a call are of no interest. */
			if (run && run->after_call && !run->prologue)
				scan->nr_runs--;
			between = true;
			after_call = flow == TS_FLOW_CALL;
			run = NULL;
		}
		at = between ? next : ts_explore_pass(&scan->ex, next, end + PROLOGUE_REACH);
	}
}

/**
 * struct search - the progress of a search
 * @rule: the best result yet
 * @found: how good that is
 * @nearest: the nearest prologue
 * @nr_prologues: prologues tried
 * @nr_bare: runs tried that build no frame
 */
struct search {
	struct ts_rule *rule;
	enum ts_confidence found;
	unsigned long nearest;
	unsigned int nr_prologues;
	unsigned int nr_bare;
};

static enum ts_confidence try_entry(struct ts_scan *scan, unsigned long entry,
				    int limit, bool sweep, struct ts_rule *result)
{
	struct ts_rule rule;
	enum ts_confidence found = ts_prove(scan, entry, limit, sweep, &rule);

	/* Then @entry is in the middle of a function, and pushes arguments. */
	if (!found || (scan->ahead.flags & TS_SAW_LINK_LOST &&
		       ts_path_only_has_link(&scan->ex.machine, scan->ex.path)))
		return TS_NOTHING;
	*result = rule;
	return found;
}

static bool has_called_without_frame(const struct ts_path *path)
{
	return (path->flags & (TS_PATH_CALLED | TS_PATH_MOVED)) == TS_PATH_CALLED;
}

/* A function that follows a call with no gap, as after a stack check, is still aligned. */
static bool may_push_arguments(const struct ts_isa *isa, const struct ts_run *run)
{
	return isa->call_pushes && run->after_call && run->start % FUNCTION_ALIGN;
}

/*
 * A run that builds no frame may start a leaf, but may as well be a block in
 * the middle of a function. It counts only if no prologue leads to the pc.
 */
static void try_run(struct ts_scan *scan, struct search *search,
		    const struct ts_run *run)
{
	enum ts_confidence found;
	struct ts_rule leaf;

	if (run->prologue) {
		if (scan->ex.code.abi->args_on_stack && ts_prepares_call(&scan->ex, run->start))
			return;
		found = try_entry(scan, run->start, ts_proof_limit(scan, run->start), false,
				  search->rule);
		search->found = found ?: search->found;
		/* That has made calls with the stack misaligned, so it began among them. */
		if (found == TS_DOUBTFUL && scan->ex.code.abi->args_on_stack)
			return;
		search->nr_prologues++;
		if (!search->nearest && !may_push_arguments(scan->ex.code.isa, run))
			search->nearest = run->start;
	} else if (!(scan->ahead.flags & TS_SAW_BODY) && !run->after_call && !search->found &&
		   !search->nr_prologues && search->nr_bare++ < MAX_BARE) {
		if (try_entry(scan, run->start, BARE_LIMIT, false,
			      &leaf) == TS_SURE && !has_called_without_frame(scan->ex.path)) {
			*search->rule = leaf;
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

/* Return: the nearest place before @end that may be part of a prologue, or 0. */
static unsigned long find_lowering(struct ts_scan *scan, unsigned long end)
{
	struct ts_code *code = &scan->ex.code;
	unsigned long line;
	const u8 *bytes;
	int offset;

	if (end & code->isa->mode_bits)
		return 0;
	for (; scan->pc - end < AFAR_REACH && code->budget > AFAR_LIMIT; end = line) {
		line = round_down(end - 1, TS_CODE_LINE);
		bytes = ts_code_at(code, line, 1);
		if (!bytes)
			break;
		code->budget -= TS_COST_LINE;
		offset = code->isa->lowers_sp(bytes, end - line);
		if (offset >= 0)
			return line + offset;
	}
	return 0;
}

/* Where a call does not push, a prologue starts by lowering the stack pointer. */
static bool try_from_afar(struct ts_scan *scan, struct ts_rule *rule)
{
	unsigned long entry = find_lowering(scan, scan->pc);

	if (!entry)
		return false;
	/* Only a call shows that the return address is not saved in an earlier step. */
	if (ts_prove(scan, entry, AFAR_LIMIT, false, rule))
		return scan->ex.path->flags & TS_PATH_CALLED;
	return ts_prove_from_afar(scan, rule);
}

static enum ts_confidence search_back(struct ts_scan *scan, struct ts_rule *rule)
{
	struct ts_code *code = &scan->ex.code;
	unsigned long end = scan->pc + (scan->interrupted << code->isa->align_shift);
	int floor = max(code->budget - BACKWARD_LIMIT, 0);
	struct search search = { .rule = rule };
	unsigned int i, faults;

	if (scan->ahead.flags & TS_SAW_NO_END && code->isa->lowers_sp && !code->isa->call_pushes &&
	    try_from_afar(scan, rule))
		return TS_LIKELY;
	while (!is_over(&search) && code->budget > floor && end > 2 * CHUNK) {
		if ((long)(scan->pc - end) > NEAR_REACH && code->isa->lowers_sp &&
		    !(end & code->isa->mode_bits)) {
			end = find_lowering(scan, end);
			if (!end)
				break;
			end += BIT(code->isa->align_shift);
		}
		faults = code->faults;
		list_runs(scan, end);
		if (code->faults != faults)
			floor = INT_MAX;
		for (i = 1; i <= min(scan->nr_runs, TS_MAX_RUNS - 1U) &&
		     !is_over(&search); i++)
			try_run(scan, &search,
				&scan->runs[(scan->nr_runs - i) % TS_MAX_RUNS]);
		end -= CHUNK;
	}
	if (!search.found && search.nearest)
		return try_entry(scan, search.nearest, ts_proof_limit(scan, search.nearest), true,
				 rule);
	return search.found;
}

/* %TS_BACKWARD. What looks like the function's start may be an earlier one's, so it is not sure. */
enum ts_confidence ts_scan_backward(struct ts_scan *scan, struct ts_rule *rule)
{
	enum ts_confidence found;

	ts_trace("backward", scan->pc);
	found = search_back(scan, rule);
	/* The function before this one ends in a call that does not return. */
	if ((scan->ahead.flags & (TS_SAW_PROLOGUE | TS_SAW_EH_RETURN)) == TS_SAW_PROLOGUE &&
	    !scan->ahead.confidence && (!found || rule->ra.loaded)) {
		*rule = ts_rule_at_entry(scan->ex.code.abi, scan->ex.machine.kept);
		return TS_LIKELY;
	}
	return min_t(int, found, TS_LIKELY);
}
