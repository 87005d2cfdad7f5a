// SPDX-License-Identifier: GPL-2.0
/*
 * Listing a file's instructions, and finding those that can reach a return.
 * The bounds of functions come from the tables, which the scanner never sees.
 */
#include <dwarf.h>
#include <err.h>
#include <stdlib.h>

#include "listing.h"

/* .eh_frame_hdr, as every linker writes it. */
struct table_header {
	u8 version;
	u8 pointer_encoding;
	u8 count_encoding;
	u8 table_encoding;
	s32 pointer;
	u32 count;
	struct {
		s32 function;
		s32 entry;
	} table[];
};

static s32 from_target(s32 word)
{
	return TARGET_BIG_ENDIAN ? be32toh(word) : word;
}

/* A zero that is no instruction starts data, such as a traceback table. */
static bool is_data(const struct space *space, const struct line *line)
{
	const u8 *bytes = space_at(space, line->pc, sizeof(u32));

	return line->insn.flow == TS_FLOW_STOP && bytes && !host_load(u32, bytes);
}

/* Only a function's symbol tells its instruction set. */
static unsigned long with_mode(const struct listing *listing, unsigned long start)
{
	unsigned int cursor = 0;
	struct symbol symbol;

	while (target_mode_bits && image_function(&listing->image, &cursor, &symbol))
		if ((symbol.start & ~target_mode_bits) == start)
			return symbol.start;
	return start;
}

static void list_function(struct listing *listing, unsigned long start,
			  unsigned long limit)
{
	const struct space *space = &listing->image.space;
	struct row row = { .end = start };
	const unsigned long first = with_mode(listing, start);
	unsigned long pc = first;
	bool dead = false;

	while (pc < limit && ((pc & ~target_mode_bits) < row.end || row_at(space->abi, listing->cfi, pc, &row))) {
		struct line *line = listing->end;

		*line = (struct line){ .pc = pc, .first = pc == first };
		/* A trampoline's entry starts a byte early, within other code. */
		if (line->first && row.signal && space->abi->isa->call_pushes)
			line->pc = ++pc;
		if (!space_decode(space, pc, &line->insn) || is_data(space, line))
			break;
		line->filler = dead && line->insn.flags & TS_INSN_PADDING;
		dead = line->filler || !line_falls_through(line);
		pc += line->insn.len;
		if (line->insn.flow == TS_FLOW_INDIRECT && line->insn.flags & TS_INSN_DIRECT)
			pc = max(pc, line->insn.target);
		listing->end++;
	}
}

static int compare_symbols(const void *a, const void *b)
{
	const struct symbol *x = a, *y = b;

	return (x->start > y->start) - (x->start < y->start);
}

static bool is_go(const struct listing *listing)
{
	unsigned int cursor = 0;
	struct symbol symbol;

	while (image_function(&listing->image, &cursor, &symbol))
		if (!strcmp(symbol.name, "runtime.main"))
			return true;
	return false;
}

/* .debug_frame has no index. */
static void list_symbols(struct listing *listing)
{
	struct symbol *symbols = NULL, symbol;
	unsigned int cursor = 0, count = 0, i;

	while (image_function(&listing->image, &cursor, &symbol)) {
		symbols = reallocarray(symbols, count + 1, sizeof(symbol));
		if (!symbols)
			err(2, "realloc");
		symbols[count++] = symbol;
	}
	qsort(symbols, count, sizeof(symbol), compare_symbols);
	for (i = 0; i < count; i++)
		if (listing->end == listing->lines || symbols[i].start > listing->end[-1].pc)
			list_function(listing, symbols[i].start, symbols[i].start + symbols[i].size);
	free(symbols);
}

static void list_index(struct listing *listing, const GElf_Phdr *phdr)
{
	const struct table_header *header;
	u32 count, i;

	header = (void *)space_at(&listing->image.space, phdr->p_vaddr, phdr->p_memsz);
	if (!header || header->table_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
		errx(2, "%s has an odd .eh_frame_hdr", listing->image.path);
	count = from_target(header->count);
	for (i = 0; i < count; i++)
		list_function(listing,
			      phdr->p_vaddr + from_target(header->table[i].function),
			      i + 1 == count ? ULONG_MAX :
			      phdr->p_vaddr + from_target(header->table[i + 1].function));
}

static void list_functions(struct listing *listing)
{
	const struct space *space = &listing->image.space;
	unsigned long size = 0;
	GElf_Phdr phdr;
	u32 i;

	for (i = 0; i < space->nr_regions; i++)
		size += space->regions[i].size;
	listing->lines = calloc((size >> space->abi->isa->align_shift) + 1, sizeof(struct line));
	if (!listing->lines)
		err(2, "%s", listing->image.path);
	listing->end = listing->lines;

	listing->cfi = dwarf_getcfi(dwarf_begin_elf(listing->image.elf, DWARF_C_READ, NULL));
	if (listing->cfi) {
		listing->omits_fp = ts_has_records(space->abi->isa) && is_go(listing);
		list_symbols(listing);
	} else if (image_segment(&listing->image, PT_GNU_EH_FRAME, &phdr)) {
		listing->cfi = dwarf_getcfi_elf(listing->image.elf);
		list_index(listing, &phdr);
	} else {
		errx(2, "%s has no .debug_frame and no .eh_frame_hdr", listing->image.path);
	}
}

static int compare_pc(const void *pc, const void *line)
{
	unsigned long a = *(const unsigned long *)pc, b = ((const struct line *)line)->pc;

	return (a > b) - (a < b);
}

struct line *listing_find(const struct listing *listing, unsigned long pc)
{
	return bsearch(&pc, listing->lines, listing->end - listing->lines,
		       sizeof(struct line), compare_pc);
}

static struct line *successor(const struct listing *listing, struct line *line)
{
	return line + 1 < listing->end && !line[1].first ? line + 1 : NULL;
}

static struct line *callee(const struct listing *listing, const struct line *line)
{
	return line->insn.flow == TS_FLOW_CALL && line->insn.flags & TS_INSN_DIRECT ?
	       listing_find(listing, line->insn.target) : NULL;
}

/* No function ends with a call to one that returns. */
static void find_last_calls(struct listing *listing)
{
	struct line *line, *next;

	for (line = listing->lines; line < listing->end; line++) {
		if (!callee(listing, line))
			continue;
		next = successor(listing, line);
		/* On powerpc the instruction after a call belongs to it. */
		if (next && next->insn.flow == TS_FLOW_NEXT)
			next = successor(listing, next);
		if (!next)
			callee(listing, line)->never_returns = true;
	}
}

/* In doubt the answer is yes, which only makes the test harder. */
static bool reaches_return(const struct listing *listing, struct line *line)
{
	const struct line *next = successor(listing, line), *other;

	if (line->insn.flow == TS_FLOW_RETURN || line->insn.flow == TS_FLOW_INDIRECT)
		return true;
	if (line_has_target(line)) {
		other = listing_find(listing, line->insn.target);
		if (!other || (other->reaches_return && !other->never_returns))
			return true;
	}
	if (!line_falls_through(line) || !next || !next->reaches_return)
		return false;
	other = callee(listing, line);
	return !other || (other->reaches_return && !other->never_returns);
}

static void find_returns(struct listing *listing)
{
	struct line *line;
	bool changed;

	do {
		changed = false;
		for (line = listing->end; line-- > listing->lines;) {
			if (!line->reaches_return && reaches_return(listing, line)) {
				line->reaches_return = true;
				changed = true;
			}
		}
	} while (changed);
}

void listing_open(struct listing *listing, const char *path)
{
	image_open(&listing->image, path);
	listing->omits_fp = false;
	list_functions(listing);
	find_last_calls(listing);
	find_returns(listing);
}
