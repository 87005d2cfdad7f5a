// SPDX-License-Identifier: GPL-2.0
/*
 * /dev/truestack. <uapi/linux/truestack_frames.h> says what it does.
 */
#include <linux/capability.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/pid_namespace.h>
#include <linux/poll.h>
#include <linux/vmalloc.h>

#include "kernel/subject.h"

static int session_open(struct inode *inode, struct file *file)
{
	struct ts_session *session;

	/* The pids that it reads are those of the whole machine. */
	if (!capable(CAP_SYS_ADMIN) || task_active_pid_ns(current) != &init_pid_ns)
		return -EPERM;
	session = vzalloc(sizeof(*session) + nr_cpu_ids * sizeof(*session->mergers));
	if (!session)
		return -ENOMEM;
	INIT_LIST_HEAD(&session->subjects);
	ts_queue_init(&session->queue);
	file->private_data = session;
	return stream_open(inode, file);
}

static int session_release(struct inode *inode, struct file *file)
{
	struct ts_session *session = file->private_data;

	ts_subjects_remove(session);
	synchronize_rcu();
	ts_range_sync();
	irq_work_sync(&session->queue.waker);
	vfree(session);
	return 0;
}

/* It never waits. */
static ssize_t session_read(struct file *file, char __user *to, size_t size, loff_t *unused)
{
	struct ts_session *session = file->private_data;

	return ts_queue_read(&session->queue, to, size);
}

static __poll_t session_poll(struct file *file, poll_table *table)
{
	struct ts_session *session = file->private_data;

	poll_wait(file, &session->queue.readers, table);
	return ts_queue_is_ready(&session->queue) ? EPOLLIN | EPOLLRDNORM : 0;
}

static struct truestack_counts add_counts(const struct ts_session *session)
{
	const struct truestack_counts *counts;
	struct truestack_counts sum = {};
	unsigned int cpu, level;

	for_each_possible_cpu(cpu) {
		for (level = 0; level < PERF_NR_CONTEXTS; level++) {
			counts = &session->mergers[cpu][level].counts;
			sum.chains += READ_ONCE(counts->chains);
			sum.cut += READ_ONCE(counts->cut);
			sum.unknown += READ_ONCE(counts->unknown);
		}
	}
	return sum;
}

static long session_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	void __user *user = (void __user *)argument;
	struct truestack_attach request;
	struct truestack_counts counts;

	switch (command) {
	case TRUESTACK_ATTACH:
		if (copy_from_user(&request, user, sizeof(request)))
			return -EFAULT;
		return ts_subject_add(file->private_data, &request);
	case TRUESTACK_COUNTS:
		counts = add_counts(file->private_data);
		return copy_to_user(user, &counts, sizeof(counts)) ? -EFAULT : 0;
	}
	return -ENOTTY;
}

static const struct file_operations session_operations = {
	.owner = THIS_MODULE,
	.open = session_open,
	.release = session_release,
	.read = session_read,
	.poll = session_poll,
	.unlocked_ioctl = session_ioctl,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "truestack",
	.fops = &session_operations,
	.mode = 0600,
};

static bool registered;

/* Native chains do not need the device, so they go on without it. */
void __init ts_sessions_init(void)
{
	registered = !misc_register(&device);
	if (!registered)
		pr_warn("truestack: cannot make /dev/truestack\n");
}

void ts_sessions_exit(void)
{
	if (registered)
		misc_deregister(&device);
}
