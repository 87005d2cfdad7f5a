// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the current thread's interpreted frames, and their places in its native chain.
 *
 * A run goes just above the native frame that runs it, as if it had called that. So a
 * chain still starts with the sampled address.
 */
#include "interp/names.h"

/* How far below the thread pointer a thread's own address may be. */
#define SELF_REACH	4096
/* What a merge may spend even if the native walk has left nothing. */
#define RESERVE_STEPS	512

/**
 * struct run - where a run of frames is
 * @frame: its next frame
 * @stop: with entries, the innermost frame of the run after it
 * @record: its record on the native stack, once that is known
 * @outer: with entries, that of the run after it
 */
struct run {
	unsigned long frame;
	unsigned long stop;
	unsigned long record;
	unsigned long outer;
};

static __always_inline bool can_go_on(struct ts_merge *merge)
{
	merge->steps -= TS_STEPS_LINK;
	return likely(merge->steps > 0) && likely(!merge->faulted);
}

/* Fill in the memo of the code object at @code. Return: false if that is junk. */
static __always_inline bool read_code(struct ts_merge *merge, unsigned long code,
				      struct ts_code_memo *memo, const bool direct)
{
	const struct ts_interpreter *it = merge->interpreter;
	unsigned long at = code, tag, name, file;
	u32 prologue;

	merge->steps -= TS_STEPS_CODE;
	if (!ts_view(merge, &merge->codes, &at, it->code_size, direct))
		return false;
	ts_field(merge, tag, at + it->layout.code.tag, direct, fault);
	if (tag != it->layout.code_tag)
		return false;
	ts_field(merge, prologue, at + it->layout.code.prologue, direct, fault);
	ts_field(merge, name, at + it->layout.code.name, direct, fault);
	ts_field(merge, file, at + it->layout.code.file, direct, fault);
	memo->addr = code;
	memo->unbuilt = (prologue + 1) * it->layout.insn_size;
	memo->number = ts_number_of(merge, name, file, direct);
	return true;
fault:
	return ts_fault(merge);
}

/* Frames that are not known count as one while they follow each other. */
static __always_inline void add_unnamed(struct ts_merge *merge)
{
	merge->unknown = true;
	if (!merge->nr_run || *(merge->run + merge->nr_run - 1) != TS_UNNAMED)
		*(merge->run + merge->nr_run++) = TS_UNNAMED;
}

/* Add a frame's function to the run, unless it is half built. Return: false if it is junk. */
static __always_inline bool add_function(struct ts_merge *merge, unsigned long frame,
					 unsigned int kind, const bool direct)
{
	const struct ts_interpreter *it = merge->interpreter;
	struct ts_code_memo *memo;
	unsigned long code, pc;

	ts_field(merge, code, frame + it->layout.frame.code, direct, fault);
	ts_field(merge, pc, frame + it->layout.frame.pc, direct, fault);
	code &= ~7UL;
	memo = merge->functions + ts_memo_index(code);
	merge->steps -= TS_STEPS_FRAME;
	if (memo->addr != code) {
		if (unlikely(merge->steps < merge->last_steps)) {
			add_unnamed(merge);
			return true;
		}
		if (!read_code(merge, code, memo, direct))
			return false;
	}
	if (unlikely(pc + it->layout.insn_size - it->layout.code.body - code < memo->unbuilt) &&
	    !(it->layout.built_kinds & kind))
		merge->is_calling |= !merge->nr_run;
	else if (unlikely(memo->number == TS_UNNAMED))
		add_unnamed(merge);
	else
		*(merge->run + merge->nr_run++) = memo->number;
	return true;
fault:
	return ts_fault(merge);
}

/*
 * Go to the end of a run, and note as many of its functions as the chain has room for.
 *
 * Return: false if its frames do not lead there.
 */
static __always_inline bool read_run(struct ts_merge *merge, struct run *run, const bool direct)
{
	const struct ts_interpreter *it = merge->interpreter;
	const unsigned int room = merge->walk->out_end - merge->walk->out;
	unsigned long frame = run->frame, at, caller;
	unsigned int kind;
	u8 byte;

	for (merge->nr_run = 0; frame != run->stop; frame = caller) {
		at = frame;
		if (!can_go_on(merge) ||
		    !ts_view(merge, &merge->frames, &at, it->frame_size, direct))
			return false;
		ts_field(merge, caller, at + it->layout.frame.caller, direct, fault);
		ts_field(merge, byte, at + it->layout.frame.kind, direct, fault);
		kind = BIT(byte % 8);
		if (unlikely(it->layout.entry_kinds & kind)) {
			if (it->layout.has_entries)
				continue;
			run->record = frame;
			run->frame = caller;
			return true;
		}
		/* A half-built frame's link can be an old one, to a frame that is suspended. */
		if (unlikely(!caller) && merge->is_calling && it->layout.built_kinds & kind)
			return false;
		if (likely(merge->nr_run < room) && !add_function(merge, at, kind, direct))
			return false;
	}
	return it->layout.has_entries;
fault:
	return ts_fault(merge);
}

/* With entries, move to the next run. Return: false if there is none. */
static __always_inline bool next_entry(struct ts_merge *merge, struct run *run, const bool direct)
{
	const struct ts_interpreter *it = merge->interpreter;
	unsigned long at = run->outer, frame, outer;

	if (!at || !can_go_on(merge) || !ts_view(merge, &merge->stack, &at, it->entry_size, direct))
		return false;
	ts_field(merge, frame, at + it->layout.entry.frame, direct, fault);
	ts_field(merge, outer, at + it->layout.entry.outer, direct, fault);
	*run = (struct run){ run->stop, frame, run->outer, outer };
	return true;
fault:
	return ts_fault(merge);
}

/* Return: how many of @nr more entries the chain has room for. */
static unsigned int room_for(struct ts_merge *merge, unsigned int nr)
{
	unsigned int room = merge->walk->out_end - merge->walk->out;

	merge->cut |= nr > room;
	return min(nr, room);
}

/* Go on with the native chain, up to its entry @end. */
static void copy_native(struct ts_merge *merge, unsigned int end)
{
	unsigned int nr = room_for(merge, end - merge->nr_copied);

	memcpy(merge->walk->out, merge->native + merge->nr_copied, nr * sizeof(u64));
	merge->walk->out += nr;
	merge->nr_copied = end;
}

/* Return: the number of native frames up to the one that holds @record, or 0 if none does. */
static unsigned int find_place(struct ts_merge *merge, unsigned long record)
{
	const u64 *sps = merge->native + TS_MERGE_DEPTH;
	unsigned int first = max(merge->nr_copied, 1U), i;

	for (i = first; i < merge->nr_native; i++)
		if (record < sps[i] && record >= sps[i - 1])
			break;
	merge->steps -= TS_STEPS_WINDOW + i - first;
	return i < merge->nr_native ? i : 0;
}

/*
 * The sample may be in the interpreter's native function just after that has announced its
 * entry @top, and before it has filled that in. The next entry then lies at the same offset
 * in another native frame of the same size.
 *
 * Return: the first such address above @entry, 0 if there is none, or @entry if it is not so.
 */
static noinline unsigned long find_twin(struct ts_merge *merge, unsigned long top,
					unsigned long entry)
{
	const u64 *sps = merge->native + TS_MERGE_DEPTH;
	unsigned int i;

	if (merge->nr_copied || merge->steps <= 0 || (entry == top && merge->is_calling) ||
	    find_place(merge, top) != 1)
		return entry;
	for (i = 1; i + 1 < merge->nr_native; i++)
		if (sps[i] > entry && sps[i + 1] - sps[i] == sps[1] - sps[0])
			break;
	merge->steps -= i;
	return i + 1 < merge->nr_native ? sps[i] + (top - sps[0]) : 0;
}

/*
 * Put a run into the chain. One that is not @whole becomes a single unknown frame, or ends
 * with one if it was only too long.
 *
 * Return: whether the next may have a place and room too.
 */
static noinline bool place_run(struct ts_merge *merge, unsigned long record, bool whole)
{
	unsigned int place = find_place(merge, record), nr, i;
	u64 *out;

	if (!place)
		return false;
	if (!whole) {
		merge->nr_run = merge->steps > 0 ? 0 : min(merge->nr_run, TS_MERGE_DEPTH - 1U);
		add_unnamed(merge);
	}
	copy_native(merge, place);
	nr = room_for(merge, merge->nr_run);
	out = merge->walk->out;
	for (i = 0; i < nr; i++)
		out[i] = merge->base + merge->run[i];
	merge->walk->out += nr;
	return merge->walk->out != merge->walk->out_end;
}

/* Merge the runs of the thread whose innermost entry or frame is @top. */
static __always_inline void merge_thread(struct ts_merge *merge, unsigned long top,
					 const bool direct)
{
	const bool has_entries = merge->interpreter->layout.has_entries;
	struct run run = { .frame = top, .outer = top };
	unsigned long entry, twin;
	bool linked, whole, more;

	if (has_entries && !next_entry(merge, &run, direct))
		return;
	do {
		entry = run.record;
		linked = has_entries ? next_entry(merge, &run, direct) : run.frame;
		whole = linked && read_run(merge, &run, direct);
		if (merge->faulted)
			return;
		if (!whole && !has_entries) {
			merge->unknown |= linked;
			return;
		}
		ts_pause(merge, direct);
		twin = whole ? entry : find_twin(merge, top, entry);
		more = twin == entry && linked &&
		       place_run(merge, has_entries ? entry : run.record, whole);
		ts_resume(merge, direct);
		if (twin != entry) {
			run = (struct run){ .outer = twin };
			more = next_entry(merge, &run, direct);
		}
	} while (more);
}

static __always_inline unsigned long read_link(struct ts_merge *merge, unsigned long at,
					       const bool direct)
{
	unsigned long link;

	if (!can_go_on(merge) || !ts_view(merge, &merge->stack, &at, 8, direct))
		return 0;
	ts_field(merge, link, at, direct, fault);
	return link;
fault:
	return ts_fault(merge);
}

/* A thread can have a state in several groups. The first that has frames on its stack counts. */
static __always_inline void merge_group(struct ts_merge *merge, unsigned long group,
					const bool direct)
{
	const struct ts_interpreter *it = merge->interpreter;
	unsigned long thread = read_link(merge, group + it->layout.group.threads, direct);
	unsigned long at, self, top;

	while (thread && !merge->nr_copied) {
		at = thread;
		if (!can_go_on(merge) ||
		    !ts_view(merge, &merge->stack, &at, it->thread_size, direct))
			return;
		ts_field(merge, thread, at + it->layout.thread.next, direct, fault);
		ts_field(merge, self, at + it->layout.thread.self, direct, fault);
		if (merge->thread_pointer - self >= SELF_REACH)
			continue;
		ts_field(merge, top, at + it->layout.thread.top, direct, fault);
		merge_thread(merge, top, direct);
	}
	return;
fault:
	ts_fault(merge);
}

static __always_inline void merge_groups(struct ts_merge *merge, const bool direct)
{
	const struct truestack_layout *layout = &merge->interpreter->layout;
	unsigned long link = layout->groups, group;

	while (!merge->nr_copied && (group = read_link(merge, link, direct))) {
		merge_group(merge, group, direct);
		link = group + layout->group.next;
	}
}

static noinline void merge_directly(struct ts_merge *merge)
{
	if (!ts_peek_begin(merge->walk)) {
		ts_fault(merge);
		return;
	}
	merge_groups(merge, true);
	ts_peek_end(merge->walk);
}

static noinline void merge_by_copies(struct ts_merge *merge)
{
	merge_groups(merge, false);
}

static void start_chain(struct ts_merge *merge, u64 *out)
{
	unsigned int i;

	merge->walk->out = out;
	merge->nr_copied = 0;
	merge->faulted = false;
	merge->cut = false;
	merge->is_calling = false;
	merge->unknown = false;
	/* An empty memo has an address that belongs in another. */
#pragma GCC unroll 16
	for (i = 0; i < TS_NR_MEMOS; i++) {
		merge->files[i].addr = (i + 1) * TS_MEMO_GRAIN;
		merge->functions[i].addr = (i + 1) * TS_MEMO_GRAIN;
	}
}

/* What was known of the address space held only for the last sample. */
static void start_reading(struct ts_merge *merge)
{
	merge->mask = merge->walk->peek_mask & ~7UL;
	merge->steps = merge->walk->budget * TS_STEPS_A_UNIT - merge->nr_native * TS_STEPS_NATIVE;
	merge->steps = max(merge->steps, RESERVE_STEPS);
	merge->last_steps = merge->steps / 4;
	merge->frames.size = 0;
	merge->codes.size = 0;
	merge->texts.size = 0;
	merge->paths.size = 0;
	merge->stack.size = 0;
}

/**
 * ts_walk_and_merge() - as ts_walk(), but with the frames of an interpreter
 * @walk: the walk, of a 64-bit task
 * @merge: the merge
 *
 * Frames that were called from beyond the end of the native chain are left out.
 *
 * Return: why the chain ends.
 */
enum ts_end ts_walk_and_merge(struct ts_walk *walk, struct ts_merge *merge)
{
	const unsigned int room = min_t(unsigned long, walk->out_end - walk->out, TS_MERGE_DEPTH);
	u64 *const out = walk->out;
	enum ts_end end;

	walk->out = merge->native;
	walk->out_end = merge->native + room;
	walk->sp_distance = TS_MERGE_DEPTH;
	end = ts_walk(walk);
	merge->walk = walk;
	merge->nr_native = walk->out - merge->native;
	walk->out_end = out + room;

	start_reading(merge);
	start_chain(merge, out);
	merge_directly(merge);
	if (unlikely(merge->faulted)) {
		merge->steps -= TS_COST_FAULT * TS_STEPS_A_UNIT;
		start_chain(merge, out);
		merge_by_copies(merge);
	}
	merge->unknown |= merge->steps <= 0;
	copy_native(merge, merge->nr_native);
	return merge->cut ? TS_END_DEPTH : end;
}
