// SPDX-License-Identifier: GPL-2.0
/*
 * Applying a rule to a frame.
 */
#include "walk.h"

bool ts_read_word(const struct ts_walk *walk, unsigned long addr,
		  unsigned long *word)
{
	u64 wide;
	u32 narrow;

	if (!IS_ALIGNED(addr, walk->abi->word))
		return false;
	if (walk->abi->word == sizeof(narrow)) {
		if (!walk->memory->read_stack(walk, addr, &narrow, sizeof(narrow)))
			return ts_faulted(walk);
		*word = narrow;
	} else {
		if (!walk->memory->read_stack(walk, addr, &wide, sizeof(wide)))
			return ts_faulted(walk);
		*word = wide;
	}
	return true;
}

/* Make the current frame one at @pc, with the @valid ones of @walk->regs. */
void ts_frame_interrupt(struct ts_walk *walk, unsigned long pc, u64 valid)
{
	walk->valid = valid;
	walk->rule = (struct ts_rule){ .kind = TS_RULE_NONE };
	walk->frame = (struct ts_frame){
		.pc = pc,
		.sp = valid & BIT_ULL(TS_REG_SP) ? walk->regs[TS_REG_SP] : 0,
		.fp = valid & BIT_ULL(TS_REG_FP) ? walk->regs[TS_REG_FP] : 0,
		.interrupted = true,
	};
}

/* Return: false if the current frame's value of @reg is not known. */
bool ts_frame_reg(const struct ts_walk *walk, unsigned int reg,
		  unsigned long *value)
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

static enum ts_end evaluate(const struct ts_walk *walk, struct ts_value value,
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

/* Evaluate a saved register, which is 0 if it cannot be had. */
bool ts_frame_value(const struct ts_walk *walk, struct ts_value value,
		    unsigned long cfa, unsigned long *result)
{
	if (!evaluate(walk, value, cfa, result))
		return true;
	*result = 0;
	return false;
}

/*
 * A frame record does not always tell where the frame ends. The next frame
 * that keeps one regains the stack pointer from where its own record lies.
 */
static enum ts_end find_cfa(const struct ts_walk *walk,
			    const struct ts_rule *rule, unsigned long *cfa)
{
	enum ts_end end;

	if (walk->frame.loose && rule->sp.base == TS_REG_SP) {
		if (!ts_rule_has_record(rule, walk->abi) ||
		    rule->fp.base != TS_BASE_CFA)
			return TS_END_NO_REGISTER;
		*cfa = walk->frame.fp - rule->fp.offset;
		return TS_END_NONE;
	}
	*cfa = 0;
	end = evaluate(walk, rule->sp, 0, cfa);
	*cfa += rule->bias * walk->abi->word;
	return end;
}

/**
 * ts_frame_caller() - apply a rule to the current frame
 * @walk: the walk, which is not changed
 * @rule: a rule of a kind up to %TS_RULE_RECORD
 * @caller: the result
 *
 * Return: why there is no caller, or %TS_END_NONE.
 */
enum ts_end ts_frame_caller(const struct ts_walk *walk,
			    const struct ts_rule *rule, struct ts_frame *caller)
{
	const struct ts_frame *frame = &walk->frame;
	enum ts_end end;

	*caller = (struct ts_frame){ .loose = rule->flags & TS_RULE_LOOSE };
	end = find_cfa(walk, rule, &caller->sp);
	if (end)
		return end;
	/* Code that calls has a frame, but for stubs and powerpc's calls into the vDSO. */
	caller->flat = caller->sp == frame->sp && !frame->interrupted;
	if (caller->sp < frame->sp ||
	    (caller->flat && (frame->flat || (rule->ra.loaded && !TS_HAS_BACK_CHAIN))))
		return TS_END_NO_PROGRESS;

	end = evaluate(walk, rule->ra, caller->sp, &caller->pc);
	if (end)
		return end;
	ts_frame_value(walk, rule->fp, caller->sp, &caller->fp);
	caller->pc &= walk->pc_mask;
	if (walk->memory->real_return)
		caller->pc = walk->memory->real_return(walk, caller);
	return caller->pc ? TS_END_NONE : TS_END_ROOT;
}
