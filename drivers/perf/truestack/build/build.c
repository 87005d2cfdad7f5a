// SPDX-License-Identifier: GPL-2.0
/*
 * Building a part: its FDEs in order, and analysis for the code between them.
 */
#include "build/builder.h"

/* Less than this before an aligned function is padding. */
#define FUNCTION_ALIGN	16
/* Where all functions have CFI, there is less code than this for each. */
#define CODE_PER_FDE	1024
/* Many times what any compiler's code costs. */
#define BUDGET_PER_BYTE	64

int ts_builder_open(struct ts_builder **builder, struct ts_source *source,
		    const struct ts_abi *abi)
{
	struct ts_builder *b = ts_alloc(sizeof(*b));
	int err;

	if (!b)
		return -ENOMEM;
	memset(b, 0, offsetof(struct ts_builder, span.pending));
	b->rows.nr_ids = 0;
	b->source = source;
	b->outline.abi = abi;
	ts_read_layout(b);
	if (!b->error && !source->lacks_cfi)
		ts_cfi_open(b);
	b->outline.has_cfi = b->cfi.nr_fdes;
	b->outline.is_covered = b->cfi.nr_fdes && !b->outline.abi->args_on_stack &&
		(b->outline.code_end - b->outline.code_start) / b->cfi.nr_fdes < CODE_PER_FDE;
	err = b->error;
	if (err)
		ts_builder_close(b);
	else
		*builder = b;
	return err;
}

void ts_builder_close(struct ts_builder *b)
{
	ts_free(b->span.notes);
	ts_free(b);
}

const struct ts_outline *ts_builder_outline(const struct ts_builder *b)
{
	return &b->outline;
}

/* Return: how many bytes of the last part have gone to analysis, which is what takes long. */
unsigned long ts_builder_analysed(const struct ts_builder *b)
{
	return b->analysed;
}

/* makecontext()'s FDE ends at @end, with the jump that links. */
static void add_coroutine_start(struct ts_builder *b, unsigned long end)
{
	const struct ts_isa *isa = b->outline.abi->isa;
	struct ts_insn *insn = &b->span.insn;

	if (!ts_has_back_chain(isa) || b->effort < TS_FOCUSED || end <= b->rows.from)
		return;
	ts_builder_code(b);
	if (ts_decode(&b->scan.ex.code, end - isa->call_lengths[0], insn) && ts_only_links(b, insn))
		ts_add_row(&b->rows, end - 1, ts_root_id(&b->rows));
}

static void add_text(struct ts_builder *b)
{
	const struct ts_segment *text = b->text;
	unsigned long done = text->start;
	u32 index = ts_cfi_first_fde(b, b->rows.from);
	struct ts_fde fde;

	for (; done < b->rows.to && ts_cfi_read_fde(b, index, &fde); index++) {
		if (b->budget <= 0) {
			b->error = -ENOEXEC;
			return;
		}
		if (fde.start >= text->end)
			break;
		if (fde.start < done || fde.end <= fde.start || fde.end > text->end)
			continue;
		if (fde.start - done >= FUNCTION_ALIGN && done != text->start)
			add_coroutine_start(b, done);
		if (fde.start - done >= FUNCTION_ALIGN || fde.start % FUNCTION_ALIGN ||
		    done == text->start)
			ts_add_gap(b, done, fde.start);
		else if (done < fde.start && ts_may_pass_for_call(b))
			ts_add_row(&b->rows, done, TS_ID_NONE);
		if (fde.end > b->rows.from && fde.start < b->rows.to && !ts_add_fde(b, &fde))
			ts_add_gap(b, fde.start, fde.end);
		done = fde.end;
	}
	if (!b->error)
		ts_add_gap(b, done, text->end);
}

/**
 * ts_build_part() - build one part of the file's table
 * @b: the builder
 * @offset: a place in the part, which %TS_FOCUSED is about
 * @effort: how much to do
 * @old: NULL, or the part as it is. Code that is not read now keeps its rows from that.
 * @part: gets the part, which its user frees with ts_free()
 *
 * Return: 0 or an error. After -EAGAIN it can be tried again.
 */
int ts_build_part(struct ts_builder *b, unsigned long offset, enum ts_effort effort,
		  const struct ts_part *old, struct ts_part **part)
{
	unsigned long first = round_down(offset, TS_PART_SIZE), from, to;
	unsigned long size = min(b->source->size - first, TS_PART_SIZE);
	const struct ts_segment *text = b->layout.texts;
	struct ts_rows *rows = &b->rows;

	b->error = 0;
	b->effort = effort;
	b->offset = offset;
	b->old = old;
	b->analysed = 0;
	b->budget = BUDGET_PER_BYTE * size + 2 * TS_LONG_SCAN;
	ts_rows_reset(b);
	for (; text < b->layout.texts + b->layout.nr_texts && !b->error; text++) {
		from = max(first, text->offset);
		to = min(first + size, text->offset + (text->end - text->start));
		if (from >= to)
			continue;
		b->text = text;
		rows->start = text->start + (first - text->offset);
		rows->from = rows->start + (from - first);
		rows->to = rows->start + (to - first);
		add_text(b);
		/* What follows the text in this part has no rule. */
		if (to < first + size) {
			rows->to++;
			ts_add_row(rows, text->end, TS_ID_NONE);
		}
	}
	if (b->error)
		return b->error;
	*part = ts_part_pack(b->outline.abi, size, rows->rows, rows->nr, rows->rules,
			     rows->nr_rules);
	return *part ? 0 : -ENOMEM;
}
