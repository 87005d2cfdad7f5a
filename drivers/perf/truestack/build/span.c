// SPDX-License-Identifier: GPL-2.0
/*
 * Analysis of code that has no CFI: finding where to start following it.
 *
 * The first sweep tries each gap as the entry of a function. What is then left has
 * no known branch to it: the cases of a switch, landing pads and cold parts. The
 * second sweep enters those in the state that a scan finds, or else in that of the
 * nearest switch or call.
 */
#include "build/builder.h"

#define GAP_BUDGET	(TS_LONG_SCAN / 10)
#define MAX_PASSES	2

/* What a sweep has passed: the rules of the last switch and call, and the last mode. */
struct sweep {
	unsigned int switch_id;
	unsigned int site_id;
	unsigned long mode;
};

/* The recall() of the builder's scans. */
static bool recall(struct ts_scan *scan, unsigned long pc, bool interrupted, struct ts_rule *rule)
{
	struct ts_builder *b = container_of(scan, struct ts_builder, scan);
	const u16 *note = interrupted ? ts_note(b, pc) : NULL;

	if (note)
		*rule = b->rows.by_id[*note & TS_NOTE_ID];
	return note && rule->kind == TS_RULE_FRAME;
}

/* Give @id to those of @len bytes from @pc that have none. */
static void note_unseen(struct ts_builder *b, unsigned long pc, unsigned int len, unsigned int id)
{
	u16 *note = ts_note(b, pc), *end = min(note + len, b->span.notes + b->span.size);

	for (; note < end && !(*note & TS_NOTE_ID); note++)
		*note |= id;
}

/* Return: whether the code at @pc has been given rules from @first on, with @least to show. */
static bool try_rule(struct ts_builder *b, unsigned long pc, const struct ts_rule *first,
		     enum ts_outcome least)
{
	enum ts_outcome outcome = ts_follow_function(b, pc, first, true);

	if (outcome == TS_CONTRADICTED || outcome < least) {
		ts_undo_function(&b->span);
		return false;
	}
	if (outcome == TS_CONFIRMED)
		ts_keep_function(b);
	return true;
}

/* A coroutine's first function returns to code that follows padding, and has no way out. */
static void check_bottom(struct ts_builder *b, unsigned long pc)
{
	u16 *note = ts_note(b, pc);
	struct ts_rule rule;

	if (!note || note == b->span.notes || note[-1] & TS_NOTE_SITE)
		return;
	ts_builder_scan(b, pc, false, GAP_BUDGET, &rule);
	if (rule.kind == TS_RULE_BOTTOM && !(rule.flags & TS_SAW_ABSENT))
		note[-1] = (note[-1] & ~TS_NOTE_ID) | ts_rule_id(&b->rows, &rule);
}

static void enter_known(struct ts_builder *b, unsigned long pc)
{
	ts_follow_function(b, pc, &b->rows.by_id[TS_ID_ENTRY], false);
	ts_keep_function(b);
}

/* The idioms hold at single instructions. Return: whether that at @pc is one. */
static bool enter_idiom(struct ts_builder *b, unsigned long pc, unsigned int len)
{
	struct ts_rule rule, next;

	if (!ts_scan_idiom(&b->scan.ex.code, pc, true, &rule) || rule.flags)
		return false;
	/* A trampoline's idiom also holds just past its end, where other code may be. */
	if (rule.kind == TS_RULE_SIGNAL && !ts_scan_idiom(&b->scan.ex.code, pc + len, true, &next))
		return false;
	note_unseen(b, pc, len, ts_rule_id(&b->rows, &rule));
	return true;
}

static bool enter_function(struct ts_builder *b, unsigned long pc, const struct sweep *sweep)
{
	if (!(*ts_note(b, pc) & TS_NOTE_CALLED))
		return try_rule(b, pc, &b->rows.by_id[TS_ID_ENTRY], TS_CONFIRMED);
	enter_known(b, pc);
	return true;
}

static bool try_guess(struct ts_builder *b, unsigned long pc, unsigned int id)
{
	struct ts_rule rule = b->rows.by_id[id];

	rule.confidence = TS_LIKELY;
	return rule.kind == TS_RULE_FRAME && try_rule(b, pc, &rule, TS_UNPROVEN);
}

static bool enter_gap(struct ts_builder *b, unsigned long pc, const struct sweep *sweep)
{
	struct ts_rule rule;

	ts_builder_scan(b, pc, true, GAP_BUDGET, &rule);
	if (rule.flags & (TS_RULE_UNWINDING | TS_SAW_STACK_SWITCH))
		return false;
	if ((rule.kind == TS_RULE_ROOT || rule.confidence == TS_SURE) &&
	    try_rule(b, pc, &rule, TS_UNPROVEN))
		return true;
	if (rule.confidence == TS_LIKELY && try_rule(b, pc, &rule, TS_CONFIRMED))
		return true;
	if (rule.flags & TS_SAW_NO_RETURN)
		check_bottom(b, pc);
	return (b->outline.abi->args_on_stack && try_guess(b, pc, sweep->switch_id)) ||
	       try_guess(b, pc, sweep->site_id) || try_guess(b, pc, sweep->switch_id) ||
	       try_guess(b, pc, TS_ID_ENTRY);
}

/* Return: the end of the straight run of code at @pc, or any note before that. */
static unsigned long end_of_run(struct ts_builder *b, unsigned long pc)
{
	struct ts_insn *insn = &b->span.insn;
	const u16 *note;

	do {
		b->budget -= TS_COST_DECODE;
		if (!ts_decode(&b->scan.ex.code, pc, insn))
			return round_up(pc + 1, TS_CODE_LINE);
		pc += insn->len;
		note = ts_note(b, pc);
	} while (insn->flow <= TS_FLOW_BRANCH && note && !(*note & (TS_NOTE_ID | TS_NOTE_CALLED)));
	return pc;
}

static unsigned long mode_at(struct ts_builder *b, unsigned long addr)
{
	const struct ts_isa *isa = b->outline.abi->isa;
	u16 note = *ts_note(b, addr);

	if (note & TS_NOTE_CALLED)
		return note & TS_NOTE_OTHER_MODE ? isa->mode_bits : 0;
	return isa->guess_mode ? isa->guess_mode(&b->scan.ex.code, addr) : 0;
}

/* Return: the next address from @addr on that has no rule, or the end of the span. */
static unsigned long next_gap(struct ts_builder *b, unsigned long addr, struct sweep *sweep)
{
	const unsigned long align = BIT(b->outline.abi->isa->align_shift);
	const struct ts_span *span = &b->span;
	const u16 *note = span->notes + (addr - span->start), *end = span->notes + span->size;
	const struct ts_rule *rule;

	for (; note < end; note++) {
		if (!(*note & TS_NOTE_ID) && IS_ALIGNED(span->start + (note - span->notes), align))
			break;
		if (likely(!(*note & TS_NOTE_SITE)))
			continue;
		sweep->site_id = *note & TS_NOTE_ID;
		if (*note & TS_NOTE_DEAD_END)
			sweep->switch_id = sweep->site_id;
		rule = &b->rows.by_id[sweep->site_id];
		sweep->mode = rule->flags & TS_RULE_OTHER_MODE ? b->outline.abi->isa->mode_bits : 0;
	}
	return span->start + (note - span->notes);
}

static void sweep_gaps(struct ts_builder *b, bool entries)
{
	const unsigned long mode_bits = b->outline.abi->isa->mode_bits;
	struct ts_span *span = &b->span;
	unsigned long addr = span->start, pc, end = span->start + span->size;
	struct ts_insn *insn = &span->insn;
	struct sweep sweep = {};

	while (b->budget > 0 && addr < end && (addr = next_gap(b, addr, &sweep)) < end) {
		pc = addr | (entries ? mode_at(b, addr) : sweep.mode);
		b->budget -= TS_COST_DECODE;
		if (!ts_decode(&b->scan.ex.code, pc, insn)) {
			addr = round_up(addr + 1, TS_CODE_LINE);
		} else if (!(*ts_note(b, pc) & TS_NOTE_CALLED) &&
			   ((insn->flags & TS_INSN_PADDING && insn->flow == TS_FLOW_NEXT) ||
			    (insn->flow == TS_FLOW_STOP && !(insn->flags & TS_INSN_SYSCALL)))) {
			note_unseen(b, pc, insn->len, TS_ID_FILLER);
			addr += insn->len;
		} else if (enter_idiom(b, pc, insn->len) ||
			   (entries ? enter_function : enter_gap)(b, pc, &sweep)) {
			addr++;
		} else {
			addr = end_of_run(b, pc) & ~mode_bits;
		}
		ts_builder_charge(b);
	}
}

/* A process's first function has no caller. A library's entry point may be any function. */
static void enter_start(struct ts_builder *b)
{
	const struct ts_rule root = { .kind = TS_RULE_ROOT };
	unsigned long entry = b->layout.entry;

	if (entry && ts_note(b, entry) && !(*ts_note(b, entry) & (TS_NOTE_ID | TS_NOTE_CALLED)))
		try_rule(b, entry, &root, TS_UNPROVEN);
}

/* Start again, from the entries that calls have pointed out. */
static void enter_called(struct ts_builder *b)
{
	struct ts_span *span = &b->span;
	unsigned long i;

	for (i = 0; i < span->size; i++)
		span->notes[i] &= TS_NOTE_CALLED | TS_NOTE_OTHER_MODE;
	for (i = 0; i < span->size && b->budget > 0; i++)
		if ((span->notes[i] & (TS_NOTE_CALLED | TS_NOTE_ID)) == TS_NOTE_CALLED)
			enter_known(b, (span->start + i) | mode_at(b, span->start + i));
}

static void add_rows(struct ts_builder *b, unsigned int unseen)
{
	const struct ts_span *span = &b->span;
	unsigned int id, before = TS_MAX_IDS;
	unsigned long i;

	for (i = 0; i < span->size; i++) {
		id = span->notes[i] & TS_NOTE_ID;
		/* A function may begin with padding, and so it keeps the rule of a return. */
		if (likely(id == before) || (id == TS_ID_FILLER && before == TS_ID_ENTRY))
			continue;
		ts_add_row(&b->rows, span->start + i, id ?: unseen);
		before = id;
	}
}

/**
 * ts_analyse() - add rows for some code, by following it
 * @b: the builder
 * @start: the first address
 * @end: the end
 * @at_entry: a function is known to begin at @start
 *
 * Return: false, and no rows, if some of the code is not at hand.
 */
bool ts_analyse(struct ts_builder *b, unsigned long start, unsigned long end, bool at_entry)
{
	struct ts_span *span = &b->span;
	unsigned int pass;

	span->start = start;
	span->size = end - start;
	if (span->size > span->room) {
		ts_free(span->notes);
		span->room = max(span->size, 1024UL);
		span->notes = ts_alloc(span->room * sizeof(*span->notes));
		if (!span->notes) {
			span->room = 0;
			b->error = -ENOMEM;
			return true;
		}
	}
	memset(span->notes, 0, span->size * sizeof(*span->notes));
	b->lacks_code = false;
	b->scan.recall = recall;
	ts_builder_code(b);
	if (at_entry)
		*span->notes = TS_NOTE_CALLED | (mode_at(b, start) ? TS_NOTE_OTHER_MODE : 0);

	for (pass = 0, span->misled = true; pass < MAX_PASSES && span->misled; pass++) {
		if (pass)
			enter_called(b);
		span->misled = false;
		enter_start(b);
		sweep_gaps(b, true);
		sweep_gaps(b, false);
		span->misled &= !b->lacks_code;
	}
	b->scan.recall = NULL;
	b->budget -= span->size / 16;
	if (!b->lacks_code)
		add_rows(b, TS_ID_NONE);
	return !b->lacks_code;
}
