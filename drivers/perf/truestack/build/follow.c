// SPDX-License-Identifier: GPL-2.0
/*
 * Following one function: carry the state along every branch from its first
 * instruction, and require it to agree where paths join.
 *
 * A call is taken to return. Where that leads to a contradiction, the call is
 * noted as a dead end and the function is followed again.
 */
#include "build/builder.h"

#define MAX_REDOS	12
#define MAX_REVISIONS	256
/* Instructions in which a prologue may still be preparing a large frame in scratch registers. */
#define PROLOGUE_LENGTH	32
/* Bytes of padding that can lie between a call and the next block. */
#define LONGEST_PADDING	16
#define CLONE_BUDGET	1000
#define COST_PATH	8

static const struct ts_abi *abi_of(const struct ts_builder *b)
{
	return b->outline.abi;
}

static unsigned int id_at(struct ts_builder *b, unsigned long pc)
{
	const u16 *note = ts_note(b, pc);

	return note ? *note & TS_NOTE_ID : TS_ID_NONE;
}

static bool is_seen(unsigned int id)
{
	return id != TS_ID_UNSEEN && id != TS_ID_FILLER;
}

/* Give @len bytes from @pc, which is in the span, the rule @id. */
static void note_rule(struct ts_builder *b, unsigned long pc, unsigned long len, unsigned int id)
{
	struct ts_span *span = &b->span;
	u32 start = ts_note(b, pc) - span->notes, end = min(start + len, span->size), i;
	struct ts_range *last = &span->noted[span->nr_noted - !!span->nr_noted];

	for (i = start; i < end; i++)
		span->notes[i] = (span->notes[i] & ~TS_NOTE_ID) | id;
	/* What is revised was noted before, perhaps by another function. */
	if (span->path.flags & TS_STATE_REVISING)
		return;
	if (span->nr_noted && start >= last->start && start <= last->end)
		last->end = max(last->end, end);
	else if (span->nr_noted < TS_MAX_NOTED)
		span->noted[span->nr_noted++] = (struct ts_range){ start, end };
}

/* Take back what the latest function has noted. */
void ts_undo_function(struct ts_span *span)
{
	const struct ts_range *range;
	u32 i;

	for (range = span->noted; range < span->noted + span->nr_noted; range++)
		for (i = range->start; i < range->end; i++)
			span->notes[i] &= ~(TS_NOTE_ID | TS_NOTE_SITE);
}

/* The latest function is believed, and so are the entries that its calls point out. */
void ts_keep_function(struct ts_builder *b)
{
	const unsigned long mode_bits = abi_of(b)->isa->mode_bits;
	struct ts_span *span = &b->span;
	const struct ts_rule *rule;
	unsigned long pc;
	u16 *note;

	while (span->nr_callees) {
		pc = span->start + span->callees[--span->nr_callees];
		note = ts_note(b, pc);
		if (*note & TS_NOTE_CALLED)
			continue;
		*note |= TS_NOTE_CALLED | (pc & mode_bits ? TS_NOTE_OTHER_MODE : 0);
		rule = &b->rows.by_id[*note & TS_NOTE_ID];
		if (rule->kind == TS_RULE_FRAME &&
		    (!ts_same_frame(rule, &b->rows.by_id[TS_ID_ENTRY]) ||
		     !(rule->flags & TS_RULE_OTHER_MODE) != !(pc & mode_bits)))
			span->misled = true;
	}
}

/* Set the span's rule to that of the current path. Return: its id. */
static unsigned int update_rule(struct ts_builder *b)
{
	struct ts_span *span = &b->span;

	ts_state_to_rule(&span->path, abi_of(b), &span->rule);
	if (span->rule.kind == TS_RULE_FRAME) {
		span->rule.confidence = span->confidence;
		if (span->path.pc & abi_of(b)->isa->mode_bits)
			span->rule.flags |= TS_RULE_OTHER_MODE;
	}
	b->budget -= TS_COST_DECODE;
	return ts_rule_id(&b->rows, &span->rule);
}

static void confirm(struct ts_span *span)
{
	span->outcome = max_t(u8, span->outcome, TS_CONFIRMED);
}

/* The path cannot go on like this, and no call is to blame. */
static void contradict(struct ts_span *span)
{
	if (span->tentative)
		span->outcome = max_t(u8, span->outcome, TS_CONTRADICTED);
}

/* Return: whether skipping may be why the path makes no sense. It then ends. */
static bool retry_with_care(struct ts_span *span)
{
	if (!(span->path.flags & TS_STATE_SKIPPED))
		return false;
	span->careful = true;
	span->outcome = TS_REDO;
	return true;
}

static void note_dead_end(struct ts_span *span, u16 *note)
{
	*note |= TS_NOTE_DEAD_END;
	span->outcome = TS_REDO;
}

/*
 * The path has left its function by way of a call that does not return. That is the last
 * one made with the stack pointer at @sp, if that is known and there is any, or else the last.
 */
static void blame_call(struct ts_span *span, struct ts_value sp)
{
	unsigned int call = span->path.call;

	while (call && !ts_same(span->calls[call].sp, sp))
		call = span->calls[call].before;
	call = call ?: span->path.call;
	if (call)
		note_dead_end(span, &span->notes[span->calls[call].last_byte]);
	else
		contradict(span);
}

/* Return: the note on a call that has led to @pc, perhaps by way of padding, or NULL. */
static u16 *call_before(struct ts_builder *b, unsigned long pc)
{
	unsigned int id = id_at(b, pc);
	u16 *note = ts_note(b, pc), *first = max(note - LONGEST_PADDING, b->span.notes);

	while (note-- > first && (*note & TS_NOTE_ID) == id)
		if (*note & TS_NOTE_SITE)
			return *note & TS_NOTE_DEAD_END ? NULL : note;
	return NULL;
}

/* Return: whether the path can find its CFA otherwise than @known does, as the other may too. */
static bool find_other_base(struct ts_builder *b, const struct ts_rule *known, bool loops)
{
	struct ts_state *path = &b->span.path;
	struct ts_insn *forget = &b->scan.ex.other;
	const struct ts_rule *rule = &b->span.rule;

	*forget = (struct ts_insn){ .clobbers = BIT_ULL(known->sp.base) };
	ts_state_execute(path, abi_of(b), forget);
	update_rule(b);
	return rule->kind == TS_RULE_FRAME &&
	       (loops || rule->sp.loaded || known->sp.base != TS_REG_SP ||
		abi_of(b)->preserved & BIT_ULL(rule->sp.base));
}

/*
 * The path has come to code that has a rule. @loops: by a branch back.
 *
 * Return: whether it is to go on, and revise that rule. Some way to find each
 * register holds on all paths, and the first path may have chosen another.
 */
static bool join(struct ts_builder *b, bool loops)
{
	struct ts_span *span = &b->span;
	struct ts_state *path = &span->path;
	const struct ts_rule *known = &b->rows.by_id[id_at(b, path->pc)];
	u16 *call;

	if (known->kind != TS_RULE_FRAME || span->rule.kind != TS_RULE_FRAME)
		return false;
	if (!(known->flags & TS_RULE_OTHER_MODE) != !(span->rule.flags & TS_RULE_OTHER_MODE)) {
		contradict(span);
		return false;
	}
	if (ts_state_fits(path, abi_of(b), known)) {
		if (!(path->flags & TS_STATE_RETURNED) && !loops)
			confirm(span);
		return false;
	}
	if (path->flags & TS_STATE_RETURNED && !(path->flags & TS_STATE_REVISING) &&
	    (!ts_state_has_cfa(path, abi_of(b), known) || !known->ra.loaded) && path->call) {
		span->notes[span->calls[path->call].last_byte] |= TS_NOTE_DEAD_END;
		return false;
	}
	if (path->flags & TS_STATE_REVISING) {
		if (!ts_state_has_cfa(path, abi_of(b), known) && ts_same(known->sp, span->rule.sp))
			return false;
		return true;
	}
	if (!ts_state_has_cfa(path, abi_of(b), known)) {
		call = call_before(b, path->pc);
		if (call) {
			note_dead_end(span, call);
			return false;
		}
		if (!find_other_base(b, known, loops)) {
			if (!loops || !retry_with_care(span))
				blame_call(span, TS_UNKNOWN);
			return false;
		}
	} else if (span->tentative && !span->outcome && known->ra.loaded != span->rule.ra.loaded) {
		contradict(span);
		return false;
	}
	path->flags |= TS_STATE_REVISING;
	return span->nr_revised++ < MAX_REVISIONS;
}

/* Leave a copy of the path for later, at @target. */
static void fork_to(struct ts_builder *b, unsigned long target)
{
	struct ts_span *span = &b->span;
	struct ts_state *path = &span->path, *copy = &span->pending[span->nr_pending];
	unsigned long from = path->pc;
	unsigned int id;
	bool goes_on;

	if (!ts_note(b, target) || span->nr_pending == TS_MAX_PENDING || !span->rule.kind)
		return;
	b->budget -= COST_PATH;
	*copy = *path;
	path->pc = target;
	path->flags &= ~TS_STATE_RETURNED;
	id = (target ^ from) & abi_of(b)->isa->mode_bits ? update_rule(b) :
							   ts_rule_id(&b->rows, &span->rule);
	goes_on = !is_seen(id_at(b, target));
	if (goes_on) {
		path->flags &= ~TS_STATE_REVISING;
		note_rule(b, target, 1, id);
	} else {
		goes_on = join(b, target < from);
	}
	swap(*copy, *path);
	span->nr_pending += goes_on;
	if (copy->flags & TS_STATE_REVISING || !ts_same(span->rule.sp, b->rows.by_id[id].sp))
		update_rule(b);
}

static void at_return(struct ts_builder *b, struct ts_value sp_before)
{
	struct ts_span *span = &b->span;
	struct ts_value ra = ts_state_reg(&span->path, span->insn.reg);
	struct ts_value sp = span->path.regs[TS_REG_SP];
	bool pushes = abi_of(b)->isa->call_pushes;

	if (span->path.flags & TS_STATE_ROOT)
		contradict(span);
	else if (ts_same(ra, ts_sum(TS_REG_LR, 0)) &&
		 (pushes || sp.base != TS_BASE_CFA || !sp.offset))
		confirm(span);
	else if (sp.base == TS_BASE_CFA && (sp.offset || ra.base == TS_BASE_STALE) &&
		 !(span->path.flags & TS_STATE_INEXACT))
		blame_call(span, pushes ? sp_before : sp);
}

/* A first call shows whether the code before it can have been a whole prologue. */
static void check_prologue(struct ts_builder *b)
{
	const struct ts_abi *abi = abi_of(b);
	struct ts_span *span = &b->span;
	struct ts_value sp = span->path.regs[TS_REG_SP];

	if (span->rule.kind != TS_RULE_FRAME || span->insn.flags & TS_INSN_SYSCALL)
		return;
	if (abi->isa->call_pushes ?
	    sp.base != TS_BASE_CFA || !(sp.offset % abi->align) ||
	    span->rule.sp.base == TS_REG_FP : span->rule.ra.loaded)
		confirm(span);
	else if (!span->outcome && span->nr_pending == 0)
		contradict(span);
}

/* Return: whether the path goes on after the call that it has just run. */
static bool at_call(struct ts_builder *b)
{
	const struct ts_abi *abi = abi_of(b);
	struct ts_span *span = &b->span;
	struct ts_state *path = &span->path;
	const struct ts_insn *insn = &span->insn;
	u16 *last = ts_note(b, path->pc - 1 - (path->pc & abi->isa->mode_bits));
	struct ts_rule *idiom = &b->scan.next;
	unsigned int id;
	int popped;

	if (insn->flags & TS_INSN_DIRECT && ts_note(b, insn->target) &&
	    span->nr_callees < ARRAY_SIZE(span->callees))
		span->callees[span->nr_callees++] = insn->target - span->start;
	if (!(path->flags & TS_STATE_CALLED))
		check_prologue(b);
	if (!last)
		return false;

	/* A return address is looked up by the last byte of its call. */
	ts_state_call(path, abi, &span->rule);
	id = update_rule(b);
	if (!span->rule.kind && retry_with_care(span))
		return false;
	if (abi->isa->mode_in_status && ts_scan_idiom(&b->scan.ex.code, path->pc, false, idiom) &&
	    idiom->flags & TS_RULE_UNWINDING)
		id = ts_rule_id(&b->rows, idiom);
	*last = (*last & ~TS_NOTE_ID) | id | TS_NOTE_SITE;
	if (*last & TS_NOTE_DEAD_END || !span->rule.kind)
		return false;

	if (span->nr_calls < ARRAY_SIZE(span->calls)) {
		span->calls[span->nr_calls] = (struct ts_passed_call){
			last - span->notes, path->regs[TS_REG_SP], path->call
		};
		path->call = span->nr_calls++;
	}
	popped = abi->args_on_stack ? ts_callee_pops(&b->scan.ex, insn, path->pc) : 0;
	path->regs[TS_REG_SP] = ts_plus(path->regs[TS_REG_SP], popped);
	return true;
}

/* Keep @size bytes at @addr from being taken for code. */
static void note_data(struct ts_builder *b, unsigned long addr, unsigned long size)
{
	for (; size && ts_note(b, addr); addr += 2, size -= min(size, 2UL))
		if (!is_seen(id_at(b, addr)))
			note_rule(b, addr, 2, TS_ID_NONE);
}

/* The cases of a switch are left as gaps, but for one that the decoder has pointed out. */
static void at_indirect_jump(struct ts_builder *b)
{
	struct ts_span *span = &b->span;
	const struct ts_insn *insn = &span->insn;
	unsigned long next = span->path.pc;
	u16 *last = ts_note(b, next - 1 - (next & abi_of(b)->isa->mode_bits));

	if (last && !(insn->flags & TS_INSN_TAIL))
		*last |= TS_NOTE_SITE | TS_NOTE_DEAD_END;
	if (insn->flags & TS_INSN_DIRECT) {
		if (insn->target - next < TS_CODE_SIZE && next & abi_of(b)->isa->mode_bits)
			note_data(b, next, insn->target - next);
		fork_to(b, insn->target);
	}
}

/* A scan can tell clone() from other system calls, by where its child goes. */
static void at_system_call(struct ts_builder *b)
{
	struct ts_rule after;

	ts_builder_scan(b, b->span.path.pc, true, CLONE_BUDGET, &after);
	if (after.flags & TS_RULE_CLONE)
		b->span.path.in_clone = abi_of(b)->isa->clone_reach;
}

/* The first frame of a thread begins with the block that has its mark. */
static void at_outermost(struct ts_builder *b)
{
	struct ts_span *span = &b->span;

	span->path.flags |= TS_STATE_ROOT;
	note_rule(b, span->block, span->path.pc - span->block, update_rule(b));
	confirm(span);
}

/* Return: whether the path goes on with the next instruction. */
static bool transfer(struct ts_builder *b, struct ts_value sp_before)
{
	struct ts_span *span = &b->span;
	const struct ts_insn *insn = &span->insn;

	if (insn->flow != TS_FLOW_CALL)
		span->block = span->path.pc;
	switch (insn->flow) {
	case TS_FLOW_BRANCH:
	case TS_FLOW_JUMP:
		fork_to(b, insn->target);
		return insn->flow == TS_FLOW_BRANCH;
	case TS_FLOW_CALL:
		span->block = span->path.pc;
		return at_call(b);
	case TS_FLOW_INDIRECT:
		at_indirect_jump(b);
		break;
	case TS_FLOW_RETURN:
		at_return(b, sp_before);
	}
	return false;
}

/* Pass over instructions that leave the rule @id as it is, up to any that has been seen. */
static void skip(struct ts_builder *b, unsigned int id)
{
	struct ts_span *span = &b->span;
	const struct ts_rule *rule = &span->rule;
	struct ts_state *path = &span->path;
	struct ts_stretch stretch = { .watched = abi_of(b)->isa->watched };
	const u16 *note = ts_note(b, path->pc);
	unsigned long len, end = span->start + span->size;
	unsigned int i;

	stretch.watched |= BIT_ULL(rule->sp.base) | BIT_ULL(rule->ra.base) | BIT_ULL(rule->fp.base);
	for (i = 0; i < TS_NR_EXTRAS; i++)
		stretch.watched |= BIT_ULL(rule->extra[i].base);
	stretch.watched &= GENMASK_ULL(TS_NR_REGS - 1, 0);

	end = min(ts_skip_to(&b->scan.ex.code, path->pc, min(end, path->pc + TS_CODE_SIZE), &stretch),
		  end);
	for (len = 0; path->pc + len < end && !is_seen(note[len] & TS_NOTE_ID); len++)
		;
	if (!len)
		return;
	b->budget -= stretch.count;
	note_rule(b, path->pc, len, id);
	path->pc += len;
	path->known &= ~stretch.clobbers;
	path->flags |= TS_STATE_SKIPPED;
}

static bool may_skip(const struct ts_builder *b)
{
	const struct ts_state *path = &b->span.path;

	return !b->span.careful && !path->in_clone &&
	       !(path->flags & (TS_STATE_RETURNED | TS_STATE_REVISING)) &&
	       !abi_of(b)->isa->mode_in_status && !(path->pc & abi_of(b)->isa->mode_bits) &&
	       (path->flags & TS_STATE_CALLED || path->age == PROLOGUE_LENGTH);
}

/* Return: whether the instruction, just after a call, cannot be of the same function. */
static bool starts_function(struct ts_builder *b)
{
	return b->span.insn.flags & TS_INSN_ENTRY || *ts_note(b, b->span.path.pc) & TS_NOTE_CALLED;
}

/* Only a prologue saves the link register, and none saves what a call has left there. */
static bool saves_stale_link(const struct ts_state *path, const struct ts_insn *insn)
{
	const struct ts_op *op;

	for (op = insn->ops; op < insn->ops + insn->nr_ops; op++)
		if (op->kind == TS_OP_STORE && op->base == TS_REG_SP &&
		    ts_state_reg(path, op->reg).base == TS_BASE_STALE)
			return true;
	return false;
}

/* Run the decoded instruction, whose rule is @id. Return: the next one's, or 0 at the end. */
static unsigned int execute(struct ts_builder *b, unsigned int id)
{
	struct ts_span *span = &b->span;
	struct ts_state *path = &span->path;
	const struct ts_insn *insn = &span->insn;
	struct ts_value sp = path->regs[TS_REG_SP];
	bool changes = insn->nr_ops || insn->clobbers || insn->flags || path->in_clone;

	if (saves_stale_link(path, insn)) {
		blame_call(span, TS_UNKNOWN);
		return 0;
	}
	if (insn->flags & TS_INSN_OPTIONAL)
		fork_to(b, insn->flow ? path->pc + insn->len : insn->target);
	note_rule(b, path->pc, insn->len, id);
	path->in_clone -= !!path->in_clone;
	if (insn->clobbers & BIT_ULL(TS_REG_RESULT))
		path->in_clone = 0;
	path->age += path->age < PROLOGUE_LENGTH;
	ts_state_execute(path, abi_of(b), insn);

	if (insn->flags & TS_INSN_OUTERMOST)
		at_outermost(b);
	if (insn->flags & TS_INSN_SYSCALL && insn->flow == TS_FLOW_NEXT)
		at_system_call(b);
	if (changes && insn->flow != TS_FLOW_RETURN) {
		id = update_rule(b);
		if (!span->rule.kind && retry_with_care(span))
			return 0;
		/* No function gives back more than its own frame and its arguments. */
		if (!span->rule.kind && path->regs[TS_REG_SP].base == TS_BASE_CFA &&
		    path->regs[TS_REG_SP].offset > 0 && insn->flow == TS_FLOW_NEXT)
			blame_call(span, TS_UNKNOWN);
	}
	if (insn->flow == TS_FLOW_NEXT)
		return id;
	if (!transfer(b, sp))
		return 0;
	return insn->flow == TS_FLOW_CALL ? update_rule(b) : id;
}

/* Follow the current path to its end. Its first byte has been noted. */
static void run(struct ts_builder *b)
{
	const struct ts_isa *isa = abi_of(b)->isa;
	struct ts_code *code = &b->scan.ex.code;
	struct ts_span *span = &b->span;
	struct ts_state *path = &span->path;
	unsigned int id = update_rule(b), size;
	unsigned long data;

	span->block = path->pc;
	while (b->budget > 0 && span->outcome < TS_CONTRADICTED) {
		b->budget -= TS_COST_DECODE;
		if (!ts_decode(code, path->pc, &span->insn))
			return;
		if (path->flags & TS_STATE_RETURNED && starts_function(b))
			return;
		if (!(span->insn.flags & TS_INSN_PADDING))
			path->flags &= ~TS_STATE_RETURNED;
		data = isa->data_of ? isa->data_of(code, path->pc, &size) : 0;
		if (data > path->pc)
			note_data(b, data, size);

		id = execute(b, id);
		if (id && ts_note(b, path->pc) && may_skip(b))
			skip(b, id);
		if (!id || !ts_note(b, path->pc))
			return;
		if (!is_seen(id_at(b, path->pc)))
			path->flags &= ~TS_STATE_REVISING;
		else if (join(b, false))
			id = update_rule(b);
		else
			return;
	}
}

/**
 * ts_follow_function() - note the rules of all the code that branches reach from @pc
 * @b: the builder
 * @pc: an instruction in the span that has no rule yet
 * @first: its rule. The others get its confidence.
 * @tentative: that rule is only a hypothesis
 *
 * The caller goes on with ts_keep_function() or ts_undo_function().
 *
 * Return: what has been learned about @first. That is never %TS_REDO.
 */
enum ts_outcome ts_follow_function(struct ts_builder *b, unsigned long pc,
				   const struct ts_rule *first, bool tentative)
{
	struct ts_span *span = &b->span;
	unsigned int redos = 0;

	span->tentative = tentative;
	span->confidence = first->confidence;
	span->careful = false;
	do {
		if (redos)
			ts_undo_function(span);
		span->outcome = TS_UNPROVEN;
		span->nr_revised = 0;
		span->nr_pending = 0;
		span->nr_noted = 0;
		span->nr_calls = 1;
		span->nr_callees = 0;
		span->path.pc = pc;
		ts_state_from_rule(&span->path, abi_of(b), first);
		run(b);
		while (span->nr_pending && span->outcome < TS_CONTRADICTED) {
			span->path = span->pending[--span->nr_pending];
			run(b);
		}
		ts_builder_charge(b);
	} while (span->outcome == TS_REDO && ++redos < MAX_REDOS);
	return min_t(u8, span->outcome, TS_CONTRADICTED);
}
