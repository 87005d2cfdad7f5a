// SPDX-License-Identifier: GPL-2.0
/*
 * A window on machine code, read a line at a time.
 */
#include "walk.h"

void ts_code_init(struct ts_code *code, struct ts_walk *walk)
{
	code->walk = walk;
	code->abi = walk->abi;
	code->base = 0;
	code->size = 0;
	code->faults = 0;
	code->refused = ULONG_MAX;
}

/* Show the bytes that the probe being handled has replaced. */
static void hide_breakpoint(struct ts_code *code)
{
	const struct ts_probe *probe = &code->walk->probe;

	if (probe->len && ts_code_holds(code, probe->addr, probe->len))
		memcpy(code->bytes + (probe->addr - code->base), probe->bytes,
		       probe->len);
}

/* A line never crosses a page boundary, so it is readable whole or not at all. */
static bool read_next_line(struct ts_code *code)
{
	unsigned long line = code->base + code->size;
	const struct ts_walk *walk = code->walk;

	if (line == code->refused)
		return false;
	if (walk->memory->read_code(walk, line, code->bytes + code->size, TS_CODE_LINE))
		return true;
	code->refused = line;
	return ts_faulted(walk);
}

void ts_code_fill(struct ts_code *code, unsigned long addr, unsigned int len)
{
	code->base = round_down(addr, TS_CODE_LINE);
	code->size = 0;
	do {
		if (!read_next_line(code)) {
			code->faults++;
			break;
		}
		code->size += TS_CODE_LINE;
	} while (!ts_code_holds(code, addr, len));
	hide_breakpoint(code);
}
