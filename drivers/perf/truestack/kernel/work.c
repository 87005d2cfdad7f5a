// SPDX-License-Identifier: GPL-2.0
/*
 * When a file's table is built, and by whom.
 *
 * A small file in memory or on a disk is built by the task that maps it, so that its
 * first sample has a table. The rest is work: a few parts at a time, so that files take turns.
 * A worker first skims a file, which is to read only its CFI, and looks at the code later.
 * What samples have asked for has a queue of its own, and so have requests to file
 * systems, which alone can block.
 */
#include <linux/file.h>
#include <linux/irq_work.h>
#include <linux/sched/clock.h>
#include <linux/sched/mm.h>
#include <linux/sizes.h>

#include "kernel/kernel.h"
#include "kernel/source.h"

/* The code that one turn builds if it has CFI, which takes a few milliseconds. */
#define TURN_BYTES		SZ_4M
#define ANALYSIS_COST		16
/* A larger file that is not ELF is probably data. It gets only the parts that samples ask for. */
#define LARGEST_BARE		SZ_16M
#define BUILDERS		2
/* How much CFI is read in on each side of a miss. A part's FDEs can be anywhere in it. */
#define CFI_AROUND		SZ_4M
/* In jiffies: how long a file system gets, and how long it is then left alone. */
#define PATIENCE		(4 * HZ)
#define REST			(10 * HZ)
/* At the cap: the pause of a file that samples lack, and of any other. */
#define SHORT_PAUSE		(HZ / 10)
#define LONG_PAUSE		HZ
/* How long someone who awaits a table bears with a file system. */
#define SHORT_PATIENCE		(HZ / 4)

static struct workqueue_struct *eager_queue, *wish_queue, *fetch_queue;
static DECLARE_WAIT_QUEUE_HEAD(progress);
static LLIST_HEAD(wished);
static atomic_t nr_busy;
static bool stopping;

/* What is to come after a turn. */
enum next { IDLE, BUILD, PAUSE, AWAIT, FETCH };

/**
 * struct turn - some building, under the file's lock
 * @reader: the file
 * @builder: the builder, once there is something to build
 * @bytes: the code that it may still build, as for %TURN_BYTES
 * @in_mapper: it runs in a task that has mapped the file
 * @may_fetch: its file system may be asked for more, and has not just been
 * @first: a task is about to be sampled in it, and it had no table at all
 * @clock: the time up to which it has been charged to the cap
 * @ran: the task's run time then
 * @switches: and how often it had left the CPU
 */
struct turn {
	struct ts_reader reader;
	struct ts_builder *builder;
	long bytes;
	bool in_mapper;
	bool may_fetch;
	bool first;
	u64 clock;
	u64 ran;
	unsigned long switches;
};

static bool has_wishes(const struct ts_file *file)
{
	unsigned int i;

	for (i = 0; i < TS_NR_WISHES; i++)
		if (READ_ONCE(file->wishes[i]))
			return true;
	return false;
}

/* The kernel's own code does well enough without. */
static bool is_lacked(const struct ts_file *file)
{
	return file->inode && has_wishes(file);
}

static enum next give_up(struct ts_file *file, unsigned long rest)
{
	unsigned int i;

	clear_bit(TS_FILE_EAGER, &file->flags);
	WRITE_ONCE(file->rest_until, jiffies + rest);
	WRITE_ONCE(file->missed_at, 0);
	for (i = 0; i < TS_NR_WISHES; i++)
		WRITE_ONCE(file->wishes[i], 0);
	return IDLE;
}

/* Start afresh if the file has changed. Return: what to do instead of building, or %BUILD. */
static enum next check_version(struct ts_file *file)
{
	struct inode *inode = file->inode;
	struct timespec64 now;

	if (test_bit(TS_FILE_GONE, &file->flags) || READ_ONCE(stopping))
		return give_up(file, 0);
	if (!ts_file_is_current(file)) {
		ts_table_drop(file);
		clear_bit(TS_FILE_REFUSED, &file->flags);
		/* A sample that finds the file current must not find its old table. */
		smp_mb__before_atomic();
		clear_bit(TS_FILE_STALE, &file->flags);
		/* A write from now on sets that again, and an earlier one shows in what is read. */
		smp_mb__after_atomic();
		/* Samples compare this with no lock. */
		data_race(file->changed = ts_inode_ctime(inode));
	}
	if (test_bit(TS_FILE_REFUSED, &file->flags))
		return give_up(file, REST);
	if (!inode || rcu_access_pointer(file->table))
		return BUILD;
	if (mapping_writably_mapped(inode->i_mapping))
		return give_up(file, HZ);
	/* Until the clock has moved on, another write would leave the same change time. */
	ktime_get_coarse_real_ts64(&now);
	return test_bit(TS_FILE_QUIET, &file->flags) && now.tv_sec == file->changed.tv_sec &&
	       now.tv_nsec <= file->changed.tv_nsec ? AWAIT : BUILD;
}

static enum next fetch_around_miss(struct turn *turn)
{
	const struct ts_outline *outline = turn->builder ? ts_builder_outline(turn->builder) : NULL;
	unsigned long missed = turn->reader.missed, start = missed, end = missed + 1;

	if (outline && missed >= outline->cfi_start && missed < outline->cfi_end) {
		start = missed - min_t(unsigned long, missed - outline->cfi_start, CFI_AROUND);
		end = min(missed + CFI_AROUND, outline->cfi_end);
	} else if (outline) {
		start = missed - min(missed, TS_PART_SIZE + 2 * TS_PART_MARGIN);
	}
	ts_reader_lacks(&turn->reader, missed, end);
	turn->reader.file->missed_from = start;
	return FETCH;
}

static enum next after_error(struct turn *turn, int err)
{
	struct ts_file *file = turn->reader.file;

	if (err == -EAGAIN && turn->reader.missed != ULONG_MAX) {
		if (ts_may_fetch(file->inode))
			return fetch_around_miss(turn);
		/* The code that has run is in memory, and will have to do. */
		if (!test_and_set_bit(TS_FILE_NO_CFI, &file->flags))
			return BUILD;
		file->missed = turn->reader.missed;
		file->hopeless_until = jiffies + HZ;
		return give_up(file, 0);
	}
	if (err == -ENOEXEC) {
		set_bit(TS_FILE_REFUSED, &file->flags);
		ts_table_drop(file);
		ts_count(TS_STAT_FILES_REFUSED, 1);
	}
	return give_up(file, HZ);
}

static struct ts_table *table_of(const struct turn *turn)
{
	struct ts_file *file = turn->reader.file;

	return rcu_dereference_protected(file->table, lockdep_is_held(&file->lock));
}

/* Return: 0 or an error. That is -EAGAIN if a @needed part has lacked code, though it is added. */
static int build_part(struct turn *turn, unsigned long index, enum ts_effort effort, bool needed)
{
	const struct ts_outline *outline = ts_builder_outline(turn->builder);
	const struct ts_part *old = table_of(turn)->parts[index];
	unsigned long start = index << TS_PART_SHIFT;
	struct ts_part *part;
	bool unread;
	int err;

	if (old && !(effort == TS_THOROUGH && old->unread))
		return 0;
	/* Code that is not in memory has not run lately. Only a sample makes us read it in. */
	if (!needed && !outline->has_cfi &&
	    !ts_reader_has(&turn->reader, max(start, outline->code_start)) &&
	    !ts_reader_has(&turn->reader, min(start + TS_PART_SIZE, outline->code_end) - 1))
		return 0;
	/* Finding out by building would take a thousand times as long. */
	if (needed && effort == TS_THOROUGH && turn->may_fetch &&
	    ts_reader_lacks(&turn->reader, max(start, outline->code_start),
			    min(start + TS_PART_SIZE + TS_PART_MARGIN, outline->code_end)))
		return -EAGAIN;
	turn->bytes -= min(TS_PART_SIZE, outline->code_end - outline->code_start) *
		       (outline->has_cfi ? 1 : ANALYSIS_COST);
	turn->reader.missed = ULONG_MAX;
	err = ts_build_part(turn->builder, index, effort, &part);
	if (err)
		return err;
	unread = part->unread;
	if (!ts_table_add(turn->reader.file, index, part, needed))
		return -ENOSPC;
	return needed && unread && effort == TS_THOROUGH ? -EAGAIN : 0;
}

static int open_builder(struct turn *turn)
{
	struct ts_file *file = turn->reader.file;
	int err;

	if (table_of(turn))
		turn->reader.source.size = table_of(turn)->size;
	err = ts_builder_open(&turn->builder, &turn->reader.source, file->abi);
	if (err || table_of(turn))
		return err;
	clear_bit(TS_FILE_SKIMMED, &file->flags);
	return ts_table_begin(file, ts_builder_outline(turn->builder)->abi,
			      turn->reader.source.size);
}

/* Return: how long the task has run since the last call. */
static u64 lap(struct turn *turn)
{
	u64 clock = local_clock(), ran = READ_ONCE(current->se.sum_exec_runtime);
	unsigned long switches = READ_ONCE(current->nvcsw) + READ_ONCE(current->nivcsw);
	/* The clock also runs while we do not. Our run time is up to a tick old, at both ends. */
	u64 spent = switches == turn->switches ? clock - turn->clock :
						 min(clock - turn->clock, ran - turn->ran);

	turn->clock = clock;
	turn->ran = ran;
	turn->switches = switches;
	return spent;
}

static void charge(struct turn *turn, bool needed)
{
	u64 spent = lap(turn);

	ts_charge_build(spent, needed);
	ts_count(TS_STAT_BUILD_US, div_u64(spent, NSEC_PER_USEC));
}

/* Most samples need only the CFI, which costs a fifth. One that needs more will ask again. */
static int grant_wishes(struct turn *turn)
{
	struct ts_file *file = turn->reader.file;
	const struct ts_table *table = table_of(turn);
	bool has_cfi = ts_builder_outline(turn->builder)->has_cfi;
	unsigned long wish;
	unsigned int i;
	int err = 0;

	for (i = 0; i < TS_NR_WISHES; i++) {
		wish = READ_ONCE(file->wishes[i]);
		if (!wish)
			continue;
		if (wish <= ts_nr_parts(table->size))
			err = build_part(turn, wish - 1, has_cfi && !table->parts[wish - 1] ?
					 TS_QUICK : TS_THOROUGH, true);
		charge(turn, file->inode);
		if (err)
			return err;
		cmpxchg(&file->wishes[i], wish, 0);
	}
	return 0;
}

static enum next build_eagerly(struct turn *turn)
{
	const struct ts_outline *outline = ts_builder_outline(turn->builder);
	struct ts_file *file = turn->reader.file;
	unsigned long index = outline->code_start >> TS_PART_SHIFT;
	unsigned long end = ts_nr_parts(outline->code_end);
	bool large = outline->has_cfi && outline->code_end - outline->code_start > TURN_BYTES;
	bool skim = !large && !turn->in_mapper && !test_bit(TS_FILE_AWAITED, &file->flags) &&
		    !test_bit(TS_FILE_SKIMMED, &file->flags);
	int err;

	if (!outline->has_cfi && (skim || (!outline->code_start && outline->code_end > LARGEST_BARE)))
		end = !skim;
	for (index = max(index, file->next_part); index < end; index++) {
		if (turn->bytes <= 0)
			return BUILD;
		if (!ts_may_build(turn->first))
			return PAUSE;
		err = build_part(turn, index, large || skim ? TS_QUICK : TS_THOROUGH, false);
		charge(turn, turn->first);
		if (err)
			return after_error(turn, err);
		if (!skim)
			WRITE_ONCE(file->next_part, index + 1);
	}
	set_bit(TS_FILE_SKIMMED, &file->flags);
	if (skim)
		return BUILD;
	clear_bit(TS_FILE_EAGER, &file->flags);
	return IDLE;
}

static enum next build_parts(struct turn *turn)
{
	int err = open_builder(turn);

	if (!err && !turn->in_mapper)
		err = grant_wishes(turn);
	if (err)
		return after_error(turn, err);
	return test_bit(TS_FILE_EAGER, &turn->reader.file->flags) ? build_eagerly(turn) : IDLE;
}

static enum next build_within_cap(struct turn *turn)
{
	struct ts_file *file = turn->reader.file;
	enum next next;

	turn->first = (turn->in_mapper || test_bit(TS_FILE_AWAITED, &file->flags)) &&
		      !READ_ONCE(file->next_part);
	if (!ts_may_build(turn->first || (!turn->in_mapper && is_lacked(file))))
		return turn->in_mapper || ts_cap_will_lift() ? PAUSE : give_up(file, 0);
	if (time_before(jiffies, file->hopeless_until) && !ts_reader_has(&turn->reader, file->missed))
		return give_up(file, SHORT_PAUSE);
	lap(turn);
	next = build_parts(turn);
	if (turn->builder)
		ts_builder_close(turn->builder);
	charge(turn, false);
	return next;
}

/* The caller holds the file's lock. @opened and @mapped: see &struct ts_reader. */
static enum next take_turn(struct ts_file *file, struct file *opened, struct file *mapped)
{
	struct turn turn = { .bytes = TURN_BYTES, .in_mapper = mapped };
	unsigned int flags = memalloc_nofs_save();
	enum next next = check_version(file);

	if (next == BUILD) {
		turn.may_fetch = file->inode && !file->missed_at && ts_may_fetch(file->inode);
		ts_reader_open(&turn.reader, file, opened);
		if (mapped)
			ts_reader_use_disk(&turn.reader, mapped);
		if (!file->missed_at || opened || ts_reader_has(&turn.reader, file->missed))
			next = build_within_cap(&turn);
		else
			next = jiffies - file->missed_at < PATIENCE ? AWAIT : give_up(file, REST);
		ts_reader_close(&turn.reader);
	}
	if (next == FETCH && !mapped) {
		file->missed = turn.reader.missed;
		WRITE_ONCE(file->missed_at, jiffies ?: 1);
	} else if (next != AWAIT) {
		WRITE_ONCE(file->missed_at, 0);
	}
	memalloc_nofs_restore(flags);
	return next;
}

static enum next take_turn_locked(struct ts_file *file, struct file *opened)
{
	enum next next;

	/* A mapper may be waiting for a disk, and workers are few. */
	if (!mutex_trylock(&file->lock))
		return opened ? FETCH : AWAIT;
	next = take_turn(file, opened, NULL);
	if (next == FETCH && opened)
		next = give_up(file, REST);
	mutex_unlock(&file->lock);
	return next;
}

/* Only a process that maps the file has it open. We hold it briefly, as it blocks an unmount. */
static enum next fetch(struct ts_file *file)
{
	struct file *opened = READ_ONCE(stopping) ? NULL : ts_process_open(file);
	enum next next = AWAIT;

	if (opened == ERR_PTR(-EBUSY) && jiffies - READ_ONCE(file->missed_at) < PATIENCE)
		return FETCH;
	if (IS_ERR_OR_NULL(opened))
		return give_up(file, 0);
	if (ts_is_memory_file(opened))
		next = take_turn_locked(file, opened);
	else
		ts_fetch(file, opened);
	__fput_sync(opened);
	return next;
}

static void queue(struct ts_file *file, unsigned long delay)
{
	queue_delayed_work(test_bit(TS_FILE_FETCHING, &file->flags) ? fetch_queue :
			   has_wishes(file) || test_bit(TS_FILE_AWAITED, &file->flags) ?
			   wish_queue : eager_queue, &file->work, delay);
}

static void start_work(struct ts_file *file)
{
	if (test_and_set_bit(TS_FILE_BUSY, &file->flags))
		return;
	refcount_inc(&file->refs);
	atomic_inc(&nr_busy);
	queue(file, 0);
}

static void work(struct work_struct *work)
{
	struct ts_file *file = container_of(work, struct ts_file, work.work);
	bool fetching = test_bit(TS_FILE_FETCHING, &file->flags);
	enum next next = fetching ? fetch(file) : take_turn_locked(file, NULL);
	unsigned long since = READ_ONCE(file->missed_at);

	assign_bit(TS_FILE_FETCHING, &file->flags, next == FETCH);
	if (next == AWAIT) {
		queue(file, 1 + (since ? (jiffies - since) / 8 : 0));
	} else if (next == PAUSE) {
		queue(file, is_lacked(file) ? SHORT_PAUSE : LONG_PAUSE);
	} else if (next != IDLE) {
		queue(file, next == FETCH && fetching);
	} else {
		clear_bit(TS_FILE_BUSY, &file->flags);
		/* Whoever has asked for more meanwhile has found the file busy. */
		smp_mb__after_atomic();
		if (has_wishes(file) || test_bit(TS_FILE_EAGER, &file->flags))
			start_work(file);
		ts_file_put(file);
		atomic_dec(&nr_busy);
	}
	wake_up_all(&progress);
}

void ts_work_prepare(struct ts_file *file)
{
	INIT_DELAYED_WORK(&file->work, work);
}

static bool is_built(const struct ts_file *file)
{
	return ts_file_is_current(file) && !test_bit(TS_FILE_EAGER, &file->flags) &&
	       (test_bit(TS_FILE_REFUSED, &file->flags) ||
		(rcu_access_pointer(file->table) && READ_ONCE(file->next_part)));
}

/* See to it that @file gets a whole table. If the current task has just @mapped it, begin here. */
void ts_file_build(struct ts_file *file, struct file *mapped)
{
	enum next next = BUILD;

	if (is_built(file) || !ts_is_on())
		return;
	set_bit(TS_FILE_EAGER, &file->flags);
	if (mapped && !test_bit(TS_FILE_BUSY, &file->flags) && mutex_trylock(&file->lock)) {
		next = take_turn(file, NULL, mapped);
		mutex_unlock(&file->lock);
	}
	if (next != IDLE)
		start_work(file);
}

/* Return: whether @file was pausing, or waiting among many, and now is not. */
static bool hasten(struct ts_file *file)
{
	if (READ_ONCE(file->missed_at) || !cancel_delayed_work(&file->work))
		return false;
	queue(file, 0);
	return true;
}

static bool is_worth_awaiting(const struct ts_file *file)
{
	unsigned long since = READ_ONCE(file->missed_at);

	return test_bit(TS_FILE_BUSY, &file->flags) &&
	       ts_may_build(!READ_ONCE(file->next_part)) &&
	       (!since || jiffies - since < SHORT_PATIENCE);
}

/* Wait until @file has been built, unless that depends on a slow file system. */
void ts_file_await(struct ts_file *file, unsigned long deadline)
{
	set_bit(TS_FILE_AWAITED, &file->flags);
	hasten(file);
	while (time_before(jiffies, deadline) &&
	       !wait_event_killable_timeout(progress, !is_worth_awaiting(file), SHORT_PATIENCE))
		;
	clear_bit(TS_FILE_AWAITED, &file->flags);
}

/* Run @work once each file that is waiting for a turn has begun one. */
void ts_after_turns(struct work_struct *work)
{
	queue_work(eager_queue, work);
}

static void hear_wishes(struct irq_work *unused)
{
	struct ts_file *file, *next;

	llist_for_each_entry_safe(file, next, llist_del_all(&wished), wished) {
		clear_bit_unlock(TS_FILE_WISHED, &file->flags);
		if (!hasten(file))
			start_work(file);
		ts_file_put(file);
	}
}

static DEFINE_IRQ_WORK(wish_work, hear_wishes);

/* A sample of the current task has lacked the part at @offset. This can run in an NMI. */
void ts_file_wish(struct ts_file *file, unsigned long offset)
{
	unsigned long wish = (offset >> TS_PART_SHIFT) + 1;
	unsigned long *slot = &file->wishes[wish % TS_NR_WISHES];
	const struct ts_table *table = rcu_dereference(file->table);

	if (READ_ONCE(*slot) || offset >= SZ_2G || !ts_cap_will_lift() ||
	    time_before(jiffies, READ_ONCE(file->rest_until)))
		return;
	if (table && ts_table_find(table, offset) && ts_file_is_current(file) && !ts_may_refine())
		return;
	WRITE_ONCE(file->mapper, current->mm);
	WRITE_ONCE(*slot, wish);
	if (!test_and_set_bit(TS_FILE_WISHED, &file->flags) && refcount_inc_not_zero(&file->refs)) {
		llist_add(&file->wished, &wished);
		irq_work_queue(&wish_work);
	}
}

int __init ts_work_init(void)
{
	eager_queue = alloc_workqueue("truestack", WQ_UNBOUND | WQ_FREEZABLE, BUILDERS);
	wish_queue = alloc_workqueue("truestack_now", WQ_UNBOUND | WQ_FREEZABLE, BUILDERS);
	fetch_queue = alloc_workqueue("truestack_io", WQ_UNBOUND, 0);
	if (eager_queue && wish_queue && fetch_queue)
		return 0;
	ts_work_exit();
	return -ENOMEM;
}

/* There are no more samples or hooks. */
void ts_work_exit(void)
{
	struct workqueue_struct *queues[] = { eager_queue, wish_queue, fetch_queue };
	unsigned int i;

	irq_work_sync(&wish_work);
	WRITE_ONCE(stopping, true);
	while (!wait_event_timeout(progress, !atomic_read(&nr_busy), HZ / 20))
		ts_interrupt_fetches(0);
	for (i = 0; i < ARRAY_SIZE(queues); i++)
		if (queues[i])
			destroy_workqueue(queues[i]);
}
