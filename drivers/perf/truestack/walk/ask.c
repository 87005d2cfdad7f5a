// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the rule for an address: in its table, or else by a scan.
 */
#include "walk/parts.h"

#define PROLOGUE_BUDGET		(32 * TS_COST_DECODE)
#define DISPATCHER_BUDGET	(TS_WALK_BUDGET / 2)
/* A scan leaves some of the budget to the later witnesses: half, where there are records. */
#define FAIR_BUDGET		(TS_WALK_BUDGET / 3)
#define LEAST_BUDGET		(TS_WALK_BUDGET / 6)
#define BRIEF_BUDGET		(TS_WALK_BUDGET / 20)

static struct ts_walk *walk_of(struct ts_scan *scan)
{
	return container_of(scan, struct ts_walk, scan);
}

static void wish(struct ts_walk *walk, unsigned long addr, enum ts_wish wish)
{
	if (walk->memory->wish && !walk->capped)
		walk->memory->wish(walk, ts_region(walk, addr), addr, wish);
}

/* The kernel's own stacks are small, and that bounds the number of its frames. */
static void charge_frame(struct ts_walk *walk, int cost)
{
	if (!walk->memory->trusted)
		walk->budget -= cost;
}

/* Return: the table's rule or sketch for @pc, or for the call before it, or NULL. */
static __always_inline const struct ts_rule *look_up(struct ts_walk *walk, unsigned long pc,
						     bool interrupted, bool wishes)
{
	const unsigned long mode = pc & walk->abi->isa->mode_bits, addr = pc - mode - !interrupted;
	const struct ts_region *region = ts_region(walk, addr);
	const struct ts_rule *rule = NULL;

	if (region->table && region->table->abi == walk->abi)
		rule = ts_table_find(region->table, addr + region->bias);
	if (wishes && region->source && (!rule || rule->flags & TS_RULE_UNREAD))
		wish(walk, addr, TS_WISH_PART);
	return !rule || (rule->flags & TS_RULE_OTHER_MODE && !mode) ? NULL : rule;
}

/* Likewise a rule that has a kind, and ask for the part of the table if that is lacking. */
const struct ts_rule *ts_ask_table(struct ts_walk *walk, unsigned long pc, bool interrupted)
{
	const struct ts_rule *rule = look_up(walk, pc, interrupted, true);

	return rule && rule->kind ? rule : NULL;
}

static const struct ts_rule *find_sketch(struct ts_walk *walk, const struct ts_answer *answer)
{
	const struct ts_rule *rule;

	if (!ts_needs_rules(walk->abi->isa) ||
	    ts_region(walk, answer->pc - !answer->interrupted)->flags & TS_REGION_PATCHED)
		return NULL;
	rule = look_up(walk, answer->pc, answer->interrupted, false);
	return rule && ts_rule_is_sketch(rule) ? rule : NULL;
}

/* The recall() of a walk's scans. */
static bool recall(struct ts_scan *scan, unsigned long pc, bool interrupted, struct ts_rule *rule)
{
	struct ts_walk *walk = walk_of(scan);
	const struct ts_region *region = ts_region(walk, pc);
	const struct ts_rule *known;
	unsigned int i;

	scan->ex.code.budget -= TS_COST_RECALL;
	known = region->table && !(region->flags & TS_REGION_PATCHED) ?
		look_up(walk, pc, interrupted, false) : NULL;
	if (known && known->kind) {
		*rule = *known;
		return true;
	}
	if (!ts_cache_find(walk, pc, interrupted))
		return false;
	*rule = walk->entry.rule;
	for (i = 0; rule->confidence == TS_SURE && i < walk->entry.marks.nr; i++)
		ts_path_mark(&scan->ex.machine, scan->ex.path, pc + walk->entry.marks.offsets[i]);
	return true;
}

static bool may_scan(struct ts_walk *walk)
{
	if (!walk->nr_scans && !walk->capped && walk->memory->may_scan)
		walk->capped = !walk->memory->may_scan(walk);
	if (ts_is_starved(walk))
		return false;
	walk->nr_scans++;
	walk->scan.recall = recall;
	/* On x86 a function calls __fentry__ before it has one. */
	walk->scan.callers_have_records = walk->memory->trusted &&
					  walk->abi->isa->record == TS_RECORD_ANYWHERE;
	return true;
}

static void scan_and_keep(struct ts_walk *walk, struct ts_answer *answer, int budget)
{
	const struct ts_scan *scan = &walk->scan;
	struct ts_rule *rule = &answer->rule;
	const struct ts_waypoint *point;
	int spent;

	walk->scan.generated = ts_is_generated(walk, answer->pc);
	spent = ts_scan(&walk->scan, answer->pc, answer->interrupted, budget, rule);
	walk->budget -= spent;
	/* A chain of records goes on when the budget is spent, and that needs time too. */
	charge_frame(walk, walk->frame.linked ? 4 * TS_COST_SCAN : TS_COST_SCAN);
	if (rule->kind == TS_RULE_UNREADABLE || rule->flags & TS_SAW_ABSENT)
		return;
	/* A scan that had a fair budget would get little further in the next sample. */
	if (budget >= FAIR_BUDGET || !(rule->flags & TS_SAW_TOO_LITTLE))
		ts_cache_keep(walk, answer->pc, answer->interrupted, rule, 0);
	for (point = &scan->waypoints[scan->trail]; point != scan->waypoints && walk->budget > 0;
	     point = &scan->waypoints[point->before]) {
		walk->budget -= 2 * TS_COST_CHECK;
		ts_cache_keep(walk, answer->pc + point->offset, point->interrupted, rule,
			      point->offset);
	}
}

/**
 * ts_scan_at_length() - put an answer in the cache, for which a sample had too little budget
 * @walk: a walk with no frame, which does not run in an interrupt
 * @pc: the address
 * @interrupted: as for ts_scan()
 */
void ts_scan_at_length(struct ts_walk *walk, unsigned long pc, bool interrupted)
{
	walk->budget = TS_LONG_SCAN;
	walk->here = (struct ts_answer){ pc, interrupted };
	ts_walk_code(walk);
	if (may_scan(walk))
		scan_and_keep(walk, &walk->here, walk->budget);
}

/* No call has left a return address that leads to a trampoline or to a thread's first frame. */
static bool enters_code(struct ts_walk *walk, unsigned long ra, struct ts_rule *rule)
{
	const struct ts_rule *entered = ts_ask_table(walk, ra, true);

	if (!entered || (entered->kind != TS_RULE_SIGNAL && entered->kind != TS_RULE_ROOT))
		return false;
	*rule = *entered;
	return true;
}

/* Whether the table's @rule needs no second opinion. */
static bool is_firm(const struct ts_walk *walk, const struct ts_rule *rule, bool interrupted)
{
	if (rule->kind != TS_RULE_FRAME)
		return interrupted || rule->kind <= TS_RULE_BOTTOM;
	return interrupted ? !(rule->flags & TS_RULE_UNREAD) :
	       ts_rule_suits_caller(rule, walk->abi);
}

/* A sketch stands in for a scan that has found no likely rule, but not in what may be a leaf. */
static void use_sketch(struct ts_walk *walk, struct ts_answer *answer)
{
	struct ts_rule *rule = &answer->rule;
	const struct ts_rule *sketch;

	if (rule->kind > TS_RULE_FRAME || rule->confidence >= TS_LIKELY ||
	    rule->flags & (TS_RULE_UNWINDING | TS_SAW_STACK_SWITCH | TS_SAW_EXIT) ||
	    (answer->interrupted && !(rule->flags & TS_SAW_CALL)) || walk->budget <= 0)
		return;
	sketch = find_sketch(walk, answer);
	if (!sketch)
		return;
	*rule = *sketch;
	rule->kind = TS_RULE_FRAME;
	answer->witness = TS_BY_TABLE;
}

/* A rule in the table that needed a second opinion stands, unless the scan has done better. */
static void prefer_table(struct ts_walk *walk, struct ts_answer *answer)
{
	struct ts_rule *rule = &answer->rule;
	const struct ts_rule *listed;

	if (rule->confidence == TS_SURE ||
	    (rule->kind > TS_RULE_FRAME && rule->kind != TS_RULE_UNREADABLE) ||
	    (rule->flags & TS_SAW_ABSENT &&
	     ts_region(walk, answer->pc - !answer->interrupted)->flags & TS_REGION_PATCHED))
		return;
	listed = ts_ask_table(walk, answer->pc, answer->interrupted);
	if (listed && (answer->interrupted || listed->ra.loaded || listed->kind != TS_RULE_FRAME)) {
		*rule = *listed;
		rule->confidence = min_t(int, rule->confidence, TS_LIKELY);
	}
	use_sketch(walk, answer);
}

/* Return: whether the table or the cache gives @answer. If not, it is for ts_ask_scan(). */
bool ts_ask(struct ts_walk *walk, unsigned long pc, bool interrupted, struct ts_answer *answer)
{
	unsigned int flags = ts_region(walk, pc - !interrupted)->flags;
	struct ts_rule *rule = &answer->rule;
	const struct ts_rule *listed;

	answer->pc = pc;
	answer->interrupted = interrupted;
	answer->witness = TS_BY_TABLE;
	answer->has_own_record = false;
	if (ts_in_vdso_trampoline(walk, pc, interrupted, rule))
		return true;
	/* A trampoline may be the first thing in its mapping. */
	if (!(flags & TS_REGION_CODE) && !interrupted)
		flags = ts_region(walk, pc)->flags;
	if (!(flags & TS_REGION_CODE)) {
		*rule = (struct ts_rule){ .kind = TS_RULE_UNREADABLE };
		return true;
	}
	listed = ts_ask_table(walk, pc, interrupted);
	if (listed && !(flags & TS_REGION_PATCHED) && is_firm(walk, listed, interrupted)) {
		*rule = *listed;
		return true;
	}
	if (!interrupted && enters_code(walk, pc, rule))
		return true;

	answer->witness = TS_BY_SCAN;
	ts_walk_code(walk);
	charge_frame(walk, TS_COST_STEP);
	if (walk->budget <= -TS_WALK_BUDGET / 4 || !ts_cache_find(walk, pc, interrupted))
		return false;
	*rule = walk->entry.rule;
	prefer_table(walk, answer);
	return true;
}

static int scan_budget(const struct ts_walk *walk)
{
	int share = ts_has_records(walk->abi->isa) ? walk->budget / 2 : walk->budget * 7 / 8;

	/* A walk of the kernel has no later witness. */
	return walk->memory->trusted ? walk->budget : max(share, min(walk->budget, LEAST_BUDGET));
}

/* A function may leave it to its first callee to build its frame. Until then it has none. */
static void check_first_callee(struct ts_walk *walk, struct ts_answer *answer)
{
	struct ts_answer *callee = &walk->next;

	if (!walk->scan.first_callee || !walk->scan.generated ||
	    walk->abi->isa->record != TS_RECORD_AT_TOP ||
	    (answer->rule.kind && answer->rule.sp.base != TS_REG_FP))
		return;
	if (!ts_ask(walk, walk->scan.first_callee, true, callee)) {
		callee->rule.flags = 0;
		if (may_scan(walk))
			scan_and_keep(walk, callee, scan_budget(walk));
	}
	callee->pc = 0;
	if (callee->rule.flags & TS_RULE_BARE_CALLER) {
		answer->rule = ts_rule_at_entry(walk->abi);
		ts_cache_note(walk, answer->pc, TS_OF_INTERRUPTED, &answer->rule);
	}
}

/* Complete @answer by a scan, which is brief if the frame can do without a rule. */
void ts_ask_scan(struct ts_walk *walk, struct ts_answer *answer)
{
	const bool brief = answer->has_own_record;
	const bool sketched = !answer->interrupted && find_sketch(walk, answer);

	answer->rule = (struct ts_rule){ .flags = TS_SAW_TOO_LITTLE };
	if (!(sketched && ts_takes_sketches(walk)) && may_scan(walk)) {
		scan_and_keep(walk, answer,
			      brief ? BRIEF_BUDGET : sketched ? FAIR_BUDGET : scan_budget(walk));
		check_first_callee(walk, answer);
		if (answer->rule.flags & TS_SAW_TOO_LITTLE && !brief && !sketched)
			wish(walk, answer->pc,
			     answer->interrupted ? TS_WISH_SCAN_INTERRUPTED : TS_WISH_SCAN);
	}
	prefer_table(walk, answer);
}

/* Return: the answer for the return address @ra, until the next call. */
const struct ts_answer *ts_ask_return(struct ts_walk *walk, unsigned long ra)
{
	if (ra != walk->next.pc && !ts_ask(walk, ra, false, &walk->next))
		ts_ask_scan(walk, &walk->next);
	return &walk->next;
}

/* Return: the call that ends at @ra, until the next question, or NULL. */
const struct ts_insn *ts_ask_call(struct ts_walk *walk, unsigned long ra)
{
	const struct ts_insn *call;
	int cost = 0;

	ts_walk_code(walk);
	call = ts_scan_call(&walk->scan, ra, &cost);
	walk->budget -= cost;
	return call;
}

/* Return: as for ts_scan_prologue(), until the next question, or NULL for none. */
const struct ts_rule *ts_ask_prologue(struct ts_walk *walk, unsigned long entry)
{
	struct ts_rule *rule = &walk->scan.next;
	int spent;

	ts_walk_code(walk);
	if (!may_scan(walk))
		return NULL;
	spent = ts_scan_prologue(&walk->scan, entry, PROLOGUE_BUDGET, rule);
	walk->budget -= spent;
	return rule->kind ? rule : NULL;
}

/* Return: as for ts_scan_dispatcher(), until the next question, or NULL for none. */
const struct ts_rule *ts_ask_dispatcher(struct ts_walk *walk, unsigned long entry)
{
	struct ts_rule *rule = &walk->scan.next;
	int budget = min(walk->budget, DISPATCHER_BUDGET);

	ts_walk_code(walk);
	if (ts_cache_find(walk, entry, TS_OF_DISPATCHER))
		return walk->entry.rule.kind ? &walk->entry.rule : NULL;
	if (!may_scan(walk))
		return NULL;
	walk->budget -= ts_scan_dispatcher(&walk->scan, entry, budget, rule);
	if (rule->kind || budget == DISPATCHER_BUDGET || walk->scan.ex.code.budget > 0)
		ts_cache_note(walk, entry, TS_OF_DISPATCHER, rule);
	return rule->kind ? rule : NULL;
}
