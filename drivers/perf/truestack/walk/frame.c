// SPDX-License-Identifier: GPL-2.0
/*
 * Applying a rule to the current frame.
 */
#include "walk/parts.h"

/* Make the current frame one at @pc, with the @valid ones of @walk->regs. */
void ts_frame_interrupt(struct ts_walk *walk, unsigned long pc, u64 valid)
{
	walk->valid = valid;
	walk->frame = (struct ts_frame){
		.pc = pc,
		.sp = valid & BIT_ULL(TS_REG_SP) ? walk->regs[TS_REG_SP] : 0,
		.fp = valid & BIT_ULL(TS_REG_FP) ? walk->regs[TS_REG_FP] : 0,
		.interrupted = true,
	};
	walk->stack_low = walk->frame.sp;
}

/* Return: false if the current frame's value of @reg is not known. */
bool ts_frame_reg(const struct ts_walk *walk, unsigned int reg, unsigned long *value)
{
	const struct ts_frame *frame = &walk->frame;

	if (reg == TS_REG_SP || reg == TS_REG_FP) {
		*value = reg == TS_REG_SP ? frame->sp : frame->fp;
		return *value;
	}
	if (frame->interrupted && reg < TS_NR_REGS) {
		*value = walk->regs[reg];
		return walk->valid & BIT_ULL(reg);
	}
	*value = reg == walk->extra ? frame->extra : 0;
	return *value;
}

static enum ts_end evaluate(struct ts_walk *walk, struct ts_value value,
			    unsigned long cfa, unsigned long *result)
{
	unsigned long base = cfa;

	if (value.base != TS_BASE_CFA && !ts_frame_reg(walk, value.base, &base))
		return TS_END_NO_REGISTER;
	*result = base + value.offset;
	if (value.loaded && !ts_read_word(walk, *result, result))
		return TS_END_STACK_UNREADABLE;
	return TS_END_NONE;
}

/* Return: a saved register, or 0 if it cannot be had. */
unsigned long ts_frame_value(struct ts_walk *walk, struct ts_value value, unsigned long cfa)
{
	unsigned long result;

	return evaluate(walk, value, cfa, &result) ? 0 : result;
}

/* Make the pc of @caller, as it was saved, the true one. */
void ts_frame_accept(struct ts_walk *walk, struct ts_frame *caller)
{
	caller->pc &= walk->pc_mask;
	if (walk->memory->real_return)
		caller->pc = walk->memory->real_return(walk, caller);
}

/* Apply a %TS_RULE_FRAME. Return: why there is no @caller, or %TS_END_NONE. */
enum ts_end ts_frame_caller(struct ts_walk *walk, const struct ts_rule *rule,
			    struct ts_frame *caller)
{
	const struct ts_frame *frame = &walk->frame;
	enum ts_end end;

	*caller = (struct ts_frame){ .inexact = rule->flags & TS_RULE_INEXACT };
	end = evaluate(walk, rule->sp, 0, &caller->sp);
	if (end)
		return end;
	caller->sp += rule->bias * walk->abi->word;
	/* Code that calls has a frame, but for stubs and some calls into the vDSO. */
	caller->flat = caller->sp == frame->sp && !frame->interrupted;
	if (caller->sp < frame->sp ||
	    (caller->flat &&
	     (frame->flat || (rule->ra.loaded && !ts_has_back_chain(walk->abi->isa)))))
		return TS_END_NO_PROGRESS;

	end = evaluate(walk, rule->ra, caller->sp, &caller->pc);
	if (end)
		return end;
	caller->fp = ts_frame_value(walk, rule->fp, caller->sp);
	caller->linked = ts_rule_has_record(rule, walk->abi) &&
			 frame->fp == caller->sp + rule->fp.offset;
	ts_frame_accept(walk, caller);
	return TS_END_NONE;
}

/*
 * A return address normally follows a call. An interpreter pushes others, and
 * so does a runtime that preempts a function by faking a call from it. Those
 * are believed only as part of a chain of frame records.
 */
static enum ts_end land(struct ts_walk *walk, struct ts_witness *witness)
{
	struct ts_frame *caller = &witness->caller;
	enum ts_end end = ts_frame_caller(walk, &witness->rule, caller);
	unsigned int kind;

	if (end)
		return end;
	/* Start-up code may have jumped here from a frame that only ends the back chain. */
	if (!caller->pc && ts_has_back_chain(walk->abi->isa) && ts_record_is_last(walk, caller))
		return TS_END_ROOT;
	if (!ts_may_be_code(walk, caller->pc))
		return TS_END_BAD_RETURN;
	if (walk->memory->trusted && witness->rule.confidence == TS_SURE && !walk->frame.doubted)
		return TS_END_NONE;

	kind = ts_ask_return(walk, caller->pc)->kind;
	if (kind == TS_RULE_UNREADABLE && !ts_is_code(walk, caller->pc))
		return ts_region(walk, caller->pc)->flags ? TS_END_BAD_RETURN :
							    TS_END_CODE_UNREADABLE;
	if (kind == TS_RULE_NO_CALL &&
	    !((caller->linked || ts_is_generated(walk, caller->pc)) &&
	      ts_record_goes_on(walk, caller)))
		return TS_END_BAD_RETURN;
	return TS_END_NONE;
}

static enum ts_end land_from(struct ts_walk *walk, struct ts_witness *witness, unsigned long sp)
{
	unsigned long bound = walk->frame.sp;
	enum ts_end end = TS_END_NO_REGISTER;

	walk->frame.sp = sp;
	if (sp >= bound)
		end = land(walk, witness);
	walk->frame.sp = bound;
	return end;
}

/**
 * ts_follow() - apply a witness's rule, and see that it leads to a return address
 * @walk: the walk, whose frame stays as it is
 * @witness: the witness, which gets its caller
 *
 * A frame record does not always tell where its frame ends. The stack pointer
 * is then regained from what the callee has saved, or from the next record.
 *
 * Return: why it does not, or %TS_END_NONE.
 */
enum ts_end ts_follow(struct ts_walk *walk, struct ts_witness *witness)
{
	const struct ts_frame *frame = &walk->frame;
	const struct ts_rule *rule = &witness->rule;
	enum ts_end end = TS_END_NO_REGISTER;

	if (!frame->inexact || rule->sp.base != TS_REG_SP)
		return land(walk, witness);
	if (frame->saved_sp)
		end = land_from(walk, witness, frame->saved_sp);
	if (end && walk->abi->isa->record == TS_RECORD_AT_TOP)
		end = land(walk, witness);
	if (end && ts_rule_has_record(rule, walk->abi) && rule->fp.base == TS_BASE_CFA &&
	    !rule->sp.loaded)
		end = land_from(walk, witness, frame->fp - rule->fp.offset - rule->sp.offset);
	return end;
}
