/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A table is built in turns, each of a few milliseconds.
 */
#ifndef _TRUESTACK_TURN_H
#define _TRUESTACK_TURN_H

#include <linux/sizes.h>

#include "kernel/kernel.h"

/* In jiffies: how long a file system gets, and how long it is then left alone. */
#define TS_PATIENCE	(4 * HZ)
#define TS_REST		(10 * HZ)
/* A file of this size takes little even by analysis. */
#define TS_SMALL_FILE	SZ_128K

/* What is to come after a turn. */
enum ts_next {
	TS_IDLE,	/* nothing */
	TS_BUILD,	/* another turn */
	TS_PAUSE,	/* another, once the cap allows it */
	TS_AWAIT,	/* another, once the file can be read */
	TS_FETCH,	/* a request to its file system */
};

/* Whether @time is yet to come. Unlike time_before(), this stays false however old it gets. */
static inline bool ts_is_ahead(unsigned long time)
{
	return time - jiffies - 1 < TS_REST;
}

/* Return: a bit for each effort with which all parts are wanted. */
static inline unsigned long ts_wanted_efforts(const struct ts_file *file)
{
	return READ_ONCE(file->flags) >> TS_FILE_WANTED;
}

/* Return: the urgency of a pass over all parts with @effort. @mapped: by the current task. */
static inline enum ts_urgency ts_pass_urgency(const struct ts_file *file, enum ts_effort effort,
					      bool mapped)
{
	bool awaited = test_bit(TS_FILE_AWAITED, &file->flags);

	mapped |= test_bit(TS_FILE_OVERDUE, &file->flags);
	if ((mapped || awaited) && (effort == TS_QUICK || READ_ONCE(file->size) <= TS_SMALL_FILE))
		return TS_FIRST;
	if (awaited)
		return TS_LACKED;
	if (test_bit(TS_FILE_SKETCHED, &file->flags))
		return TS_SPARE;
	return test_bit(TS_FILE_SAMPLED, &file->flags) ? TS_NEARBY : TS_SPARE;
}

/* Return: the effort of the pass that is wanted and that the cap allows, or a negative number. */
static inline int ts_next_pass(const struct ts_file *file, bool mapped)
{
	int effort;

	for (effort = TS_THOROUGH; effort >= TS_QUICK; effort--)
		if (ts_wanted_efforts(file) & BIT(effort) &&
		    ts_may_build(ts_pass_urgency(file, effort, mapped)))
			break;
	return effort;
}

enum ts_next ts_give_up(struct ts_file *file, unsigned long rest);
enum ts_next ts_take_turn(struct ts_file *file, struct file *opened, struct file *mapped);

#endif /* _TRUESTACK_TURN_H */
