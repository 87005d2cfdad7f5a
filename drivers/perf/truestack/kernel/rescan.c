// SPDX-License-Identifier: GPL-2.0
/*
 * Scans that are too long for an interrupt: of generated code, or of a file whose table
 * is slow to come. A worker makes them in the process's address space, and leaves the
 * answers for later samples.
 */
#include <linux/irq_work.h>
#include <linux/kthread.h>
#include <linux/sched/mm.h>

#include "kernel/kernel.h"

#define REQUEST_BITS	6

enum { FREE, FILLING, FULL };

struct request {
	atomic_t state;
	bool interrupted;
	unsigned long pc;
	const struct ts_abi *abi;
	const struct mm_struct *mm;
};

static struct request requests[1 << REQUEST_BITS];

static struct mm_struct *get_mm(const struct mm_struct *key)
{
	struct ts_process *process = ts_process_lock(key);
	struct mm_struct *mm;

	if (!process)
		return NULL;
	mm = mmget_not_zero(process->mm) ? process->mm : NULL;
	ts_process_unlock(process);
	return mm;
}

static void scan(struct ts_context *context, const struct request *request)
{
	struct mm_struct *mm = get_mm(request->mm);
	struct ts_stopwatch watch = {};

	if (!mm)
		return;
	ts_lap(&watch);
	kthread_use_mm(mm);
	ts_context_enter(context);
	if (ts_user_walk_begin(&context->walk, request->abi)) {
		context->walk.memory = &ts_worker_memory;
		ts_scan_at_length(&context->walk, request->pc, request->interrupted);
	}
	ts_context_leave(context);
	kthread_unuse_mm(mm);
	ts_charge_build(ts_lap(&watch), TS_LACKED);
	mmput(mm);
}

static void serve(struct work_struct *unused)
{
	struct ts_context *context = kvzalloc(sizeof(*context), GFP_KERNEL | __GFP_NOWARN);
	struct request *request;

	for (request = requests; request < requests + ARRAY_SIZE(requests); request++) {
		if (atomic_read_acquire(&request->state) != FULL)
			continue;
		if (context && ts_may_build(TS_LACKED))
			scan(context, request);
		atomic_set_release(&request->state, FREE);
		cond_resched();
	}
	ts_text_sync();
	kvfree(context);
}

static DECLARE_WORK(serve_work, serve);

static void start_serving(struct irq_work *unused)
{
	queue_work(system_unbound_wq, &serve_work);
}

static DEFINE_IRQ_WORK(serve_request, start_serving);

/*
 * Ask for a longer scan in the current task. This can run in an NMI, and the request may
 * be lost.
 */
void ts_wish_scan(const struct ts_abi *abi, unsigned long pc, bool interrupted)
{
	struct request *request = &requests[hash_long(pc, REQUEST_BITS)];

	if (atomic_cmpxchg(&request->state, FREE, FILLING) != FREE)
		return;
	request->interrupted = interrupted;
	request->pc = pc;
	request->abi = abi;
	request->mm = current->mm;
	atomic_set_release(&request->state, FULL);
	irq_work_queue(&serve_request);
}

/* There are no more samples. */
void ts_rescan_exit(void)
{
	irq_work_sync(&serve_request);
	cancel_work_sync(&serve_work);
}
