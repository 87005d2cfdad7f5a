// SPDX-License-Identifier: GPL-2.0
/*
 * Getting the answer to a question about code: from the store if one holds
 * there, or else by a scan, which is kept as widely as it is true.
 */
#include "walk/parts.h"

/* Checking more lines than this to learn that nothing is known would not pay. */
#define FEW_LINES	8
/* %TS_FOR_A_WHILE is this power of two times as long as %TS_FOR_NOW. */
#define WHILE_SHIFT	4

static struct ts_walk *walk_of(struct ts_scan *scan)
{
	return container_of(scan, struct ts_walk, scan);
}

static void start_reading(struct ts_walk *walk)
{
	struct ts_reading *reading = &walk->reading;

	reading->entry.digest = 0;
	reading->entry.footprint = (struct ts_footprint){};
	reading->foreign = false;
	reading->passing = false;
	reading->missed = 0;
	reading->untracked = false;
	reading->by_seal = false;
}

static bool read_line(struct ts_walk *walk, unsigned long addr, u8 *line)
{
	struct ts_reading *reading = &walk->reading;
	const struct ts_region *region = &reading->home;
	const struct ts_probe *probe = &walk->probe;

	if (unlikely(!ts_region_holds(region, addr))) {
		region = ts_region(walk, addr);
		if (!(region->flags & TS_REGION_CODE))
			return false;
		reading->foreign = true;
	}
	if (unlikely(!walk->memory->read_code(walk, region, addr, line))) {
		walk->scan.ex.code.budget -= TS_COST_FAULT;
		reading->passing |= region != &reading->home || !(region->flags & TS_REGION_COMMON);
		reading->missed = reading->missed ?: (long)(addr - reading->line) / TS_CODE_LINE;
		return false;
	}
	/* Show the bytes that the probe being handled has replaced. */
	if (unlikely(probe->len) && probe->addr - addr <= TS_CODE_LINE - probe->len)
		memcpy(line + (probe->addr - addr), probe->bytes, probe->len);
	return true;
}

/* Add lines, counted from that of the pc, to @digest. Return: false if one is unreadable. */
static bool digest_lines(struct ts_walk *walk, long first, unsigned int nr, u64 *digest)
{
	struct ts_reading *reading = &walk->reading;

	for (; nr; nr--, first++) {
		walk->budget -= TS_COST_LINE;
		if (walk->budget < -TS_RESERVE ||
		    !read_line(walk, reading->line + first * TS_CODE_LINE, reading->spare))
			return false;
		*digest += ts_line_digest(first, reading->spare);
	}
	return true;
}

/* The footprint cannot hold what has been read. A seal can stand for its own region's part. */
static void overflow(struct ts_reading *reading)
{
	reading->entry.digest = 0;
	reading->entry.footprint = (struct ts_footprint){};
	reading->by_seal = reading->home.seal;
	reading->untracked = reading->foreign || !reading->by_seal;
}

/* The digest is of the very bytes that the scan gets, which another thread may be changing. */
static bool read_for_scan(struct ts_code *code, unsigned long addr, u8 *bytes)
{
	struct ts_walk *walk = container_of(code, struct ts_walk, scan.ex.code);
	struct ts_reading *reading = &walk->reading;
	long line = (long)(addr - reading->line) / TS_CODE_LINE, first;
	int nr;

	if (!read_line(walk, addr, bytes))
		return false;
	if (reading->untracked || (reading->by_seal && ts_region_holds(&reading->home, addr)))
		return true;
	nr = ts_footprint_add(&reading->entry.footprint, line, &first);
	if (nr > 0)
		reading->entry.digest += ts_line_digest(line, bytes);
	if (nr < 0 || (nr > 1 && !digest_lines(walk, first + (first == line), nr - 1,
					       &reading->entry.digest)))
		overflow(reading);
	return true;
}

static unsigned long read_slot(struct ts_scan *scan, unsigned long addr)
{
	struct ts_walk *walk = walk_of(scan);

	walk->reading.passing = true;
	return ts_read_pointer(walk, addr);
}

/* What a question adds to the key of its address. */
static u64 subject(const struct ts_question *question)
{
	u64 bits = question->method | question->interrupted << 2 | question->kept << 3;
	const struct ts_rule *ahead = question->ahead;

	if (ahead)
		bits |= (u64)ahead->flags << 16 | (u64)(u8)ahead->bias << 32 |
			(u64)ahead->confidence << 40;
	return ts_mix(bits, question->method == TS_PROOF ? question->entry - question->pc : 0);
}

static u64 line_key(u64 seal, const struct ts_question *question)
{
	return seal + round_down(question->pc, TS_CODE_LINE) + subject(question);
}

static bool find_line(struct ts_walk *walk, u64 seal, const struct ts_question *question,
		      struct ts_rule *rule)
{
	return ts_find_line(walk->rules, line_key(seal, question),
			    BIT_ULL(question->pc % TS_CODE_LINE), rule);
}

static bool is_for_plain_table(const struct ts_question *question)
{
	return question->method == TS_FORWARD && !question->interrupted &&
	       question->kept == TS_REG_FP;
}

static bool find_sealed(struct ts_walk *walk, u64 seal, const struct ts_question *question,
			struct ts_rule *rule)
{
	bool has_word;
	u64 plain;

	if (!is_for_plain_table(question))
		return find_line(walk, seal, question, rule);
	has_word = ts_find_plain(walk->rules, seal + question->pc, &plain);
	if (has_word && !(plain & TS_PLAIN_ELSEWHERE)) {
		ts_plain_unpack(plain, rule);
		return true;
	}
	if (!find_line(walk, seal, question, rule))
		return false;
	if (!has_word && rule->kind <= TS_RULE_BOTTOM)
		ts_keep_plain(walk->rules, seal + question->pc, ts_plain_word(rule, walk->abi));
	return true;
}

static bool recall(struct ts_scan *scan, unsigned long pc, bool interrupted, struct ts_rule *rule)
{
	const struct ts_question question = {
		.pc = pc, .kept = scan->ex.machine.kept, .interrupted = interrupted
	};
	struct ts_walk *walk = walk_of(scan);
	struct ts_reading *reading = &walk->reading;
	u64 seal = reading->home.seal, plain;

	if (!ts_region_holds(&reading->home, pc))
		return false;
	if (is_for_plain_table(&question)) {
		if (!ts_find_plain(walk->rules, seal + pc, &plain))
			return false;
		if (!(plain & TS_PLAIN_ELSEWHERE))
			ts_plain_unpack(plain, rule);
		else if (!find_line(walk, seal, &question, rule))
			return false;
	} else if (!find_line(walk, seal, &question, rule)) {
		return false;
	}
	reading->by_seal = true;
	return true;
}

static void keep_sealed(struct ts_walk *walk, const struct ts_question *question, u64 covers,
			const struct ts_rule *rule)
{
	u64 seal = walk->reading.home.seal, plain = TS_PLAIN_ELSEWHERE;

	if (is_for_plain_table(question) && rule->kind <= TS_RULE_BOTTOM) {
		plain = ts_plain_word(rule, walk->abi);
		ts_keep_plain(walk->rules, seal + question->pc, plain);
	}
	if (plain & TS_PLAIN_ELSEWHERE)
		ts_keep_line(walk->rules, line_key(seal, question), covers, rule);
}

static void keep_waypoints(struct ts_walk *walk, const struct ts_rule *rule)
{
	struct ts_question question = { .kept = TS_REG_FP };
	const struct ts_scan *scan = &walk->scan;
	unsigned int i;

	for (i = scan->trail; i; i = scan->waypoints[i].before) {
		question.pc = scan->pc + scan->waypoints[i].offset;
		question.interrupted = scan->waypoints[i].interrupted;
		keep_sealed(walk, &question, BIT_ULL(question.pc % TS_CODE_LINE), rule);
	}
}

static u64 checked_key(const struct ts_walk *walk, const struct ts_question *question)
{
	return walk->reading.home.id + question->pc + subject(question);
}

static u64 scope_digest(const struct ts_walk *walk, unsigned int scope)
{
	const struct ts_reading *reading = &walk->reading;

	return (scope & TS_FOR_ADDRESS ? ts_mix(reading->line, 0) : 0) +
	       (scope & TS_FOR_SEAL ? ts_mix(reading->home.seal + reading->line, 1) : 0) +
	       (scope & TS_FOR_A_WHILE ? ts_mix(walk->period >> WHILE_SHIFT, 2) : 0) +
	       (scope & TS_FOR_NOW ? ts_mix(walk->process, walk->period) : 0);
}

static bool find_checked(struct ts_walk *walk, const struct ts_question *question,
			 struct ts_rule *rule)
{
	struct ts_reading *reading = &walk->reading;
	const struct ts_footprint *footprint = &reading->entry.footprint;
	unsigned int i;
	u64 digest;

	if (!ts_find_checked(walk->rules, checked_key(walk, question), &reading->entry))
		return false;
	reading->foreign = false;
	digest = scope_digest(walk, footprint->scope);
	for (i = 0; i < TS_MAX_SPANS && footprint->lines[i]; i++)
		if (!digest_lines(walk, footprint->first[i], footprint->lines[i], &digest))
			return false;
	if (digest != reading->entry.digest ||
	    (footprint->absent && digest_lines(walk, footprint->absent, 1, &digest)))
		return false;
	*rule = reading->entry.rule;
	if (reading->home.seal && !reading->foreign && !footprint->scope)
		keep_sealed(walk, question, BIT_ULL(question->pc % TS_CODE_LINE), rule);
	return true;
}

static unsigned int count_lines(const struct ts_footprint *footprint)
{
	unsigned int i, nr = 0;

	for (i = 0; i < TS_MAX_SPANS; i++)
		nr += footprint->lines[i];
	return nr;
}

/*
 * An answer of "nothing" puts no frame in a chain, so it may outlive its code
 * for a while. That keeps code which defeats analysis from being read again and
 * again.
 */
static void keep_checked(struct ts_walk *walk, const struct ts_question *question,
			 unsigned int scope, const struct ts_rule *rule)
{
	struct ts_reading *reading = &walk->reading;
	struct ts_checked_entry *entry = &reading->entry;
	s32 missed = scope & (TS_FOR_NOW | TS_FOR_A_WHILE) ? reading->missed : 0;

	if (rule->kind == TS_RULE_NONE &&
	    (reading->untracked || count_lines(&entry->footprint) > FEW_LINES)) {
		start_reading(walk);
		if (!read_for_scan(&walk->scan.ex.code, reading->line, reading->spare))
			return;
		scope |= TS_FOR_NOW;
	}
	if (reading->untracked)
		return;
	if (reading->by_seal)
		scope |= TS_FOR_SEAL;
	entry->rule = *rule;
	entry->footprint.absent = missed;
	entry->footprint.scope = scope;
	entry->digest += scope_digest(walk, scope);
	ts_keep_checked(walk->rules, checked_key(walk, question), entry);
}

/* Return: the TS_FOR_* of the latest scan's answer. */
static unsigned int scope_of(const struct ts_walk *walk, const struct ts_question *question,
			     const struct ts_rule *rule)
{
	unsigned int scope = walk->scan.ex.code.absolute ? TS_FOR_ADDRESS : 0;

	if (rule->confidence == TS_SURE && question->method == TS_FORWARD)
		return scope;
	return scope | (walk->reading.passing ? TS_FOR_NOW :
			walk->reading.missed  ? TS_FOR_A_WHILE :
						0);
}

static void prepare_scan(struct ts_walk *walk)
{
	struct ts_scan *scan = &walk->scan;

	scan->read_slot = read_slot;
	scan->recall = walk->reading.home.seal ? recall : NULL;
	scan->ex.code.read = read_for_scan;
	scan->ex.code.abi = walk->abi;
	start_reading(walk);
	walk->reading.by_seal = walk->reading.home.flags & TS_REGION_COMMON;
}

static int scan_budget(struct ts_walk *walk)
{
	if (!walk->nr_scans && !walk->capped && walk->memory->may_scan)
		walk->capped = !walk->memory->may_scan(walk);
	if (ts_is_starved(walk))
		return 0;
	walk->nr_scans++;
	return walk->budget;
}

static void scan_and_keep(struct ts_walk *walk, const struct ts_question *question,
			  struct ts_rule *rule)
{
	const struct ts_reading *reading = &walk->reading;
	unsigned int scope;

	prepare_scan(walk);
	walk->budget -= ts_scan(&walk->scan, question, scan_budget(walk), rule);
	if (rule->kind == TS_RULE_UNREADABLE || rule->flags & TS_SAW_TOO_LITTLE)
		return;

	if (reading->missed && rule->confidence != TS_SURE)
		rule->flags |= TS_SAW_ABSENT;
	scope = scope_of(walk, question, rule);
	if (reading->home.seal && !reading->foreign && !scope) {
		keep_sealed(walk, question, walk->scan.covers, rule);
		keep_waypoints(walk, rule);
		/* Otherwise other processes, which have other seals, can use it too. */
		if (reading->by_seal)
			return;
	} else if (reading->untracked && rule->confidence == TS_DOUBTFUL) {
		*rule = (struct ts_rule){ .flags = rule->flags & TS_SAW_ANY };
	}
	keep_checked(walk, question, scope, rule);
}

static void set_home(struct ts_walk *walk, const struct ts_region *region, unsigned long pc)
{
	walk->reading.home = *region;
	walk->reading.line = round_down(pc, TS_CODE_LINE);
}

void ts_ask(struct ts_walk *walk, const struct ts_question *question, struct ts_rule *rule)
{
	const struct ts_region *region = ts_region(walk, question->pc);

	if (region->seal && find_sealed(walk, region->seal, question, rule))
		return;
	if (!(region->flags & TS_REGION_CODE)) {
		/* A proof needs no code at the pc, if that is where its call leads. */
		if (question->method == TS_PROOF && question->entry == question->pc)
			*rule = ts_rule_at_entry(walk->abi, question->kept);
		else
			*rule = (struct ts_rule){ .kind = TS_RULE_UNREADABLE };
		return;
	}
	set_home(walk, region, question->pc);
	walk->budget -= TS_COST_ASK;
	if (!find_checked(walk, question, rule))
		scan_and_keep(walk, question, rule);
}

/* Return: what %TS_FORWARD says about the return address @ra, until the next call. */
const struct ts_rule *ts_ask_return(struct ts_walk *walk, unsigned long ra)
{
	const struct ts_question question = { .pc = ra, .kept = TS_REG_FP };

	if (ra != walk->asked && !ts_in_vdso_trampoline(walk, ra, false, &walk->answer))
		ts_ask(walk, &question, &walk->answer);
	walk->asked = ra;
	return &walk->answer;
}

/* Ask about the current frame. All but %TS_FORWARD need its answer in @walk->ahead. */
void ts_ask_frame(struct ts_walk *walk, enum ts_method method, unsigned long entry,
		  struct ts_rule *rule)
{
	const struct ts_question question = {
		.pc = walk->frame.pc,
		.entry = entry,
		.ahead = method == TS_FORWARD ? NULL : &walk->ahead.rule,
		.method = method,
		.kept = TS_REG_FP,
		.interrupted = walk->frame.interrupted,
	};

	if (method == TS_FORWARD && !question.interrupted)
		*rule = *ts_ask_return(walk, question.pc);
	else if (method != TS_FORWARD || !ts_in_vdso_trampoline(walk, question.pc, true, rule))
		ts_ask(walk, &question, rule);
}

/* Return: the word for the interrupted frame, if the store has a sure and sealed rule. */
u64 ts_recall_first(struct ts_walk *walk, u64 seal)
{
	const struct ts_question question = {
		.pc = walk->frame.pc, .kept = TS_REG_FP, .interrupted = true
	};
	struct ts_rule rule;

	if (!find_line(walk, seal, &question, &rule) || rule.flags || rule.confidence != TS_SURE)
		return TS_PLAIN_ELSEWHERE;
	return ts_plain_pack(&rule, walk->abi);
}

/* Return: the call that ends at @ra, until the next question, or NULL. */
const struct ts_insn *ts_ask_call(struct ts_walk *walk, unsigned long ra)
{
	const struct ts_insn *call;
	int cost = 0;

	if (!ts_is_code(walk, ra))
		return NULL;
	set_home(walk, ts_region(walk, ra), ra);
	prepare_scan(walk);
	walk->reading.untracked = true;
	call = ts_scan_call(&walk->scan, ra, &cost);
	walk->budget -= cost;
	return call;
}

/*
 * The stack has settled which rule holds at the current return address. Only
 * this process may rely on that, and only while its code is sealed.
 */
void ts_keep_verdict(struct ts_walk *walk, const struct ts_witness *witness)
{
	u64 seal = ts_region(walk, walk->frame.pc)->seal;
	u64 plain = ts_plain_pack(&witness->rule, walk->abi);

	if (seal && plain != TS_PLAIN_ELSEWHERE)
		ts_keep_plain(walk->rules, ts_verdict_key(walk, seal + walk->frame.pc),
			      plain | (witness->caller.doubted ? TS_PLAIN_NO_RETURN : 0));
}
