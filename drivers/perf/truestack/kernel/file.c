// SPDX-License-Identifier: GPL-2.0
/*
 * Which file is which, and when one has changed.
 *
 * No one sign shows every change. A write makes an fsnotify event, unless it comes
 * through a mapping or some overlays. A writable mapping is seen as it is made. And
 * the change time, which a sample compares, covers the rest and other machines.
 */
#include <linux/hashtable.h>
#include <linux/magic.h>
#include <linux/slab.h>

#include "kernel/kernel.h"

/* More files than this that nobody maps are released at once. */
#define MAX_UNMAPPED	(IS_ENABLED(CONFIG_TRUESTACK_SMALL) ? 32 : 4096)

static DEFINE_HASHTABLE(files, IS_ENABLED(CONFIG_TRUESTACK_SMALL) ? 6 : 11);
static LIST_HEAD(all_files);
static unsigned long nr_files;
/* Guards those three. */
static DEFINE_SPINLOCK(list_lock);
/* Held to add or remove a mark, so that an inode has one exactly while it is in the hash table. */
static DEFINE_MUTEX(marks_lock);
static atomic_t nr_unmapped;
static struct fsnotify_group *group;

static struct ts_file *file_of(struct fsnotify_mark *mark)
{
	return container_of(mark, struct ts_file, mark);
}

void ts_file_put(struct ts_file *file)
{
	if (refcount_dec_and_test(&file->refs))
		kfree_rcu(file, rcu);
}

static struct ts_file *find(const struct inode *inode)
{
	struct ts_file *file;

	hash_for_each_possible_rcu(files, file, hash, (unsigned long)inode)
		if (file->inode == inode)
			return file;
	return NULL;
}

/* Someone has mapped @inode in a way that can write to it. This does not sleep. */
void ts_file_may_change(const struct inode *inode)
{
	struct ts_file *file;

	rcu_read_lock();
	file = find(inode);
	if (file)
		set_bit(TS_FILE_STALE, &file->flags);
	rcu_read_unlock();
}

static int at_write(struct fsnotify_mark *mark, u32 mask, struct inode *inode, struct inode *dir,
		    const struct qstr *name, u32 cookie)
{
	if (mask & FS_MODIFY)
		set_bit(TS_FILE_STALE, &file_of(mark)->flags);
	return 0;
}

/* Nothing may read the file's bytes from now on. This waits for one that does to notice. */
void ts_file_retire(struct ts_file *file)
{
	set_bit(TS_FILE_GONE, &file->flags);
	spin_lock(&list_lock);
	hash_del_rcu(&file->hash);
	list_del_init(&file->list);
	nr_files--;
	spin_unlock(&list_lock);

	mutex_lock(&file->lock);
	ts_table_drop(file);
	mutex_unlock(&file->lock);
}

/* The inode is deleted, unmounted or released. It outlasts this call by an RCU grace period. */
static void at_last_sight(struct fsnotify_mark *mark, struct fsnotify_group *unused)
{
	ts_file_retire(file_of(mark));
}

static void free_mark(struct fsnotify_mark *mark)
{
	struct ts_file *file = file_of(mark);

	ts_file_put(file);
}

static const struct fsnotify_ops watch_ops = {
	.handle_inode_event = at_write,
	.freeing_mark = at_last_sight,
	.free_mark = free_mark,
};

/* Return: a file with the reference of one map, or NULL. */
static struct ts_file *new_file(const struct ts_abi *abi)
{
	struct ts_file *file = kzalloc(sizeof(*file), GFP_KERNEL | __GFP_NOWARN);

	if (!file)
		return NULL;
	file->abi = abi;
	file->used_at = jiffies;
	file->rest_until = jiffies;
	file->hopeless_until = jiffies;
	refcount_set(&file->refs, 1);
	atomic_set(&file->maps, 1);
	mutex_init(&file->lock);
	ts_work_prepare(file);
	return file;
}

static void add_to_lists(struct ts_file *file)
{
	spin_lock(&list_lock);
	if (file->inode)
		hash_add_rcu(files, &file->hash, (unsigned long)file->inode);
	list_add_tail(&file->list, &all_files);
	nr_files++;
	spin_unlock(&list_lock);
}

/* @opened keeps the inode from being deleted or unmounted meanwhile. */
static struct ts_file *watch(struct file *opened, const struct ts_abi *abi)
{
	struct ts_file *file = new_file(abi);
	struct inode *inode = opened->f_mapping->host;
	int err;

	if (!file)
		return NULL;
	file->inode = inode;
	/* Writes through an overlay, or to a memfd, are not reported by every kernel. */
	if (inode != d_inode(opened->f_path.dentry) || !inode->i_nlink)
		__set_bit(TS_FILE_QUIET, &file->flags);
	refcount_inc(&file->refs);
	fsnotify_init_mark(&file->mark, group);
	file->mark.mask = FS_MODIFY;
	err = fsnotify_add_inode_mark(&file->mark, inode, 0);
	if (!err)
		add_to_lists(file);
	fsnotify_put_mark(&file->mark);
	if (!err)
		return file;
	ts_file_put(file);
	return NULL;
}

static struct ts_file *map_known(struct inode *inode)
{
	struct ts_file *file;
	int maps = -1;

	rcu_read_lock();
	file = find(inode);
	if (file && refcount_inc_not_zero(&file->refs)) {
		maps = atomic_fetch_add_unless(&file->maps, 1, -1);
		if (maps < 0)
			ts_file_put(file);
	}
	rcu_read_unlock();
	if (maps)
		return maps > 0 ? file : NULL;

	/* A FUSE server may change a file between two opens, and show that in no other way. */
	if (inode->i_sb->s_magic == FUSE_SUPER_MAGIC)
		set_bit(TS_FILE_STALE, &file->flags);
	return file;
}

/**
 * ts_file_map() - find or make the file for a process's map
 * @opened: what the process has mapped
 * @abi: see &struct ts_file
 *
 * Return: a file for ts_file_unmap(), or NULL if it cannot have a table.
 */
struct ts_file *ts_file_map(struct file *opened, const struct ts_abi *abi)
{
	struct inode *inode = opened->f_mapping->host;
	struct ts_file *file;

	if (!S_ISREG(inode->i_mode))
		return NULL;
	file = map_known(inode);
	if (!file) {
		mutex_lock(&marks_lock);
		file = map_known(inode) ?: watch(opened, abi);
		mutex_unlock(&marks_lock);
	}
	if (file)
		ts_file_touch(file);
	return file;
}

/* Likewise for the kernel's code. Its user calls ts_file_retire() before that goes away. */
struct ts_file *ts_file_map_kernel(unsigned long code, unsigned long size,
				   const struct ts_abi *abi)
{
	struct ts_file *file = new_file(abi);

	if (file) {
		file->code = code;
		file->size = size;
		add_to_lists(file);
	}
	return file;
}

void ts_file_unmap(struct ts_file *file)
{
	ts_file_touch(file);
	if (atomic_dec_and_test(&file->maps) && atomic_inc_return(&nr_unmapped) > MAX_UNMAPPED &&
	    READ_ONCE(nr_files) > MAX_UNMAPPED)
		ts_tidy_soon();
	ts_file_put(file);
}

/* Show each file to @visit, which may sleep, until that returns false. The next call goes on. */
void ts_visit_files(ts_visit_t visit, void *data)
{
	unsigned long left = READ_ONCE(nr_files);
	struct ts_file *file;

	for (; left; left--) {
		spin_lock(&list_lock);
		file = list_first_entry_or_null(&all_files, struct ts_file, list);
		if (file) {
			list_move_tail(&file->list, &all_files);
			refcount_inc(&file->refs);
		}
		spin_unlock(&list_lock);
		if (!file)
			return;
		if (!visit(file, data))
			left = 1;
		ts_file_put(file);
		cond_resched();
	}
}

static void release(struct ts_file *file)
{
	struct fsnotify_mark *mark = &file->mark;

	/* Only a reference keeps the mark from going away by itself. */
	if (!refcount_inc_not_zero(&mark->refcnt))
		return;
	fsnotify_destroy_mark(mark, group);
	fsnotify_put_mark(mark);
}

struct ageing {
	unsigned long idle;
	unsigned long nr_unmapped;
};

static bool age(struct ts_file *file, void *data)
{
	struct ageing *ageing = data;
	bool idle = jiffies - READ_ONCE(file->used_at) >= ageing->idle;

	if (!file->inode && idle && !ts_chains_are_wanted()) {
		mutex_lock(&file->lock);
		ts_table_drop(file);
		mutex_unlock(&file->lock);
	}
	if (!file->inode || atomic_read(&file->maps) ||
	    (!idle && ageing->nr_unmapped++ < MAX_UNMAPPED / 2))
		return true;
	mutex_lock(&marks_lock);
	if (!atomic_cmpxchg(&file->maps, 0, -1))
		release(file);
	mutex_unlock(&marks_lock);
	return true;
}

/* Release the files that nobody has mapped for @idle jiffies. Return: whether any table is left. */
bool ts_files_age(unsigned long idle)
{
	struct ageing ageing = { idle };

	atomic_set(&nr_unmapped, 0);
	ts_visit_files(age, &ageing);
	return ageing.nr_unmapped || ts_gauge(TS_GAUGE_TABLES);
}

int __init ts_files_init(void)
{
	group = ts_fsnotify_alloc_group(&watch_ops);
	return PTR_ERR_OR_ZERO(group);
}

/* No process has a map any more. An unmount may still be taking marks away. */
void ts_files_exit(void)
{
	ts_files_age(0);
	while (refcount_read(&group->refcnt) > 1) {
		fsnotify_wait_marks_destroyed();
		schedule_timeout_uninterruptible(1);
	}
	fsnotify_wait_marks_destroyed();
	fsnotify_put_group(group);
}
