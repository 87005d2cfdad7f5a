/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The scan layer: from code alone to a rule, and how sure that is.
 *
 * A scan answers one &struct ts_question by one method. It knows no stack,
 * register or task: it is a pure function of the question and of the bytes that
 * its reader gives it. So an answer holds wherever those bytes are the same.
 * Its work is bounded by the budget, and its memory is a &struct ts_scan.
 */
#ifndef _TRUESTACK_SCAN_H
#define _TRUESTACK_SCAN_H

#include "scan/explore.h"

/* With this much budget, no scan is cut short. */
#define TS_SCAN_BUDGET	40000

/**
 * enum ts_method - a way to find a rule
 * @TS_FORWARD: say what kind of code is at the pc, and follow it to a return
 * @TS_BACKWARD: find a prologue before the pc, and follow it to the pc
 * @TS_PROOF: follow a given entry to the pc
 * @TS_DISPATCH: take the pc for the entry of an interpreter, and find the frame
 *	in which it jumps to its handlers
 */
enum ts_method {
	TS_FORWARD,
	TS_BACKWARD,
	TS_PROOF,
	TS_DISPATCH,
};

/**
 * struct ts_question - what a scan is asked
 * @pc: the address whose rule is wanted
 * @entry: for %TS_PROOF, where its function or one that jumps to that may start
 * @ahead: for %TS_BACKWARD and %TS_PROOF, what %TS_FORWARD has answered
 * @method: an &enum ts_method
 * @kept: the register to recover, normally the frame pointer
 * @interrupted: @pc is about to run; otherwise it is a return address
 */
struct ts_question {
	unsigned long pc;
	unsigned long entry;
	const struct ts_rule *ahead;
	u8 method;
	u8 kept;
	bool interrupted;
};

#define TS_MAX_GAPS	(IS_ENABLED(CONFIG_TRUESTACK_SMALL) ? 48 : 128)
#define TS_MAX_RUNS	16
#define TS_MAX_WAYPOINTS	(IS_ENABLED(CONFIG_TRUESTACK_SMALL) ? 16 : 48)

/*
 * A place, @offset bytes from the pc, at which the stack and frame pointers are the
 * same: a branch if @interrupted, or else a return address.
 */
struct ts_waypoint {
	s32 offset;
	u8 before;
	bool interrupted;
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
 * @read_slot: optional. Return the pointer at @addr, or 0. %TS_PROOF uses it to
 *	pass through a PLT, and the answer then holds for this process only.
 * @recall: optional. Give an earlier answer of %TS_FORWARD for another @pc in
 *	the very same code. A scan can stop where it meets one.
 * @pc: from the question
 * @interrupted: likewise
 * @call_len: in %TS_FORWARD, the length of the call before a return address
 * @before_data: and whether that has %TS_INSN_BEFORE_DATA
 * @ahead: likewise; in %TS_FORWARD, it gathers the TS_SAW_* flags
 * @covers: in %TS_FORWARD, the instructions of @pc's line that share its rule
 * @trail: in %TS_FORWARD, the last of a list of @waypoints that share its rule too, or 0
 * @nr_waypoints: those noted, on any path
 * @next_waypoint: the count of instructions from which to note another
 * @waypoints: from index 1
 * @chain: in %TS_FORWARD, the rule by the back chain, if it has a kind
 * @floor: the explorer's, from before there was that rule
 * @unchained: the code has shown that it keeps no back chain
 * @top_call_sp: in %TS_FORWARD, the highest stack pointer at a call, less that at @pc
 * @entry: where the current proof began
 * @returns: that has met a return
 * @in_stub: it has ended in a stub whose target the code does not tell
 * @open: it has met any jump whose target it does not know
 * @follows_slots: it uses @read_slot
 * @nr_runs: in %TS_BACKWARD, the runs in one stretch of code
 * @runs: the last of those; run n is at n % %TS_MAX_RUNS
 * @sweep: the current exploration's gaps
 * @ex: the explorer
 *
 * The user sets the first two fields, and the reader and ABI of @ex.code.
 */
struct ts_scan {
	unsigned long (*read_slot)(struct ts_scan *scan, unsigned long addr);
	bool (*recall)(struct ts_scan *scan, unsigned long pc, bool interrupted,
		       struct ts_rule *rule);
	unsigned long pc;
	bool interrupted;
	u8 call_len;
	bool before_data;
	struct ts_rule ahead;
	u64 covers;
	u8 trail;
	u8 nr_waypoints;
	unsigned int next_waypoint;
	struct ts_waypoint waypoints[TS_MAX_WAYPOINTS];
	struct ts_rule chain;
	int floor;
	bool unchained;
	int top_call_sp;
	unsigned long entry;
	bool returns;
	bool in_stub;
	bool open;
	bool follows_slots;
	unsigned int nr_runs;
	struct ts_run runs[TS_MAX_RUNS];
	struct ts_sweep sweep;
	struct ts_explorer ex;
};

int ts_scan(struct ts_scan *scan, const struct ts_question *question, int budget,
	    struct ts_rule *rule);
const struct ts_insn *ts_scan_call(struct ts_scan *scan, unsigned long ra, int *cost);

#endif /* _TRUESTACK_SCAN_H */
