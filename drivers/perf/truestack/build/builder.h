/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the files of the build layer share. Addresses are those at which the file
 * was linked to run.
 */
#ifndef _TRUESTACK_BUILDER_H
#define _TRUESTACK_BUILDER_H

#include "build/build.h"
#include "build/state.h"
#include "scan/scan.h"

#define TS_MAX_SEGMENTS		8
#define TS_WINDOW		1024
/* What can be read from a window at once: enough for the fixed part of an FDE. */
#define TS_WINDOW_SPAN		32

/* A rule's id names it at least for one part's build. These come first. */
enum {
	TS_ID_UNSEEN,	/* code that analysis has not come to */
	TS_ID_FILLER,	/* padding that no path runs */
	TS_ID_DATA,	/* data among the code */
	TS_ID_NONE,	/* code of which it has learned nothing */
	TS_ID_ENTRY,	/* the rule at a function's first instruction */
};

#define TS_ID_BITS		(IS_ENABLED(CONFIG_TRUESTACK_SMALL) ? 10 : 12)
#define TS_MAX_IDS		(1U << TS_ID_BITS)

/* The addresses from @start up to @end, and the offset in the file of the first. */
struct ts_segment {
	unsigned long start;
	unsigned long end;
	unsigned long offset;
};

/* A copy of the file's bytes from the address @start. A whole span begins at each of @size. */
struct ts_window {
	unsigned long start;
	unsigned long size;
	u8 bytes[TS_WINDOW];
};

/**
 * struct ts_layout - where things are in the file
 * @loads: the segments that are loaded
 * @texts: the code in those that are executable
 * @nr_loads: entries in @loads
 * @nr_texts: entries in @texts
 * @entry: where a process starts, or 0
 * @index: the address of .eh_frame_hdr, or 0
 * @pointer: the bytes in an address
 */
struct ts_layout {
	struct ts_segment loads[TS_MAX_SEGMENTS];
	struct ts_segment texts[TS_MAX_SEGMENTS];
	unsigned int nr_loads;
	unsigned int nr_texts;
	unsigned long entry;
	unsigned long index;
	u8 pointer;
};

/**
 * struct ts_rows - the part that is being built
 * @start: the address at which it would begin, were it all like the present text
 * @from: the first address of that text that is in the part
 * @to: and the end
 * @nr: entries in @rows
 * @nr_ids: entries in @by_id
 * @nr_rules: entries in @rules
 * @slots: a hash table of ids
 * @numbers: for each id, its index in @rules, or 0 if it has none yet
 * @by_id: every rule that has come up
 * @rules: those that rows use
 * @rows: the rows
 */
struct ts_rows {
	unsigned long start;
	unsigned long from;
	unsigned long to;
	unsigned int nr;
	unsigned int nr_ids;
	unsigned int nr_rules;
	u16 slots[2 * TS_MAX_IDS];
	u16 numbers[TS_MAX_IDS];
	struct ts_rule by_id[TS_MAX_IDS];
	struct ts_rule rules[TS_MAX_RULES];
	u32 rows[TS_MAX_ROWS + 1];
};

/**
 * struct ts_cie - what a group of FDEs has in common
 * @addr: where it is, or 0
 * @first: the id of the rule at the start of each FDE
 * @serial: tells it from the other recent ones
 * @code_align: the unit of distances in code
 * @data_align: that of offsets in the frame
 * @link: the column of the return address
 * @pointer: the bytes in an FDE's addresses
 * @augmented: each FDE has a length of further data
 * @usable: we understand it, and it is for ordinary frames
 */
struct ts_cie {
	unsigned long addr;
	u16 first;
	u8 serial;
	u32 code_align;
	s32 data_align;
	u32 link;
	u8 pointer;
	bool augmented;
	bool usable;
};

/* The CFI of the code from @start to @end: the instructions from @program to @program_end. */
struct ts_fde {
	const struct ts_cie *cie;
	unsigned long start;
	unsigned long end;
	unsigned long program;
	unsigned long program_end;
};

/* What an FDE's rows have shown. */
#define TS_CFI_UNUSABLE		BIT(0)	/* one cannot be expressed, or cannot be true */
#define TS_CFI_AT_ENTRY		BIT(1)	/* the first is that of a function's entry */
#define TS_CFI_CALLS		BIT(2)	/* the frame gets large enough to pass arguments in */
#define TS_CFI_SHRINKS		BIT(3)	/* it gets smaller */
#define TS_CFI_UNWINDER		BIT(4)	/* the function is an exception unwinder */
#define TS_CFI_STUBS		BIT(5)	/* the last depends on the place in each of many stubs */

#define TS_NR_CIES		4
#define TS_STEP_BITS		(IS_ENABLED(CONFIG_TRUESTACK_SMALL) ? 7 : 11)

/* The instruction of @len @bytes leads from the state @before to @after, and shows @seen. */
struct ts_step {
	u32 bytes;
	u32 before;
	u32 after;
	u16 len;
	u16 seen;
};

/**
 * struct ts_cfi - the reader of .eh_frame
 * @table: the address of the index's first entry
 * @nr_fdes: entries in the index
 * @nr_cies: CIEs read. The latest are in @cies.
 * @cies: see @nr_cies
 * @refuted: the code is at odds with the FDE
 * @late_calls: if not 0, an unwinder is near its end, and 1 more than the calls since
 * @late_target: where it jumps after those, or 0
 * @next_sp: the CFA that the code has led to, or unknown
 * @ignored: for each opcode, 0, or the length of an instruction that changes no rule
 * @steps: a cache of what an instruction makes of a rule
 * @index: a window on the index
 * @frames: one on the FDEs
 */
struct ts_cfi {
	unsigned long table;
	u32 nr_fdes;
	unsigned int nr_cies;
	struct ts_cie cies[TS_NR_CIES];
	bool refuted;
	u8 late_calls;
	unsigned long late_target;
	struct ts_value next_sp;
	u8 ignored[U8_MAX + 1];
	struct ts_step steps[1 << TS_STEP_BITS];
	struct ts_window index;
	struct ts_window frames;
};

/* Each byte of code under analysis has a note: the id of its rule, and these. */
#define TS_NOTE_ID		(TS_MAX_IDS - 1)
#define TS_NOTE_ENTRY		BIT(12)	/* a function starts here, or a pc with mode bits does */
#define TS_NOTE_TARGET		BIT(13)	/* a branch leads here, or a path begins or breaks off */
#define TS_NOTE_CALL		BIT(14)	/* a call ends here */
#define TS_NOTE_SWITCH		BIT(15)	/* an indirect jump within a frame ends here */
/* The note after the last, which is like no other, and the notes that may be read beyond. */
#define TS_NOTE_END		(TS_NOTE_CALL | TS_NOTE_SWITCH | TS_ID_DATA)
#define TS_SPARE_NOTES		8

#define TS_MAX_PENDING		(IS_ENABLED(CONFIG_TRUESTACK_SMALL) ? 96 : 384)
#define TS_MAX_LOGGED		(IS_ENABLED(CONFIG_TRUESTACK_SMALL) ? 1024 : 8192)
#define TS_MAX_CALLS		(TS_MAX_LOGGED / 4)
#define TS_FAR_BITS		(IS_ENABLED(CONFIG_TRUESTACK_SMALL) ? 5 : 9)
#define TS_GAP_BUDGET		(TS_LONG_SCAN / 10)

/**
 * enum ts_outcome - what following code has shown of the rule that it began with
 * @TS_UNPROVEN: nothing
 * @TS_PLAUSIBLE: a whole prologue follows
 * @TS_CONFIRMED: a return, or a join with known code, bears it out
 * @TS_REFUTED: it cannot be right
 */
enum ts_outcome {
	TS_UNPROVEN,
	TS_PLAUSIBLE,
	TS_CONFIRMED,
	TS_REFUTED,
};

/* Offsets into the notes */
struct ts_range {
	u32 start;
	u32 end;
};

/* How far the work on some code has got: the use of the span's arrays, and its outcome. */
struct ts_checkpoint {
	u16 nr_pending;
	u16 nr_logged;
	u16 nr_calls;
	u8 outcome;
};

/**
 * struct ts_passed_call - a call that a path has passed
 * @point: what to go back to if it does not return
 * @sp: the stack pointer at it
 * @callee: the offset of its target in the span, or more than any
 * @before: the call before it on the path, or 0
 * @aligned: it ends where a function could start
 * @returns: the code after it has shown that it does
 */
struct ts_passed_call {
	struct ts_checkpoint point;
	struct ts_value sp;
	u32 callee;
	u16 before;
	bool aligned;
	bool returns;
};

/* What a scan has found at the @target of a branch out of the span. */
struct ts_far_rule {
	unsigned long target;
	struct ts_rule rule;
};

/**
 * struct ts_span - code under analysis, and the part of it that is being followed
 * @start: its first address
 * @size: its bytes
 * @notes: one for each
 * @end: the end of those that are to get rules. The rest is only for paths to run into.
 * @room: how many @notes can hold
 * @function: the last entry before the code that is being followed
 * @watched: the registers that any rule depends on
 * @prologue: if @probing, the first function that has been seen to make a frame, or 0
 * @probing: the work is only to find that
 * @holed: code before @end has been refused
 * @following: some notes may yet be taken back
 * @tentative: the first rule is a hypothesis
 * @from_entry: it is that of a function's entry
 * @has_fp: it finds the frame pointer
 * @careful: every instruction is decoded
 * @at: how far the work has got
 * @nr_revised: times that a path has replaced the rules of another
 * @refuted: the first rule is wrong
 * @has_prologue: the code has made a frame for its calls
 * @skewed: its frame does not look like one that a prologue makes
 * @frameless: it has made a call with no frame
 * @blamed: a call has been found not to return
 * @open: a path has left for somewhere unknown
 * @imprecise: skipping may have lost a value that is needed
 * @ended: the current path goes no further
 * @block: where its straight run of code began
 * @path: the current path
 * @insn: its instruction
 * @at_entry: how a path from a function's entry begins, once it has an id
 * @far: a cache, for as long as the builder is open
 * @pending: paths that branches have left for later
 * @log: from index 1, what has been written to @notes
 * @calls: from index 1, the calls that paths have passed
 */
struct ts_span {
	unsigned long start;
	unsigned long size;
	u16 *notes;
	unsigned long end;
	unsigned long room;
	unsigned long function;
	u64 watched;
	unsigned long prologue;
	bool probing;
	bool holed;
	bool following;
	bool tentative;
	bool from_entry;
	bool has_fp;
	bool careful;
	struct ts_checkpoint at;
	u16 nr_revised;
	bool refuted;
	bool has_prologue;
	bool skewed;
	bool frameless;
	bool blamed;
	bool open;
	bool imprecise;
	bool ended;
	unsigned long block;
	struct ts_state path;
	struct ts_insn insn;
	struct ts_state at_entry;
	struct ts_far_rule far[1 << TS_FAR_BITS];
	struct ts_state pending[TS_MAX_PENDING];
	struct ts_range log[TS_MAX_LOGGED];
	struct ts_passed_call calls[TS_MAX_CALLS];
};

/**
 * struct ts_builder - the space for building one file's parts
 * @source: the file
 * @outline: see &struct ts_outline
 * @error: why the part cannot be finished, or 0
 * @effort: an &enum ts_effort
 * @lacks_code: the source has refused code
 * @budget: what the part may still cost, in the units of a scan
 * @offset: the place in the file that the part is wanted for
 * @old: the part as it was built before, or NULL
 * @analysed: the bytes of code that the part has taken to analysis
 * @last_entry: a function near the end of the part built last, or 0
 * @text: the code that is being worked on
 * @layout: see &struct ts_layout
 * @cfi: see &struct ts_cfi
 * @scan: for scans. Its window on code serves everyone.
 * @span: see &struct ts_span
 * @rows: see &struct ts_rows
 */
struct ts_builder {
	struct ts_source *source;
	struct ts_outline outline;
	int error;
	u8 effort;
	bool lacks_code;
	long budget;
	unsigned long offset;
	const struct ts_part *old;
	unsigned long analysed;
	unsigned long last_entry;
	const struct ts_segment *text;
	struct ts_layout layout;
	struct ts_cfi cfi;
	struct ts_scan scan;
	struct ts_span span;
	struct ts_rows rows;
};

/* file.c */
bool ts_read_file(struct ts_builder *b, unsigned long offset, void *to, unsigned long len);
const u8 *ts_window_fill(struct ts_builder *b, struct ts_window *window, unsigned long addr);
bool ts_has_code(struct ts_builder *b, unsigned long start, unsigned long end);
struct ts_code *ts_builder_code(struct ts_builder *b);
void ts_builder_charge(struct ts_builder *b);
void ts_builder_scan(struct ts_builder *b, unsigned long pc, bool interrupted, int budget,
		     struct ts_rule *rule);

/* Return: the %TS_WINDOW_SPAN bytes at @addr, until the next call. After an error they are 0. */
static __always_inline const u8 *ts_window_at(struct ts_builder *b, struct ts_window *window,
					      unsigned long addr)
{
	return likely(addr - window->start < window->size) ?
	       window->bytes + (addr - window->start) : ts_window_fill(b, window, addr);
}

/* Return: an unsigned number of @size bytes, in the machine's order. */
static inline u64 ts_number(const u8 *bytes, unsigned int size)
{
	bool big = IS_ENABLED(CONFIG_CPU_BIG_ENDIAN);

	if (size == 2)
		return big ? get_unaligned_be16(bytes) : get_unaligned_le16(bytes);
	if (size == 4)
		return big ? get_unaligned_be32(bytes) : get_unaligned_le32(bytes);
	return big ? get_unaligned_be64(bytes) : get_unaligned_le64(bytes);
}

/* elf.c */
void ts_read_layout(struct ts_builder *b);

/* cfi.c */
typedef void (*ts_emit_t)(struct ts_builder *b, unsigned long start, unsigned long end,
			  const struct ts_rule *rule);

void ts_cfi_open(struct ts_builder *b);
void ts_cfi_reset(struct ts_cfi *cfi);
u32 ts_cfi_first_fde(struct ts_builder *b, unsigned long addr);
bool ts_cfi_read_fde(struct ts_builder *b, u32 index, struct ts_fde *fde);
unsigned int ts_cfi_run(struct ts_builder *b, const struct ts_fde *fde, ts_emit_t emit);
unsigned int ts_cfi_add_rows(struct ts_builder *b, const struct ts_fde *fde);

/* trust.c */
bool ts_add_fde(struct ts_builder *b, const struct ts_fde *fde);

/* rows.c */
void ts_rows_reset(struct ts_builder *b);
unsigned int ts_rule_id(struct ts_rows *rows, const struct ts_rule *rule);
unsigned int ts_rule_number(struct ts_rows *rows, unsigned int id);
void ts_add_row(struct ts_rows *rows, unsigned long addr, unsigned int id);
void ts_add_unread_row(struct ts_rows *rows, unsigned long addr);
bool ts_was_read(const struct ts_builder *b, unsigned long addr);
void ts_add_old_rows(struct ts_builder *b, unsigned long start, unsigned long end);
void ts_add_rows(struct ts_builder *b, unsigned long start, unsigned long end,
		 const struct ts_rule *rule);

/* gap.c */
void ts_add_gap(struct ts_builder *b, unsigned long start, unsigned long end);

/* sketch.c */
void ts_sketch(struct ts_builder *b, unsigned long start, unsigned long end);

/* follow.c */
enum ts_outcome ts_follow_code(struct ts_builder *b, unsigned long pc, const struct ts_rule *first,
			       bool tentative);
void ts_keep_code(struct ts_builder *b, bool guess);
void ts_undo_code(struct ts_builder *b);
void ts_note_entry(struct ts_builder *b, unsigned long pc);

/* span.c */
bool ts_analyse(struct ts_builder *b, unsigned long start, unsigned long end, unsigned long limit);
unsigned long ts_find_function(struct ts_builder *b, unsigned long start, unsigned long end,
			       unsigned long limit);

/* Return: the note on the byte at @pc, whatever its mode, or NULL if that is outside the span. */
static inline u16 *ts_note(struct ts_builder *b, unsigned long pc)
{
	unsigned long index = (pc & ~(unsigned long)b->outline.abi->isa->mode_bits) - b->span.start;

	return index < b->span.size ? &b->span.notes[index] : NULL;
}

/*
 * Whether the last row must not run on over padding. A coroutine's first function returns to
 * the start of another, and that must not pass for the return address of a call.
 */
static inline bool ts_may_pass_for_call(const struct ts_builder *b)
{
	const struct ts_rows *rows = &b->rows;

	return rows->nr &&
	       ts_rule_suits_caller(&rows->rules[TS_ROW_RULE(rows->rows[rows->nr - 1])],
				    b->outline.abi);
}

/*
 * A jump that links calls nothing, so the address after it can only be put in a new
 * stack's first frame. powerpc's makecontext() does so:
 *
 *	bcl	20, 31, 1f
 *	ld	r1, 0(r1)	a coroutine returns here
 */
static inline bool ts_only_links(const struct ts_builder *b, const struct ts_insn *insn)
{
	return insn->flow == TS_FLOW_JUMP && insn->clobbers & BIT_ULL(TS_REG_LR) &&
	       ts_has_back_chain(b->outline.abi->isa);
}

static inline unsigned int ts_root_id(struct ts_rows *rows)
{
	return ts_rule_id(rows, &(struct ts_rule){ .kind = TS_RULE_ROOT });
}

static inline const struct ts_rule *ts_noted_rule(const struct ts_builder *b, const u16 *note)
{
	return &b->rows.by_id[*note & TS_NOTE_ID];
}

#endif /* _TRUESTACK_BUILDER_H */
