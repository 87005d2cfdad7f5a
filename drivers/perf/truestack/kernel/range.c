// SPDX-License-Identifier: GPL-2.0
/*
 * The range of addresses that stand for a subject's functions.
 *
 * perf looks an address up in /tmp/perf-PID.map only if it is in an anonymous executable
 * mapping that perf has heard of. So the process gets one, which nothing ever touches.
 */
#include <linux/kthread.h>
#include <linux/mm.h>
#include <linux/mman.h>
#include <linux/random.h>
#include <linux/workqueue.h>

#include "kernel/subject.h"

#define RANGE_SIZE	TS_NR_NUMBERS
#define RANGE_FLAGS	(VM_READ | VM_EXEC)

/* A change to @mm, which only a kernel thread can borrow. @base is its argument and result. */
struct change {
	struct work_struct work;
	struct mm_struct *mm;
	unsigned long (*make)(struct mm_struct *mm, unsigned long base);
	unsigned long base;
};

static void make_change(struct work_struct *work)
{
	struct change *change = container_of(work, struct change, work);

	kthread_use_mm(change->mm);
	change->base = change->make(change->mm, change->base);
	kthread_unuse_mm(change->mm);
}

static unsigned long in_worker(unsigned long (*make)(struct mm_struct *, unsigned long),
			       struct mm_struct *mm, unsigned long base)
{
	struct change change = { .mm = mm, .make = make, .base = base };

	INIT_WORK_ONSTACK(&change.work, make_change);
	queue_work(system_unbound_wq, &change.work);
	flush_work(&change.work);
	destroy_work_on_stack(&change.work);
	return change.base;
}

static unsigned long map(struct mm_struct *mm, unsigned long hint)
{
	return vm_mmap(NULL, hint, RANGE_SIZE, PROT_READ | PROT_EXEC,
		       MAP_PRIVATE | MAP_ANONYMOUS, 0);
}

/*
 * A map file outlasts a session, so the next must use other addresses. Ranges take turns
 * in an area well below the process's own mappings, which has room for a million.
 *
 * Return: the start of a new range in @mm, which is in use, or an error.
 */
unsigned long ts_range_map(struct mm_struct *mm)
{
	const unsigned long area = mm->mmap_base / 128;
	static atomic_long_t turn;
	unsigned long offset;

	atomic_long_cmpxchg(&turn, 0, get_random_u32());
	offset = (unsigned long)atomic_long_inc_return(&turn) * RANGE_SIZE % (area ?: 1);
	return in_worker(map, mm, PAGE_ALIGN(mm->mmap_base - 2 * area + offset));
}

/* Whether the range is as it was made. The mmap_lock is held. */
bool ts_range_is_mapped(struct mm_struct *mm, unsigned long base)
{
	const struct vm_area_struct *vma = find_vma(mm, base);

	return vma && vma->vm_start <= base && vma->vm_end >= base + RANGE_SIZE && !vma->vm_file &&
	       !vma->anon_vma && (vma->vm_flags & VM_ACCESS_FLAGS) == RANGE_FLAGS;
}

static unsigned long unmap(struct mm_struct *mm, unsigned long base)
{
	bool ours;

	mmap_read_lock(mm);
	ours = ts_range_is_mapped(mm, base);
	mmap_read_unlock(mm);
	return ours ? vm_munmap(base, RANGE_SIZE) : 0;
}

/* Take the range out of @mm, which is in use, unless the process has put something there. */
void ts_range_unmap(struct mm_struct *mm, unsigned long base)
{
	in_worker(unmap, mm, base);
}

static const struct vm_operations_struct being_shown;

/* Whether @vma only stands in for a range, so that the hook on mmap has nothing to do. */
bool ts_range_is_being_shown(const struct vm_area_struct *vma)
{
	return vma->vm_ops == &being_shown;
}

/* For an anonymous mapping perf takes no lock and allocates nothing. */
static noinline_for_stack void show(struct ts_subject *subject)
{
	struct vm_area_struct vma = {
		.vm_mm = subject->mm, .vm_flags = RANGE_FLAGS, .vm_ops = &being_shown,
	};

	vma.vm_start = subject->family->base;
	vma.vm_end = vma.vm_start + RANGE_SIZE;
	WRITE_ONCE(subject->shown, true);
	ts_perf_event_mmap(&vma);
}

static void show_current(struct irq_work *unused)
{
	struct ts_subject *subject;

	rcu_read_lock();
	subject = ts_subject_find(current->mm);
	if (subject && !READ_ONCE(subject->shown) &&
	    subject->members[0].pid == task_tgid_nr(current))
		show(subject);
	rcu_read_unlock();
}

static DEFINE_PER_CPU(struct irq_work, show_work) = TS_HARD_IRQ_WORK(show_current);

/*
 * A perf that was recording when the range was made took it for the worker's, as its
 * records are all of the current task. So a sample of the subject has one written again.
 */
void ts_range_show(void)
{
	if (in_nmi())
		irq_work_queue(this_cpu_ptr(&show_work));
	else
		show_current(NULL);
}

/* Wait for what samples have started. */
void ts_range_sync(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		irq_work_sync(per_cpu_ptr(&show_work, cpu));
}
