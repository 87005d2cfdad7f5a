// SPDX-License-Identifier: GPL-2.0
/*
 * The forward method: follow control flow from the pc to a return. The state
 * there is the rule.
 *
 * Any path that the CPU could take gives the same answer. The risk lies in
 * taking one that it could not: past a call that does not return, or past an
 * indirect jump. So paths with neither run first.
 */
#include "scan/methods.h"

#define FORWARD_LIMIT	(TS_SCAN_BUDGET - 4 * TS_RESERVE)
/* How much longer to look for a sure path once there is a doubtful one. */
#define DOUBT_LIMIT	(192 * TS_COST_DECODE)
#define SWITCH_LIMIT	(1024 * TS_COST_DECODE)
/* Bytes after the pc in which a known rule may end the scan. */
#define RECALL_REACH	(64UL << 10)
/* After this many instructions, so may one as far before the pc. */
#define LONG_WAY	384
/* The least number of instructions between waypoints. */
#define WAYPOINT_GAP	48
/* The least distance from a function's cold part to the rest of it. */
#define COLD_DISTANCE	256
/* A branch that goes this far leaves for the cold parts. */
#define COLD_SECTION	(16L << 10)
/* Instructions from a switch's bounds check to its table jump. */
#define TABLE_JUMP_REACH	6

/*
 * What follows a table jump is nearly always one of its cases. What follows
 * a tail call from a function with no frame has no frame either.
 */
static enum ts_confidence indirect_jump(struct ts_scan *scan, struct ts_rule *rule)
{
	struct ts_explorer *ex = &scan->ex;
	struct ts_path *path = ex->path;

	if (path->flags & TS_PATH_COMPUTED && ts_explore_lacks(ex))
		return TS_NOTHING;
	if (ts_is_tail_call(scan))
		return ts_exit_by_tail_call(scan, rule);
	path->flags |= TS_PATH_SWITCH;
	if (!scan->sweep.body.pc)
		ts_sweep_set_body(&scan->sweep, ex);
	ts_explore_fall_through(ex);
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
		path->flags |= TS_PATH_FAR_JUMP;
	if (!(path->flags & TS_PATH_UNWOUND))
		ts_sweep_note_gap(&scan->sweep, ex);
	ts_explore_resume(ex, ex->insn.target, TS_RANK_DIRECT);
}

/*
 * gcc makes a default case that cannot be reached an empty cold part. The
 * bounds check then leads into that of another function:
 *
 *	ja	function.cold
 *	jmp	*table(,%rax,8)
 */
static bool is_cold_default(struct ts_explorer *ex)
{
	long distance = ex->insn.target - ex->at;
	unsigned long at = ex->path->pc;
	const struct ts_insn *insn;
	int i;

	if ((distance < COLD_SECTION && distance > -COLD_SECTION) || !ex->code.isa->cold_sections)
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

/* Whether the path has come straight from the pc through the whole of a prologue. */
static bool has_built_frame(const struct ts_explorer *ex, const struct ts_path *path)
{
	const struct ts_store *store;

	if (path->rank != TS_RANK_DIRECT || path->flags & TS_PATH_UNWOUND)
		return false;
	ts_for_each_store(store, &ex->machine, path)
		if (ts_same(store->value, ts_sum(TS_REG_LR, 0)))
			return store->addr.base == TS_REG_SP && store->addr.offset < 0;
	return false;
}

/* What a path's first call tells of the state at the pc. */
static void first_call(struct ts_scan *scan, struct ts_path *path, unsigned long at)
{
	struct ts_explorer *ex = &scan->ex;

	if (ex->code.abi->args_on_stack && !(path->flags & TS_PATH_MOVED) &&
	    ts_leaves_arguments(ex, at, path->pc))
		path->flags |= TS_PATH_PUSHED;
	if (ts_has_back_chain(ex->code.isa) && !scan->chain.kind)
		ts_chain_at_call(scan, path);
	if (!scan->interrupted || ex->code.isa->call_pushes)
		return;
	if (ts_path_only_has_link(&ex->machine, path))
		scan->ahead.flags |= TS_SAW_LINK_LOST;
	else if (has_built_frame(ex, path))
		scan->ahead.flags |= TS_SAW_PROLOGUE;
}

/* @at: where the call stands */
static void call(struct ts_scan *scan, struct ts_path *path, unsigned long at)
{
	struct ts_value sp = ts_path_sp(path);

	if (!(path->flags & TS_PATH_CALLED))
		first_call(scan, path, at);
	if (!(path->flags & TS_PATH_MOVED))
		scan->ahead.flags |= TS_SAW_BODY;
	if (sp.base == TS_REG_SP && sp.offset > scan->top_call_sp)
		scan->top_call_sp = sp.offset;
	ts_path_call(&scan->ex.machine, path);
}

/*
 * Cold parts lie before their functions, and a sure rule there can still be a
 * neighbour's, so it must not spread. Only a long scan takes that risk.
 */
static bool is_in_reach(const struct ts_scan *scan, unsigned long pc)
{
	return pc - scan->pc < RECALL_REACH ||
	       (scan->ex.count >= LONG_WAY && scan->pc - pc < RECALL_REACH);
}

/* Return: whether the rule follows from a known one at @pc, where the path is now. */
static bool meets_known_rule(struct ts_scan *scan, unsigned long pc, bool interrupted,
			     struct ts_rule *rule)
{
	struct ts_rule known;

	/* What follows a tail call may be the middle of a function with a frame. */
	if ((scan->ex.path->flags & (TS_PATH_SWITCH | TS_PATH_CALLED)) == TS_PATH_SWITCH)
		return false;
	if (!scan->recall || !is_in_reach(scan, pc) || !scan->recall(scan, pc, interrupted, &known))
		return false;
	/* A whole scan from there has found no end, so this one need not last much longer. */
	if (known.flags & TS_SAW_NO_END && scan->ex.count >= LONG_WAY)
		ts_explore_shorten(&scan->ex, DOUBT_LIMIT);
	return known.confidence == TS_SURE && !known.flags &&
	       ts_exit_by_rule(scan, &known, rule) == TS_SURE;
}

/* Leave a place at which later scans of a long function can stop. */
static void note_waypoint(struct ts_scan *scan, struct ts_path *path, unsigned long pc)
{
	if (scan->nr_waypoints == TS_MAX_WAYPOINTS - 1 || !is_in_reach(scan, pc) ||
	    !ts_same(ts_path_sp(path), ts_sum(TS_REG_SP, 0)) ||
	    !ts_same(ts_path_reg(path, TS_REG_FP), ts_sum(TS_REG_FP, 0)))
		return;
	scan->waypoints[++scan->nr_waypoints] = (struct ts_waypoint){
		pc - scan->pc, path->waypoint, pc != path->pc
	};
	path->waypoint = scan->nr_waypoints;
	scan->next_waypoint = scan->ex.count + WAYPOINT_GAP + 4 * scan->nr_waypoints;
}

static enum ts_confidence end_block(struct ts_scan *scan, struct ts_rule *rule)
{
	struct ts_explorer *ex = &scan->ex;
	struct ts_path *path = ex->path;

	if (ex->insn.flags & TS_INSN_LONG_JUMP) {
		if (!(path->flags & TS_PATH_CALLED))
			scan->ahead.flags |= TS_SAW_EH_RETURN | TS_SAW_EH_NEAR;
		return TS_NOTHING;
	}
	switch (ex->insn.flags & TS_INSN_OUTERMOST ? TS_FLOW_NEXT : ex->insn.flow) {
	case TS_FLOW_NEXT:
		if (path->flags & TS_PATH_CALLED)
			break;
		*rule = (struct ts_rule){ .kind = TS_RULE_ROOT };
		return TS_DOUBTFUL;
	case TS_FLOW_BRANCH:
		if (!ex->insn.nr_ops && meets_known_rule(scan, ex->at, true, rule))
			return TS_SURE;
		if (!ex->insn.nr_ops && ex->count >= scan->next_waypoint)
			note_waypoint(scan, path, ex->at);
		branch(ex);
		break;
	case TS_FLOW_JUMP:
		jump(scan);
		break;
	case TS_FLOW_CALL:
		call(scan, path, ex->at);
		if (ex->code.abi->args_on_stack)
			ts_pop_for_callee(ex, path);
		if (meets_known_rule(scan, path->pc, false, rule))
			return TS_SURE;
		if (ex->count >= max_t(unsigned int, scan->next_waypoint, LONG_WAY))
			note_waypoint(scan, path, path->pc);
		path->flags |= TS_PATH_RETURNED;
		ts_explore_fall_through(ex);
		break;
	case TS_FLOW_INDIRECT:
		return indirect_jump(scan, rule);
	case TS_FLOW_RETURN:
		return ts_exit_by_return(scan, ex->insn.reg, rule);
	case TS_FLOW_STOP:
		if (ex->insn.flags & TS_INSN_SYSCALL && path->rank == TS_RANK_DIRECT &&
		    !scan->interrupted)
			scan->ahead.flags |= TS_SAW_EXIT;
	}
	return TS_NOTHING;
}

/* Whether a path still waiting leads straight into a new thread's first frame. */
static bool has_child(struct ts_explorer *ex)
{
	unsigned int last = ex->count + ex->code.isa->clone_reach;

	ts_explore_shorten(ex, ex->code.isa->clone_reach * TS_COST_DECODE + 4 * TS_COST_LINE);
	while (ts_explore_block(ex) && ex->count <= last) {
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

static enum ts_confidence explore(struct ts_scan *scan, struct ts_rule *rule)
{
	struct ts_explorer *ex = &scan->ex;
	struct ts_path *path = ts_explore_start(ex, scan->pc, FORWARD_LIMIT);
	enum ts_confidence best = TS_NOTHING, found;
	bool child = false;
	struct ts_rule next;

	scan->ahead = (struct ts_rule){};
	scan->chain.kind = TS_RULE_NONE;
	scan->unchained = false;
	scan->top_call_sp = INT_MIN;
	scan->nr_waypoints = 0;
	scan->next_waypoint = scan->recall ? WAYPOINT_GAP : UINT_MAX;
	ts_sweep_init(&scan->sweep);
	if (!scan->interrupted) {
		call(scan, path, scan->pc - scan->call_len);
		path->flags |= scan->before_data ? TS_PATH_DOUBTFUL : 0;
	}
	while (best != TS_SURE && next_block(scan)) {
		if (ts_has_back_chain(ex->code.isa))
			ts_chain_at_block(scan);
		found = end_block(scan, &next);
		if (found && next.kind == TS_RULE_ROOT)
			child = true;
		if (found > best) {
			best = found;
			*rule = next;
			scan->trail = found == TS_SURE && ex->path ? ex->path->waypoint : 0;
			ts_explore_shorten(ex, best == TS_DOUBTFUL && scan->sweep.body.pc ?
					   SWITCH_LIMIT : DOUBT_LIMIT);
		}
	}
	if (best == TS_SURE && scan->interrupted && ex->count <= ex->code.isa->clone_reach &&
	    !(ex->path->flags & TS_PATH_SYSCALL) && (child || has_child(ex)))
		rule->flags |= TS_RULE_CLONE;
	return best;
}

/* %TS_FORWARD, in ordinary code. What it notices on the way goes to @scan->ahead. */
enum ts_confidence ts_scan_forward(struct ts_scan *scan, struct ts_rule *rule)
{
	struct ts_explorer *ex = &scan->ex;
	enum ts_confidence found;

	ts_trace("forward", scan->pc);
	ex->watched = ts_watched(scan);
	found = explore(scan, rule);
	if (ex->imprecise) {
		ex->watched = 0;
		found = explore(scan, rule);
	}

	if (found == TS_SURE) {
		scan->ahead.flags = 0;
		return found;
	}
	if (found) {
		scan->ahead.flags &= ~(TS_SAW_EH_RETURN | TS_SAW_EH_NEAR);
		/*
		 * The last instructions of such an end have the new stack pointer in a register.
		 * So has assembly that realigns its stack, but that finds its saves by it.
		 */
		if (rule->kind == TS_RULE_FRAME &&
		    !(ex->code.abi->preserved & BIT_ULL(rule->sp.base)) &&
		    !ts_same(rule->ra, ts_sum(TS_REG_LR, 0)) && rule->fp.base != TS_BASE_CFA)
			scan->ahead.flags |= TS_SAW_EH_RETURN | TS_SAW_EH_NEAR;
	} else if (!ts_explore_spent(ex) && !ex->dropped) {
		scan->ahead.flags |= TS_SAW_NO_RETURN;
	} else if (scan->top_call_sp != INT_MIN) {
		scan->ahead.flags |= TS_SAW_NO_END;
		/* Arguments that have been pushed at the pc are for the walker to find. */
		scan->ahead.bias = (ex->code.isa->call_pushes ? min(scan->top_call_sp, 0) :
				    scan->top_call_sp) / ex->code.abi->word;
	}
	return found;
}
