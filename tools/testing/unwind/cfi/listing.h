/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All the instructions that a file's .eh_frame covers.
 */
#ifndef _UNWIND_LISTING_H
#define _UNWIND_LISTING_H

#include "row.h"

/**
 * struct line - an instruction
 * @pc: its address
 * @insn: its effects
 * @first: it starts a function, or a part that has a table entry of its own
 * @filler: it is padding that never runs
 * @never_returns: it starts a function that some caller does not expect back
 * @reaches_return: a return can be reached from it
 */
struct line {
	unsigned long pc;
	struct ts_insn insn;
	bool first;
	bool filler;
	bool never_returns;
	bool reaches_return;
};

struct listing {
	struct image image;
	Dwarf_CFI *cfi;
	bool omits_fp;
	struct line *lines;
	struct line *end;
};

void listing_open(struct listing *listing, const char *path);
struct line *listing_find(const struct listing *listing, unsigned long pc);

static inline bool line_falls_through(const struct line *line)
{
	return line->insn.flow == TS_FLOW_NEXT || line->insn.flow == TS_FLOW_BRANCH ||
	       line->insn.flow == TS_FLOW_CALL || line->insn.flags & TS_INSN_OPTIONAL;
}

static inline bool line_has_target(const struct line *line)
{
	return line->insn.flow == TS_FLOW_BRANCH || line->insn.flow == TS_FLOW_JUMP;
}

#endif /* _UNWIND_LISTING_H */
