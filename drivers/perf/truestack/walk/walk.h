/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The walk layer: from registers and a live stack to a call chain.
 *
 * For each frame it asks the store or the scanner for rules, and weighs them
 * against the stack and the frame record. It knows no opcode. It reads memory
 * only through a &struct ts_memory, code only where that says there is code,
 * and stacks only where it says there is ordinary memory. Its work is bounded
 * by %TS_WALK_BUDGET and the room for the chain.
 */
#ifndef _TRUESTACK_WALK_H
#define _TRUESTACK_WALK_H

#include "store/store.h"

/* What all the scans and checks of one walk may spend. */
#define TS_WALK_BUDGET	(2 * TS_SCAN_BUDGET)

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
	X(BUSY, busy)			/* memory cannot be looked at */ \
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
 * @saved_sp: with @inexact, what may be the true stack pointer, or 0
 * @interrupted: @pc is about to run, and the walk's registers are this frame's.
 *	Otherwise @pc is a return address.
 * @inexact: @sp is only a lower bound
 * @flat: the function that it called made a call without a frame of its own
 * @calling: though interrupted, it is within the call to a helper at @pc
 * @doubted: its callee may never return, so the code at @pc may be another function's
 * @linked: @fp comes from its callee's frame record
 */
struct ts_frame {
	unsigned long pc;
	unsigned long sp;
	unsigned long fp;
	unsigned long extra;
	unsigned long saved_sp;
	bool interrupted;
	bool inexact;
	bool flat;
	bool calling;
	bool doubted;
	bool linked;
};

/* It is ordinary memory, which reading does not disturb. */
#define TS_REGION_MEMORY	BIT(0)
/* It is that, and executable. */
#define TS_REGION_CODE		BIT(1)
/* The code was made at run time, so it need not be like a compiler's. */
#define TS_REGION_GENERATED	BIT(2)
/* Every process that maps the code so has the same @seal. */
#define TS_REGION_COMMON	BIT(3)
/* This and higher bits are for the &struct ts_memory. */
#define TS_REGION_PRIVATE	BIT(4)

#define TS_NR_REGIONS		8

/**
 * struct ts_region - a range of addresses that are all of one kind
 * @start: the first
 * @size: how many
 * @id: with an address added, a key for checked answers about the code there
 * @seal: likewise for sealed ones, or 0 if the code can change unnoticed
 * @source: for the &struct ts_memory
 * @offset: likewise
 * @flags: TS_REGION_*
 */
struct ts_region {
	unsigned long start;
	unsigned long size;
	u64 id;
	u64 seal;
	void *source;
	unsigned long offset;
	unsigned int flags;
};

struct ts_walk;

/**
 * struct ts_memory - access to the address space being walked
 * @find: describe the region that holds @addr. It arrives empty.
 * @read_code: read the aligned line at @addr, in @region
 * @read_word: read an aligned word of @size bytes
 * @real_return: optional. Given a caller whose pc a return probe may have
 *	replaced, return the true one. It must not change any state.
 * @may_scan: optional. It is asked before a walk's first scan.
 * @trusted: it is the kernel's own. @read_word guards itself, a sure rule needs
 *	no call before its return address, and the user follows frame records.
 *
 * Reads return false rather than fault.
 */
struct ts_memory {
	void (*find)(struct ts_walk *walk, unsigned long addr, struct ts_region *region);
	bool (*read_code)(struct ts_walk *walk, const struct ts_region *region,
			  unsigned long addr, u8 *line);
	bool (*read_word)(struct ts_walk *walk, unsigned long addr, unsigned int size, u64 *word);
	unsigned long (*real_return)(const struct ts_walk *walk, const struct ts_frame *caller);
	bool (*may_scan)(struct ts_walk *walk);
	bool trusted;
};

/* The @len @bytes that a breakpoint at @addr has replaced. */
struct ts_probe {
	unsigned long addr;
	u8 bytes[4];
	u8 len;
};

/**
 * struct ts_reading - the code that is being read for one answer
 * @home: the region of the pc
 * @line: the line of the pc
 * @entry: the footprint and the digest so far
 * @missed: the first line that was not in memory, counted from @line, or 0
 * @foreign: some of it lies outside @home
 * @passing: a pointer was read, or a line was missed that another process might have
 * @by_seal: the seal of @home stands for its lines, which the footprint may lack
 * @untracked: the answer rests on more than those two hold
 * @spare: room for a line that only the digest needs
 */
struct ts_reading {
	struct ts_region home;
	unsigned long line;
	struct ts_checked_entry entry;
	s32 missed;
	bool foreign;
	bool passing;
	bool by_seal;
	bool untracked;
	u8 spare[TS_CODE_LINE] __aligned(8);
};

/* How well the live stack supports a rule. */
enum ts_support {
	TS_REFUTED,
	TS_UNREACHED,	/* the call before its return address is not known to lead here */
	TS_PLAUSIBLE,	/* the code does not say where that call leads */
	TS_PROVED,
};

/**
 * struct ts_witness - a way to leave the current frame
 * @rule: the rule
 * @caller: where it leads
 * @support: an &enum ts_support
 * @end: if it leads nowhere, why
 */
struct ts_witness {
	struct ts_rule rule;
	struct ts_frame caller;
	u8 support;
	u8 end;
};

/**
 * struct ts_walk - the state of one walk, far too large for a kernel stack
 * @memory: how to read
 * @abi: the calling convention
 * @rules: the store
 * @process: a secret hash of the address space
 * @period: a number that changes every few seconds
 * @pc_mask: the bits of a saved return address that are not a signature
 * @peek_mask: if not 0, ts_peek() may read any address within this mask
 * @stack_top: the stack pointer with which the process began, or 0
 * @sigtramp: where the vDSO's signal trampolines start, or 0
 * @probe: the breakpoint being handled, if any
 * @in_syscall: the first pc is known to follow a system call that is under way
 * @out: where the next entry of the chain goes
 * @out_end: where the room for them ends
 * @budget: what it may still spend
 * @nr_scans: scans made
 * @nr_records: frames found by a frame record
 * @capped: it has been refused scans
 * @faulted: the fast loop has, and is not tried again
 * @extra: a register that is followed besides the frame pointer, or that
 * @nr_switches: moves to a lower stack
 * @nr_regions: regions found. The latest are in @regions.
 * @stack_start: the latest region from which a word has been read
 * @stack_size: likewise
 * @stack_low: where the walk began on its present stack
 * @asked: the latest return address whose rule has been asked for
 * @frame: the current frame
 * @valid: which of @regs hold
 * @regs: the registers of the latest interrupted frame
 * @answer: what %TS_FORWARD says about @asked
 * @ahead: the witness of %TS_FORWARD
 * @behind: that of %TS_BACKWARD
 * @other: any other
 * @suspended: the current frame, while a search looks at its callers
 * @last_cfa: for the fast loop, the highest CFA whose slots are on the stack
 * @call_mask: for the fast loop, the bits of a pc that are no mode
 * @regions: see @nr_regions
 * @reading: see &struct ts_reading
 * @scan: the space for scans
 *
 * It is valid when zeroed. For each walk the user calls ts_walk_begin(), sets
 * the fields down to @out_end, fills @regs and calls ts_frame_interrupt().
 */
struct ts_walk {
	const struct ts_memory *memory;
	const struct ts_abi *abi;
	struct ts_rules *rules;
	u64 process;
	unsigned long period;
	unsigned long pc_mask;
	unsigned long peek_mask;
	unsigned long stack_top;
	unsigned long sigtramp;
	struct ts_probe probe;
	bool in_syscall;
	u64 *out;
	u64 *out_end;

	int budget;
	unsigned int nr_scans;
	unsigned int nr_records;
	bool capped;
	bool faulted;
	u8 extra;
	u8 nr_switches;
	unsigned int nr_regions;
	unsigned long stack_start;
	unsigned long stack_size;
	unsigned long stack_low;
	unsigned long asked;

	struct ts_frame frame;
	u64 valid;
	unsigned long regs[TS_NR_REGS];
	struct ts_rule answer;
	struct ts_witness ahead;
	struct ts_witness behind;
	struct ts_witness other;
	struct ts_frame suspended;
	unsigned long last_cfa;
	unsigned long call_mask;
	struct ts_region regions[TS_NR_REGIONS];
	struct ts_reading reading;
	struct ts_scan scan;
};

static inline void ts_walk_begin(struct ts_walk *walk)
{
	memset(walk, 0, offsetof(struct ts_walk, frame));
	walk->pc_mask = ULONG_MAX;
	walk->budget = TS_WALK_BUDGET;
	walk->extra = TS_REG_FP;
}

void ts_frame_interrupt(struct ts_walk *walk, unsigned long pc, u64 valid);
enum ts_end ts_walk(struct ts_walk *walk);
enum ts_end ts_walk_step(struct ts_walk *walk);
bool ts_read_word(struct ts_walk *walk, unsigned long addr, unsigned long *word);

/* What stands in a user chain for a pc that is about to run: as perf has it. */
static inline unsigned long ts_sample_address(const struct ts_abi *abi, unsigned long pc)
{
	return abi->isa->mode_in_status ? pc & ~(unsigned long)abi->isa->mode_bits : pc;
}

/* What stands in a user chain for a return address: an address in its call. */
static inline unsigned long ts_call_address(const struct ts_abi *abi, unsigned long ra)
{
	return (ra & ~(unsigned long)abi->isa->mode_bits) - 1;
}

#endif /* _TRUESTACK_WALK_H */
