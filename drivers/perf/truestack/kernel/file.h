/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Files of code, and the life of their tables.
 *
 * A table belongs to an inode, which an fsnotify mark keeps in memory and reports
 * on. A sample reads a file and its table under RCU. All else here may sleep.
 */
#ifndef _TRUESTACK_FILE_H
#define _TRUESTACK_FILE_H

#include <linux/fsnotify_backend.h>
#include <linux/llist.h>
#include <linux/workqueue.h>

#include "build/build.h"
#include "kernel/share.h"

#define TS_NR_WISHES	16

/* A place in a file whose rule is wanted. With no lock, a wish can be lost or torn. */
struct ts_place_wish {
	u32 offset;
	u32 urgency;
};

/* Bit numbers of a file's flags */
enum {
	TS_FILE_STALE,		/* it has changed since its table was begun */
	TS_FILE_GONE,		/* it is no longer watched, and its inode must not be touched */
	TS_FILE_REFUSED,	/* as it is now, it gets no table */
	TS_FILE_QUIET,		/* a write to it may bring no event */
	TS_FILE_NO_CFI,		/* its CFI is not in memory, and must not be asked for */
	TS_FILE_SAMPLED,	/* a sample has lacked some part of it */
	TS_FILE_SKETCHED,	/* samples can get through it, so its analysis can wait */
	TS_FILE_AWAITED,	/* an event is being opened on a task that maps it */
	TS_FILE_OVERDUE,	/* a task has mapped it, could not read it, and has gone on */
	TS_FILE_BUSY,		/* @work is queued or running, and holds a reference */
	TS_FILE_WISHED,		/* it is on the list of wishes, which holds a reference */
	TS_FILE_FETCHING,	/* @work is to read from its file system, not to build */
	TS_FILE_WANTED,		/* plus an &enum ts_effort: all its parts are wanted so */
};

/**
 * struct ts_file - a file of code, or some of the kernel's own
 * @table: its table, or NULL
 * @flags: TS_FILE_*
 * @inode: the inode, or NULL for the kernel's code
 * @changed: the inode's change time when @table was begun
 * @used_at: about when a sample or a mapping last wanted it, in jiffies
 * @wishes: what samples have lacked
 * @mapper: an address space that has mapped it. This is only a key: it may be long gone.
 * @abi: that of its first mapper, for a file that does not tell its own
 * @code: for the kernel's code, where that is
 * @size: and how much of it. For a file, its size at @changed.
 * @refs: references
 * @maps: how many of those are held by processes' maps, or -1 as it is released
 * @lock: held to change @table or its parts, and to read the inode outside RCU.
 *	Its holder never waits for a server.
 * @bytes: the memory that @table takes
 * @nr_done: how many of the efforts all parts have had
 * @pass: the effort of the pass over all parts that is under way
 * @next_part: where that goes on
 * @missed: the offset that is awaited from the file system
 * @missed_from: the first that is asked for with it
 * @missed_at: since when, or 0
 * @hopeless_until: where @missed cannot be asked for, no turn is taken without it until then
 * @rest_until: after giving that up, wishes are ignored until this time
 * @reader: the task that is in the file system on our behalf, or NULL
 * @idler: the worker that is building it at a low priority, or NULL
 * @hash: in the hash table by inode
 * @list: in the list of all files
 * @wished: in the list of wishes
 * @work: builds and fetches
 * @mark: the watch on @inode
 * @rcu: for freeing
 */
struct ts_file {
	struct ts_table __rcu *table;
	unsigned long flags;
	struct inode *inode;
	struct timespec64 changed;
	unsigned long used_at;
	struct ts_place_wish wishes[TS_NR_WISHES];
	const struct mm_struct *mapper;
	const struct ts_abi *abi;
	unsigned long code;
	unsigned long size;
	refcount_t refs;
	atomic_t maps;
	struct mutex lock;	/* see above */
	unsigned long bytes;
	u8 nr_done;
	u8 pass;
	unsigned long next_part;
	unsigned long missed;
	unsigned long missed_from;
	unsigned long missed_at;
	unsigned long hopeless_until;
	unsigned long rest_until;
	struct task_struct *reader;
	struct task_struct *idler;
	struct hlist_node hash;
	struct list_head list;
	struct llist_node wished;
	struct delayed_work work;
	struct fsnotify_mark mark;
	struct rcu_head rcu;
};

/* Whether the table, if there is one, is of the file as it is now. Under RCU or @file->lock. */
static __always_inline bool ts_file_is_current(const struct ts_file *file)
{
	struct timespec64 changed;

	if (READ_ONCE(file->flags) & (BIT(TS_FILE_STALE) | BIT(TS_FILE_GONE)))
		return false;
	if (!file->inode)
		return true;
	/* A torn time is a changed one. */
	changed = data_race(ts_inode_ctime(file->inode));
	/* So is ours, while it is replaced. */
	return data_race(timespec64_equal(&changed, &file->changed));
}

/* Return: that of the most urgent of its wishes. */
static inline enum ts_urgency ts_file_urgency(const struct ts_file *file)
{
	u32 most = TS_UNWANTED, i;

	for (i = 0; i < TS_NR_WISHES; i++)
		most = max(most, READ_ONCE(file->wishes[i].urgency));
	return most;
}

/* All CPUs read this cache line, so it is seldom written. */
static __always_inline void ts_file_touch(struct ts_file *file)
{
	if (unlikely(jiffies - READ_ONCE(file->used_at) > HZ))
		WRITE_ONCE(file->used_at, jiffies);
}

typedef bool (*ts_visit_t)(struct ts_file *file, void *data);

/* file.c */
int ts_files_init(void);
void ts_files_exit(void);
struct ts_file *ts_file_map(struct file *opened, const struct ts_abi *abi);
struct ts_file *ts_file_map_kernel(unsigned long code, unsigned long size,
				   const struct ts_abi *abi);
void ts_file_unmap(struct ts_file *file);
void ts_file_retire(struct ts_file *file);
void ts_file_put(struct ts_file *file);
void ts_file_may_change(const struct inode *inode);
bool ts_files_age(unsigned long idle);
void ts_visit_files(ts_visit_t visit, void *data);

/* memory.c */
int ts_memory_init(void);
void ts_memory_exit(void);
int ts_table_begin(struct ts_file *file, const struct ts_abi *abi, unsigned long size);
bool ts_table_add(struct ts_file *file, unsigned long index, struct ts_part *part, bool needed);
void ts_table_drop(struct ts_file *file);

/* work.c */
int ts_work_init(void);
void ts_work_exit(void);
void ts_work_prepare(struct ts_file *file);
void ts_file_build(struct ts_file *file, enum ts_effort effort, struct file *mapped);
void ts_file_await(struct ts_file *file, enum ts_effort effort, unsigned long deadline);
void ts_await_all(unsigned long deadline);
bool ts_file_wish(struct ts_file *file, unsigned long offset, enum ts_urgency urgency);

#endif /* _TRUESTACK_FILE_H */
