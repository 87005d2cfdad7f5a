// SPDX-License-Identifier: GPL-2.0
/*
 * The forward method: follow control flow from the pc to a return. The state
 * there is the rule.
 *
 * Any path that the CPU could take gives the same answer. The risk lies in
 * taking one that it could not: past a call that does not return, or past an
 * indirect jump. So paths with neither run first.
 */
#include "scan.h"
#include "walk.h"

#define FORWARD_LIMIT	(TS_SCAN_BUDGET * 3 / 4)
/* How much longer to look for a sure path once there is a doubtful one. */
#define DOUBT_LIMIT	192
#define TABLE_LIMIT	1024
/* How much longer to look for a return once the back chain gives a rule. */
#define CHAIN_LIMIT	256
/* The least distance from a function's cold part to the rest of it. */
#define COLD_DISTANCE	256
/* A branch that goes this far leaves for the cold parts. */
#define COLD_SECTION	(16L << 10)
/* Instructions from a switch's bounds check to its table jump. */
#define TABLE_JUMP_REACH	6
/* The exception unwinder's last calls: to install a context, and for debuggers. */
#define RELOCATION_CALLS	2

static bool is_stack(struct ts_value value)
{
	return value.base == TS_REG_SP || value.base == TS_REG_FP;
}

static bool is_usable(struct ts_value value)
{
	return value.base < TS_NR_REGS || value.base == TS_BASE_LOADED;
}

/* Restate @value against the CFA, where both have one base. */
static struct ts_value from_cfa(struct ts_value value, struct ts_value cfa)
{
	if (!is_usable(value))
		return TS_UNKNOWN;
	if (value.base == cfa.base &&
	    (value.loaded || value.base == TS_BASE_LOADED)) {
		value.base = TS_BASE_CFA;
		value.offset -= cfa.offset;
	} else if (value.base == TS_BASE_LOADED) {
		return TS_UNKNOWN;
	}
	return value;
}

/* Whether a function could end with this stack pointer and return address. */
static bool is_possible_return(struct ts_value cfa, struct ts_value ra)
{
	if (!is_usable(cfa) || !is_usable(ra))
		return false;
	if (cfa.base == TS_REG_SP && cfa.offset < 0)
		return false;
	if (!ra.loaded)
		return !ra.offset && !is_stack(ra) && ra.base != TS_BASE_LOADED;
	if (ra.base == TS_REG_SP && ra.offset < 0)
		return false;
	return ra.base == cfa.base || (is_stack(ra) && is_stack(cfa));
}

/*
 * A path that runs from a call into the next function returns as if the
 * caller had had no frame at that call. Few functions really have none.
 */
static bool called_without_frame(const struct ts_scan *scan,
				 const struct ts_path *path, struct ts_value cfa)
{
	return TS_CALL_PUSHES && path->call_sp.base == cfa.base &&
	       cfa.offset - path->call_sp.offset <= scan->ex.code.abi->word;
}

/* So does one that runs from a table jump into it. */
static bool tabled_without_frame(const struct ts_scan *scan,
				 const struct ts_path *path, const struct ts_rule *rule)
{
	return path->flags & TS_PATH_TABLED &&
	       ts_same(rule->sp, ts_sum(TS_REG_SP, TS_CALL_PUSHES ?
						   scan->ex.code.abi->word : 0));
}

/* In a huge frame, a prologue saves the return address through a scratch register. */
static bool may_be_unsaved(const struct ts_path *path, const struct ts_rule *rule)
{
	return path->flags & TS_PATH_LR_ASTRAY && rule->ra.loaded;
}

static enum ts_confidence rate(const struct ts_scan *scan,
			       const struct ts_rule *rule, struct ts_value cfa)
{
	const struct ts_explorer *ex = &scan->ex;
	const struct ts_path *path = ex->path;

	if (path->flags & (TS_PATH_DOUBTFUL | TS_PATH_UNPOPPED) ||
	    called_without_frame(scan, path, cfa) ||
	    tabled_without_frame(scan, path, rule) || may_be_unsaved(path, rule) ||
	    !(rule->fp.loaded || ts_same(rule->fp, ts_sum(ex->machine.kept, 0))))
		return TS_DOUBTFUL;
	if (path->flags & (TS_PATH_LEAPT | TS_PATH_SWEPT))
		return TS_LIKELY;
	/* Epilogues that many functions share get the back chain in a register. */
	if (TS_HAS_BACK_CHAIN && !rule->sp.loaded)
		return TS_SURE;
	/* A stack pointer from a scratch register may be that of longjmp(). */
	return ex->code.abi->preserved & BIT_ULL(rule->sp.base) ? TS_SURE : TS_LIKELY;
}

/*
 * Some assembly subroutines use the register as scratch. Their callers cannot
 * depend on it, so it may as well be left alone.
 */
static struct ts_value kept_value(const struct ts_explorer *ex)
{
	const struct ts_path *path = ex->path;
	unsigned int kept = ex->machine.kept;
	struct ts_value value = ts_path_reg(path, kept);

	if (!(path->flags & TS_PATH_CALLED) &&
	    (!is_usable(value) || (value.base == kept && !value.loaded)))
		return ts_sum(kept, 0);
	return value;
}

/*
 * A huge frame may also go by a computed amount, but before @ra is loaded. Or
 * it comes by one, before @ra is saved for a call.
 */
static bool is_about_to_relocate(const struct ts_scan *scan, struct ts_value ra)
{
	unsigned int calls = scan->ex.path->nr_calls;

	if (!scan->interrupted)
		return calls <= RELOCATION_CALLS;
	return calls < RELOCATION_CALLS && is_usable(ra) && (ra.loaded || !calls);
}

/*
 * OpenSSL's SHA-2 lowers the stack pointer each time round a loop, so the way
 * out is right only the last time. It takes the old one along by a push.
 */
static struct ts_value old_sp_slot(const struct ts_explorer *ex)
{
	struct ts_value pushed = ex->machine.pushed;

	if (pushed.loaded && pushed.base == TS_REG_SP && ex->path->loaded.base == TS_REG_SP)
		return pushed;
	return ex->path->loaded;
}

/*
 * In JavaScript a callee pops a varying number of arguments, so only frame
 * records can be trusted. Return: whether @cfa is now only a lower bound.
 */
static bool pops_arguments(const struct ts_scan *scan, struct ts_value ra,
			   struct ts_value fp, struct ts_value *cfa)
{
	int word = scan->ex.code.abi->word;

	if (ts_same(ra, ts_word_at(TS_REG_FP, word)) && cfa->base != TS_REG_FP &&
	    (TS_CALL_PUSHES ? !is_stack(*cfa) : ts_same(fp, ts_word_at(TS_REG_FP, 0)))) {
		*cfa = ts_sum(TS_REG_FP, 2 * word);
		return true;
	}
	/* The record is yet to be made, or is gone. */
	if (TS_FP_LINKS_FRAMES && cfa->base == TS_BASE_OPAQUE && scan->ex.path->nr_stores &&
	    (TS_CALL_PUSHES ? is_stack(ra) == ra.loaded && is_usable(ra) :
			      ts_same(ra, ts_sum(TS_REG_LR, 0)))) {
		*cfa = ra.loaded ? ts_sum(ra.base, ra.offset + word) : ts_sum(TS_REG_SP, 0);
		return true;
	}
	return scan->ex.path->flags & TS_PATH_LOOSE;
}

static enum ts_confidence make_rule(struct ts_scan *scan, unsigned int ra_reg,
				    struct ts_rule *rule)
{
	const struct ts_path *path = scan->ex.path;
	struct ts_value fp = kept_value(&scan->ex);
	struct ts_value ra = ts_path_reg(path, ra_reg);
	struct ts_value cfa = ts_path_sp(path);
	int word = scan->ex.code.abi->word;
	bool loose = pops_arguments(scan, ra, fp, &cfa) && TS_FP_LINKS_FRAMES && !TS_CALL_PUSHES;

	if (cfa.base == TS_BASE_OPAQUE && path->flags & TS_PATH_UNWOUND) {
		scan->relocates = true;
		scan->relocating |= is_about_to_relocate(scan, ra);
	}
	if (!is_possible_return(cfa, ra) || (loose && ra.loaded && ra.offset >= cfa.offset))
		return TS_NOTHING;

	*rule = (struct ts_rule){
		.kind = loose && ra.loaded ? TS_RULE_RECORD : TS_RULE_FRAME,
		.flags = loose ? TS_RULE_LOOSE : 0,
		.sp = cfa,
		.ra = from_cfa(ra, cfa),
		.fp = from_cfa(fp, cfa),
	};
	if (cfa.base == TS_BASE_LOADED) {
		rule->sp = old_sp_slot(&scan->ex);
		rule->bias = cfa.offset / word;
		if (rule->bias * word != cfa.offset || !rule->sp.loaded)
			return TS_NOTHING;
	}
	ts_set_anchor(scan, rule, path->anchor ?: scan->ex.at);

	return rate(scan, rule, cfa);
}

/* The function jumped to will return as this one would have. */
static enum ts_confidence tail_call(struct ts_scan *scan, struct ts_rule *rule)
{
	struct ts_explorer *ex = &scan->ex;
	const struct ts_op pop[] = {
		{ TS_OP_LOAD, TS_REG_LR, TS_REG_SP, 0 },
		{ TS_OP_ADD, TS_REG_SP, TS_REG_SP, ex->code.abi->word },
	};

	if (TS_CALL_PUSHES) {
		ex->path->pc = ex->at;
		ts_path_apply(&ex->machine, ex->path, &pop[0]);
		ts_path_apply(&ex->machine, ex->path, &pop[1]);
	}
	return make_rule(scan, TS_REG_LR, rule);
}

static bool raises_sp(const struct ts_insn *insn)
{
	unsigned int i;

	for (i = 0; i < insn->nr_ops; i++) {
		const struct ts_op *op = &insn->ops[i];

		if (op->reg == TS_REG_SP && op->kind != TS_OP_STORE &&
		    op->kind != TS_OP_SUB_REG &&
		    (op->base != TS_REG_SP || op->imm >= 0))
			return insn->flow == TS_FLOW_NEXT;
	}
	return false;
}

static bool leaves_record(const struct ts_insn *insn)
{
	const struct ts_op *op = insn->ops;

	if (!raises_sp(insn))
		return false;
	if (TS_CALL_PUSHES)
		return op->reg == TS_REG_SP && op->base == TS_REG_FP && !op->imm;
	return insn->nr_ops > 2 && op[1].kind == TS_OP_LOAD && op[1].reg == TS_REG_LR;
}

/* Whether the pc is at the end of an epilogue, which may jump on to a shared tail call. */
static bool ends_epilogue(struct ts_scan *scan)
{
	const struct ts_path *path = scan->ex.path;
	bool at_pc = path->anchor && !TS_CALL_PUSHES;

	return !(path->flags & TS_PATH_CALLED) && (!path->anchor || path->anchor == scan->pc) &&
	       ts_run_has(&scan->ex, scan->pc + at_pc * TS_INSN_ALIGN, leaves_record);
}

/* Whether the frame is gone at the indirect jump that ended the block. */
static bool is_after_epilogue(struct ts_scan *scan)
{
	struct ts_explorer *ex = &scan->ex;
	const struct ts_path *path = ex->path;
	struct ts_value sp = ts_path_sp(path);

	if (ts_path_reg(path, TS_REG_LR).base == TS_BASE_STALE)
		return false;
	/* Popping a call's arguments leaves the stack aligned for another. */
	if (TS_CALL_PUSHES && sp.base == path->call_sp.base)
		return (sp.offset - path->call_sp.offset) % ex->code.abi->align > 0;
	if (path->flags & TS_PATH_POPPED || ends_epilogue(scan))
		return true;
	return !(path->flags & TS_PATH_CALLED) && !path->anchor &&
	       ts_run_has(ex, ex->at, raises_sp);
}

/*
 * V8 leaves a frame by "mov (%rbp), %rbp; add $n, %rsp". As its callees pop
 * their arguments, only the record shows where the stack pointer ends up.
 */
static bool has_left_record(struct ts_path *path, unsigned int word)
{
	if (!(path->flags & TS_PATH_UNWOUND) || !is_stack(ts_path_sp(path)) ||
	    !ts_same(ts_path_reg(path, TS_REG_FP), ts_word_at(TS_REG_FP, 0)))
		return false;
	if (!TS_CALL_PUSHES)
		return ts_same(ts_path_reg(path, TS_REG_LR), ts_word_at(TS_REG_FP, word));
	path->regs[TS_REG_SP] = ts_sum(TS_REG_FP, word);
	return true;
}

/*
 * What follows a table jump is nearly always one of its cases. What follows
 * a tail call from a function with no frame has no frame either.
 */
static enum ts_confidence indirect_jump(struct ts_scan *scan,
					struct ts_rule *rule)
{
	struct ts_explorer *ex = &scan->ex;
	struct ts_path *path = ex->path;

	if (has_left_record(path, ex->code.abi->word) ||
	    ex->insn.flags & TS_INSN_TAIL || is_after_epilogue(scan))
		return tail_call(scan, rule);
	path->flags |= TS_PATH_TABLED;
	if (!scan->sweep.body.pc)
		ts_sweep_set_body(&scan->sweep, ex);
	ts_explore_resume(ex, path->pc, TS_RANK_ORDINARY);
	return TS_NOTHING;
}

/*
 * The cold parts of unrelated functions lie end to end, and many end in a
 * call that does not return. A path that leaves one with its frame intact may
 * therefore be on its way into another function.
 */
static void jump(struct ts_scan *scan)
{
	struct ts_explorer *ex = &scan->ex;
	struct ts_path *path = ex->path;
	long distance = ex->insn.target - ex->at;

	if (path->rank != TS_RANK_DIRECT && !(path->flags & TS_PATH_POPPED) &&
	    distance > COLD_DISTANCE && ex->at - scan->pc < COLD_DISTANCE)
		path->flags |= TS_PATH_LEAPT;
	if (!(path->flags & TS_PATH_UNWOUND))
		ts_sweep_note_gap(&scan->sweep, ex);
	ts_explore_resume(ex, ex->insn.target, TS_RANK_DIRECT);
}

/*
 * On x86, gcc makes a default case that cannot be reached an empty cold part.
 * The bounds check then leads into that of another function.
 */
static bool is_cold_default(struct ts_explorer *ex)
{
	long distance = ex->insn.target - ex->at;
	unsigned long at = ex->path->pc;
	const struct ts_insn *insn;
	int i;

	if (!TS_CALL_PUSHES || (distance < COLD_SECTION && distance > -COLD_SECTION))
		return false;
	for (i = 0; i < TABLE_JUMP_REACH; i++, at += insn->len) {
		insn = ts_explore_look(ex, at);
		if (!insn || insn->flow != TS_FLOW_NEXT)
			return insn && insn->flow == TS_FLOW_INDIRECT;
	}
	return false;
}

static void branch(struct ts_explorer *ex)
{
	if (!is_cold_default(ex))
		ts_explore_fork(ex, ex->path, ex->insn.target, TS_RANK_DIRECT);
	ts_explore_resume(ex, ex->path->pc, TS_RANK_DIRECT);
}

static void shorten(struct ts_explorer *ex, int limit)
{
	ex->floor = max(ex->floor, ex->budget - limit);
}

/* Whether the path has come straight from the pc through the whole of a prologue. */
static bool has_built_frame(const struct ts_explorer *ex, const struct ts_path *path)
{
	const struct ts_store *store;

	if (TS_CALL_PUSHES || path->rank != TS_RANK_DIRECT ||
	    path->flags & (TS_PATH_CALLED | TS_PATH_UNWOUND | TS_PATH_SWEPT))
		return false;
	ts_for_each_store(store, &ex->machine, path)
		if (ts_same(store->value, ts_sum(TS_REG_LR, 0)))
			return store->addr.base == TS_REG_SP && store->addr.offset < 0;
	return false;
}

/* Whether the path's first call overwrites the only copy of the link register. */
static bool discards_link(const struct ts_explorer *ex, const struct ts_path *path)
{
	return !(path->flags & (TS_PATH_CALLED | TS_PATH_SWEPT)) &&
	       ts_path_only_has_link(&ex->machine, path);
}

/* With a back chain, the first call shows nearly as much as a return. */
static void call(struct ts_scan *scan, struct ts_path *path)
{
	struct ts_value sp = ts_path_sp(path);

	if (TS_HAS_BACK_CHAIN && !scan->chained && !(path->flags & TS_PATH_CALLED)) {
		scan->chained = ts_arch_rule_at_call(&scan->ex, path, &scan->chain);
		if (scan->chained)
			shorten(&scan->ex, CHAIN_LIMIT);
	}
	if (scan->interrupted && discards_link(&scan->ex, path))
		scan->stale_link = true;
	if (!path->anchor)
		scan->framed = true;
	else if (has_built_frame(&scan->ex, path))
		scan->unbuilt = true;
	if (sp.base == TS_REG_SP)
		scan->body_level = max_t(int, scan->body_level, sp.offset);
	ts_path_call(&scan->ex.machine, path);
}

static enum ts_confidence end_block(struct ts_scan *scan, struct ts_rule *rule)
{
	struct ts_explorer *ex = &scan->ex;
	struct ts_path *path = ex->path;

	switch (ex->insn.flow) {
	case TS_FLOW_NEXT:
		if (path->flags & TS_PATH_CALLED)
			break;
		*rule = (struct ts_rule){ .kind = TS_RULE_ROOT };
		return TS_DOUBTFUL;
	case TS_FLOW_BRANCH:
		branch(ex);
		break;
	case TS_FLOW_JUMP:
		jump(scan);
		break;
	case TS_FLOW_CALL:
		call(scan, path);
		path->flags |= TS_PATH_RETURNED;
		ts_explore_resume(ex, path->pc, TS_RANK_ORDINARY);
		break;
	case TS_FLOW_INDIRECT:
		return indirect_jump(scan, rule);
	case TS_FLOW_RETURN:
		return make_rule(scan, ex->insn.reg, rule);
	}
	return TS_NOTHING;
}

static void start(struct ts_scan *scan)
{
	struct ts_explorer *ex = &scan->ex;
	const struct ts_walk *walk = ex->code.walk;
	struct ts_path *path = ts_explore_start(ex, scan->pc, FORWARD_LIMIT);
	long gap = walk->frame.fp - walk->frame.sp;

	scan->chained = false;
	scan->framed = false;
	scan->unbuilt = false;
	scan->stale_link = false;
	scan->body_level = INT_MIN;
	ts_sweep_init(&scan->sweep);
	if (!scan->interrupted) {
		call(scan, path);
		if (walk->rule.flags & TS_RULE_NORETURN)
			path->flags |= TS_PATH_DOUBTFUL;
	} else if (walk->frame.sp && gap >= 0 && gap < BIT(TS_OFFSET_BITS - 2)) {
		ex->machine.fp_gap = ts_sum(TS_REG_ZERO, gap);
	}
}

/* Whether a path still waiting leads straight into a new thread's first frame. */
static bool has_child(struct ts_explorer *ex)
{
	shorten(ex, TS_CLONE_REACH);
	while (ts_explore_block(ex)) {
		if (ex->insn.flags & TS_INSN_OUTERMOST)
			return true;
		if (ex->insn.flow == TS_FLOW_BRANCH)
			branch(ex);
	}
	return false;
}

static bool next_block(struct ts_scan *scan)
{
	while (!ts_explore_block(&scan->ex))
		if (!ts_sweep_next(&scan->sweep, &scan->ex, scan->sweep.body.pc))
			return false;
	return true;
}

enum ts_confidence ts_scan_forward(struct ts_scan *scan, struct ts_rule *rule)
{
	enum ts_confidence best = TS_NOTHING, found;
	struct ts_explorer *ex = &scan->ex;
	int budget = ex->budget;
	bool child = false;
	struct ts_rule next;

	ts_trace("forward", scan->pc);
	start(scan);
	while (best != TS_SURE && next_block(scan)) {
		found = end_block(scan, &next);
		if (found && next.kind == TS_RULE_ROOT)
			child = true;
		if (found > best) {
			best = found;
			*rule = next;
			shorten(ex, best == TS_DOUBTFUL && scan->sweep.body.pc ?
				TABLE_LIMIT : DOUBT_LIMIT);
		}
	}
	scan->uses_fp = ex->machine.uses_fp;

	if (best == TS_SURE && scan->interrupted &&
	    budget - ex->budget <= TS_CLONE_REACH && (child || has_child(ex)))
		rule->flags |= TS_RULE_CLONE;
	return best;
}
