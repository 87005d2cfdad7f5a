// SPDX-License-Identifier: GPL-2.0
/*
 * The queue of names. A sample that finds it full, or is crowded out, does not wait.
 */
#include <linux/poll.h>

#include "kernel/subject.h"

#define RESERVE_TRIES	8

static void wake_readers(struct irq_work *waker)
{
	wake_up_interruptible(&container_of(waker, struct ts_queue, waker)->readers);
}

/* @queue arrives zeroed. */
void ts_queue_init(struct ts_queue *queue)
{
	init_irq_work(&queue->waker, wake_readers);
	init_waitqueue_head(&queue->readers);
	mutex_init(&queue->lock);
}

/* Return: a zeroed slot, which must be committed, or NULL. */
struct truestack_name *ts_queue_reserve(struct ts_queue *queue)
{
	unsigned int tries, tail, head;

	for (tries = 0; tries < RESERVE_TRIES; tries++) {
		/* Pairs with the release in ts_queue_read(). */
		tail = smp_load_acquire(&queue->tail);
		head = READ_ONCE(queue->head);
		if (head - tail < TS_QUEUE_LENGTH && cmpxchg(&queue->head, head, head + 1) == head)
			return &queue->names[head % TS_QUEUE_LENGTH];
	}
	return NULL;
}

void ts_queue_commit(struct ts_queue *queue, const struct truestack_name *name)
{
	/* Pairs with the acquire in ts_queue_is_ready(). */
	smp_store_release(&queue->filled[name - queue->names], true);
	irq_work_queue(&queue->waker);
}

bool ts_queue_is_ready(const struct ts_queue *queue)
{
	/* Pairs with the release in ts_queue_commit(). */
	return smp_load_acquire(&queue->filled[READ_ONCE(queue->tail) % TS_QUEUE_LENGTH]);
}

/* Return: the size of the whole names that there were, and room for, or an error. */
ssize_t ts_queue_read(struct ts_queue *queue, char __user *to, size_t size)
{
	const size_t each = sizeof(*queue->names);
	ssize_t done = 0, err = size < each ? -EINVAL : -EAGAIN;
	unsigned int slot;

	if (mutex_lock_interruptible(&queue->lock))
		return -ERESTARTSYS;
	for (; size - done >= each && ts_queue_is_ready(queue); done += each) {
		slot = queue->tail % TS_QUEUE_LENGTH;
		if (copy_to_user(to + done, &queue->names[slot], each)) {
			err = -EFAULT;
			break;
		}
		memset(&queue->names[slot], 0, each);
		WRITE_ONCE(queue->filled[slot], false);
		/* Pairs with the acquire in ts_queue_reserve(). */
		smp_store_release(&queue->tail, queue->tail + 1);
	}
	mutex_unlock(&queue->lock);
	return done ?: err;
}
