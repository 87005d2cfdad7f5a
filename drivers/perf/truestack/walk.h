/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The walker goes from frame to frame by rules, from the cache or the scanner.
 */
#ifndef _TRUESTACK_WALK_H
#define _TRUESTACK_WALK_H

#include "cache.h"
#include "scan.h"

/* No code lies below this address. */
#define TS_LOWEST_CODE	4096

/* The ways in which a walk ends, with the names of their counters. */
#define TS_ENDS(X)							\
	X(ROOT, root)			/* at the outermost frame */	\
	X(DEPTH, depth)			/* at the depth limit */	\
	X(NO_RULE, no_rule)		/* analysis proved nothing */	\
	X(CODE_UNREADABLE, code_unreadable)				\
	X(STACK_UNREADABLE, stack_unreadable)				\
	X(BAD_RETURN, bad_return)	/* at what no call left */	\
	X(NO_PROGRESS, no_progress)	/* no caller above the frame */	\
	X(NO_REGISTER, no_register)	/* a rule's base is missing */	\
	X(BUDGET, budget)		/* too much to scan at once */	\
	X(BUSY, busy)			/* nested in another walk */	\
	X(UNSUPPORTED, unsupported)	/* in code with no decoder */

#define TS_END_ENUM(NAME, ...)	TS_END_##NAME,

enum ts_end {
	TS_END_NONE,
	TS_ENDS(TS_END_ENUM)
	TS_NR_ENDS,
};

/**
 * struct ts_frame - a frame
 * @pc: where it is
 * @sp: its stack pointer
 * @fp: its frame pointer, or 0 if that is not known
 * @extra: likewise the walk's extra register
 * @interrupted: @pc is about to run, and the walk's registers are this frame's.
 *	Otherwise @pc is a return address.
 * @loose: @sp is only a lower bound
 * @flat: the function that it called made a call without a frame of its own
 * @calling: though interrupted, it is within the call to a helper at @pc
 */
struct ts_frame {
	unsigned long pc;
	unsigned long sp;
	unsigned long fp;
	unsigned long extra;
	bool interrupted;
	bool loose;
	bool flat;
	bool calling;
};

/**
 * struct ts_memory - access to the address space being walked
 * @read_code: read code, or a pointer that code jumps through
 * @read_stack: read a stack
 * @real_return: optional. Given a caller whose pc a return probe may have
 *	replaced, return the true one. It must not change any state.
 *
 * Reads are of whole 32-bit words, are aligned for all but x86 code, and
 * return false rather than fault.
 */
struct ts_memory {
	bool (*read_code)(const struct ts_walk *walk, unsigned long addr,
			  void *buf, unsigned int len);
	bool (*read_stack)(const struct ts_walk *walk, unsigned long addr,
			   void *buf, unsigned int len);
	unsigned long (*real_return)(const struct ts_walk *walk,
				     const struct ts_frame *caller);
};

/* The @len @bytes that a breakpoint at @addr has replaced. */
struct ts_probe {
	unsigned long addr;
	u8 bytes[4];
	u8 len;
};

/**
 * struct ts_unwinder - all that one CPU needs, valid when zeroed
 * @cache: its rules
 * @scan: its scan space
 * @busy: a walk owns both
 */
struct ts_unwinder {
	struct ts_cache cache;
	struct ts_scan scan;
	bool busy;
};

/**
 * struct ts_walk - the state of one walk
 * @memory: how to read
 * @abi: the calling convention
 * @pc_mask: the bits of a saved return address that are not a signature
 * @peek_mask: if not 0, ts_peek() may read any address within this mask
 * @stack_top: the stack pointer with which the process began, or 0
 * @sigtramp: for the architecture: where signal trampolines are, or 0
 * @probe: the breakpoint being handled, if any
 * @marked: the chain may hold context markers
 * @out: where the next entry of the chain goes
 * @out_end: where the room for them ends
 * @unwinder: this CPU's
 * @tag: the address space
 * @owner: this walk may scan and write to the cache
 * @extra: a register that is followed besides the frame pointer, or that
 * @budget: instructions that it may still decode
 * @nr_scans: scans made
 * @nr_records: frames found by %TS_RULE_RECORD
 * @rule: the rule that led to @frame
 * @frame: the current frame
 * @valid: which of @regs hold
 * @regs: the registers of the latest interrupted frame
 *
 * The user clears the fields above @regs and sets those down to @out_end.
 */
struct ts_walk {
	const struct ts_memory *memory;
	const struct ts_abi *abi;
	unsigned long pc_mask;
	unsigned long peek_mask;
	unsigned long stack_top;
	unsigned long sigtramp;
	struct ts_probe probe;
	bool marked;
	u64 *out;
	u64 *out_end;

	struct ts_unwinder *unwinder;
	u32 tag;
	bool owner;
	u8 extra;
	int budget;
	unsigned int nr_scans;
	unsigned int nr_records;
	struct ts_rule rule;
	struct ts_frame frame;
	u64 valid;
	unsigned long regs[TS_NR_REGS];
};

void ts_walk_begin(struct ts_walk *walk, struct ts_unwinder *unwinder,
		   const struct ts_space_id *space, u64 now);
void ts_walk_finish(struct ts_walk *walk);
enum ts_end ts_walk(struct ts_walk *walk);
enum ts_end ts_walk_step(struct ts_walk *walk);

enum ts_end ts_lookup(struct ts_walk *walk, unsigned int kept,
		      struct ts_rule *rule);
void ts_walk_cached(struct ts_walk *walk);

void ts_frame_interrupt(struct ts_walk *walk, unsigned long pc, u64 valid);
bool ts_frame_reg(const struct ts_walk *walk, unsigned int reg,
		  unsigned long *value);
bool ts_frame_value(const struct ts_walk *walk, struct ts_value value,
		    unsigned long cfa, unsigned long *result);
enum ts_end ts_frame_caller(const struct ts_walk *walk,
			    const struct ts_rule *rule, struct ts_frame *caller);
bool ts_read_word(const struct ts_walk *walk, unsigned long addr,
		  unsigned long *word);

/* Charge a read that has faulted to the scan, if one is under way. Return: false. */
static inline bool ts_faulted(const struct ts_walk *walk)
{
	if (walk->owner && walk->unwinder->scan.ex.budget > -TS_RESERVE)
		walk->unwinder->scan.ex.budget -= TS_FAULT_COST;
	return false;
}

/* What stands in a user chain for a return address: an address in its call. */
static inline unsigned long ts_call_address(unsigned long ra)
{
	return (ra & ~TS_PC_MODE) - 1;
}

/* What a failed scan has learnt about a frame record. */
enum ts_evidence {
	TS_EVIDENCE_NONE,
	TS_EVIDENCE_UNREADABLE,
	TS_EVIDENCE_USES_FP,
};

/**
 * ts_arch_special() - recognise code that must not be scanned
 * @code: the code
 * @pc: a return address or an interrupted pc
 * @rule: gets a %TS_RULE_SIGNAL, %TS_RULE_UNSUPPORTED or other rule
 *
 * Return: false, with @rule untouched, for ordinary code.
 */
bool ts_arch_special(struct ts_code *code, unsigned long pc,
		     struct ts_rule *rule);

/**
 * ts_arch_record() - give the rule of a frame record or back chain
 * @walk: the walk, at a frame for which analysis has failed
 * @evidence: what the scan saw
 * @rule: gets a %TS_RULE_RECORD
 *
 * Return: false unless there is evidence that this frame keeps one.
 */
bool ts_arch_record(const struct ts_walk *walk, enum ts_evidence evidence,
		    struct ts_rule *rule);

/**
 * ts_arch_rule_at_call() - with %TS_HAS_BACK_CHAIN, find a rule from a call
 * @ex: the explorer
 * @path: a path from the pc to its first call, where the ABI demands a frame
 * @rule: gets a %TS_RULE_FRAME
 *
 * Return: false if the code or the live stack does not follow the ABI.
 */
bool ts_arch_rule_at_call(struct ts_explorer *ex, struct ts_path *path,
			  struct ts_rule *rule);

/**
 * ts_arch_cross_signal() - load the registers that a signal frame holds
 * @walk: the walk, at a signal trampoline
 * @kind: the bias of the trampoline's rule
 *
 * Fill @walk->regs and call ts_frame_interrupt().
 *
 * Return: false if the signal frame cannot be read.
 */
bool ts_arch_cross_signal(struct ts_walk *walk, int kind);

#endif /* _TRUESTACK_WALK_H */
