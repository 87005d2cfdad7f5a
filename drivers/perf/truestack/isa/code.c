// SPDX-License-Identifier: GPL-2.0
/*
 * A window on machine code.
 */
#include "isa/isa.h"

/* Forget all that has been read. */
void ts_code_reset(struct ts_code *code, int budget)
{
	if (++code->epoch == TS_CODE_LINE) {
		memset(code->tags, 0, sizeof(code->tags));
		code->epoch = 1;
	}
	code->isa = code->abi->isa;
	code->budget = budget;
	code->faults = 0;
	code->refused = ULONG_MAX;
	code->hole = ULONG_MAX;
}

/* A line never crosses a page boundary, so it is readable whole or not at all. */
bool ts_code_fill(struct ts_code *code, unsigned long addr)
{
	unsigned long line = round_down(addr, TS_CODE_LINE);
	unsigned int slot = addr / TS_CODE_LINE % TS_CODE_LINES;

	if (line != code->refused) {
		code->tags[slot] = 0;
		code->budget -= TS_COST_LINE;
		if (code->read(code, line, code->bytes + slot * TS_CODE_LINE)) {
			code->tags[slot] = line + code->epoch;
			if (!slot)
				memcpy(code->bytes + TS_CODE_SIZE, code->bytes, TS_CODE_LINE);
			return true;
		}
		code->refused = line;
	}
	code->faults += line != code->hole;
	return false;
}
