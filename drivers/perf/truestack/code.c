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
void ts_code_fill(struct ts_code *code, unsigned long addr, unsigned int len)
{
	struct ts_walk *walk = code->walk;

	code->base = round_down(addr, TS_CODE_LINE);
	code->size = 0;
	do {
		if (!walk->memory->read_code(walk, code->base + code->size,
					     code->bytes + code->size,
					     TS_CODE_LINE)) {
			code->faults++;
			break;
		}
		code->size += TS_CODE_LINE;
	} while (!ts_code_holds(code, addr, len));
	hide_breakpoint(code);
}
