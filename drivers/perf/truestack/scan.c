// SPDX-License-Identifier: GPL-2.0
/*
 * The scanner's strategy: try the methods from the cheapest, and check what
 * each finds against the live stack.
 *
 * A rule must lead to an address that follows a call. That alone proves
 * little, as stacks are full of old return addresses. A rule in any doubt is
 * therefore confirmed, where it can be, by following that call to the pc.
 */
#include "scan.h"
#include "walk.h"

#define CONFIRM_LIMIT	(TS_SCAN_BUDGET / 4)
#define SEARCH_LIMIT	(TS_SCAN_BUDGET / 8)
#define SEARCH_WORDS	160
/* In bytes */
#define LONGEST_FUNCTION	(256UL << 10)
#define MOST_PUSHED	48
/* Words that point this close to the stack are data. A thread's stack can adjoin a library. */
#define STACK_REACH	(8UL << 10)

enum verdict {
	REFUTED,
	UNREACHED,	/* the call before its return address leads elsewhere */
	PLAUSIBLE,
	PROVED,
};

/* With no stack pointer there is only code to go by. */
static bool is_live(const struct ts_scan *scan)
{
	return scan->ex.code.walk->frame.sp;
}

static bool leads_to(struct ts_scan *scan, const struct ts_rule *rule,
		     unsigned long ra)
{
	struct ts_frame caller;

	return !ts_frame_caller(scan->ex.code.walk, rule, &caller) &&
	       caller.pc == ra;
}

/*
 * Vast functions are rare, so one that starts not far before the pc is taken
 * for the pc's own. All its calls there may have arguments on the stack.
 */
static bool is_same_vast_function(struct ts_scan *scan, unsigned long ra, struct ts_rule *rule)
{
	int pushed;

	if (!scan->vast || scan->returns || scan->pc - scan->entry > LONGEST_FUNCTION ||
	    !ts_prove_from_afar(scan, rule))
		return false;
	for (pushed = 0; !leads_to(scan, rule, ra); pushed += scan->ex.code.abi->align) {
		if (!TS_CALL_PUSHES || rule->sp.base != TS_REG_SP || pushed >= MOST_PUSHED)
			return false;
		rule->sp.offset += scan->ex.code.abi->align;
	}
	return true;
}

/* Whether a function entered at @entry reaches the pc with @ra in its place. */
static __always_inline bool prove_caller(struct ts_scan *scan, unsigned long entry,
					 unsigned long ra, int limit, struct ts_rule *rule)
{
	struct ts_rule proof;

	if (!entry)
		return false;
	if (ts_prove(scan, entry, limit, true, &proof) ? !leads_to(scan, &proof, ra) :
							 !is_same_vast_function(scan, ra, &proof))
		return false;
	*rule = proof;
	return true;
}

/* A proof replaces the rule, which may be wrong about the rest of the frame. */
static enum verdict confirm(struct ts_scan *scan, struct ts_guess *guess,
			    unsigned long ra)
{
	unsigned long entry = ts_destination(&scan->ex, &scan->ex.other);

	if (!entry)
		return PLAUSIBLE;
	if (entry == guess->entry ||
	    prove_caller(scan, entry, ra, CONFIRM_LIMIT, &guess->rule))
		return PROVED;
	return ts_explore_spent(&scan->ex) ? PLAUSIBLE : UNREACHED;
}

/* A sure rule stands unless the stack speaks against it. Others need support. */
static enum verdict judge(struct ts_scan *scan, struct ts_guess *guess,
			  enum ts_confidence confidence)
{
	enum verdict unchecked = confidence == TS_SURE ? PROVED :
				 confidence == TS_LIKELY ? UNREACHED : REFUTED;
	struct ts_explorer *ex = &scan->ex;
	struct ts_frame caller;
	struct ts_rule special;
	enum ts_site site;

	if (!confidence)
		return REFUTED;
	if (guess->rule.kind == TS_RULE_ROOT)
		return PROVED;
	if (!is_live(scan))
		return max_t(int, unchecked, PLAUSIBLE);
	switch (ts_frame_caller(ex->code.walk, &guess->rule, &caller)) {
	case TS_END_NONE:
		break;
	case TS_END_NO_REGISTER:
		return max_t(int, unchecked, PLAUSIBLE);
	default:
		return unchecked;
	}

	site = ts_call_site(ex, caller.pc);
	if (site == TS_SITE_CALL)
		return confidence == TS_SURE ? PROVED : confirm(scan, guess, caller.pc);
	if (ts_arch_special(&ex->code, caller.pc, &special))
		return max_t(int, unchecked, PLAUSIBLE);
	return site == TS_SITE_NONE ? REFUTED : unchecked;
}

/* Return: where the call before @ra goes, or 0 if there is none or that is not known. */
static unsigned long callee_of(struct ts_scan *scan, unsigned long ra,
			       const struct ts_rule *rival)
{
	struct ts_explorer *ex = &scan->ex;
	struct ts_walk *walk = ex->code.walk;
	const struct ts_insn *call = &ex->other;
	unsigned long entry;

	if (ra < TS_LOWEST_CODE || ra - walk->frame.sp + STACK_REACH < 2 * STACK_REACH ||
	    ts_call_site(ex, ra) != TS_SITE_CALL)
		return 0;
	entry = ts_destination(ex, call);
	/*
	 * A call through a register has only just been made, unless its return
	 * address has been saved and a computed goto has used the same register,
	 * or it has returned through that register, as swapcontext() can.
	 */
	if (call->flags & TS_INSN_VIA_REG && scan->interrupted && ra != scan->pc &&
	    walk->regs[call->reg] == scan->pc && !(rival && leads_to(scan, rival, ra)))
		entry = scan->pc;
	return entry;
}

/* The last method: find a return address whose call proves it. @rival may be NULL. */
static bool search_stack(struct ts_scan *scan, const struct ts_rule *rival,
			 struct ts_rule *rule)
{
	struct ts_walk *walk = scan->ex.code.walk;
	unsigned long ra;
	int i;

	ts_trace("search", scan->pc);
	if (!is_live(scan) || walk->frame.loose)
		return false;
	/* The link register comes first, as word -1. */
	i = !TS_CALL_PUSHES && ts_frame_reg(walk, TS_REG_LR, &ra) ? -1 : 0;
	for (; i < SEARCH_WORDS && scan->ex.budget > 0; i++) {
		if (i >= 0 && !ts_read_word(walk, walk->frame.sp + i * walk->abi->word, &ra))
			break;
		ra &= walk->pc_mask;
		if (prove_caller(scan, callee_of(scan, ra, rival), ra, SEARCH_LIMIT, rule))
			return true;
	}
	return false;
}

/* As Go's scheduler does. Nothing on the new stack is a caller. */
static bool switches_stack(const struct ts_insn *insn)
{
	const struct ts_op *op = insn->ops;

	return insn->nr_ops && op->kind == TS_OP_LOAD && op->reg == TS_REG_SP &&
	       op->base != TS_REG_SP && op->base != TS_REG_FP;
}

static bool is_outermost(const struct ts_insn *insn)
{
	return insn->flags & TS_INSN_OUTERMOST || insn->flow == TS_FLOW_CALL ||
	       switches_stack(insn);
}

/* While a thread's first function exits, its pc is in whatever code comes next. */
static bool is_exiting(struct ts_scan *scan)
{
	const unsigned int syscall_len = TS_CALL_PUSHES ? 2 : 4;
	const struct ts_insn *insn;

	if (!scan->interrupted)
		return false;
	insn = ts_explore_look(&scan->ex, scan->pc - syscall_len);
	return insn && insn->flow == TS_FLOW_STOP && insn->len == syscall_len &&
	       ts_run_has(&scan->ex, scan->pc - syscall_len, is_outermost);
}

static bool same_frame(const struct ts_rule *a, const struct ts_rule *b)
{
	return ts_same(a->sp, b->sp) && a->bias == b->bias &&
	       ts_same(a->ra, b->ra);
}

/* Whether @rule has no frame, or its return address outside the usual slot. */
static bool keeps_own_convention(const struct ts_rule *rule,
				 const struct ts_rule *chain)
{
	return ts_same(rule->sp, ts_sum(TS_REG_SP, 0)) || !rule->ra.loaded ||
	       (chain->ra.loaded && !ts_same(rule->ra, chain->ra));
}

/*
 * The way to a return shows the frame pointer too, and any code that has its
 * own conventions. Otherwise the back chain is the better guide: it needs no
 * other register, and a path that has strayed into another function fails it.
 */
static void weigh_chain(struct ts_scan *scan, enum ts_confidence returns,
			struct ts_rule *rule)
{
	const struct ts_walk *walk = scan->ex.code.walk;
	struct ts_frame by_chain = {}, by_return = {};

	if (returns == TS_SURE && keeps_own_convention(rule, &scan->chain))
		return;
	if (returns == TS_SURE && ts_same(rule->ra, scan->chain.ra)) {
		if (is_live(scan)) {
			ts_frame_caller(walk, &scan->chain, &by_chain);
			ts_frame_caller(walk, rule, &by_return);
		}
		if (by_return.sp == by_chain.sp && rule->sp.base == TS_REG_SP)
			return;
		if (by_return.sp == by_chain.sp)
			scan->chain.fp = rule->fp;
	}
	*rule = scan->chain;
}

/* Whether a guess is good enough to look no further. */
static bool settles(enum verdict verdict, enum ts_confidence confidence)
{
	return verdict == PROVED || (verdict == PLAUSIBLE && confidence >= TS_LIKELY);
}

/* Only the caller's own frame pointer can point at the bottom of its frame. */
static void distrust_fp(const struct ts_scan *scan, struct ts_rule *rule)
{
	struct ts_frame caller;

	if (ts_frame_caller(scan->ex.code.walk, rule, &caller) || caller.fp != caller.sp)
		rule->fp = TS_UNKNOWN;
}

/*
 * A function that never returns can follow one that ends in such a call. The
 * backward method then takes that one's prologue for its own.
 *
 * Return: whether @guess has been replaced by the rule of a function's start.
 */
static bool precedes_prologue(const struct ts_scan *scan, enum ts_confidence entered,
			      struct ts_guess *guess)
{
	if (TS_CALL_PUSHES || !scan->unbuilt || scan->relocates ||
	    (entered && !guess->rule.ra.loaded))
		return false;
	*guess = (struct ts_guess){ .rule.kind = TS_RULE_FRAME };
	guess->rule.sp = ts_sum(TS_REG_SP, 0);
	guess->rule.ra = ts_sum(TS_REG_LR, 0);
	guess->rule.fp = ts_sum(scan->ex.machine.kept, 0);
	return true;
}

/* Return: the rule to trust, given what the forward method has found, or NULL. */
static const struct ts_rule *choose(struct ts_scan *scan, enum ts_confidence returns)
{
	struct ts_guess *ahead = &scan->ahead, *behind = &scan->behind;
	enum ts_confidence entered;
	enum verdict forward, backward;

	forward = judge(scan, ahead, returns);
	if (settles(forward, returns))
		return &ahead->rule;

	/* The backward method would use up the rest of the budget. */
	if (!TS_CAN_SKIM && scan->vast && search_stack(scan, NULL, &behind->rule))
		return &behind->rule;

	/* What looks like the function's start may be an earlier function's. */
	entered = min_t(int, ts_scan_backward(scan, behind), TS_LIKELY);
	if (!returns && precedes_prologue(scan, entered, behind))
		entered = TS_LIKELY;
	backward = judge(scan, behind, entered);
	/*
	 * The exception unwinder returns into another frame, and first copies
	 * that one's registers over those that it has saved. Only a proof shows
	 * whose return address is there.
	 */
	if (scan->relocates && is_live(scan)) {
		if (backward < (scan->relocating ? PROVED : PLAUSIBLE))
			return NULL;
		if (scan->relocating)
			distrust_fp(scan, &behind->rule);
		return &behind->rule;
	}
	if (backward != PROVED && backward && forward &&
	    same_frame(&ahead->rule, &behind->rule))
		return &ahead->rule;
	if (settles(backward, entered) ||
	    search_stack(scan, backward ? &behind->rule : NULL, &behind->rule))
		return &behind->rule;

	if (backward > forward || (backward && backward == forward && entered > returns))
		return &behind->rule;
	return forward ? &ahead->rule : NULL;
}

/* Return: false if no method has found a rule to trust. */
static bool analyse(struct ts_scan *scan, struct ts_rule *rule)
{
	const struct ts_rule *chosen;
	enum ts_confidence returns;
	bool endless;

	returns = ts_scan_forward(scan, rule);
	endless = !ts_explore_spent(&scan->ex);
	scan->vast = !returns && !endless && scan->body_level != INT_MIN;
	if ((returns != TS_SURE && ts_run_has(&scan->ex, scan->pc, is_outermost)) ||
	    is_exiting(scan)) {
		*rule = (struct ts_rule){ .kind = TS_RULE_ROOT };
		return true;
	}
	if (TS_HAS_BACK_CHAIN && scan->chained) {
		weigh_chain(scan, returns, rule);
		returns = TS_SURE;
	}
	scan->relocates &= !returns;
	scan->ahead = (struct ts_guess){ .rule = *rule };
	chosen = choose(scan, returns);
	if (!chosen)
		return false;

	if (returns)
		endless = !same_frame(rule, chosen);
	*rule = *chosen;
	if (endless)
		rule->flags |= TS_RULE_NORETURN;
	return true;
}

static bool is_slot(struct ts_value value, const struct ts_abi *abi)
{
	return value.loaded && value.base == TS_BASE_CFA &&
	       IS_ALIGNED((int)value.offset, abi->word);
}

static bool is_plain(const struct ts_rule *rule, const struct ts_abi *abi)
{
	bool chain = TS_HAS_BACK_CHAIN && !rule->bias;

	if (rule->kind != TS_RULE_FRAME || (rule->sp.loaded && !chain) ||
	    (rule->sp.base != TS_REG_SP && rule->sp.base != TS_REG_FP) ||
	    !is_slot(rule->ra, abi))
		return false;
	return is_slot(rule->fp, abi) || ts_same(rule->fp, ts_sum(TS_REG_FP, 0)) ||
	       (chain && ts_same(rule->fp, TS_UNKNOWN));
}

static bool uses_fp(const struct ts_insn *insn)
{
	return insn->flow == TS_FLOW_CALL ||
	       (insn->nr_ops && insn->ops[0].base == TS_REG_FP && insn->ops[0].imm < 0);
}

/* Code that cannot be read gives no evidence, so the ABI and the callee must. */
static void give_up(struct ts_scan *scan, bool readable, struct ts_rule *rule)
{
	const struct ts_walk *walk = scan->ex.code.walk;
	enum ts_evidence evidence = TS_EVIDENCE_NONE;

	if (!readable)
		evidence = TS_EVIDENCE_UNREADABLE;
	else if (scan->uses_fp || ts_run_has(&scan->ex, scan->pc, uses_fp))
		evidence = TS_EVIDENCE_USES_FP;
	if (scan->relocates || !ts_arch_record(walk, evidence, rule))
		*rule = (struct ts_rule){ .kind = TS_RULE_NONE };
	rule->flags |= TS_RULE_PROVISIONAL;
}

/* Return: false if the code at the pc cannot be read. */
static bool find_rule(struct ts_scan *scan, struct ts_rule *rule)
{
	struct ts_explorer *ex = &scan->ex;
	enum ts_site site = TS_SITE_CALL;

	*rule = (struct ts_rule){ .kind = TS_RULE_NOT_RETURN };
	if (ts_arch_special(&ex->code, scan->pc, rule))
		return true;
	if (!scan->interrupted)
		site = ts_call_site(ex, scan->pc);
	else if (!ts_explore_look(ex, scan->pc))
		site = TS_SITE_UNREADABLE;

	if (site == TS_SITE_UNREADABLE) {
		if (!scan->interrupted || !search_stack(scan, NULL, rule))
			give_up(scan, false, rule);
		return false;
	}
	if (site == TS_SITE_PADDING)
		rule->kind = TS_RULE_PLANTED;
	else if (site == TS_SITE_CALL && !analyse(scan, rule))
		give_up(scan, true, rule);
	if (is_plain(rule, ex->code.abi))
		rule->kind = TS_RULE_PLAIN;
	return true;
}

/**
 * ts_scan() - find the rule for the walk's current frame
 * @walk: the walk, which owns the scan space. Its budget is charged.
 * @kept: the register to recover, normally the frame pointer
 * @rule: the result
 *
 * Return: whether @rule may be cached.
 */
enum ts_outcome ts_scan(struct ts_walk *walk, unsigned int kept,
			struct ts_rule *rule)
{
	struct ts_scan *scan = &walk->unwinder->scan;
	int budget = min(walk->budget, TS_SCAN_BUDGET);
	bool readable;

	scan->pc = walk->frame.pc;
	scan->interrupted = walk->frame.interrupted;
	scan->ex.machine.kept = kept;
	scan->vast = false;
	scan->uses_fp = false;
	scan->relocates = false;
	scan->relocating = false;
	scan->ex.budget = budget;
	ts_code_init(&scan->ex.code, walk);

	readable = find_rule(scan, rule);
	walk->budget -= budget - scan->ex.budget;
	if (!readable)
		return TS_OUTCOME_UNREADABLE;
	return scan->relocates ? TS_OUTCOME_THIS_SAMPLE : TS_OUTCOME_LASTING;
}
