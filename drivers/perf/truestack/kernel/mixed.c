// SPDX-License-Identifier: GPL-2.0
/*
 * A sample of a subject: a chain of both native and interpreted frames.
 */
#include <linux/cred.h>
#include <linux/mm.h>

#include "kernel/subject.h"

static struct ts_subject *subject_of(const struct ts_merge *merge)
{
	return container_of(merge, struct ts_merger, merge)->subject;
}

static bool copy(unsigned long addr, void *to, unsigned int len)
{
	unsigned int first = min_t(unsigned int, len, PAGE_SIZE - offset_in_page(addr));

	return (!first || ts_read_idle_page(addr, to, first)) &&
	       (first == len || ts_read_idle_page(addr + first, to + first, len - first));
}

/* While the queue is full, numbers would be used up for nothing. */
static unsigned int new_number(struct ts_merge *merge)
{
	struct ts_family *family = subject_of(merge)->family;
	const struct ts_queue *queue = &family->session->queue;
	unsigned int number;

	if (atomic_read(&family->last_number) >= TS_NR_NUMBERS ||
	    READ_ONCE(queue->head) - READ_ONCE(queue->tail) == TS_QUEUE_LENGTH)
		return TS_UNNAMED;
	number = atomic_inc_return(&family->last_number);
	return number < TS_NR_NUMBERS ? number : TS_UNNAMED;
}

static void copy_text(struct truestack_text *to, const struct truestack_text *from)
{
	to->size = from->size;
	to->width = from->width;
	memcpy(to->words, from->words, min_t(size_t, round_up(from->size, 8), sizeof(to->words)));
}

static bool publish(struct ts_merge *merge, unsigned int member, unsigned int number)
{
	const struct ts_subject *subject = subject_of(merge);
	struct ts_family *family = subject->family;
	struct ts_queue *queue = &family->session->queue;
	struct truestack_name *name = ts_queue_reserve(queue);

	if (!name)
		return false;
	name->address = family->base + number;
	name->pid = subject->members[member].pid;
	name->uid = __kuid_val(member ? subject->members[member].uid : current_uid());
	if (number != TS_UNNAMED) {
		copy_text(&name->name, &merge->found.name);
		copy_text(&name->file, &merge->found.file);
	}
	ts_queue_commit(queue, name);
	return true;
}

static bool publish_unnamed(struct ts_merge *merge)
{
	unsigned int member;

	for (member = 0; member < merge->lineage->nr; member++)
		if (!publish(merge, member, TS_UNNAMED))
			return false;
	return true;
}

static const struct ts_merge_ops merge_ops = { copy, new_number, publish };

static struct ts_merger *prepare(struct ts_subject *subject)
{
	struct ts_family *family = subject->family;
	struct ts_session *session = family->session;
	struct ts_merger *merger = &session->mergers[smp_processor_id()][interrupt_context_level()];
	struct ts_merge *merge = &merger->merge;

	merger->subject = subject;
	merge->ops = &merge_ops;
	merge->interpreter = &family->interpreter;
	merge->names = &session->names;
	merge->secret = family->secret;
	merge->lineage = &subject->lineage;
	merge->base = family->base;
	merge->thread_pointer = ts_thread_pointer();
	return merger;
}

static void count(__u64 *counter, bool happened)
{
	if (happened)
		WRITE_ONCE(*counter, *counter + 1);
}

/* ts_walk(), for a task that may be a subject. */
enum ts_end ts_walk_mixed(struct ts_walk *walk)
{
	struct ts_subject *subject = ts_subject_find(current->mm);
	struct ts_merger *merger;
	enum ts_end end;

	if (!subject || !walk->peek_mask || walk->abi != ts_arch_native_abi())
		return ts_walk(walk);
	if (unlikely(!READ_ONCE(subject->shown)))
		ts_range_show();
	merger = prepare(subject);
	end = ts_walk_and_merge(walk, &merger->merge);
	if (unlikely(merger->merge.unknown) && !READ_ONCE(subject->has_unknown))
		WRITE_ONCE(subject->has_unknown, publish_unnamed(&merger->merge));
	count(&merger->counts.chains, true);
	count(&merger->counts.cut, end == TS_END_DEPTH);
	count(&merger->counts.unknown, merger->merge.unknown);
	return end;
}
