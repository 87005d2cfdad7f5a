// SPDX-License-Identifier: GPL-2.0
/*
 * All that depends on the version of CPython. The offsets are those of 64-bit builds.
 *
 * For the kernel a group is a PyInterpreterState, a thread a PyThreadState, an entry a
 * _PyCFrame, a frame a _PyInterpreterFrame, code a PyCodeObject, and text a compact str.
 */
#include "python/python.h"

/* Values of a frame's owner. Those from the last on are the interpreter's own frames. */
#define OWNED_BY_GENERATOR	1
#define OWNED_BY_C_STACK	3

/* The bits of a string's state, from its kind on. The kind is the width of a character. */
#define STATE_COMPACT		0x08
#define STATE_ASCII		0x10

#define RELEASE_CANDIDATE	0xc

/* From 3.13 on _PyRuntime starts with offsets. Those that differ between builds are these words. */
#define PUBLISHED_COOKIE	"xdebugpy"
enum { PUBLISHED_GROUPS = 5, PUBLISHED_NEXT = 8, PUBLISHED_THREADS };

/**
 * struct version - a minor version, built with or without the GIL
 * @minor: the x of 3.x
 * @header: the size of a PyObject, which is larger without the GIL
 * @groups: where _PyRuntime has interpreters.head, or 0 if that and @group are published
 * @group: next, threads.head
 * @thread: next, thread_id, and cframe or else current_frame
 * @entry: current_frame and previous, up to 3.12
 * @frame: previous, f_code or f_executable, prev_instr or instr_ptr, owner
 * @code: co_qualname, co_filename, _co_firsttraceable, co_code_adaptive
 * @text: the sizes of a PyASCIIObject and of a PyCompactUnicodeObject, and the first
 *	bit of the kind in their state
 */
static const struct version {
	uint8_t minor, header;
	uint16_t groups, group[2], thread[3], entry[2], frame[4], code[4], text[3];
} versions[] = {
	{ 11, 16, 40, { 0, 16 }, { 8, 152, 56 }, { 8, 16 },
	  { 48, 32, 56, 69 }, { 128, 112, 168, 184 }, { 48, 72, 2 } },
	{ 12, 16, 40, { 0, 72 }, { 8, 136, 56 }, { 0, 8 },
	  { 8, 0, 56, 70 }, { 128, 112, 176, 192 }, { 40, 56, 2 } },
	{ 13, 16, 0, {}, { 8, 152, 72 }, {},
	  { 8, 0, 56, 70 }, { 128, 112, 184, 200 }, { 40, 56, 2 } },
	{ 13, 32, 0, {}, { 8, 152, 72 }, {},
	  { 8, 0, 56, 70 }, { 144, 128, 200, 216 }, { 56, 72, 2 } },
	{ 14, 16, 0, {}, { 8, 152, 72 }, {},
	  { 8, 0, 56, 74 }, { 128, 112, 192, 208 }, { 40, 56, 2 } },
	{ 14, 32, 0, {}, { 8, 152, 72 }, {},
	  { 8, 0, 56, 78 }, { 144, 128, 208, 232 }, { 56, 72, 8 } },
	{ 15, 16, 0, {}, { 8, 176, 72 }, {},
	  { 8, 0, 56, 74 }, { 128, 112, 192, 208 }, { 40, 56, 2 } },
};

/* A type has a header, ob_size, tp_name, and tp_basicsize, which for code is its body's offset. */
static const struct version *find_version(uint64_t version, const uint64_t *code_type)
{
	for (const struct version *row = versions; row < versions + COUNT_OF(versions); row++)
		if (version >> 16 == (3U << 8 | row->minor) &&
		    code_type[row->header / 8 + 2] == row->code[3])
			return row;
	return NULL;
}

/* A string has its length, hash and state after its header. Only a compact one holds its text. */
static void describe_text(const struct version *row, struct truestack_layout *layout)
{
	layout->text.length = row->header;
	layout->text.form = row->header + 16 + row->text[2] / 8;
	layout->form_shift = row->text[2] % 8;
	for (int width = 1; width <= 4; width *= 2) {
		layout->forms[STATE_COMPACT | width].start = row->text[1];
		layout->forms[STATE_COMPACT | width].width = width;
	}
	layout->forms[STATE_COMPACT | STATE_ASCII | 1].start = row->text[0];
	layout->forms[STATE_COMPACT | STATE_ASCII | 1].width = 1;
}

/**
 * describe_version() - make the description of a build
 * @version: its Py_Version
 * @runtime: the first words of its _PyRuntime
 * @code_type: and of its PyCode_Type
 * @layout: the result, with addresses that are relative to those two
 *
 * Return: why there is none, or NULL.
 */
const char *describe_version(uint64_t version, const uint64_t *runtime, const uint64_t *code_type,
			     struct truestack_layout *layout)
{
	const struct version *row = find_version(version, code_type);

	if (!row)
		return "this version or kind of build is not known";
	if ((version >> 4 & 0xf) < RELEASE_CANDIDATE)
		return "an alpha or beta version may differ from the release";
	*layout = (struct truestack_layout){
		.groups = row->groups,
		.group = { row->group[0], row->group[1] },
		.thread = { row->thread[0], row->thread[1], row->thread[2] },
		.entry = { row->entry[0], row->entry[1] },
		.frame = { row->frame[0], row->frame[1], row->frame[2], row->frame[3] },
		.code = { row->header - 8, row->code[0], row->code[1], row->code[2], row->code[3] },
		.has_entries = !!row->entry[1],
		.entry_kinds = (uint8_t)(~0U << OWNED_BY_C_STACK),
		.built_kinds = 1 << OWNED_BY_GENERATOR,
		.insn_size = 2,
	};
	describe_text(row, layout);
	if (row->groups)
		return NULL;
	if (memcmp(runtime, PUBLISHED_COOKIE, sizeof(*runtime)) ||
	    (runtime[PUBLISHED_NEXT] | runtime[PUBLISHED_THREADS]) > UINT16_MAX)
		return "its table of offsets is damaged";
	layout->groups = runtime[PUBLISHED_GROUPS];
	layout->group.next = runtime[PUBLISHED_NEXT];
	layout->group.threads = runtime[PUBLISHED_THREADS];
	return NULL;
}
