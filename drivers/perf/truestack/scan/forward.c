// SPDX-License-Identifier: GPL-2.0
/*
 * The scan proper: follow control flow from the pc to a return. The state
 * there is the rule.
 *
 * Any path that the CPU could take gives the same answer. The risk lies in
 * taking one that it could not: past a call that does not return, or past an
 * indirect jump. So paths with neither run first.
 */
#include "scan/methods.h"

/* How much longer to look for a sure path once there is a doubtful one. */
#define DOUBT_LIMIT	(96 * TS_COST_DECODE)
#define SWITCH_LIMIT	(1024 * TS_COST_DECODE)
/* The least number of instructions between waypoints. */
#define WAYPOINT_GAP	48
/* The most instructions up to a call that builds the frame, itself included. */
#define BUILDER_REACH	4
/* The least distance from a function's cold part to the rest of it. */
#define COLD_DISTANCE	256
/* A branch that goes this far leaves for the cold parts. */
#define COLD_SECTION	(16L << 10)
/* Instructions from a switch's bounds check to its table jump. */
#define TABLE_JUMP_REACH	6

/* Whether the path has left the frame alone, and a known rule says that there is none. */
static bool is_known_to_be_bare(struct ts_scan *scan)
{
	const struct ts_explorer *ex = &scan->ex;
	struct ts_rule *known = &scan->known;

	return !(ex->path->flags & (TS_PATH_CALLED | TS_PATH_MOVED | TS_PATH_SWITCH)) &&
	       !(ex->insn.flags & TS_INSN_TABLE) && !scan->generated && scan->recall &&
	       scan->recall(scan, ex->at, true, known) && known->confidence == TS_SURE &&
	       ts_same(known->sp, ts_sum(TS_REG_SP, ts_call_bytes(ex->code.abi))) &&
	       !ts_rule_suits_caller(known, ex->code.abi);
}

/*
 * What follows a table jump is nearly always one of its cases. What follows
 * a tail call from a function with no frame seldom has one. In generated
 * code neither holds.
 */
static enum ts_confidence indirect_jump(struct ts_scan *scan, struct ts_rule *rule)
{
	struct ts_explorer *ex = &scan->ex;
	struct ts_path *path = ex->path;

	if (path->flags & TS_PATH_COMPUTED && ts_explore_lacks(ex))
		return TS_NOTHING;
	if (ts_is_tail_call(scan) || is_known_to_be_bare(scan)) {
		/* A stub that throws an exception pops the return address too, before it jumps. */
		if (scan->generated && path->flags & TS_PATH_CALLED &&
		    !ts_path_reg(path, TS_REG_FP).loaded)
			path->flags |= TS_PATH_DOUBTFUL;
		return ts_exit_by_tail_call(scan, rule);
	}
	path->flags |= TS_PATH_SWITCH;
	if (scan->generated && !(ex->insn.flags & TS_INSN_TABLE)) {
		scan->ended |= TS_PATH_SWITCH;
		return TS_NOTHING;
	}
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

	if (path->rank != TS_RANK_DIRECT && !(path->flags & TS_PATH_POPPED) && !scan->generated &&
	    distance > COLD_DISTANCE && ex->at - scan->pc < COLD_DISTANCE)
		path->flags |= TS_PATH_FAR_JUMP;
	if (path->flags & TS_PATH_CALLED && path->flags & TS_PATH_POPPED)
		path->flags |= TS_PATH_TAIL;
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

/*
 * The likelier way runs first: round a loop, or else straight on. A switch's default may be
 * empty, and lie at the next function, so that waits for a case.
 */
static void branch(struct ts_explorer *ex)
{
	const bool forward = ex->insn.target > ex->at, forks = !is_cold_default(ex);
	const enum ts_rank rank = ex->insn.flags & TS_INSN_TABLE ? TS_RANK_ASIDE : TS_RANK_DIRECT;
	struct ts_path *path = ex->path, *taken = NULL;

	path->flags &= ~TS_PATH_ASIDE;
	if (forks && !forward)
		ts_explore_fork(ex, path, ex->insn.target, TS_RANK_DIRECT);
	ts_explore_resume(ex, path->pc, TS_RANK_DIRECT);
	if (forks && forward)
		taken = ts_explore_fork(ex, path, ex->insn.target, rank);
	if (taken)
		taken->flags |= TS_PATH_ASIDE;
}

/*
 * A prologue tells as much as an epilogue, and may be far nearer. If @path has
 * come through the end of one to its first call, give @scan->prologue a rule.
 */
static noinline_for_stack void note_prologue(struct ts_scan *scan, const struct ts_path *path)
{
	const struct ts_abi *abi = scan->ex.code.abi;
	struct ts_value fp = ts_path_reg(path, TS_REG_FP);
	struct ts_machine *machine = &scan->ex.machine;
	struct ts_rule *rule = &scan->prologue;
	const struct ts_store *store;

	if (path->rank != TS_RANK_DIRECT || path->flags & TS_PATH_UNWOUND || rule->kind)
		return;
	if (abi->isa->record == TS_RECORD_AT_TOP) {
		if (fp.base != TS_REG_SP || fp.loaded || fp.offset > 0 ||
		    (fp.offset && !ts_same(ts_path_load(machine, path, fp), ts_sum(TS_REG_FP, 0))))
			return;
		/* What has been pushed just before the record is the return address. */
		if (fp.offset < -abi->word) {
			scan->known = ts_rule_by_record(abi);
			ts_exit_by_rule(scan, &scan->known, rule);
			return;
		}
		*rule = ts_rule_at_entry(abi);
		rule->sp.offset = fp.offset + 2 * abi->word;
		rule->fp = fp.offset ? rule->fp : ts_word_at(TS_BASE_CFA, -2 * abi->word);
		return;
	}
	ts_for_each_store(store, machine, path) {
		if (!ts_same(store->value, ts_sum(TS_REG_LR, 0)) || store->addr.base != TS_REG_SP)
			continue;
		*rule = ts_rule_at_entry(abi);
		/* Part of the frame is there already. */
		if (store->addr.offset >= 0)
			rule->flags = TS_RULE_INEXACT;
	}
}

/* @at: where the call stands */
static void call(struct ts_scan *scan, struct ts_path *path, unsigned long at)
{
	struct ts_explorer *ex = &scan->ex;

	if (!(path->flags & TS_PATH_CALLED)) {
		if (ex->code.abi->args_on_stack && !(path->flags & TS_PATH_MOVED) &&
		    ts_leaves_arguments(ex, at, path->pc))
			path->flags |= TS_PATH_PUSHED;
		if (!ts_has_back_chain(ex->code.isa))
			note_prologue(scan, path);
		else if (!scan->chain.kind)
			ts_chain_at_call(scan, path);
	}
	/* What follows an indirect jump may be the next function. */
	if (!(path->flags & TS_PATH_SWITCH))
		scan->seen |= TS_SAW_CALL;
	ts_path_call(&ex->machine, path);
}

/* A return address's rule is for the stack as it was at the call, so this comes after. */
static void pop_for_callee(struct ts_explorer *ex, struct ts_path *path)
{
	struct ts_op pop = { TS_OP_ADD, TS_REG_SP, TS_REG_SP };

	pop.imm = ex->code.abi->args_on_stack ? ts_callee_pops(ex, &ex->insn, path->pc) : 0;
	if (pop.imm)
		ts_path_apply(&ex->machine, path, &pop);
}

/* Return: whether the rule follows from a known one at @pc, where the path is now. */
static bool meets_known_rule(struct ts_scan *scan, unsigned long pc, bool interrupted,
			     struct ts_rule *rule)
{
	const unsigned int flags = scan->ex.path->flags;
	struct ts_rule *known = &scan->known;

	/* What follows a tail call may be the middle of a function with a frame. */
	if ((flags & (TS_PATH_SWITCH | TS_PATH_CALLED)) == TS_PATH_SWITCH)
		return false;
	/* A stub's rare way out may drop its caller's frame, so the usual way is heard first. */
	if (flags & TS_PATH_ASIDE && flags & TS_PATH_UNWOUND && !(flags & TS_PATH_CALLED))
		return false;
	return scan->recall && scan->recall(scan, pc, interrupted, known) &&
	       known->confidence == TS_SURE &&
	       !(known->flags & ~(TS_RULE_OTHER_MODE | TS_RULE_INEXACT)) &&
	       ts_exit_by_rule(scan, known, rule) == TS_SURE;
}

/* Return: whether the path has come to a call with the record that it had at the pc. */
static bool has_kept_record(struct ts_scan *scan, struct ts_rule *rule)
{
	const struct ts_abi *abi = scan->ex.code.abi;
	const struct ts_path *path = scan->ex.path;

	if (!scan->callers_have_records || path->rank != TS_RANK_DIRECT ||
	    !ts_same(ts_path_reg(path, TS_REG_FP), ts_sum(TS_REG_FP, 0)))
		return false;
	*rule = ts_rule_by_record(abi);
	return true;
}

/* Leave a place at which later scans of a long function can stop. */
static void note_waypoint(struct ts_scan *scan, struct ts_path *path, unsigned long pc)
{
	if (scan->nr_waypoints == TS_MAX_WAYPOINTS - 1 || pc - scan->pc + S32_MAX > U32_MAX - 1 ||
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
			scan->seen |= TS_RULE_UNWINDING;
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
		if (scan->generated && ts_has_popped_frame(ex))
			return ts_exit_by_tail_call(scan, rule);
		jump(scan);
		break;
	case TS_FLOW_CALL:
		if (has_kept_record(scan, rule))
			return TS_SURE;
		if (scan->interrupted && ex->count <= BUILDER_REACH &&
		    ex->insn.flags & TS_INSN_DIRECT &&
		    !(path->flags & (TS_PATH_CALLED | TS_PATH_MOVED)))
			scan->first_callee = ex->insn.target;
		call(scan, path, ex->at);
		scan->ended |= TS_PATH_CALLED;
		if (meets_known_rule(scan, path->pc, false, rule))
			return TS_SURE;
		if (ex->count >= scan->next_waypoint)
			note_waypoint(scan, path, path->pc);
		pop_for_callee(ex, path);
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
			scan->seen |= TS_SAW_EXIT;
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
	struct ts_path *path = ts_explore_start(ex, scan->pc, INT_MAX);
	enum ts_confidence best = TS_NOTHING, found;
	struct ts_rule *next = &scan->next;
	bool child = false;

	scan->seen = 0;
	scan->ended = 0;
	scan->prologue.kind = TS_RULE_NONE;
	scan->chain.kind = TS_RULE_NONE;
	scan->unchained = false;
	scan->nr_waypoints = 0;
	scan->next_waypoint = scan->recall ? WAYPOINT_GAP : UINT_MAX;
	ts_sweep_init(&scan->sweep);
	if (!scan->interrupted) {
		ex->insn = scan->call;
		ex->at = scan->pc - ex->insn.len;
		call(scan, path, ex->at);
		pop_for_callee(ex, path);
		path->flags |= ex->insn.flags & TS_INSN_BEFORE_DATA ? TS_PATH_DOUBTFUL : 0;
	}
	while (best != TS_SURE && next_block(scan)) {
		if (ts_has_back_chain(ex->code.isa))
			ts_chain_at_block(scan);
		scan->ended |= ex->path->flags;
		found = end_block(scan, next);
		if (found && next->kind == TS_RULE_ROOT)
			child = true;
		if (found > best) {
			best = found;
			*rule = *next;
			if (ex->path)
				scan->marks = ex->path->marks;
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

/*
 * Code that only chooses where to jump is likelier to be a stub between a call and its
 * method than to be the handler of an interpreter. The top of the stack will tell which.
 */
static bool is_stub(const struct ts_scan *scan)
{
	return scan->generated && scan->ex.code.isa->call_pushes && scan->seen & TS_SAW_NO_RETURN &&
	       (scan->ended & (TS_PATH_SWITCH | TS_PATH_CALLED | TS_PATH_MOVED)) == TS_PATH_SWITCH;
}

/* Scan ordinary code. What is noticed on the way goes to @scan->seen. */
enum ts_confidence ts_scan_forward(struct ts_scan *scan, struct ts_rule *rule)
{
	struct ts_explorer *ex = &scan->ex;
	enum ts_confidence found;

	ts_trace("forward", scan->pc);
	ex->watched = ex->code.isa->watched;
	found = explore(scan, rule);
	if (ex->imprecise) {
		ex->watched = 0;
		found = explore(scan, rule);
	}

	if (found) {
		scan->seen &= found == TS_DOUBTFUL ? TS_SAW_CALL : 0;
		/*
		 * An unwinder's last instructions have the new stack pointer in a register. So
		 * has assembly that realigns its stack, but that finds its saves by it.
		 */
		if (found != TS_SURE && rule->kind == TS_RULE_FRAME &&
		    !(ex->code.abi->preserved & BIT_ULL(rule->sp.base)) &&
		    !ts_same(rule->ra, ts_sum(TS_REG_LR, 0)) && rule->fp.base != TS_BASE_CFA)
			scan->seen = TS_RULE_UNWINDING;
	} else if (!ts_explore_spent(ex) && !ex->dropped) {
		scan->seen |= TS_SAW_NO_RETURN;
	}
	if (is_stub(scan))
		scan->prologue = ts_rule_at_entry(ex->code.abi);
	if (found < TS_LIKELY && scan->prologue.kind && !(scan->seen & TS_RULE_UNWINDING)) {
		*rule = scan->prologue;
		scan->marks.nr = 0;
		return TS_LIKELY;
	}
	return found;
}
