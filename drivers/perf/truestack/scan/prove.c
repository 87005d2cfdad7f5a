// SPDX-License-Identifier: GPL-2.0
/*
 * A proof: follow control flow from the start of a function to the pc. The
 * state there shows what the prologue has done, and its inverse is the rule.
 */
#include "scan/methods.h"

#define PROOF_LIMIT	(2048 * TS_COST_DECODE)
#define AFAR_LIMIT	(512 * TS_COST_DECODE)
#define DISPATCH_LIMIT	(256 * TS_COST_DECODE)
/* In instructions */
#define LONGEST_PROLOGUE	64
#define LONGEST_STUB		2
/* In bytes */
#define LONGEST_FUNCTION	(256UL << 10)

/* Whether @fp is a frame pointer and does not just point at a local. */
static bool has_frame_pointer(const struct ts_explorer *ex, struct ts_value fp)
{
	struct ts_value sp = ts_path_sp(ex->path);
	const struct ts_store *store;

	if (!ts_has_records(ex->code.isa))
		return ts_same(fp, sp);
	/* Go on arm64 has its record below the frame, and may not update it when a stack moves. */
	if (fp.base == sp.base && fp.offset < sp.offset)
		return false;
	ts_for_each_store(store, &ex->machine, ex->path)
		if (ts_same(store->value, ts_sum(TS_REG_FP, 0)))
			return ts_same(store->addr, fp);
	return false;
}

static bool is_near(const struct ts_path *path, unsigned int reg,
		    struct ts_value value)
{
	struct ts_value held = ts_path_reg(path, reg);

	return !held.loaded && held.base == value.base;
}

/*
 * Restate a sum on the registers at the entry as one on those at the pc. The
 * frame pointer comes first, since another path may have called alloca().
 */
static struct ts_value restate(const struct ts_explorer *ex,
			       struct ts_value value)
{
	const struct ts_path *path = ex->path;
	unsigned int reg;

	if (is_near(path, TS_REG_FP, value) &&
	    (has_frame_pointer(ex, ts_path_reg(path, TS_REG_FP)) || value.base == TS_BASE_OPAQUE ||
	     !is_near(path, TS_REG_SP, value)))
		reg = TS_REG_FP;
	else if (is_near(path, TS_REG_SP, value))
		reg = TS_REG_SP;
	else
		for (reg = 0; !is_near(path, reg, value); reg++)
			if (reg == TS_NR_REGS - 1)
				return TS_UNKNOWN;
	return ts_sum(reg, value.offset - path->regs[reg].offset);
}

static struct ts_value restate_slot(const struct ts_explorer *ex,
				    struct ts_value addr)
{
	if (addr.base == TS_REG_SP)
		return ts_word_at(TS_BASE_CFA, addr.offset - ts_call_bytes(ex->code.abi));
	addr = restate(ex, addr);
	addr.loaded = addr.base != TS_BASE_UNKNOWN;
	return addr;
}

/*
 * Find what @reg held at the entry. A slot in the frame is right on every
 * path to the pc, a register perhaps only on this one.
 */
static struct ts_value find_saved(const struct ts_explorer *ex, unsigned int reg)
{
	struct ts_value sp = ts_path_sp(ex->path), wanted = ts_sum(reg, 0);
	const struct ts_store *store, *saved = NULL;
	unsigned int holder;

	ts_for_each_store(store, &ex->machine, ex->path)
		if (ts_same(store->value, wanted))
			saved = store;
	if (saved && (saved->addr.base != sp.base ||
		      saved->addr.offset >= sp.offset))
		return restate_slot(ex, saved->addr);

	if (ts_same(ts_path_reg(ex->path, reg), wanted))
		return wanted;
	for (holder = 0; holder < TS_NR_REGS; holder++)
		if (ts_same(ts_path_reg(ex->path, holder), wanted))
			return ts_sum(holder, 0);
	return saved ? restate_slot(ex, saved->addr) : TS_UNKNOWN;
}

/* A realigned frame holds a pointer to the old stack. Later copies of it are arguments. */
static const struct ts_store *find_old_sp(const struct ts_explorer *ex)
{
	const struct ts_store *store, *first = NULL;

	ts_for_each_store(store, &ex->machine, ex->path)
		if (store->value.base == TS_REG_SP && !store->value.loaded &&
		    store->addr.base != TS_REG_SP && restate_slot(ex, store->addr).loaded)
			first = store;
	return first;
}

static bool find_cfa(const struct ts_explorer *ex, struct ts_rule *rule)
{
	int word = ex->code.abi->word, cfa = ts_call_bytes(ex->code.abi);
	struct ts_value sp = ts_path_sp(ex->path);
	const struct ts_store *old_sp;

	if (sp.base == TS_REG_SP && sp.offset > 0)
		return false;
	rule->sp = restate(ex, ts_sum(TS_REG_SP, cfa));
	old_sp = ts_is_stack(rule->sp) ? NULL : find_old_sp(ex);
	if (!old_sp)
		return rule->sp.base != TS_BASE_UNKNOWN;
	rule->sp = restate_slot(ex, old_sp->addr);
	rule->bias = (cfa - old_sp->value.offset) / word;
	return rule->bias * word == cfa - old_sp->value.offset;
}

static enum ts_confidence make_rule(struct ts_scan *scan, struct ts_rule *rule)
{
	const struct ts_explorer *ex = &scan->ex;

	*rule = (struct ts_rule){ .kind = TS_RULE_FRAME };
	if (!find_cfa(ex, rule))
		return TS_NOTHING;
	rule->ra = ex->code.isa->call_pushes ? restate_slot(ex, ts_sum(TS_REG_SP, 0)) :
					       find_saved(ex, TS_REG_LR);
	if (rule->ra.base == TS_BASE_UNKNOWN)
		return TS_NOTHING;
	rule->fp = find_saved(ex, ex->machine.kept);
	if (ex->path->flags & TS_PATH_UNPOPPED && rule->sp.base == TS_REG_SP)
		return TS_DOUBTFUL;
	return ex->path->flags & (TS_PATH_DOUBTFUL | TS_PATH_SWEPT) ?
	       TS_DOUBTFUL : TS_SURE;
}

/* Code elsewhere may be that of another function, reached by a tail call. */
static bool is_on_the_way(const struct ts_scan *scan, const struct ts_path *path)
{
	return path->pc - scan->entry <= scan->pc - scan->entry;
}

/* Remember the path if it shows the function's own frame better than any yet. */
static void note_body(struct ts_scan *scan)
{
	const struct ts_path *path = scan->ex.path, *body = &scan->sweep.body;
	struct ts_value sp = ts_path_sp(path), old = ts_path_sp(body);
	struct ts_value entry_lr = ts_sum(TS_REG_LR, 0);
	int closer = is_on_the_way(scan, path) - is_on_the_way(scan, body);

	if (path->flags & (TS_PATH_SWEPT | TS_PATH_PUSHED | TS_PATH_OWES_POP) ||
	    ts_same(sp, ts_sum(TS_REG_SP, 0)))
		return;
	if (body->pc && closer <= 0 && (closer || sp.base != old.base || sp.offset <= old.offset))
		return;
	ts_sweep_set_body(&scan->sweep, &scan->ex);
	/* No call can have been made while the return address is unsaved. */
	if (!scan->ex.code.isa->call_pushes && ts_same(find_saved(&scan->ex, TS_REG_LR), entry_lr))
		scan->sweep.body.regs[TS_REG_LR] = entry_lr;
}

static void note_end(struct ts_scan *scan)
{
	if (scan->ex.path->pc <= scan->pc)
		ts_sweep_note_gap(&scan->sweep, &scan->ex);
}

static bool is_aligned_call(const struct ts_explorer *ex)
{
	struct ts_value sp = ts_path_sp(ex->path);

	return !ex->code.isa->call_pushes || sp.base != TS_REG_SP ||
	       ex->insn.flags & TS_INSN_SYSCALL ||
	       !((sp.offset - ex->code.abi->word) % ex->code.abi->align);
}

/* Return: true if this is the call that returns to the pc. */
static bool call(struct ts_scan *scan)
{
	struct ts_explorer *ex = &scan->ex;
	struct ts_path *path = ex->path;

	if (!is_aligned_call(ex)) {
		if (path->flags & TS_PATH_SWEPT)
			return false;
		path->flags |= TS_PATH_DOUBTFUL;
	}
	ts_path_call(&ex->machine, path);
	if (path->pc == scan->pc && !scan->interrupted)
		return true;
	if (ex->code.abi->args_on_stack)
		ts_pop_for_callee(ex, path);
	note_body(scan);
	path->flags |= TS_PATH_RETURNED;
	if (ex->insn.flags & TS_INSN_BEFORE_DATA)
		ts_explore_fall_through(ex);
	else
		ts_explore_hurry(ex, path->pc);
	return false;
}

/* Take first the way that gets closest to the pc without passing it. */
static void branch(struct ts_scan *scan)
{
	struct ts_explorer *ex = &scan->ex;
	unsigned long near = ex->path->pc, far = ex->insn.target;
	unsigned long last = scan->pc - !scan->interrupted;

	if (ex->code.abi->args_on_stack)
		note_body(scan);
	if (last - far < last - near)
		swap(near, far);
	ts_explore_fork(ex, ex->path, far,
			far <= last ? TS_RANK_DIRECT : TS_RANK_ORDINARY);
	ts_explore_hurry(ex, near);
}

static void indirect_jump(struct ts_scan *scan)
{
	struct ts_explorer *ex = &scan->ex;
	unsigned long target = 0;

	if (ex->insn.flags & TS_INSN_VIA_SLOT && scan->follows_slots)
		target = scan->read_slot(scan, ex->insn.target);
	scan->open |= !target;
	if (target) {
		ts_explore_hurry(ex, target);
	} else if (ex->insn.flags & TS_INSN_TAIL && ex->count <= LONGEST_STUB &&
		   !(ex->insn.flags & TS_INSN_VIA_SLOT) && ex->at - scan->entry < TS_CODE_SPAN) {
		scan->in_stub = true;
	} else {
		note_body(scan);
		note_end(scan);
	}
}

/* Return: true if the path has reached the pc. */
static bool end_block(struct ts_scan *scan)
{
	struct ts_explorer *ex = &scan->ex;

	switch (ex->insn.flow) {
	case TS_FLOW_NEXT:
		return !(ex->insn.flags & TS_INSN_OUTERMOST);
	case TS_FLOW_CALL:
		return call(scan);
	case TS_FLOW_BRANCH:
		branch(scan);
		break;
	case TS_FLOW_JUMP:
		note_end(scan);
		ts_explore_hurry(ex, ex->insn.target);
		break;
	case TS_FLOW_INDIRECT:
		indirect_jump(scan);
		break;
	case TS_FLOW_RETURN:
		scan->returns = true;
		if (ts_same(ts_path_reg(ex->path, ex->insn.reg), ex->code.isa->call_pushes ?
			    ts_word_at(TS_REG_SP, 0) : ts_sum(TS_REG_LR, 0)))
			note_end(scan);
		break;
	default:
		note_end(scan);
	}
	return false;
}

/* Return: what a proof from @entry may spend. The way through a long function takes more. */
int ts_proof_limit(const struct ts_scan *scan, unsigned long entry)
{
	unsigned long distance = scan->pc - entry;

	return PROOF_LIMIT + (distance < LONGEST_FUNCTION ? distance : 0);
}

/**
 * ts_prove() - find the rule, given the start of the function
 * @scan: the scan
 * @entry: where the function, or one that ends by jumping to it, may start
 * @limit: the most to spend
 * @sweep: also enter code that no known branch leads to
 * @rule: the result
 *
 * Return: %TS_SURE if real branches lead from @entry to the pc.
 */
enum ts_confidence ts_prove(struct ts_scan *scan, unsigned long entry,
			    int limit, bool sweep, struct ts_rule *rule)
{
	struct ts_explorer *ex = &scan->ex;
	enum ts_confidence found;

	ts_trace("prove", entry);
	ts_explore_start(ex, entry, limit);
	ex->watched = ts_watched(scan);
	ex->careful = LONGEST_PROLOGUE;
	if (scan->interrupted)
		ex->goal = scan->pc;
	scan->entry = entry;
	scan->returns = false;
	scan->in_stub = false;
	scan->open = false;
	ts_sweep_init(&scan->sweep);
	do {
		while (ts_explore_block(ex)) {
			found = end_block(scan) ? make_rule(scan, rule) : TS_NOTHING;
			if (found)
				return found;
		}
	} while (sweep && ts_sweep_next(&scan->sweep, ex, scan->pc));
	return TS_NOTHING;
}

/**
 * ts_prove_from_afar() - finish a proof that has run out of budget
 * @scan: a scan that %TS_SAW_NO_END, just after ts_prove() has failed
 * @rule: the result
 *
 * In the middle of a function of many thousands of instructions, neither end is
 * in reach. But its first calls are made in the same frame as those at the pc.
 * The caller must have other grounds to think that this is the same function.
 *
 * Return: false if the proof has come to an end, or has seen no frame.
 */
bool ts_prove_from_afar(struct ts_scan *scan, struct ts_rule *rule)
{
	struct ts_path *body = &scan->sweep.body;
	enum ts_confidence found;

	if (!ts_explore_spent(&scan->ex) || !body->pc || !is_on_the_way(scan, body))
		return false;
	body->regs[TS_REG_SP].offset -= scan->ahead.bias * scan->ex.code.abi->word;
	scan->ex.path = body;
	found = make_rule(scan, rule);
	scan->ex.path = NULL;
	return found;
}

/*
 * %TS_PROOF. Functions too long to follow are rare, so one that starts not far
 * before the pc is taken for the pc's own.
 */
enum ts_confidence ts_scan_proof(struct ts_scan *scan, unsigned long entry, struct ts_rule *rule)
{
	enum ts_confidence found;

	scan->follows_slots = scan->read_slot;
	if (scan->ahead.flags & TS_SAW_NO_END && scan->pc - entry < LONGEST_FUNCTION) {
		found = ts_prove(scan, entry, AFAR_LIMIT, true, rule);
		if (found || !ts_explore_spent(&scan->ex))
			return found;
		if (!scan->returns && ts_prove_from_afar(scan, rule)) {
			rule->flags |= TS_RULE_AFAR;
			return TS_LIKELY;
		}
	}
	return ts_prove(scan, entry, ts_proof_limit(scan, entry), true, rule);
}

/*
 * %TS_DISPATCH. An interpreter builds one frame, and all its handlers and the
 * code that it generates run in that:
 *
 *	lj_vm_call:	push	%rbp
 *			...
 *			sub	$40, %rsp
 *			...
 *			jmp	*(%r14,%rbp,8)
 */
enum ts_confidence ts_scan_dispatch(struct ts_scan *scan, struct ts_rule *rule)
{
	struct ts_explorer *ex = &scan->ex;

	ts_trace("dispatch", scan->pc);
	ex->watched = 0;
	ts_explore_start(ex, scan->pc, DISPATCH_LIMIT);
	while (ts_explore_block(ex)) {
		switch (ex->insn.flow) {
		case TS_FLOW_BRANCH:
			ts_explore_fork(ex, ex->path, ex->insn.target, TS_RANK_DIRECT);
			ts_explore_resume(ex, ex->path->pc, TS_RANK_DIRECT);
			break;
		case TS_FLOW_JUMP:
			ts_explore_resume(ex, ex->insn.target, TS_RANK_DIRECT);
			break;
		case TS_FLOW_INDIRECT:
			if (ex->insn.flags & TS_INSN_TABLE ||
			    ts_same(ts_path_sp(ex->path), ts_sum(TS_REG_SP, 0)))
				return TS_NOTHING;
			return make_rule(scan, rule) ? TS_LIKELY : TS_NOTHING;
		}
	}
	return TS_NOTHING;
}
