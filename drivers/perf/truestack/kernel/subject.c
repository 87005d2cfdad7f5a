// SPDX-License-Identifier: GPL-2.0
/*
 * The life of a subject: from an attach or a fork, to an exec, an exit or the session's end.
 */
#include <linux/cred.h>
#include <linux/random.h>
#include <linux/sched/mm.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "kernel/subject.h"

unsigned int ts_nr_subjects __read_mostly;
static DEFINE_HASHTABLE(subjects, 10);
/* Held to change that, or a session's list. */
static DEFINE_SPINLOCK(subjects_lock);

/* Under RCU. */
struct ts_subject *ts_subject_find(const struct mm_struct *mm)
{
	struct ts_subject *subject;

	hash_for_each_possible_rcu_notrace(subjects, subject, hash, (unsigned long)mm)
		if (subject->mm == mm)
			return subject;
	return NULL;
}

bool ts_is_subject(const struct mm_struct *mm)
{
	bool found;

	if (!ts_has_subjects())
		return false;
	rcu_read_lock();
	found = ts_subject_find(mm);
	rcu_read_unlock();
	return found;
}

static void link_subject(struct ts_subject *subject)
{
	hash_add_rcu(subjects, &subject->hash, (unsigned long)subject->mm);
	list_add(&subject->link, &subject->family->session->subjects);
	WRITE_ONCE(ts_nr_subjects, ts_nr_subjects + 1);
}

static void free_family(struct kref *refs)
{
	struct ts_family *family = container_of(refs, struct ts_family, refs);

	kfree_rcu(family, rcu);
}

static void drop_subject(struct ts_subject *subject)
{
	hash_del_rcu(&subject->hash);
	list_del(&subject->link);
	WRITE_ONCE(ts_nr_subjects, ts_nr_subjects - 1);
	kref_put(&subject->family->refs, free_family);
	kfree_rcu(subject, rcu);
}

/*
 * Make way for @family in @mm. A session may correct itself, since a process can make
 * an exec between being looked at and being attached.
 *
 * Return: false if @mm is to stay as it is.
 */
static bool make_way(struct mm_struct *mm, const struct ts_family *family)
{
	struct ts_subject *old;
	unsigned long base = 0;

	spin_lock(&subjects_lock);
	old = ts_subject_find(mm);
	if (old && old->family->session == family->session &&
	    memcmp(&old->family->interpreter.layout, &family->interpreter.layout,
		   sizeof(struct truestack_layout))) {
		base = old->family->base;
		drop_subject(old);
	}
	spin_unlock(&subjects_lock);
	if (base)
		ts_range_unmap(mm, base);
	return base || !old;
}

/* Start the family of @subject, whose address space is in use. */
static int found_family(struct ts_subject *subject)
{
	struct ts_family *family = subject->family;
	bool taken;

	/* Until an exec has got this far, it counts on the holes between its mappings. */
	if (!READ_ONCE(subject->mm->env_end))
		return -EAGAIN;
	if (!make_way(subject->mm, family))
		return -EEXIST;
	family->base = ts_range_map(subject->mm);
	if (IS_ERR_VALUE(family->base))
		return family->base;

	spin_lock(&subjects_lock);
	taken = ts_subject_find(subject->mm);
	if (!taken)
		link_subject(subject);
	spin_unlock(&subjects_lock);
	if (taken)
		ts_range_unmap(subject->mm, family->base);
	return taken ? -EEXIST : 0;
}

/* Return: the address space of the thread @pid, in use, or NULL. @member gets its process. */
static struct mm_struct *find_process(u64 pid, struct ts_member *member)
{
	struct mm_struct *mm = NULL;
	struct task_struct *task;

	rcu_read_lock();
	task = pid <= INT_MAX ? pid_task(find_vpid(pid), PIDTYPE_PID) : NULL;
	if (task) {
		mm = get_task_mm(task);
		*member = (struct ts_member){ task_tgid_nr(task), task_uid(task) };
	}
	rcu_read_unlock();
	return mm;
}

/* Return: 0 or an error, as TRUESTACK_ATTACH does. */
int ts_subject_add(struct ts_session *session, const struct truestack_attach *request)
{
	struct ts_subject *subject = kzalloc(sizeof(*subject), GFP_KERNEL);
	struct ts_family *family = kzalloc(sizeof(*family), GFP_KERNEL);
	struct mm_struct *mm;
	int err = -ENOMEM;

	if (!subject || !family)
		goto free;
	err = -EINVAL;
	if (!ts_interpreter_init(&family->interpreter, &request->layout))
		goto free;
	err = -ESRCH;
	mm = find_process(request->pid, &subject->members[0]);
	if (!mm)
		goto free;

	kref_init(&family->refs);
	family->session = session;
	family->secret = get_random_u64();
	subject->mm = mm;
	subject->family = family;
	subject->lineage.nr = 1;
	err = found_family(subject);
	mmput(mm);
	if (!err)
		return 0;
free:
	kfree(family);
	kfree(subject);
	return err;
}

/* Leave each process of @session as it was. Samples may still be using the session. */
void ts_subjects_remove(struct ts_session *session)
{
	struct ts_subject *subject;
	struct mm_struct *mm;
	unsigned long base;

	spin_lock(&subjects_lock);
	while ((subject = list_first_entry_or_null(&session->subjects, struct ts_subject, link))) {
		mm = mmget_not_zero(subject->mm) ? subject->mm : NULL;
		base = subject->family->base;
		drop_subject(subject);
		spin_unlock(&subjects_lock);
		if (mm) {
			ts_range_unmap(mm, base);
			mmput(mm);
		}
		spin_lock(&subjects_lock);
	}
	spin_unlock(&subjects_lock);
}

/* @parent is the current task's. */
static void inherit(struct ts_subject *subject, const struct ts_subject *parent)
{
	subject->family = parent->family;
	kref_get(&subject->family->refs);
	subject->lineage.nr = min_t(unsigned int, parent->lineage.nr + 1, TS_LINEAGE);
	subject->lineage.salts[1] = parent->lineage.salts[0];
	subject->members[1] = (struct ts_member){ parent->members[0].pid, current_uid() };
	subject->members[2] = parent->members[parent->lineage.nr - 1];
}

/* @child has not run yet. It lacks the range if it was copied just before its parent got that. */
void ts_subject_fork(struct task_struct *child)
{
	struct ts_subject *subject, *parent;

	if (!child->mm || child->mm == current->mm || !ts_is_subject(current->mm))
		return;
	subject = kzalloc(sizeof(*subject), GFP_KERNEL | __GFP_NOWARN);
	if (!subject)
		return;
	subject->mm = child->mm;
	subject->members[0].pid = task_tgid_nr(child);
	subject->lineage.salts[0] = get_random_u64();

	mmap_read_lock(child->mm);
	spin_lock(&subjects_lock);
	parent = ts_subject_find(current->mm);
	if (parent && !ts_subject_find(child->mm) &&
	    ts_range_is_mapped(child->mm, parent->family->base)) {
		inherit(subject, parent);
		link_subject(subject);
		subject = NULL;
	}
	spin_unlock(&subjects_lock);
	mmap_read_unlock(child->mm);
	kfree(subject);
}

/* @mm has no user left. */
void ts_subject_exit(const struct mm_struct *mm)
{
	struct ts_subject *subject;

	if (!ts_is_subject(mm))
		return;
	spin_lock(&subjects_lock);
	subject = ts_subject_find(mm);
	if (subject)
		drop_subject(subject);
	spin_unlock(&subjects_lock);
}
