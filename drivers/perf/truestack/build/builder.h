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
#define TS_WINDOW		512

/* A rule's id names it within one part's build. These come first. */
enum {
	TS_ID_UNSEEN,	/* code that analysis has not come to */
	TS_ID_NONE,	/* code or data of which it has learned nothing */
	TS_ID_FILLER,	/* padding that no path runs */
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

/* A copy of the file's bytes from the address @start up to @end. */
struct ts_window {
	unsigned long start;
	unsigned long end;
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
 * @movable: it need not run where it was linked to
 */
struct ts_layout {
	struct ts_segment loads[TS_MAX_SEGMENTS];
	struct ts_segment texts[TS_MAX_SEGMENTS];
	unsigned int nr_loads;
	unsigned int nr_texts;
	unsigned long entry;
	unsigned long index;
	u8 pointer;
	bool movable;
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
	struct ts_row rows[TS_MAX_ROWS];
};

/* The CFA, the return address, the frame pointer and the extra registers, as CFI has them. */
struct ts_cfi_row {
	struct ts_rule rule;
	int bias;
};

/**
 * struct ts_cie - what a group of FDEs has in common
 * @addr: where it is, or 0
 * @first: the row at the start of each FDE
 * @code_align: the unit of distances in code
 * @data_align: that of offsets in the frame
 * @link: the column of the return address
 * @encoding: that of an FDE's addresses
 * @augmented: each FDE has a length of further data
 * @usable: we understand it, and it is for ordinary frames
 */
struct ts_cie {
	unsigned long addr;
	struct ts_cfi_row first;
	u32 code_align;
	s32 data_align;
	u32 link;
	u8 encoding;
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
#define TS_CFI_GROWS		BIT(2)	/* the frame grows */
#define TS_CFI_SHRINKS		BIT(3)	/* and gets smaller again */
#define TS_CFI_UNWINDER		BIT(4)	/* the function is an exception unwinder */

#define TS_NR_CIES		4
#define TS_MAX_REMEMBERED	8

/**
 * struct ts_cfi - the reader of .eh_frame
 * @table: the address of the index's first entry
 * @nr_fdes: entries in the index
 * @nr_cies: CIEs read. The latest are in @cies.
 * @cies: see @nr_cies
 * @row: the current row
 * @remembered: the rows that DW_CFA_remember_state has pushed
 * @index: a window on the index
 * @frames: one on the FDEs
 */
struct ts_cfi {
	unsigned long table;
	u32 nr_fdes;
	unsigned int nr_cies;
	struct ts_cie cies[TS_NR_CIES];
	struct ts_cfi_row row;
	struct ts_cfi_row remembered[TS_MAX_REMEMBERED];
	struct ts_window index;
	struct ts_window frames;
};

/* Each byte of code under analysis has a note: the id of its rule, and these. */
#define TS_NOTE_ID		(TS_MAX_IDS - 1)
#define TS_NOTE_CALLED		BIT(12)	/* a function starts here */
#define TS_NOTE_OTHER_MODE	BIT(13)	/* and its pc has the mode bits */
#define TS_NOTE_SITE		BIT(14)	/* a call or a switch ends here */
#define TS_NOTE_DEAD_END	BIT(15)	/* a call that does not return ends here */

#define TS_MAX_PENDING		(IS_ENABLED(CONFIG_TRUESTACK_SMALL) ? 96 : 384)
#define TS_MAX_NOTED		(IS_ENABLED(CONFIG_TRUESTACK_SMALL) ? 1024 : 8192)

/* Offsets into the notes */
struct ts_range {
	u32 start;
	u32 end;
};

/* A call that a path has passed: where it ends, the stack pointer, and the call before it. */
struct ts_passed_call {
	u32 last_byte;
	struct ts_value sp;
	u16 before;
};

/**
 * struct ts_span - code under analysis, and the function in it that is being followed
 * @start: its first address
 * @size: its bytes
 * @notes: one for each
 * @room: how many @notes can hold
 * @misled: a call has led to code that was taken for something else
 * @tentative: the function's first state is a hypothesis, so a contradiction ends it
 * @careful: every instruction is decoded
 * @outcome: an &enum ts_outcome
 * @confidence: that of the function's rules
 * @nr_revised: times that a path has replaced the rules of another
 * @nr_pending: entries in @pending
 * @nr_noted: entries in @noted
 * @nr_calls: entries in @calls, of which the first is unused
 * @nr_callees: entries in @callees
 * @block: where the current path began
 * @rule: the rule of @path
 * @path: the current path
 * @insn: its instruction
 * @pending: paths that branches have left for later
 * @noted: what the function has written to @notes
 * @calls: the calls that its paths have passed
 * @callees: where they go
 */
struct ts_span {
	unsigned long start;
	unsigned long size;
	u16 *notes;
	unsigned long room;
	bool misled;
	bool tentative;
	bool careful;
	u8 outcome;
	u8 confidence;
	unsigned int nr_revised;
	unsigned int nr_pending;
	unsigned int nr_noted;
	unsigned int nr_calls;
	unsigned int nr_callees;
	unsigned long block;
	struct ts_rule rule;
	struct ts_state path;
	struct ts_insn insn;
	struct ts_state pending[TS_MAX_PENDING];
	struct ts_range noted[TS_MAX_NOTED];
	struct ts_passed_call calls[TS_MAX_NOTED / 2];
	u32 callees[TS_MAX_NOTED / 2];
};

/**
 * struct ts_builder - the space for building one file's parts
 * @source: the file
 * @outline: see &struct ts_outline
 * @error: why the part cannot be finished, or 0
 * @effort: an &enum ts_effort
 * @lacks_code: the source has refused code
 * @budget: what the part may still cost, in the units of a scan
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
	const struct ts_segment *text;
	struct ts_layout layout;
	struct ts_cfi cfi;
	struct ts_scan scan;
	struct ts_span span;
	struct ts_rows rows;
};

/* file.c */
bool ts_read_file(struct ts_builder *b, unsigned long offset, void *to, unsigned long len);
bool ts_window_fill(struct ts_builder *b, struct ts_window *window, unsigned long addr);
struct ts_code *ts_builder_code(struct ts_builder *b);
void ts_builder_charge(struct ts_builder *b);
void ts_builder_scan(struct ts_builder *b, unsigned long pc, bool interrupted, int budget,
		     struct ts_rule *rule);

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
void ts_cfi_open(struct ts_builder *b);
u32 ts_cfi_first_fde(struct ts_builder *b, unsigned long addr);
bool ts_cfi_read_fde(struct ts_builder *b, u32 index, struct ts_fde *fde);
unsigned int ts_cfi_run(struct ts_builder *b, const struct ts_fde *fde,
			void (*emit)(struct ts_builder *b, unsigned long start, unsigned long end,
				     const struct ts_rule *rule));

/* trust.c */
bool ts_add_fde(struct ts_builder *b, const struct ts_fde *fde, bool *at_entry);

/* rows.c */
void ts_rows_reset(struct ts_builder *b);
unsigned int ts_rule_id(struct ts_rows *rows, const struct ts_rule *rule);
void ts_add_row(struct ts_rows *rows, unsigned long addr, unsigned int id);

/**
 * enum ts_outcome - what following a function has shown of its first state
 * @TS_UNPROVEN: nothing
 * @TS_CONFIRMED: a return, a prologue or a join with known code bears it out
 * @TS_CONTRADICTED: it cannot be right
 * @TS_REDO: the function has to be followed again, with what has been learned
 */
enum ts_outcome {
	TS_UNPROVEN,
	TS_CONFIRMED,
	TS_CONTRADICTED,
	TS_REDO,
};

/* follow.c */
enum ts_outcome ts_follow_function(struct ts_builder *b, unsigned long pc,
				   const struct ts_rule *first, bool tentative);
void ts_keep_function(struct ts_builder *b);
void ts_undo_function(struct ts_span *span);

/* span.c */
bool ts_analyse(struct ts_builder *b, unsigned long start, unsigned long end, bool at_entry);

/* Return: the note on the byte at @pc, whatever its mode, or NULL if that is outside the span. */
static inline u16 *ts_note(struct ts_builder *b, unsigned long pc)
{
	unsigned long index = (pc & ~(unsigned long)b->outline.abi->isa->mode_bits) - b->span.start;

	return index < b->span.size ? &b->span.notes[index] : NULL;
}

#endif /* _TRUESTACK_BUILDER_H */
