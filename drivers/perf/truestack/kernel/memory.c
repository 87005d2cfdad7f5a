// SPDX-License-Identifier: GPL-2.0
/*
 * The memory that tables take: its limit, and giving it back.
 */
#include <linux/mm.h>
#include <linux/moduleparam.h>
#include <linux/shrinker.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "kernel/kernel.h"

#define DEFAULT_SHARE		64
#define MOST_BY_DEFAULT_KB	(IS_ENABLED(CONFIG_TRUESTACK_SMALL) ? 208UL : 256UL << 10)
/* A table that a sample has used more lately than this is not the shrinker's to take. */
#define IN_USE			(10 * HZ)

static unsigned int table_kb = UINT_MAX;
static bool started;

/* kmalloc() rounds up to a power of two, and vmalloc() only to a page. */
void *ts_alloc(size_t size)
{
	const gfp_t gfp = GFP_KERNEL | __GFP_NOWARN;

	return size > 2 * PAGE_SIZE ? __vmalloc(size, gfp) : kmalloc(size, gfp);
}

static unsigned long footprint(size_t size)
{
	return size > 2 * PAGE_SIZE ? PAGE_ALIGN(size) : roundup_pow_of_two(size);
}

static long excess(unsigned long more)
{
	return ts_gauge(TS_GAUGE_TABLE_BYTES) + more -
	       min_t(u64, (u64)READ_ONCE(table_kb) * SZ_1K, LONG_MAX);
}

static void charge(struct ts_file *file, long bytes)
{
	WRITE_ONCE(file->bytes, file->bytes + bytes);
	ts_gauge_add(TS_GAUGE_TABLE_BYTES, bytes);
}

static struct ts_table *locked_table(struct ts_file *file)
{
	return rcu_dereference_protected(file->table, lockdep_is_held(&file->lock));
}

static void replace_part(struct ts_file *file, unsigned long index, struct ts_part *part)
{
	struct ts_part **place = &locked_table(file)->parts[index], *old = *place;

	/* A sample that finds the part also finds its contents. */
	smp_store_release(place, part);
	if (part)
		charge(file, footprint(part->bytes));
	if (old) {
		charge(file, -footprint(old->bytes));
		ts_count(TS_STAT_PARTS_DROPPED, 1);
		kvfree_rcu(old, rcu);
	}
}

/* The caller of this and the next two holds @file->lock. */
void ts_table_drop(struct ts_file *file)
{
	struct ts_table *table = locked_table(file);
	unsigned long i;

	if (!table)
		return;
	for (i = 0; i < ts_nr_parts(table->size); i++)
		replace_part(file, i, NULL);
	RCU_INIT_POINTER(file->table, NULL);
	WRITE_ONCE(file->nr_done, 0);
	file->next_part = 0;
	clear_bit(TS_FILE_SKETCHED, &file->flags);
	charge(file, -file->bytes);
	ts_gauge_add(TS_GAUGE_TABLES, -1);
	kvfree_rcu(table, rcu);
}

/* Give @file a table with no parts. Return: 0 or an error. */
int ts_table_begin(struct ts_file *file, const struct ts_abi *abi, unsigned long size)
{
	struct ts_table *table;
	size_t bytes = struct_size(table, parts, ts_nr_parts(size));

	table = ts_alloc(bytes);
	if (!table)
		return -ENOMEM;
	memset(table, 0, bytes);
	table->abi = abi;
	table->size = size;
	rcu_assign_pointer(file->table, table);
	charge(file, footprint(bytes));
	ts_gauge_add(TS_GAUGE_TABLES, 1);
	return 0;
}

/* Tables that have been unused for @idle jiffies are dropped, until @bytes have come free. */
struct eviction {
	unsigned long idle;
	long bytes;
	const struct ts_file *spared;
};

static bool evict_one(struct ts_file *file, void *data)
{
	struct eviction *eviction = data;

	if (file == eviction->spared || !READ_ONCE(file->bytes) ||
	    jiffies - READ_ONCE(file->used_at) < eviction->idle || !mutex_trylock(&file->lock))
		return true;
	eviction->bytes -= file->bytes;
	ts_table_drop(file);
	mutex_unlock(&file->lock);
	return eviction->bytes > 0;
}

/* Drop the tables that have been idle for longest, or roughly so. Return: the bytes still due. */
static long evict(long bytes, unsigned long least_idle, const struct ts_file *spared)
{
	struct eviction eviction = { 64 * IN_USE, bytes, spared };

	while (eviction.bytes > 0 && eviction.idle > least_idle) {
		eviction.idle = max(eviction.idle < HZ ? 0 : eviction.idle / 8, least_idle);
		ts_visit_files(evict_one, &eviction);
	}
	return eviction.bytes;
}

/**
 * ts_table_add() - publish a part, or free it if it does not fit the limit
 * @file: the file
 * @index: which part
 * @part: the part
 * @needed: a sample has asked for it, so it may push out tables that are in use
 *
 * Return: whether it fits.
 */
bool ts_table_add(struct ts_file *file, unsigned long index, struct ts_part *part, bool needed)
{
	unsigned long bytes = footprint(part->bytes), nr = ts_nr_parts(locked_table(file)->size), i;

	evict(excess(bytes), needed ? 0 : 6 * IN_USE, file);
	for (i = 0; needed && i < nr && excess(bytes) > 0; i++)
		replace_part(file, (index + nr / 2 + i) % nr, NULL);
	if (excess(bytes) > 0) {
		ts_free(part);
		return false;
	}
	replace_part(file, index, part);
	ts_count(TS_STAT_PARTS_BUILT, 1);
	return true;
}

static int set_limit(const char *text, const struct kernel_param *param)
{
	int err = param_set_uint(text, param);

	if (!err && started)
		evict(excess(0), 0, NULL);
	return err ? -EINVAL : 0;
}

static const struct kernel_param_ops limit_ops = { .set = set_limit, .get = param_get_uint };
module_param_cb(table_kb, &limit_ops, &table_kb, 0644);
MODULE_PARM_DESC(table_kb, "The most memory for tables, in KiB (default: 1/64 of RAM, to 256 MiB)");

static unsigned long count_pages(struct shrinker *shrinker, struct shrink_control *control)
{
	return ts_gauge(TS_GAUGE_TABLE_BYTES) >> PAGE_SHIFT ?: SHRINK_EMPTY;
}

static unsigned long free_some(struct shrinker *shrinker, struct shrink_control *control)
{
	long wanted = control->nr_to_scan << PAGE_SHIFT;
	long freed = wanted - evict(wanted, IN_USE, NULL);

	return freed ? DIV_ROUND_UP(freed, PAGE_SIZE) : SHRINK_STOP;
}

static struct shrinker *shrinker;

int __init ts_memory_init(void)
{
	if (table_kb == UINT_MAX)
		table_kb = min(totalram_pages() / DEFAULT_SHARE << (PAGE_SHIFT - 10),
			       MOST_BY_DEFAULT_KB);
	/*
	 * A table stands for ten times its size in code, some of which may have to be
	 * read again.
	 */
	shrinker = ts_shrinker_add("truestack", count_pages, free_some, 8 * DEFAULT_SEEKS);
	started = true;
	return shrinker ? 0 : -ENOMEM;
}

void ts_memory_exit(void)
{
	ts_shrinker_remove(shrinker);
}
