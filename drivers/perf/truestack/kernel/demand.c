// SPDX-License-Identifier: GPL-2.0
/*
 * Who wants chains, and of which tasks. While nobody does, nothing is followed or built.
 *
 * perf events and BPF programs say so by taking perf's buffers for call chains. Others,
 * such as tracefs and events that are older than the module, show it only by a sample.
 */
#include <linux/compat.h>
#include <linux/irq_work.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <asm/syscall.h>

#include "kernel/kernel.h"
#include "kernel/source.h"

#define TIDY_PERIOD	(5 * HZ)
/* How long a table is kept after the last process has unmapped its file. */
#define TABLE_LIFE	(5 * 60 * HZ)
#define SWEEP_PAUSE	(HZ / 20)
#define SWEEP_BATCH	16
#define SWEEP_PATIENCE	HZ

struct ts_demand ts_demand __read_mostly;
/* Holders of perf's buffers. */
static atomic_t nr_consumers;
/* Held to stop following, and by a consumer that starts it. */
static DEFINE_MUTEX(demand_lock);

static void tidy(struct work_struct *unused);
static void sweep(struct work_struct *unused);
static DECLARE_DEFERRABLE_WORK(tidy_work, tidy);
static DECLARE_DELAYED_WORK(sweep_work, sweep);
static unsigned long swept_at;
static DECLARE_COMPLETION(swept);

bool ts_chains_are_wanted(void)
{
	return atomic_read(&nr_consumers) || READ_ONCE(ts_demand.everyone);
}

static bool has_perf_events(const struct task_struct *task)
{
	unsigned int i;

	for (i = 0; i < TS_NR_PERF_CONTEXTS; i++)
		if (ts_perf_context(task, i))
			return true;
	return false;
}

bool ts_task_is_wanted(struct task_struct *task)
{
	return ts_is_on() && ts_in_scope(task) &&
	       (READ_ONCE(ts_demand.everyone) ||
		(atomic_read(&nr_consumers) && has_perf_events(task)));
}

void ts_tidy_soon(void)
{
	mod_delayed_work(system_unbound_wq, &tidy_work, 0);
}

static void start_following(void)
{
	mutex_lock(&demand_lock);
	WRITE_ONCE(ts_demand.following, true);
	mutex_unlock(&demand_lock);
	queue_delayed_work(system_unbound_wq, &tidy_work, TIDY_PERIOD);
}

static void tidy(struct work_struct *unused)
{
	static unsigned long walks_before;
	unsigned long walks = ts_total(TS_STAT_USER_WALKS) + ts_total(TS_STAT_KERNEL_WALKS);

	mutex_lock(&demand_lock);
	if (!atomic_read(&nr_consumers) && walks == walks_before &&
	    jiffies - READ_ONCE(swept_at) > TIDY_PERIOD) {
		WRITE_ONCE(ts_demand.everyone, false);
		ts_forget_processes();
		WRITE_ONCE(ts_demand.following, false);
	}
	walks_before = walks;
	mutex_unlock(&demand_lock);
	ts_forget_out_of_scope();
	ts_interrupt_fetches(TIDY_PERIOD);
	if (ts_files_age(TABLE_LIFE) || ts_is_following())
		queue_delayed_work(system_unbound_wq, &tidy_work, TIDY_PERIOD);
}

/* A process whose first thread has exited lives on in the others. */
static struct task_struct *wanted_thread(struct task_struct *leader, bool running)
{
	struct task_struct *thread;
	struct mm_struct *mm;

	for_each_thread(leader, thread) {
		mm = READ_ONCE(thread->mm);
		if (mm && ts_process_find(mm))
			return NULL;
		if (mm && !(thread->flags & PF_KTHREAD) && (!running || READ_ONCE(thread->on_rq)) &&
		    ts_in_scope(thread) &&
		    (READ_ONCE(ts_demand.everyone) || has_perf_events(thread)))
			return thread;
	}
	return NULL;
}

/*
 * Follow the tasks that are wanted, a few at a time. Those that have failed are passed over.
 * Most of their code will never be sampled, so only CFI is read.
 * Return: false if some should be tried again.
 */
static bool follow_tasks(bool running)
{
	struct task_struct *batch[SWEEP_BATCH], *leader, *thread;
	unsigned int nr, i, passed = 0, to_pass;
	bool done = true;

	do {
		nr = 0;
		to_pass = passed;
		rcu_read_lock();
		for_each_process(leader) {
			thread = wanted_thread(leader, running);
			if (thread && to_pass)
				to_pass--;
			else if (thread)
				batch[nr++] = get_task_struct(thread);
			if (nr == SWEEP_BATCH)
				break;
		}
		rcu_read_unlock();
		for (i = 0; i < nr; i++) {
			done &= ts_follow_task(batch[i], TS_QUICK, false);
			rcu_read_lock();
			passed += !ts_process_find(READ_ONCE(batch[i]->mm));
			rcu_read_unlock();
			put_task_struct(batch[i]);
		}
		cond_resched();
	} while (nr == SWEEP_BATCH && ts_is_on());
	return done;
}

/* Files are built in the order in which they are found. */
static void sweep(struct work_struct *unused)
{
	WRITE_ONCE(swept_at, jiffies);
	start_following();
	follow_tasks(true);
	if (!follow_tasks(false) && ts_chains_are_wanted() && ts_is_on())
		queue_delayed_work(system_unbound_wq, &sweep_work, HZ);
	complete_all(&swept);
}

/* Sweep, and wait a while for all the tables. */
static void await_sweep(void)
{
	unsigned long deadline = jiffies + SWEEP_PATIENCE;

	reinit_completion(&swept);
	mod_delayed_work(system_unbound_wq, &sweep_work, 0);
	wait_for_completion_killable_timeout(&swept, SWEEP_PATIENCE);
	ts_await_all(deadline);
}

static void sweep_soon(struct irq_work *unused)
{
	unsigned long since = jiffies - READ_ONCE(swept_at);

	queue_delayed_work(system_unbound_wq, &sweep_work, since < SWEEP_PAUSE ? SWEEP_PAUSE : 0);
}

static DEFINE_IRQ_WORK(sweep_request, sweep_soon);

/* A sample has found the current task without a map. This can run in an NMI. */
void ts_wish_map(void)
{
	if (current->in_execve || current->flags & PF_EXITING)
		return;
	if (!has_perf_events(current) || !atomic_read(&nr_consumers))
		WRITE_ONCE(ts_demand.everyone, true);
	if (!delayed_work_pending(&sweep_work))
		irq_work_queue(&sweep_request);
}

/* Return: whether the current task is in perf_event_open(), and if so its @args. */
static bool is_opening_event(unsigned long *args)
{
	struct pt_regs *regs = task_pt_regs(current);
	long nr = syscall_get_nr(current, regs);

	if (current->flags & PF_KTHREAD ||
	    !(in_compat_syscall() ? ts_compat_opens_event(nr) : nr == __NR_perf_event_open))
		return false;
	syscall_get_arguments(current, regs, args);
	if (in_compat_syscall())
		args[0] = (u32)args[0];
	return true;
}

/**
 * target_of_event() - find out whose chains the current task is asking for
 * @attr: gets the beginning of the event's attributes
 *
 * The event itself is out of reach, but the system call's arguments are not.
 *
 * Return: the task, with a reference, or NULL if it may be any.
 */
static struct task_struct *target_of_event(struct perf_event_attr *attr)
{
	struct task_struct *task;
	unsigned long args[6];

	if (!is_opening_event(args) || (pid_t)args[1] < 0 || args[4] & PERF_FLAG_PID_CGROUP ||
	    copy_from_user(attr, (void __user *)args[0], PERF_ATTR_SIZE_VER0))
		return NULL;
	rcu_read_lock();
	task = (pid_t)args[1] ? pid_task(find_vpid(args[1]), PIDTYPE_PID) : current;
	if (task)
		get_task_struct(task);
	rcu_read_unlock();
	return task;
}

/* A profiler forks its command, opens events on it, and only then lets it exec. */
static bool may_exec_first(struct task_struct *task, const struct perf_event_attr *attr)
{
	bool child;

	rcu_read_lock();
	child = same_thread_group(rcu_dereference(task->real_parent), current);
	rcu_read_unlock();
	return child && task->flags & PF_FORKNOEXEC && attr->disabled;
}

/* The event is not on @task yet, so no hook would follow an exec that it makes while we wait. */
static void await_task(struct task_struct *task, const struct perf_event_attr *attr)
{
	const struct mm_struct *mm = READ_ONCE(task->mm);

	if (attr->disabled && attr->enable_on_exec)
		return;
	ts_follow_task(task, may_exec_first(task, attr) ? TS_QUICK : TS_THOROUGH, true);
	if (mm != READ_ONCE(task->mm))
		ts_follow_task(task, TS_THOROUGH, true);
}

/* Someone has taken perf's buffers for call chains. Its first sample is to find all it needs. */
void truestack_consumer_added(void)
{
	struct perf_event_attr attr;
	struct task_struct *task;

	atomic_inc(&nr_consumers);
	if (!ts_is_ready())
		return;
	start_following();
	task = target_of_event(&attr);
	if (!task && !xchg(&ts_demand.everyone, true) && ts_is_on())
		await_sweep();
	if (!task)
		return;
	if (ts_is_on() && ts_in_scope(task))
		await_task(task, &attr);
	put_task_struct(task);
}

/* This does not sleep. The consumer may be older than the module. */
void truestack_consumer_removed(void)
{
	if (atomic_dec_if_positive(&nr_consumers) <= 0)
		WRITE_ONCE(ts_demand.everyone, false);
}

/* A recording may be under way, as when the module is upgraded. */
void __init ts_demand_init(void)
{
	struct task_struct *leader;
	bool wanted = false;

	rcu_read_lock();
	for_each_process(leader)
		wanted = wanted || wanted_thread(leader, false);
	rcu_read_unlock();
	if (wanted && ts_is_on())
		await_sweep();
}

/* There are no more samples or hooks. */
void ts_demand_exit(void)
{
	irq_work_sync(&sweep_request);
	cancel_delayed_work_sync(&sweep_work);
	cancel_delayed_work_sync(&tidy_work);
	ts_forget_processes();
	cancel_delayed_work_sync(&tidy_work);
}
