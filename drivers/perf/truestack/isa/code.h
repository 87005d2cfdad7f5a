/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A window on machine code. All that a decoder or a scan learns comes through
 * it a line at a time, so its reader knows every byte that a result rests on.
 */
#ifndef _TRUESTACK_CODE_H
#define _TRUESTACK_CODE_H

#include "isa/env.h"

#define TS_CODE_LINE	64
#define TS_CODE_LINES	(IS_ENABLED(CONFIG_TRUESTACK_SMALL) ? 8 : 32)
#define TS_CODE_SIZE	(TS_CODE_LINES * TS_CODE_LINE)
/* The most that one call can ask for. */
#define TS_CODE_SPAN	16

/* Work is charged to a budget, in units of one instruction that is skipped. */
#define TS_COST_DECODE	4
#define TS_COST_LINE	4
#define TS_COST_FAULT	48

/* Whether an instruction word is of a class, which is written as (mask, value). */
#define ts_is_class(word, class)	(((word) & TS_MASK_OF class) == TS_VALUE_OF class)
#define TS_MASK_OF(mask, ...)		(mask)
#define TS_VALUE_OF(mask, value)	((void)(mask), value)

/**
 * struct ts_code - the window. Its user sets the first two fields.
 * @read: copy the aligned line at @addr, or return false
 * @abi: the calling convention
 * @isa: the instruction set of @abi
 * @budget: what may still be spent
 * @faults: times that a line could not be had
 * @epoch: counts uses of the window, so that @tags seldom needs clearing
 * @refused: the latest line that could not be had, which is not tried again
 * @hole: @read may set this to a line that it refuses for being no code. That is no fault.
 * @tags: the address of each line in @bytes, plus @epoch
 * @bytes: a ring of lines, then a copy of the first and room to overrun it
 */
struct ts_code {
	bool (*read)(struct ts_code *code, unsigned long addr, u8 *line);
	const struct ts_abi *abi;
	const struct ts_isa *isa;
	int budget;
	unsigned int faults;
	unsigned long epoch;
	unsigned long refused;
	unsigned long hole;
	unsigned long tags[TS_CODE_LINES];
	u8 bytes[TS_CODE_SIZE + TS_CODE_LINE + 2 * TS_CODE_SPAN] __aligned(8);
};

void ts_code_reset(struct ts_code *code, int budget);
bool ts_code_fill(struct ts_code *code, unsigned long addr);

static __always_inline bool ts_code_has_line(struct ts_code *code, unsigned long addr)
{
	return likely(code->tags[addr / TS_CODE_LINE % TS_CODE_LINES] ==
		      round_down(addr, TS_CODE_LINE) + code->epoch) ||
	       ts_code_fill(code, addr);
}

/**
 * ts_code_at() - look at code
 * @code: the window
 * @addr: the first byte
 * @len: at most %TS_CODE_SPAN
 *
 * Return: the bytes, valid until the next call, or NULL if any is unreadable.
 */
static inline const u8 *ts_code_at(struct ts_code *code, unsigned long addr,
				   unsigned int len)
{
	if (!ts_code_has_line(code, addr) ||
	    (addr % TS_CODE_LINE + len > TS_CODE_LINE && !ts_code_has_line(code, addr + len)))
		return NULL;
	/* The process chooses @addr, so speculation must stay in the window too. */
	return code->bytes + ts_confine(addr, TS_CODE_SIZE);
}

#endif /* _TRUESTACK_CODE_H */
