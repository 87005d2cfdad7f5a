/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Subjects: the processes whose chains are to have their interpreter's frames.
 *
 * Root asks for that through /dev/truestack. Each open file is a session. A process
 * that it has attached, and all that are then forked from it, are a family. They have
 * the same range of addresses, and in it the same address for each function.
 */
#ifndef _TRUESTACK_SUBJECT_H
#define _TRUESTACK_SUBJECT_H

#include "kernel/kernel.h"

#ifdef ts_thread_pointer

#include <linux/irq_work.h>
#include <linux/kref.h>

#include "interp/interp.h"

#define TS_QUEUE_LENGTH	2048

/**
 * struct ts_queue - names on their way from samples, on any CPU, to one reader
 * @head: how many slots have been taken
 * @tail: how many have been read
 * @waker: wakes the reader, which an NMI cannot do
 * @readers: where it waits
 * @lock: held to read
 * @filled: for each slot, whether its name has been written
 * @names: the slots
 */
struct ts_queue {
	unsigned int head;
	unsigned int tail;
	struct irq_work waker;
	wait_queue_head_t readers;
	struct mutex lock;	/* see above */
	bool filled[TS_QUEUE_LENGTH];
	struct truestack_name names[TS_QUEUE_LENGTH];
};

/* A merge, the subject that it is for, and what those before it have counted. */
struct ts_merger {
	struct ts_subject *subject;
	struct truestack_counts counts;
	struct ts_merge merge;
};

/**
 * struct ts_session - an open /dev/truestack
 * @subjects: its subjects
 * @queue: the names that it has yet to read
 * @names: the numbers of the functions of all its families
 * @mergers: one for each context of each CPU
 */
struct ts_session {
	struct list_head subjects;
	struct ts_queue queue;
	struct ts_names names;
	struct ts_merger mergers[][PERF_NR_CONTEXTS];
};

/**
 * struct ts_family - what a process shares with those that it forks
 * @refs: one for each subject
 * @session: the session
 * @base: the start of its range of addresses
 * @secret: see &struct ts_merge
 * @last_number: the latest that a function has been given
 * @interpreter: its interpreter
 * @rcu: for freeing
 */
struct ts_family {
	struct kref refs;
	struct ts_session *session;
	unsigned long base;
	u64 secret;
	atomic_t last_number;
	struct ts_interpreter interpreter;
	struct rcu_head rcu;
};

struct ts_member {
	pid_t pid;
	kuid_t uid;
};

/**
 * struct ts_subject - an address space in a family
 * @hash: in the hash table by @mm
 * @link: in its session's list
 * @mm: the address space, which lasts while this is in the hash table
 * @family: its family
 * @lineage: its own process and those before it
 * @members: who they are. A uid is as it was at the attach or the fork.
 * @shown: perf has been told of its range
 * @has_unknown: the address for unknown functions has been published
 * @rcu: for freeing
 */
struct ts_subject {
	struct hlist_node hash;
	struct list_head link;
	struct mm_struct *mm;
	struct ts_family *family;
	struct ts_lineage lineage;
	struct ts_member members[TS_LINEAGE];
	bool shown;
	bool has_unknown;
	struct rcu_head rcu;
};

/* subject.c */
extern unsigned int ts_nr_subjects;

static __always_inline bool ts_has_subjects(void)
{
	return READ_ONCE(ts_nr_subjects);
}

struct ts_subject *ts_subject_find(const struct mm_struct *mm);
bool ts_is_subject(const struct mm_struct *mm);
int ts_subject_add(struct ts_session *session, const struct truestack_attach *request);
void ts_subjects_remove(struct ts_session *session);
void ts_subject_fork(struct task_struct *child);
void ts_subject_exit(const struct mm_struct *mm);

/* range.c */
unsigned long ts_range_map(struct mm_struct *mm);
void ts_range_unmap(struct mm_struct *mm, unsigned long base);
bool ts_range_is_mapped(struct mm_struct *mm, unsigned long base);
void ts_range_show(void);
bool ts_range_is_being_shown(const struct vm_area_struct *vma);
void ts_range_sync(void);

/* queue.c */
void ts_queue_init(struct ts_queue *queue);
struct truestack_name *ts_queue_reserve(struct ts_queue *queue);
void ts_queue_commit(struct ts_queue *queue, const struct truestack_name *name);
bool ts_queue_is_ready(const struct ts_queue *queue);
ssize_t ts_queue_read(struct ts_queue *queue, char __user *to, size_t size);

/* mixed.c */
enum ts_end ts_walk_mixed(struct ts_walk *walk);

/* session.c */
void ts_sessions_init(void);
void ts_sessions_exit(void);

/* attach.c */
#ifdef MODULE
void ts_perf_event_mmap(struct vm_area_struct *vma);
#else
#define ts_perf_event_mmap	perf_event_mmap
#endif

#else /* An architecture that does not tell its thread pointer has none of this. */

static inline bool ts_has_subjects(void) { return false; }
static inline bool ts_is_subject(const struct mm_struct *mm) { return false; }
static inline void ts_subject_fork(struct task_struct *child) { }
static inline void ts_subject_exit(const struct mm_struct *mm) { }
static inline bool ts_range_is_being_shown(const struct vm_area_struct *vma) { return false; }
static inline enum ts_end ts_walk_mixed(struct ts_walk *walk) { return ts_walk(walk); }
static inline void ts_sessions_init(void) { }
static inline void ts_sessions_exit(void) { }

#endif /* ts_thread_pointer */
#endif /* _TRUESTACK_SUBJECT_H */
