// SPDX-License-Identifier: GPL-2.0
/*
 * Following code: carry the state along every branch from one instruction, and
 * require it to agree where paths join.
 *
 * A call is taken to return. If it does not, the path runs on into other code with a
 * frame that is too large, and comes to a contradiction. Paths run depth first, so all
 * that has been noted since the call rests on it, and is taken back.
 */
#include "build/builder.h"

#define MAX_REVISIONS	256
/* Instructions in which a prologue may still be preparing a large frame in scratch registers. */
#define PROLOGUE_LENGTH	24
#define CLONE_BUDGET	400
/* Bytes that a jump within the first frame of a thread can cover. */
#define ROOT_REACH	64
#define COST_PATH	8
/* What one instruction can add to the log. */
#define LOG_RESERVE	8

static const struct ts_abi *abi_of(const struct ts_builder *b)
{
	return b->outline.abi;
}

static bool is_seen(u16 note)
{
	return (note & TS_NOTE_ID) > TS_ID_FILLER;
}

static __always_inline void log_notes(struct ts_span *span, u32 start, u32 end)
{
	struct ts_range *last = &span->log[span->at.nr_logged];

	if (start <= last->end && start >= last->start)
		last->end = max(last->end, end);
	else if (span->at.nr_logged < TS_MAX_LOGGED - 2)
		span->log[++span->at.nr_logged] = (struct ts_range){ start, end };
}

/* Put @value, an id and flags, in up to @len notes. The flags go only in the first. */
static __always_inline void write_notes(struct ts_span *span, u16 *note, unsigned long len,
					unsigned int value)
{
	u32 start = note - span->notes, end = min(start + len, span->size);
	const u16 *stop = span->notes + end;

	*note = (*note & ~TS_NOTE_ID) | value;
	while (++note < stop)
		*note = (*note & TS_NOTE_ENTRY) | (value & TS_NOTE_ID);
	log_notes(span, start, end);
}

/* Take back what has been done since @point. */
static void go_back(struct ts_builder *b, const struct ts_checkpoint *point)
{
	struct ts_span *span = &b->span;
	const struct ts_range *range;
	u32 i;

	for (; span->at.nr_logged > point->nr_logged; span->at.nr_logged--) {
		range = &span->log[span->at.nr_logged];
		for (i = range->start; i < range->end; i++)
			span->notes[i] &= TS_NOTE_ENTRY;
		b->budget -= (range->end - range->start) / 8;
	}
	span->at = *point;
}

/* Start a range in the log, so that what follows can be taken back alone. */
static void split_log(struct ts_span *span)
{
	span->log[++span->at.nr_logged] = (struct ts_range){ U32_MAX };
}

/* Note that a function starts at @pc. Any other rule that it has been given is wrong. */
void ts_note_entry(struct ts_builder *b, unsigned long pc)
{
	const unsigned long mode = pc & abi_of(b)->isa->mode_bits;
	u16 *note = ts_note(b, pc);
	const struct ts_rule *rule = ts_noted_rule(b, note);

	if (rule->kind == TS_RULE_FRAME && (!ts_same_frame(rule, &b->rows.by_id[TS_ID_ENTRY]) ||
					    !(rule->flags & TS_RULE_OTHER_MODE) != !mode))
		*note = 0;
	*note |= TS_NOTE_ENTRY;
	note[mode] |= TS_NOTE_ENTRY;
}

/* Make final what has been noted so far, and the entries that calls have pointed out. */
static void commit(struct ts_builder *b)
{
	struct ts_span *span = &b->span;
	unsigned int i;

	while (span->at.nr_calls) {
		const struct ts_passed_call *call = &span->calls[span->at.nr_calls--];

		if (call->callee < span->size)
			ts_note_entry(b, span->start + call->callee);
	}
	for (i = 0; i < span->at.nr_pending; i++)
		span->pending[i].call = 0;
	span->path.call = 0;
	span->at.nr_logged = 0;
}

static void note_prologue(struct ts_span *span)
{
	span->has_prologue = span->from_entry;
	if (span->from_entry)
		span->at.outcome = max_t(u8, span->at.outcome, TS_PLAUSIBLE);
}

/* Give the current path the rule that its state has. */
static void update_rule(struct ts_builder *b)
{
	struct ts_span *span = &b->span;
	struct ts_state *path = &span->path;
	struct ts_rule rule;

	ts_state_to_rule(path, abi_of(b), &rule);
	path->flags &= ~TS_STATE_LAGS;
	if (rule.kind == TS_RULE_FRAME && path->pc & abi_of(b)->isa->mode_bits)
		rule.flags |= TS_RULE_OTHER_MODE;
	path->id = ts_rule_id(&b->rows, &rule);
	path->watched = abi_of(b)->isa->watched | ts_state_depends_on(abi_of(b), &rule);
	b->budget -= TS_COST_DECODE;
	/* Only a prologue saves the link register, or bases the frame on another register. */
	if (!span->has_prologue && rule.ra.loaded && ts_rule_suits_caller(&rule, abi_of(b)) &&
	    (!ts_call_bytes(abi_of(b)) || rule.sp.base != TS_REG_SP))
		note_prologue(span);
}

static const struct ts_rule *rule_of_path(const struct ts_builder *b)
{
	return &b->rows.by_id[b->span.path.id];
}

/* The path has come to a return or to known code, with the right frame. Its calls do return. */
static void confirm(struct ts_span *span)
{
	unsigned int call;

	span->at.outcome = TS_CONFIRMED;
	for (call = span->path.call; call && !span->calls[call].returns;
	     call = span->calls[call].before)
		span->calls[call].returns = true;
}

static bool rests_on_call(const struct ts_span *span)
{
	return span->path.call && !span->calls[span->path.call].returns;
}

/* Any code that has no frame bears out the rule of an entry, so that also needs a prologue. */
static bool is_trusted(const struct ts_span *span)
{
	return !span->tentative ||
	       (span->at.outcome == TS_CONFIRMED && span->from_entry == span->has_prologue);
}

/*
 * The path cannot be right, and ends. Blame the last call that has left the stack pointer
 * at @sp or above, since the code after it has not given any of that stack back.
 */
static void contradict(struct ts_builder *b, struct ts_value sp)
{
	struct ts_span *span = &b->span;
	const struct ts_passed_call *call = &span->calls[span->path.call];

	ts_trace("build: contradiction", span->path.pc);
	span->ended = true;
	if (!rests_on_call(span)) {
		span->refuted |= span->tentative && !span->path.call;
		return;
	}
	while (sp.base == TS_BASE_CFA &&
	       (call->sp.base != sp.base || call->sp.offset < sp.offset) &&
	       call->before && !span->calls[call->before].returns) {
		call = &span->calls[call->before];
		b->budget--;
	}
	span->blamed = true;
	go_back(b, &call->point);
}

/* The same, where running into the next function does not explain it. */
static void disprove(struct ts_builder *b)
{
	b->span.refuted |= !is_trusted(&b->span);
	contradict(b, TS_UNKNOWN);
}

/* Whether the instruction has taken the stack pointer from where the hypothesis has none. */
static bool drops_other_frame(const struct ts_builder *b)
{
	const struct ts_span *span = &b->span;
	const struct ts_op *op = span->insn.ops;

	if (!span->insn.nr_ops || op->kind != TS_OP_ADD || op->reg != TS_REG_SP)
		return false;
	if (op->base == TS_REG_FP)
		return ts_has_records(abi_of(b)->isa);
	return !span->from_entry && !(span->path.flags & TS_STATE_SKIPPED) &&
	       !(abi_of(b)->preserved & BIT_ULL(op->base));
}

/* The path has no rule. Skipping may be why. If not, a scan can try from here. */
static void lose_rule(struct ts_builder *b)
{
	struct ts_span *span = &b->span;
	struct ts_value sp = span->path.regs[TS_REG_SP];
	u16 *note = ts_note(b, span->path.pc);

	ts_trace("build: lost", span->path.pc);
	span->ended = true;
	/* The code has left its own frame record, with a stack pointer that only it knows. */
	if (sp.base != TS_BASE_CFA && span->has_prologue && span->path.flags & TS_STATE_NEEDS_FP &&
	    ts_has_records(abi_of(b)->isa) && span->insn.nr_ops &&
	    span->insn.ops[0].kind == TS_OP_LOAD &&
	    ts_same(ts_state_reg(&span->path, TS_REG_FP), ts_sum(TS_REG_FP, 0)))
		confirm(span);
	if (span->tentative && !rests_on_call(span) && drops_other_frame(b))
		span->refuted = true;
	else if (sp.base == TS_BASE_CFA && sp.offset > -ts_call_bytes(abi_of(b)))
		disprove(b);
	else if (span->path.flags & TS_STATE_SKIPPED)
		span->imprecise = true;
	else if (rests_on_call(span) || (sp.base == TS_BASE_CFA && !span->from_entry))
		contradict(b, TS_UNKNOWN);
	else if (note && !is_seen(*note))
		write_notes(span, note, 1, TS_NOTE_TARGET);
}

/* Whether @note has been written since the last commit. */
static bool is_logged(struct ts_builder *b, const u16 *note)
{
	const struct ts_range *range = &b->span.log[b->span.at.nr_logged];
	u32 index = note - b->span.notes;

	b->budget -= b->span.at.nr_logged / 4;
	while (range > b->span.log && (index < range->start || index >= range->end))
		range--;
	return range > b->span.log;
}

/*
 * The stack pointer differs from that of an earlier path, but all else agrees: alloca()
 * or a probing loop has moved it. Return: whether another register leads to the CFA.
 */
static bool find_other_base(struct ts_builder *b, const struct ts_rule *known, bool loops)
{
	struct ts_state *path = &b->span.path;

	if (known->sp.base != TS_REG_SP && !known->sp.loaded)
		return rule_of_path(b)->sp.base == TS_REG_SP || rule_of_path(b)->sp.loaded;
	if (loops && !rests_on_call(&b->span) && rule_of_path(b)->sp.base == TS_REG_SP) {
		ts_state_forget_sp(path);
		update_rule(b);
	}
	return rule_of_path(b)->kind && !ts_same(rule_of_path(b)->sp, known->sp) &&
	       (rule_of_path(b)->sp.base != TS_REG_SP || rule_of_path(b)->sp.loaded);
}

/* Whether the code at @note has its rule only from the call before it. */
static bool follows_call(const struct ts_builder *b, const u16 *note)
{
	return !(*note & TS_NOTE_TARGET) && note > b->span.notes && note[-1] & TS_NOTE_CALL;
}

/* Return: whether the path, whose frame is not that of @known, is to replace that rule. */
static bool prevails(struct ts_builder *b, const u16 *note, const struct ts_rule *known, bool loops)
{
	struct ts_span *span = &b->span;
	struct ts_value sp = span->path.regs[TS_REG_SP];
	struct ts_value cfa = ts_state_cfa_by(&span->path, abi_of(b), known);
	bool smaller = cfa.base == TS_BASE_CFA ? cfa.offset > 0 :
						 !ts_rule_suits_caller(rule_of_path(b), abi_of(b));

	if (note && !(*note & TS_NOTE_ENTRY && known == &b->rows.by_id[TS_ID_ENTRY])) {
		if (known->confidence != TS_SURE || (span->from_entry && follows_call(b, note) &&
						     ts_rule_suits_caller(rule_of_path(b),
									  abi_of(b))))
			return true;
		if (ts_state_has_saves(&span->path, abi_of(b), known) &&
		    (is_logged(b, note) ||
		     (span->from_entry && span->at.outcome == TS_CONFIRMED)) &&
		    find_other_base(b, known, loops))
			return true;
		if (smaller && !loops && ((is_trusted(span) && !rests_on_call(span)) ||
					  is_logged(b, note)))
			return true;
	}
	if (!rule_of_path(b)->kind)
		lose_rule(b);
	else if (smaller)
		disprove(b);
	else
		contradict(b, sp);
	return false;
}

/* Whether the path has the CFA of @known, but shows that it is of another frame. */
static bool has_other_saves(struct ts_builder *b, const u16 *note, const struct ts_rule *known)
{
	struct ts_span *span = &b->span;

	if (ts_same(known->ra, ts_sum(TS_REG_LR, 0)) &&
	    ts_state_reg(&span->path, TS_REG_LR).base == TS_BASE_STALE)
		return true;
	if (ts_state_has_saves(&span->path, abi_of(b), known) || known->confidence != TS_SURE)
		return false;
	/* With a back chain, no rule names a slot that its register has been restored from. */
	return !note ||
	       (ts_has_back_chain(abi_of(b)->isa) && known->fp.loaded && rests_on_call(span)) ||
	       (span->tentative && !is_logged(b, note));
}

/* The path has the CFA of @known. Return: whether it finds a saved register in a better way. */
static bool meet(struct ts_builder *b, const u16 *note, const struct ts_rule *known, bool loops,
		 bool disputed)
{
	struct ts_span *span = &b->span;

	if (known != rule_of_path(b)) {
		if (disputed && has_other_saves(b, note, known)) {
			contradict(b, TS_UNKNOWN);
			return false;
		}
		if (ts_state_meet(&span->path, abi_of(b), known, loops || !disputed)) {
			update_rule(b);
			return true;
		}
	}
	/* Code that the same hypothesis has led to proves nothing. */
	if (known->confidence == TS_SURE &&
	    (!note || (span->at.outcome != TS_CONFIRMED && !is_logged(b, note))))
		confirm(span);
	return false;
}

/*
 * The path has come to code with the rule @known. @loops: by a branch back.
 *
 * Return: whether it is to go on, and revise that rule.
 */
static bool join(struct ts_builder *b, const u16 *note, const struct ts_rule *known, bool loops)
{
	struct ts_span *span = &b->span;
	struct ts_state *path = &span->path;
	const struct ts_rule *rule = rule_of_path(b);
	bool disputed = !(path->flags & TS_STATE_REVISING) || !note ||
			*note & (TS_NOTE_TARGET | TS_NOTE_ENTRY);

	if (known->kind != TS_RULE_FRAME || rule->kind != TS_RULE_FRAME)
		return false;
	/*
	 * A branch outweighs a call that may not return, unless alloca() has made the
	 * difference.
	 */
	if (disputed && path->flags & TS_STATE_RETURNED &&
	    (path->regs[TS_REG_SP].base == TS_BASE_CFA || known->sp.base != TS_REG_SP ||
	     !ts_state_has_saves(path, abi_of(b), known) || !is_logged(b, note)))
		return false;
	if ((known->flags ^ rule->flags) & TS_RULE_OTHER_MODE) {
		if (span->tentative || rests_on_call(span)) {
			contradict(b, TS_UNKNOWN);
			return false;
		}
	} else if (known == rule ||
		   ts_same(ts_state_cfa_by(path, abi_of(b), known), ts_sum(TS_BASE_CFA, 0))) {
		if (!meet(b, note, known, loops, disputed))
			return false;
	} else if (disputed && !prevails(b, note, known, loops)) {
		return false;
	}
	if (disputed)
		ts_trace("build: revise", path->pc);
	path->flags |= TS_STATE_REVISING;
	return note && (!disputed || span->nr_revised++ < MAX_REVISIONS);
}

/* Return: what a scan finds at @target. Many branches go to the same few places. */
static struct ts_rule rule_afar(struct ts_builder *b, unsigned long target)
{
	struct ts_far_rule *far = &b->span.far[hash_32(target, TS_FAR_BITS)];

	if (far->target != target) {
		ts_builder_scan(b, target, true, TS_LONG_SCAN, &far->rule);
		far->target = b->lacks_code || b->budget <= 0 ? 0 : target;
	}
	return far->rule;
}

/*
 * A branch leaves the span. If the path is in doubt, a scan tells what rule it should have.
 * One that has made its own frame is not, and goes to a cold part, where scans go astray.
 */
static void leave_span(struct ts_builder *b, unsigned long target)
{
	struct ts_span *span = &b->span;
	const bool astray = rests_on_call(span) && (span->calls[span->path.call].aligned ||
						    !abi_of(b)->isa->cold_sections);
	struct ts_rule known;

	if (span->probing ||
	    (span->from_entry && ts_rule_suits_caller(rule_of_path(b), abi_of(b)) && !astray) ||
	    (span->at.outcome == TS_CONFIRMED && !rests_on_call(span)))
		return;
	known = rule_afar(b, target);
	known.flags = target & abi_of(b)->isa->mode_bits ? TS_RULE_OTHER_MODE : 0;
	span->open = true;
	if (known.confidence == TS_SURE && !known.sp.loaded)
		join(b, NULL, &known, false);
}

/* Move the path to @target. Return: whether it goes on there. */
static bool jump(struct ts_builder *b, unsigned long target)
{
	const struct ts_abi *abi = abi_of(b);
	struct ts_span *span = &b->span;
	struct ts_state *path = &span->path;
	unsigned long from = path->pc;
	u16 *note = ts_note(b, target);

	path->pc = target;
	path->flags &= ~TS_STATE_IN_BLOCK;
	if ((target ^ from) & abi->isa->mode_bits)
		update_rule(b);
	if (!note) {
		leave_span(b, target);
		return false;
	}
	if (is_seen(*note) && !join(b, note, ts_noted_rule(b, note), target < from)) {
		*note |= span->ended ? 0 : TS_NOTE_TARGET;
		return false;
	}
	if (target < span->function && abi->isa->cold_sections &&
	    ts_rule_suits_caller(rule_of_path(b), abi))
		path->flags |= TS_STATE_COLD;
	write_notes(span, note, 1, path->id | TS_NOTE_TARGET);
	return true;
}

/* Leave a copy of the path for later, at @target. */
static void fork_to(struct ts_builder *b, unsigned long target)
{
	struct ts_span *span = &b->span;
	struct ts_state *path = &span->path, *copy = &span->pending[span->at.nr_pending];
	unsigned int nr_logged = span->at.nr_logged;
	u16 *note = ts_note(b, target);

	b->budget -= COST_PATH;
	if (span->at.nr_pending == TS_MAX_PENDING)
		return;
	*copy = *path;
	if (note && !is_seen(*note) && target >= span->function &&
	    !((target ^ path->pc) & abi_of(b)->isa->mode_bits)) {
		copy->pc = target;
		copy->flags &= ~TS_STATE_IN_BLOCK;
		write_notes(span, note, 1, path->id | TS_NOTE_TARGET);
		span->at.nr_pending++;
	} else if (jump(b, target)) {
		swap(*copy, *path);
		span->at.nr_pending++;
	} else {
		*path = *copy;
		/* The other way goes on, unless it has been taken back too. */
		span->ended = span->at.nr_logged < nr_logged;
	}
}

/* Only data that is read as code can run on into a helper, whose rule is not that of a leaf. */
static bool is_in_helper(struct ts_builder *b)
{
	const struct ts_span *span = &b->span;
	struct ts_rule idiom;

	return span->tentative && span->from_entry && !span->has_prologue &&
	       ts_scan_idiom(&b->scan.ex.code, span->path.pc - span->insn.len, true, &idiom) &&
	       idiom.kind == TS_RULE_HELPER;
}

static void at_return(struct ts_builder *b, struct ts_value sp_before)
{
	struct ts_span *span = &b->span;
	struct ts_value ra = ts_state_reg(&span->path, span->insn.reg);
	struct ts_value sp = span->path.regs[TS_REG_SP];
	int pushed = ts_call_bytes(abi_of(b));

	if (pushed)
		sp = ts_plus(sp_before, pushed);
	if (is_in_helper(b))
		span->refuted = true;
	else if (span->path.flags & TS_STATE_ROOT || ra.base == TS_BASE_STALE)
		contradict(b, TS_UNKNOWN);
	else if (sp.base != TS_BASE_CFA || span->path.flags & TS_STATE_INEXACT)
		span->open = true;
	else if (sp.offset < 0 && ts_same(ra, ts_sum(TS_REG_LR, 0)) && !rests_on_call(span))
		confirm(span);
	else if (sp.offset < 0 && pushed)
		contradict(b, sp_before);
	else if (sp.offset)
		disprove(b);
	else if (!span->from_entry && span->has_fp &&
		 !ts_same(ts_state_reg(&span->path, TS_REG_FP), ts_sum(TS_REG_FP, 0)))
		contradict(b, TS_UNKNOWN);
	else if (ts_same(ra, ts_sum(TS_REG_LR, 0)))
		confirm(span);
}

/* Return: the note on the last byte of the instruction that the path has run, or NULL. */
static u16 *last_note(struct ts_builder *b)
{
	unsigned long index = (b->span.path.pc & ~(unsigned long)abi_of(b)->isa->mode_bits) - 1 -
			      b->span.start;

	return index < b->span.size ? &b->span.notes[index] : NULL;
}

/* At a call or a switch a function has made its frame. Return: false if the path ends. */
static bool check_frame(struct ts_builder *b)
{
	const struct ts_abi *abi = abi_of(b);
	struct ts_span *span = &b->span;
	struct ts_value sp = span->path.regs[TS_REG_SP], last = span->calls[span->path.call].sp;
	int skew = sp.base == TS_BASE_CFA ? sp.offset & (abi->align - 1) : 0;

	span->skewed |= skew;
	if (!span->skewed && sp.base == TS_BASE_CFA && sp.offset < -ts_call_bytes(abi))
		note_prologue(span);
	if (skew && skew == ts_call_bytes(abi) && rests_on_call(span) && last.base == TS_BASE_CFA &&
	    !(last.offset % abi->align) && last.offset > sp.offset &&
	    !ts_same(rule_of_path(b)->sp, ts_sum(TS_REG_FP, 2 * abi->word))) {
		/* This is the next function's frame, less the return address that it expects. */
		contradict(b, last);
		return false;
	}
	return true;
}

/* A compiler needs no frame for a call to a function that it can see, if the call pushes. */
static void call_without_frame(struct ts_builder *b)
{
	struct ts_span *span = &b->span;

	if (!span->tentative || (span->from_entry && span->at.outcome))
		return;
	span->frameless = true;
	span->path.flags |= TS_STATE_FRAMELESS;
	span->refuted |= !span->from_entry || !ts_call_bytes(abi_of(b)) ||
			 !(span->insn.flags & TS_INSN_DIRECT);
}

/* The stack pointer has moved from @before. After the prologue, it goes down only for arguments. */
static void count_arguments(struct ts_span *span, const struct ts_abi *abi, struct ts_value before)
{
	struct ts_state *path = &span->path;
	struct ts_value sp = path->regs[TS_REG_SP];

	path->flags &= ~TS_STATE_PUSHED;
	if (sp.base != TS_BASE_CFA || sp.offset > path->owed_sp.offset)
		path->owed_sp = TS_UNKNOWN;
	if (sp.offset < before.offset && (path->call || !span->from_entry)) {
		path->flags |= TS_STATE_PUSHED;
		/* A call with no frame and then a prologue: a landing pad before a function. */
		span->refuted |= path->flags & TS_STATE_FRAMELESS &&
			span->at.outcome != TS_CONFIRMED;
	}
	/* A prologue begins by pushing registers, and not arguments. */
	if (span->insn.flags & TS_INSN_PUSH && span->insn.ops[0].kind != TS_OP_STORE &&
	    before.offset == -ts_call_bytes(abi) && !span->path.call)
		span->skewed |= !span->has_prologue;
}

/* Return: whether the path goes on after the call that it has just run. */
static bool at_call(struct ts_builder *b)
{
	const struct ts_abi *abi = abi_of(b);
	struct ts_span *span = &b->span;
	struct ts_state *path = &span->path;
	const struct ts_insn *insn = &span->insn;
	u16 *last = last_note(b);
	const struct ts_rule *rule = rule_of_path(b);
	struct ts_passed_call *call;
	struct ts_rule flagged;
	int popped;

	if (rule->kind == TS_RULE_FRAME && !(insn->flags & TS_INSN_SYSCALL)) {
		if (!ts_rule_suits_caller(rule, abi))
			call_without_frame(b);
		else if (!check_frame(b))
			return false;
	}
	if (!last)
		return false;
	ts_state_call(path, abi, rule);
	if (!rule->ra.loaded || rule->flags & TS_RULE_CLONE || path->watched != span->watched)
		update_rule(b);
	/* A return address is looked up by the last byte of its call. */
	*last = (*last & TS_NOTE_ENTRY) | path->id | TS_NOTE_CALL;
	if (abi->isa->mode_in_status &&
	    ts_scan_idiom(&b->scan.ex.code, path->pc, false, &flagged) &&
	    flagged.flags & TS_RULE_UNWINDING) {
		flagged = *rule_of_path(b);
		flagged.flags |= TS_RULE_UNWINDING;
		*last = ts_rule_id(&b->rows, &flagged) | TS_NOTE_CALL;
	}

	call = &span->calls[++span->at.nr_calls];
	*call = (struct ts_passed_call){
		.point = span->at, .sp = path->regs[TS_REG_SP], .before = path->call,
		.aligned = IS_ALIGNED(path->pc, abi->align),
		.callee = insn->flags & TS_INSN_DIRECT ?
			min(insn->target - span->start, span->size) :
							 U32_MAX,
	};
	path->call = span->at.nr_calls;
	path->age = PROLOGUE_LENGTH;
	/* Under a frame record, the arguments may stay until the frame is dropped. */
	if (path->flags & TS_STATE_PUSHED && rule->sp.base == TS_REG_SP &&
	    path->owed_sp.base != TS_BASE_CFA)
		path->owed_sp = call->sp;
	split_log(span);
	if (!rule_of_path(b)->kind || (insn->flags & TS_INSN_DIRECT && insn->target == path->pc))
		return false;
	/* What follows may be a literal pool, or the cold part of another function. */
	if ((insn->flags & TS_INSN_BEFORE_DATA || path->flags & TS_STATE_COLD) && !is_seen(last[1]))
		return false;

	popped = abi->args_on_stack ? ts_callee_pops(&b->scan.ex, insn, path->pc) : 0;
	if (popped) {
		path->regs[TS_REG_SP] = ts_plus(path->regs[TS_REG_SP], popped);
		count_arguments(span, abi, call->sp);
		update_rule(b);
	}
	return true;
}

/* Keep @size bytes at @addr from being taken for code. */
static void note_data(struct ts_builder *b, unsigned long addr, unsigned long size)
{
	u16 *note = ts_note(b, addr);

	if (note && size && !is_seen(*note))
		write_notes(&b->span, note, size, TS_ID_DATA);
}

/* A decoder may present the entries of a table among the code as branches. */
static bool is_table_entry(const struct ts_insn *insn)
{
	return insn->flow == TS_FLOW_BRANCH && insn->flags & TS_INSN_PADDING;
}

/*
 * A switch checks its bounds. A jump with no branch since a call may be all of the next
 * function.
 */
static bool may_be_thunk(struct ts_builder *b)
{
	const struct ts_span *span = &b->span;
	const u16 *first = ts_note(b, span->block);

	return !(span->insn.flags & TS_INSN_TABLE) && span->calls[span->path.call].aligned &&
	       first && follows_call(b, first);
}

/*
 * The cases of a switch are left as gaps, but for any that the decoder points out.
 *
 * Return: whether the path goes on.
 */
static bool at_indirect_jump(struct ts_builder *b)
{
	struct ts_span *span = &b->span;
	const struct ts_insn *insn = &span->insn;
	unsigned long next = span->path.pc;
	u16 *last = last_note(b);

	if (span->path.flags & TS_STATE_ROOT)
		return false;
	if (ts_same_frame(rule_of_path(b), &b->rows.by_id[TS_ID_ENTRY])) {
		if (insn->flags & TS_INSN_TAIL) {
			confirm(span);
			return false;
		}
	} else if (rests_on_call(span) && (insn->flags & TS_INSN_TAIL || may_be_thunk(b))) {
		contradict(b, span->path.regs[TS_REG_SP]);
		return false;
	} else if (!check_frame(b)) {
		return false;
	} else if (last) {
		*last |= TS_NOTE_SWITCH;
	}
	if (insn->flags & TS_INSN_DIRECT) {
		if (insn->target - next < TS_CODE_SIZE && next & abi_of(b)->isa->mode_bits)
			note_data(b, next, insn->target - next);
		return jump(b, insn->target);
	}
	insn = ts_explore_look(&b->scan.ex, next);
	if (insn && is_table_entry(insn)) {
		span->path.flags |= TS_STATE_IN_TABLE;
		return true;
	}
	span->open = true;
	return false;
}

/* @pc: where the system call stands */
static void at_system_call(struct ts_builder *b, unsigned long pc)
{
	struct ts_span *span = &b->span;
	struct ts_rule found;

	if (span->insn.flow == TS_FLOW_STOP) {
		if (ts_scan_idiom(&b->scan.ex.code, pc, true, &found))
			contradict(b, TS_UNKNOWN);
		return;
	}
	/* A scan can tell clone() from other system calls, by where its child goes. */
	ts_builder_scan(b, span->path.pc, true, CLONE_BUDGET, &found);
	if (found.flags & TS_RULE_CLONE)
		span->path.in_clone = abi_of(b)->isa->clone_reach;
}

/* The first frame of a thread begins with the block that has its mark. */
static void at_outermost(struct ts_builder *b)
{
	struct ts_span *span = &b->span;

	span->path.flags |= TS_STATE_ROOT;
	update_rule(b);
	write_notes(span, ts_note(b, span->block), span->path.pc - span->block, span->path.id);
	span->at.outcome = TS_CONFIRMED;
}

/* Return: whether the path goes on, wherever its pc is then. */
static bool transfer(struct ts_builder *b, struct ts_value sp_before)
{
	switch (b->span.insn.flow) {
	case TS_FLOW_BRANCH:
		/* Compilers pop the arguments of a call that returns before they branch. */
		if (b->span.path.owed_sp.base == TS_BASE_CFA && rests_on_call(&b->span)) {
			contradict(b, b->span.path.owed_sp);
			return false;
		}
		/*
		 * A switch's default is left as a gap, like its other cases. One that cannot be
		 * reached is empty, and so lies at the start of the next function.
		 */
		if (!(b->span.insn.flags & TS_INSN_TABLE) || b->span.insn.target < b->span.path.pc)
			fork_to(b, b->span.insn.target);
		return true;
	case TS_FLOW_CALL:
		return at_call(b);
	case TS_FLOW_INDIRECT:
		return at_indirect_jump(b);
	case TS_FLOW_JUMP:
		/* Nothing would show that a first frame's call has led into another function. */
		if (b->span.path.flags & TS_STATE_ROOT && b->span.path.call &&
		    b->span.insn.target - b->span.block > ROOT_REACH)
			return false;
		if (ts_only_links(b, &b->span.insn) && last_note(b))
			*last_note(b) = ts_root_id(&b->rows);
		return jump(b, b->span.insn.target);
	case TS_FLOW_RETURN:
		at_return(b, sp_before);
	}
	return false;
}

/*
 * The instruction may be the call of a helper, during which its own rule holds, though the
 * link register has been overwritten. So that rule takes any copy of the return address.
 */
static void prefer_copy_of_link(struct ts_builder *b)
{
	struct ts_state *path = &b->span.path;
	const u64 known = path->known;

	if (!ts_same(rule_of_path(b)->ra, ts_sum(TS_REG_LR, 0)))
		return;
	path->known &= ~BIT_ULL(TS_REG_LR);
	update_rule(b);
	path->known = known;
	if (!rule_of_path(b)->kind)
		update_rule(b);
}

/* Run the decoded instruction, which has @note. Return: whether the path goes on. */
static __always_inline bool execute(struct ts_builder *b, u16 *note)
{
	struct ts_span *span = &b->span;
	struct ts_state *path = &span->path;
	const struct ts_insn *insn = &span->insn;
	struct ts_value sp = path->regs[TS_REG_SP];
	unsigned long pc = path->pc;
	bool changed = false;

	if (unlikely(insn->flags & TS_INSN_OPTIONAL) && path->flags & TS_STATE_LAGS)
		update_rule(b);
	if (unlikely(insn->flags & TS_INSN_OPTIONAL))
		fork_to(b, insn->flow ? pc + insn->len : insn->target);
	if (span->ended)
		return false;
	if (unlikely(insn->clobbers & BIT_ULL(TS_REG_LR)) && insn->flow == TS_FLOW_NEXT)
		prefer_copy_of_link(b);
	write_notes(span, note, insn->len, path->id);
	path->age += path->age < PROLOGUE_LENGTH;
	path->pc += insn->len;
	if (insn->nr_ops || insn->clobbers || insn->flags & TS_INSN_POPS_ARGUMENTS ||
	    path->in_clone)
		changed = ts_state_execute(path, abi_of(b), insn);
	if (abi_of(b)->isa->pushes_arguments && !ts_same(sp, path->regs[TS_REG_SP]))
		count_arguments(span, abi_of(b), sp);
	if (unlikely(path->flags & TS_STATE_IMPOSSIBLE)) {
		contradict(b, TS_UNKNOWN);
		return false;
	}
	if (unlikely(insn->flags & (TS_INSN_OUTERMOST | TS_INSN_SYSCALL))) {
		if (insn->flags & TS_INSN_OUTERMOST)
			at_outermost(b);
		else if (insn->flow != TS_FLOW_CALL)
			at_system_call(b, pc);
		changed = true;
	}
	changed |= insn->flow && path->flags & TS_STATE_LAGS;
	if (changed && insn->flow != TS_FLOW_RETURN && !span->ended) {
		update_rule(b);
		if (!rule_of_path(b)->kind)
			lose_rule(b);
		/* A frame has been made and dropped again, whatever way out follows. */
		else if (span->has_prologue && insn->flow != TS_FLOW_CALL &&
			 ts_same_frame(rule_of_path(b), &b->rows.by_id[TS_ID_ENTRY]))
			confirm(span);
	}
	if (span->ended || insn->flow == TS_FLOW_NEXT)
		return !span->ended;
	if (!transfer(b, sp) || span->ended)
		return false;
	span->block = path->pc;
	return true;
}

/* Pass over instructions that leave the rule as it is, up to any that has been seen. */
static __always_inline u16 *skip(struct ts_builder *b, u16 *note)
{
	struct ts_span *span = &b->span;
	struct ts_state *path = &span->path;
	struct ts_stretch stretch = { .watched = path->watched };
	unsigned long left = span->notes + span->size - note, len, i;

	len = ts_skip_to(&b->scan.ex.code, path->pc, path->pc + min(left, 256UL), &stretch) -
	      path->pc;
	if (!len)
		return note;
	b->budget -= stretch.count;
	len = min(len, left);
	for (i = 1; i < len && note[i] <= TS_ID_FILLER; i++)
		note[i] = path->id;
	*note = (*note & ~TS_NOTE_ID) | path->id;
	log_notes(span, note - span->notes, note - span->notes + i);
	path->pc += i;
	path->known &= ~stretch.clobbers;
	path->flags |= TS_STATE_SKIPPED;
	return note + i;
}

/* Return: whether the path is to run the instruction that has @note, which it has fallen into. */
static __always_inline bool may_enter(struct ts_builder *b, const u16 *note)
{
	struct ts_state *path = &b->span.path;

	if (note >= b->span.notes + b->span.size ||
	    (*note & TS_NOTE_ENTRY && path->flags & TS_STATE_RETURNED))
		return false;
	if (unlikely(path->flags & TS_STATE_IN_TABLE)) {
		const struct ts_insn *next = ts_explore_look(&b->scan.ex, path->pc);

		if (!next || !is_table_entry(next))
			return false;
	}
	if (is_seen(*note))
		return join(b, note, ts_noted_rule(b, note), false);
	path->flags &= ~TS_STATE_REVISING;
	return true;
}

/* Follow the current path to its end. Its first byte has been noted. */
static void run(struct ts_builder *b)
{
	const struct ts_isa *isa = abi_of(b)->isa;
	struct ts_code *code = &b->scan.ex.code;
	struct ts_span *span = &b->span;
	struct ts_state *path = &span->path;
	const struct ts_insn *insn = &span->insn;
	u16 *note = ts_note(b, path->pc);
	unsigned long data;
	unsigned int size;

	span->block = path->pc;
	span->ended = false;
	while (b->budget > 0 && !span->refuted) {
		if (unlikely(span->at.nr_logged >= TS_MAX_LOGGED - LOG_RESERVE ||
			     span->at.nr_calls == TS_MAX_CALLS - 1))
			commit(b);
		if (path->age == PROLOGUE_LENGTH && !span->careful && !path->in_clone &&
		    !(path->flags & TS_STATE_IN_BLOCK) &&
		    !(path->pc & isa->mode_bits)) {
			u16 *next = skip(b, note);

			if (next != note && !may_enter(b, next))
				return;
			note = next;
		}
		b->budget -= TS_COST_DECODE;
		if (!ts_decode(code, path->pc, &span->insn) ||
		    (path->flags & TS_STATE_RETURNED && insn->flags & TS_INSN_ENTRY))
			return;
		if (!(insn->flags & TS_INSN_PADDING)) {
			path->flags &= ~TS_STATE_RETURNED;
		} else if (path->flags & TS_STATE_RETURNED && !is_seen(*note) &&
			   IS_ALIGNED(path->pc + insn->len, abi_of(b)->align)) {
			/* This may be the gap before the next function. */
			while (!(*--note & (TS_NOTE_CALL | TS_NOTE_TARGET)) && note > span->notes)
				*note = TS_ID_FILLER;
			return;
		}
		data = isa->data_of ? isa->data_of(code, path->pc, &size) : 0;
		if (data > path->pc)
			note_data(b, data, size);

		data = path->pc + insn->len;
		if (!execute(b, note))
			return;
		note = ts_note(b, path->pc);
		if (!note ||
		    (insn->flow != TS_FLOW_JUMP && path->pc == data && !may_enter(b, note)))
			return;
	}
}

/* Make the current path one that begins at @pc with the rule @first. */
static void begin_path(struct ts_builder *b, unsigned long pc, const struct ts_rule *first)
{
	struct ts_span *span = &b->span;
	bool usual = first == &b->rows.by_id[TS_ID_ENTRY] && !(pc & abi_of(b)->isa->mode_bits);

	if (usual && span->at_entry.id) {
		span->path = span->at_entry;
		span->path.pc = pc;
		return;
	}
	ts_state_from_rule(&span->path, abi_of(b), first);
	span->path.pc = pc;
	span->path.age = span->from_entry ? 0 : PROLOGUE_LENGTH;
	update_rule(b);
	if (usual && span->path.id == TS_ID_ENTRY)
		span->at_entry = span->path;
}

/**
 * ts_follow_code() - note the rules of all the code that branches reach from @pc
 * @b: the builder
 * @pc: an instruction in the span that has no rule yet
 * @first: its rule
 * @tentative: that rule is only a hypothesis
 *
 * The caller goes on with ts_keep_code() or ts_undo_code().
 *
 * Return: what has been learned about @first.
 */
enum ts_outcome ts_follow_code(struct ts_builder *b, unsigned long pc, const struct ts_rule *first,
			       bool tentative)
{
	const struct ts_abi *abi = abi_of(b);
	struct ts_span *span = &b->span;
	const u16 *note;

	ts_trace(tentative ? "build: try" : "build: entry", pc);
	span->tentative = tentative;
	span->from_entry = ts_same_frame(first, &b->rows.by_id[TS_ID_ENTRY]);
	span->watched = abi->isa->watched | ts_state_depends_on(abi, &b->rows.by_id[TS_ID_ENTRY]);
	span->has_fp = first->fp.base != TS_BASE_UNKNOWN;
	span->log[0] = (struct ts_range){ U32_MAX };
	/* Skipping would pass over the loads that show where literal pools are. */
	span->careful = abi->isa->mode_in_status;
	while (true) {
		memset((u8 *)span + offsetof(struct ts_span, at), 0,
		       offsetof(struct ts_span, block) - offsetof(struct ts_span, at));
		span->at.outcome = tentative ? TS_UNPROVEN : TS_CONFIRMED;
		begin_path(b, pc, first);
		span->path.flags |= tentative ? 0 : TS_STATE_REVISING;
		if (!rule_of_path(b)->kind)
			return TS_REFUTED;
		write_notes(span, ts_note(b, pc), 1, span->path.id | TS_NOTE_TARGET);
		run(b);
		while (span->at.nr_pending && !span->refuted && !span->imprecise) {
			span->path = span->pending[--span->at.nr_pending];
			note = ts_note(b, span->path.pc);
			/* Another path may have revised the rule meanwhile. */
			if ((*note & TS_NOTE_ID) == span->path.id || !is_seen(*note) ||
			    join(b, note, ts_noted_rule(b, note), false))
				run(b);
		}
		ts_builder_charge(b);
		if (span->refuted || !span->imprecise)
			return span->refuted ? TS_REFUTED : span->at.outcome;
		ts_undo_code(b);
		span->careful = true;
	}
}

/* Take back what ts_follow_code() has noted. */
void ts_undo_code(struct ts_builder *b)
{
	go_back(b, &(struct ts_checkpoint){});
}

/* Keep it, perhaps only as a @guess. */
void ts_keep_code(struct ts_builder *b, bool guess)
{
	struct ts_span *span = &b->span;
	const struct ts_range *range = &span->log[span->at.nr_logged];
	unsigned int sure = TS_ID_UNSEEN, likely = TS_ID_UNSEEN;
	struct ts_rule rule;
	u32 i;

	ts_trace(guess ? "build: guess" : "build: keep", span->path.pc);
	for (; guess && range > span->log; range--) {
		for (i = range->start; i < range->end; i++) {
			if ((span->notes[i] & TS_NOTE_ID) != sure) {
				sure = span->notes[i] & TS_NOTE_ID;
				rule = b->rows.by_id[sure];
				rule.confidence = TS_LIKELY;
				likely = rule.kind == TS_RULE_FRAME ? ts_rule_id(&b->rows, &rule) :
					sure;
			}
			span->notes[i] ^= sure ^ likely;
		}
	}
	commit(b);
}
