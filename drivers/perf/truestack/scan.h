/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The scanner finds the rule for an address by reading the code around it.
 */
#ifndef _TRUESTACK_SCAN_H
#define _TRUESTACK_SCAN_H

#include "explore.h"

/* Instructions that one scan, and that all scans for one walk, may decode. */
#define TS_SCAN_BUDGET	8192
#define TS_WALK_BUDGET	(TS_SCAN_BUDGET + 1024)

#define TS_MAX_SWEEPS	128

enum ts_confidence {
	TS_NOTHING,
	TS_DOUBTFUL,
	TS_SURE,
};

/**
 * struct ts_guess - a rule that one method has found
 * @rule: the rule
 * @entry: the start of the function, if the method began there
 */
struct ts_guess {
	struct ts_rule rule;
	unsigned long entry;
};

/**
 * struct ts_scan - the space for one scan, far too large for a kernel stack
 * @pc: the address whose rule is wanted
 * @interrupted: @pc is about to run; otherwise it is a return address
 * @kept: the register whose saved value the rule gives
 * @uses_fp: the code after @pc treats the frame pointer as a frame's base
 * @chained: @chain holds
 * @chain: the rule by the back chain
 * @body: in a proof, the state in the function's body, if its pc is not 0
 * @nr_sweeps: entries in @sweeps
 * @sweeps: in a proof, code that follows the end of a path
 * @ex: the explorer
 */
struct ts_scan {
	unsigned long pc;
	bool interrupted;
	u8 kept;
	bool uses_fp;
	bool chained;
	struct ts_rule chain;
	struct ts_path body;
	unsigned int nr_sweeps;
	unsigned long sweeps[TS_MAX_SWEEPS];
	struct ts_explorer ex;
};

bool ts_scan(struct ts_walk *walk, unsigned int kept, struct ts_rule *rule);

/* The methods. */
enum ts_confidence ts_scan_forward(struct ts_scan *scan, struct ts_rule *rule);
enum ts_confidence ts_scan_backward(struct ts_scan *scan,
				    struct ts_guess *guess);
enum ts_confidence ts_prove(struct ts_scan *scan, unsigned long entry,
			    int limit, bool sweep, struct ts_rule *rule);

/* What stands before an address that is said to be a return address. */
enum ts_site {
	TS_SITE_UNREADABLE,
	TS_SITE_NONE,
	TS_SITE_PADDING,
	TS_SITE_CALL,
};

enum ts_site ts_call_site(struct ts_explorer *ex, unsigned long ra,
			  struct ts_insn *call);
unsigned long ts_destination(struct ts_explorer *ex,
			     const struct ts_insn *insn);
bool ts_run_has(struct ts_explorer *ex, unsigned long pc,
		bool (*match)(const struct ts_insn *insn));

static inline void ts_set_anchor(const struct ts_scan *scan,
				 struct ts_rule *rule, unsigned long anchor)
{
	long offset = anchor - scan->pc;

	rule->anchor = anchor && offset == (s16)offset ? offset : 0;
}

#endif /* _TRUESTACK_SCAN_H */
