// SPDX-License-Identifier: GPL-2.0
/*
 * Checking the description of an interpreter, so that a sample need not.
 */
#include "interp/interp.h"

/* Return: whether a field of @bytes can be at @offset. @size grows to hold it. */
static bool add_field(unsigned int *size, unsigned int offset, unsigned int bytes)
{
	*size = max(*size, round_up(offset + bytes, 8));
	return offset <= TRUESTACK_MAX_OFFSET && IS_ALIGNED(offset, bytes);
}

static bool add_fields(struct ts_interpreter *it)
{
	const struct truestack_layout *layout = &it->layout;

	return add_field(&it->thread_size, layout->thread.next, 8) &&
	       add_field(&it->thread_size, layout->thread.self, 8) &&
	       add_field(&it->thread_size, layout->thread.top, 8) &&
	       add_field(&it->entry_size, layout->entry.frame, 8) &&
	       add_field(&it->entry_size, layout->entry.outer, 8) &&
	       add_field(&it->frame_size, layout->frame.caller, 8) &&
	       add_field(&it->frame_size, layout->frame.code, 8) &&
	       add_field(&it->frame_size, layout->frame.pc, 8) &&
	       add_field(&it->frame_size, layout->frame.kind, 1) &&
	       add_field(&it->code_size, layout->code.tag, 8) &&
	       add_field(&it->code_size, layout->code.name, 8) &&
	       add_field(&it->code_size, layout->code.file, 8) &&
	       add_field(&it->code_size, layout->code.prologue, 4) &&
	       add_field(&it->text_size, layout->text.length, 8) &&
	       add_field(&it->text_size, layout->text.form, 1);
}

static bool has_valid_forms(const struct truestack_layout *layout)
{
	unsigned int i, width;

	for (i = 0; i < TRUESTACK_NR_FORMS; i++) {
		width = layout->forms[i].width;
		if (!IS_ALIGNED(layout->forms[i].start, 8) ||
		    (layout->forms[i].start ? width != 1 && width != 2 && width != 4 : width))
			return false;
	}
	return layout->form_shift < 8;
}

/* Return: false if @layout cannot be followed. */
bool ts_interpreter_init(struct ts_interpreter *interpreter, const struct truestack_layout *layout)
{
	static const u8 zeros[sizeof(layout->reserved)];

	*interpreter = (struct ts_interpreter){ *layout };
	return IS_ALIGNED(layout->groups | layout->group.next | layout->group.threads, 8) &&
	       (layout->has_entries ? layout->has_entries == 1 : layout->entry_kinds) &&
	       !memcmp(layout->reserved, zeros, sizeof(zeros)) &&
	       add_fields(interpreter) && has_valid_forms(layout);
}
