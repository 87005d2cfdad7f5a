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

#define TS_MAX_GAPS	(IS_ENABLED(CONFIG_TRUESTACK_SMALL) ? 48 : 128)
#define TS_MAX_RUNS	16

/* Decoding from an arbitrary place falls into step within this many bytes. */
#define TS_LEAD_IN	(TS_INSN_ALIGN < 4 ? 32 : 8)

enum ts_confidence {
	TS_NOTHING,
	TS_DOUBTFUL,
	TS_LIKELY,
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

/* Straight-line code between jumps, returns and calls. */
struct ts_run {
	unsigned long start;
	bool after_call;
	bool prologue;
};

/**
 * struct ts_sweep - code that no known branch leads to
 * @body: the state in the function's body, if its pc is not 0
 * @nr_gaps: entries in @gaps
 * @gaps: addresses that follow the end of a path
 */
struct ts_sweep {
	struct ts_path body;
	unsigned int nr_gaps;
	unsigned long gaps[TS_MAX_GAPS];
};

/**
 * struct ts_scan - the space for one scan, far too large for a kernel stack
 * @pc: the address whose rule is wanted
 * @entry: where the current proof began
 * @interrupted: @pc is about to run; otherwise it is a return address
 * @framed: a call comes before any move of the stack pointer, so a frame exists
 * @unbuilt: the way to a call saves the return address below the stack pointer
 * @stale_link: a call is about to overwrite the link register, which is not saved
 * @body_level: the highest stack pointer at a call after @pc, less that at @pc
 * @vast: the calls after @pc go on for longer than the forward method can follow
 * @returns: the current proof has met a return
 * @uses_fp: the code after @pc treats the frame pointer as a frame's base
 * @chained: @chain holds
 * @chain: the rule by the back chain
 * @relocates: it can end by moving the stack pointer by a computed amount
 * @relocating: that end is so near that its return address may be gone
 * @ahead: what the forward method has found
 * @behind: what the backward method has found
 * @nr_runs: in the backward method, the runs in one stretch of code
 * @runs: the last of those; run n is at n % %TS_MAX_RUNS
 * @sweep: the current exploration's gaps
 * @ex: the explorer
 */
struct ts_scan {
	unsigned long pc;
	unsigned long entry;
	bool interrupted;
	bool framed;
	bool unbuilt;
	bool stale_link;
	int body_level;
	bool vast;
	bool returns;
	bool uses_fp;
	bool chained;
	struct ts_rule chain;
	bool relocates;
	bool relocating;
	struct ts_guess ahead;
	struct ts_guess behind;
	unsigned int nr_runs;
	struct ts_run runs[TS_MAX_RUNS];
	struct ts_sweep sweep;
	struct ts_explorer ex;
};

/* Whether a scan's result holds for other samples. */
enum ts_outcome {
	TS_OUTCOME_UNREADABLE,
	TS_OUTCOME_THIS_SAMPLE,
	TS_OUTCOME_LASTING,
};

enum ts_outcome ts_scan(struct ts_walk *walk, unsigned int kept,
			struct ts_rule *rule);

/* The methods. */
enum ts_confidence ts_scan_forward(struct ts_scan *scan, struct ts_rule *rule);
enum ts_confidence ts_scan_backward(struct ts_scan *scan,
				    struct ts_guess *guess);
enum ts_confidence ts_prove(struct ts_scan *scan, unsigned long entry,
			    int limit, bool sweep, struct ts_rule *rule);
bool ts_prove_from_afar(struct ts_scan *scan, struct ts_rule *rule);

void ts_sweep_init(struct ts_sweep *sweep);
void ts_sweep_set_body(struct ts_sweep *sweep, const struct ts_explorer *ex);
void ts_sweep_note_gap(struct ts_sweep *sweep, const struct ts_explorer *ex);
bool ts_sweep_next(struct ts_sweep *sweep, struct ts_explorer *ex,
		   unsigned long near);

/* What stands before an address that is said to be a return address. */
enum ts_site {
	TS_SITE_UNREADABLE,
	TS_SITE_NONE,
	TS_SITE_PADDING,
	TS_SITE_CALL,
};

enum ts_site ts_call_site(struct ts_explorer *ex, unsigned long ra);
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
