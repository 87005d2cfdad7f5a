/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Two rules can differ and both be right: a frame may be found from the stack
 * pointer or the frame pointer, and a register that has just been saved is in
 * two places. A table names one of them. Facts are all of them: what the rows
 * on the way to an instruction said, carried along by the moves in between.
 */
#ifndef _UNWIND_FACTS_H
#define _UNWIND_FACTS_H

#include "row.h"

#define MAX_SLOTS	4

enum content {
	ANYTHING,
	CFA_PLUS,
	RETURN_ADDRESS,
	CALLER_FP,
};

/* For a slot, @offset is its distance from the CFA. */
struct fact {
	enum content content;
	s32 offset;
};

struct facts {
	struct fact regs[TS_NR_REGS];
	struct fact slots[MAX_SLOTS];
};

enum verdict {
	RIGHT,
	NONE,
	WRONG,
	NR_VERDICTS,
};

bool facts_learn(struct facts *facts, const struct row *row);
void facts_execute(struct facts *facts, const struct ts_insn *insn,
		   const struct ts_abi *abi);
bool facts_meet(struct facts *facts, const struct facts *other);
enum verdict facts_judge(const struct facts *facts, const struct ts_abi *abi,
			 const struct ts_rule *expected, const struct ts_rule *rule);

#endif /* _UNWIND_FACTS_H */
