// SPDX-License-Identifier: GPL-2.0
/*
 * One turn at a file's table: which parts are built, how well, and what is to follow.
 *
 * What samples have asked for comes first. Then a pass goes over all the parts.
 */
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/sizes.h>

#include "kernel/kernel.h"
#include "kernel/source.h"
#include "kernel/turn.h"

/* The code that one turn builds from CFI, which takes a few milliseconds. */
#define TURN_BYTES		SZ_4M
/* A byte that goes to analysis counts as this many. */
#define ANALYSIS_COST		16
/* The most code that a task analyses as it maps a file, which takes about as long. */
#define MAPPER_BYTES		SZ_64K
/* A larger file that is not ELF is probably data. It gets only the parts that samples ask for. */
#define LARGEST_BARE		SZ_16M
/* How much CFI is read in on each side of a miss. A part's FDEs can be anywhere in it. */
#define CFI_AROUND		SZ_4M

/**
 * struct turn - some building, under the file's lock
 * @reader: the file
 * @builder: the builder, once there is something to build
 * @bytes: the code that it may still build, as for %TURN_BYTES
 * @in_mapper: it runs in a task that has mapped the file
 * @may_fetch: its file system may be asked for more, and has not just been
 * @charged: up to when it has been charged to the cap
 */
struct turn {
	struct ts_reader reader;
	struct ts_builder *builder;
	long bytes;
	bool in_mapper;
	bool may_fetch;
	struct ts_stopwatch charged;
};

static void stop_wanting(struct ts_file *file, enum ts_effort effort)
{
	unsigned int i;

	for (i = 0; i <= effort; i++)
		clear_bit(TS_FILE_WANTED + i, &file->flags);
}

/* Forget what is wanted of @file, and take no wish for @rest jiffies. */
enum ts_next ts_give_up(struct ts_file *file, unsigned long rest)
{
	unsigned int i;

	stop_wanting(file, TS_THOROUGH);
	WRITE_ONCE(file->rest_until, jiffies + rest);
	WRITE_ONCE(file->missed_at, 0);
	for (i = 0; i < TS_NR_WISHES; i++)
		WRITE_ONCE(file->wishes[i].urgency, TS_UNWANTED);
	return TS_IDLE;
}

/* Start afresh if the file has changed. Return: what to do instead of building, or %TS_BUILD. */
static enum ts_next check_version(struct ts_file *file)
{
	struct inode *inode = file->inode;
	struct timespec64 now;

	if (test_bit(TS_FILE_GONE, &file->flags))
		return ts_give_up(file, 0);
	if (!ts_file_is_current(file)) {
		ts_table_drop(file);
		clear_bit(TS_FILE_REFUSED, &file->flags);
		/* A sample that finds the file current must not find its old table. */
		smp_mb__before_atomic();
		clear_bit(TS_FILE_STALE, &file->flags);
		/* A write from now on sets that again, and an earlier one shows in what is read. */
		smp_mb__after_atomic();
		WRITE_ONCE(file->size, min_t(loff_t, i_size_read(inode), SZ_2G));
		/* Samples compare this with no lock. */
		data_race(file->changed = ts_inode_ctime(inode));
	}
	if (test_bit(TS_FILE_REFUSED, &file->flags))
		return ts_give_up(file, TS_REST);
	if (!inode || rcu_access_pointer(file->table))
		return TS_BUILD;
	if (mapping_writably_mapped(inode->i_mapping))
		return ts_give_up(file, HZ);
	/* Until the clock has moved on, another write would leave the same change time. */
	ktime_get_coarse_real_ts64(&now);
	return test_bit(TS_FILE_QUIET, &file->flags) && now.tv_sec == file->changed.tv_sec &&
	       now.tv_nsec <= file->changed.tv_nsec ? TS_AWAIT : TS_BUILD;
}

static enum ts_next fetch_around_miss(struct turn *turn)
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
	return TS_FETCH;
}

static enum ts_next after_error(struct turn *turn, int err)
{
	struct ts_file *file = turn->reader.file;

	if (turn->reader.yielded)
		return TS_BUILD;
	if (err == -EAGAIN && turn->reader.missed != ULONG_MAX) {
		if (ts_may_fetch(file->inode))
			return fetch_around_miss(turn);
		/* The code that has run is in memory, and will have to do. */
		if (!test_and_set_bit(TS_FILE_NO_CFI, &file->flags))
			return TS_BUILD;
		file->missed = turn->reader.missed;
		file->hopeless_until = jiffies + HZ;
		return ts_give_up(file, 0);
	}
	if (err == -ENOEXEC) {
		set_bit(TS_FILE_REFUSED, &file->flags);
		ts_table_drop(file);
		ts_count(TS_STAT_FILES_REFUSED, 1);
	}
	return ts_give_up(file, HZ);
}

static struct ts_table *table_of(const struct turn *turn)
{
	struct ts_file *file = turn->reader.file;

	return rcu_dereference_protected(file->table, lockdep_is_held(&file->lock));
}

static void charge(struct turn *turn, enum ts_urgency urgency)
{
	u64 spent = ts_lap(&turn->charged);

	ts_charge_build(spent, urgency);
	ts_count(TS_STAT_BUILD_US, div_u64(spent, NSEC_PER_USEC));
}

/* Return: whether some of the code of the part at @offset is not in memory. */
static bool lacks_code(struct turn *turn, unsigned long offset)
{
	const struct ts_outline *outline = ts_builder_outline(turn->builder);
	unsigned long start = round_down(offset, TS_PART_SIZE);

	return turn->reader.file->inode && !turn->reader.opened &&
	       ts_reader_lacks(&turn->reader, max(start, outline->code_start),
			       min(start + TS_PART_SIZE, outline->code_end));
}

/* Build the part at @offset. Return: 0 or an error. */
static int build_part(struct turn *turn, unsigned long offset, enum ts_effort effort,
		      enum ts_urgency urgency)
{
	const struct ts_outline *outline = ts_builder_outline(turn->builder);
	struct ts_reader *reader = &turn->reader;
	struct ts_part *part;
	int err;

	reader->missed = ULONG_MAX;
	reader->may_yield = effort == TS_THOROUGH && !turn->in_mapper && !reader->opened;
	err = ts_build_part(turn->builder, offset, effort, ts_part_at(table_of(turn), offset),
			    &part);
	reader->may_yield = false;
	charge(turn, urgency);
	if (err)
		return err;
	turn->bytes -= min(TS_PART_SIZE, outline->code_end - outline->code_start) +
		       ANALYSIS_COST * ts_builder_analysed(turn->builder);
	if (reader->yielded) {
		ts_free(part);
		return -EAGAIN;
	}
	if (!ts_table_add(reader->file, offset >> TS_PART_SHIFT, part, urgency > TS_NEARBY))
		return -ENOSPC;
	return 0;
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
	return ts_table_begin(file, ts_builder_outline(turn->builder)->abi,
			      turn->reader.source.size);
}

static bool is_unread(const struct turn *turn, unsigned long offset)
{
	return ts_table_find(table_of(turn), offset)->flags & TS_RULE_UNREAD;
}

/*
 * A sample gets the part's CFI, and if that has no rule for it, the functions around it. The
 * rest of the part is then @left to be done at leisure. Return: 0 or an error.
 */
static int grant(struct turn *turn, struct ts_place_wish wish, bool *left)
{
	const struct ts_rule *rule = ts_table_find(table_of(turn), wish.offset);
	int err;

	if (wish.urgency == TS_NEARBY) {
		if (!rule || !atomic_read(&turn->reader.file->maps) ||
		    !ts_part_at(table_of(turn), wish.offset)->unread)
			return 0;
		if (lacks_code(turn, wish.offset))
			return turn->may_fetch ? -EAGAIN : 0;
		err = build_part(turn, wish.offset, TS_THOROUGH, TS_NEARBY);
		return err == -ENOSPC ? 0 : err;
	}
	if (!rule) {
		err = build_part(turn, wish.offset, TS_QUICK, wish.urgency);
		rule = ts_table_find(table_of(turn), wish.offset);
		if (err || rule->kind)
			return err;
	}
	if (!is_unread(turn, wish.offset))
		return 0;
	*left = !rule->kind && turn->reader.file->inode;
	err = build_part(turn, wish.offset, TS_FOCUSED, wish.urgency);
	return err ?: is_unread(turn, wish.offset) ? -EAGAIN : 0;
}

/* Grant the wishes that have @urgency, unless there are more urgent ones. Return: likewise. */
static int grant_wishes(struct turn *turn, enum ts_urgency urgency)
{
	struct ts_file *file = turn->reader.file;
	struct ts_place_wish *slot, wish;
	bool left;
	int err;

	for (slot = file->wishes; slot < file->wishes + TS_NR_WISHES; slot++) {
		wish = (struct ts_place_wish){ READ_ONCE(slot->offset), READ_ONCE(slot->urgency) };
		if (wish.urgency != urgency)
			continue;
		if (turn->bytes <= 0 || ts_file_urgency(file) > urgency || !ts_may_build(urgency))
			break;
		left = false;
		err = wish.offset < table_of(turn)->size ? grant(turn, wish, &left) : 0;
		if (err)
			return err;
		if (READ_ONCE(slot->offset) == wish.offset)
			WRITE_ONCE(slot->urgency, left ? TS_NEARBY : TS_UNWANTED);
	}
	return 0;
}

/* Have the mapper wait for the code of the part at @offset, if that is on a disk. */
static void fetch_code(struct turn *turn, unsigned long offset)
{
	const struct ts_outline *outline = ts_builder_outline(turn->builder);
	const unsigned long end = min(offset + TS_PART_SIZE + TS_PART_MARGIN, outline->code_end);
	struct ts_source *source = &turn->reader.source;

	for (offset = max(offset, outline->code_start & PAGE_MASK); source->fetch && offset < end;
	     offset += PAGE_SIZE)
		source->fetch(source, offset);
}

/*
 * Code that is not in memory has not run lately. Only a sample makes us read it in, or a
 * mapper that is about to run it.
 */
static bool is_worth_building(struct turn *turn, unsigned long offset, enum ts_effort effort)
{
	const struct ts_outline *outline = ts_builder_outline(turn->builder);
	const struct ts_part *old = ts_part_at(table_of(turn), offset);

	if (old && (effort != TS_THOROUGH || !old->unread))
		return false;
	if (effort != TS_QUICK && !outline->is_covered)
		fetch_code(turn, offset);
	return (!old && outline->has_cfi) || (effort != TS_QUICK && !lacks_code(turn, offset));
}

/* perf keeps a dummy event enabled while it delays the others. */
static bool takes_chains(const struct perf_event *event)
{
	return READ_ONCE(event->state) > PERF_EVENT_STATE_OFF &&
	       event->attr.sample_type & PERF_SAMPLE_CALLCHAIN &&
	       !(event->attr.type == PERF_TYPE_SOFTWARE &&
		 event->attr.config == PERF_COUNT_SW_DUMMY);
}

/* Whether an event of the current task's own is taking its chains now. */
static bool is_being_profiled(void)
{
	const struct perf_event_context *context;
	const struct perf_event *event;
	bool found = false;
	unsigned int i;

	rcu_read_lock();
	for (i = 0; i < TS_NR_PERF_CONTEXTS; i++) {
		context = ts_perf_context(current, i);
		if (!context)
			continue;
		list_for_each_entry_rcu(event, &context->event_list, event_entry)
			found |= takes_chains(event);
	}
	rcu_read_unlock();
	return found;
}

/*
 * Whether the mapper is to sketch the file. Nothing else would give it whole chains as it
 * starts, it is being profiled in its own right, and it has no other thread to hold up.
 * A sketch that went beyond the limit for wishes would starve those that follow.
 */
static bool wants_sketch(const struct turn *turn)
{
	const struct ts_outline *outline = ts_builder_outline(turn->builder);

	return turn->in_mapper && ts_needs_rules(outline->abi->isa) && !outline->is_covered &&
	       thread_group_empty(current) && ts_may_build(TS_LACKED) && is_being_profiled();
}

/* Go on with a pass over all parts. Return: 0 or an error. */
static int build_all(struct turn *turn, enum ts_effort pass)
{
	const struct ts_outline *outline = ts_builder_outline(turn->builder);
	struct ts_file *file = turn->reader.file;
	unsigned long index = outline->code_start >> TS_PART_SHIFT;
	unsigned long end = ts_nr_parts(outline->code_end);
	const enum ts_urgency urgency = ts_pass_urgency(file, pass, turn->in_mapper);
	enum ts_effort usual = pass, effort;
	int err;

	/* Reading the code too would cost several times as much, and save samples a few scans. */
	if (outline->has_cfi && outline->code_end - outline->code_start >
	    (outline->is_covered && urgency != TS_LACKED ? TS_SMALL_FILE : TURN_BYTES))
		usual = TS_QUICK;
	if (!outline->has_cfi && !outline->code_start && outline->code_end > LARGEST_BARE)
		end = 1;
	if (pass == file->pass)
		index = max(index, file->next_part);
	file->pass = pass;
	for (; index < end; index++) {
		file->next_part = index;
		if (turn->bytes <= 0 || !ts_may_build(urgency))
			return 0;
		effort = usual == TS_QUICK && wants_sketch(turn) ? TS_SKETCH : usual;
		if (!is_worth_building(turn, index << TS_PART_SHIFT, effort))
			continue;
		err = build_part(turn, index << TS_PART_SHIFT, effort, urgency);
		if (err)
			return err;
		if (effort == TS_SKETCH)
			set_bit(TS_FILE_SKETCHED, &file->flags);
	}
	file->next_part = 0;
	WRITE_ONCE(file->nr_done, max_t(u8, file->nr_done, pass + 1));
	stop_wanting(file, pass);
	return 0;
}

static bool has_work(const struct ts_file *file)
{
	return ts_file_urgency(file) || ts_wanted_efforts(file);
}

/* Analysis of much code would hold up a program's start, which does not need all of it. */
static bool is_for_workers(const struct turn *turn, enum ts_effort pass)
{
	const struct ts_outline *outline = ts_builder_outline(turn->builder);

	return turn->in_mapper && pass == TS_THOROUGH && !outline->is_covered &&
	       outline->code_end - outline->code_start > MAPPER_BYTES;
}

/* Grant the wishes that have @urgency. With none, build all parts as well as the cap allows. */
static enum ts_next build_parts(struct turn *turn, enum ts_urgency urgency)
{
	struct ts_file *file = turn->reader.file;
	int err = open_builder(turn), pass, last = INT_MAX;

	if (!err && urgency)
		err = grant_wishes(turn, urgency);
	for (; !err && !urgency && turn->bytes > 0; last = pass) {
		pass = ts_next_pass(file, turn->in_mapper);
		/* One that has stopped short is for a later turn. */
		if (pass < 0 || pass >= last)
			break;
		if (is_for_workers(turn, pass)) {
			err = build_all(turn, TS_QUICK);
			break;
		}
		err = build_all(turn, pass);
	}
	if (err)
		return after_error(turn, err);
	return has_work(file) ? TS_BUILD : TS_IDLE;
}

static enum ts_next build_within_cap(struct turn *turn)
{
	struct ts_file *file = turn->reader.file;
	enum ts_urgency urgency = turn->in_mapper ? TS_UNWANTED : ts_file_urgency(file);
	enum ts_next next;

	/* A program that has come and gone without a sample is worth no more work. */
	if (!atomic_read(&file->maps) && !test_bit(TS_FILE_SAMPLED, &file->flags))
		return ts_give_up(file, 0);
	if (!has_work(file))
		return TS_IDLE;
	if (urgency && !ts_may_build(urgency))
		urgency = TS_UNWANTED;
	if (!urgency && ts_next_pass(file, turn->in_mapper) < 0)
		return turn->in_mapper || ts_cap_will_lift() ? TS_PAUSE : ts_give_up(file, 0);
	if (test_bit(TS_FILE_NO_CFI, &file->flags) && ts_is_ahead(file->hopeless_until) &&
	    !ts_reader_has(&turn->reader, file->missed))
		return ts_give_up(file, HZ / 10);
	ts_lap(&turn->charged);
	next = build_parts(turn, urgency);
	if (turn->builder)
		ts_builder_close(turn->builder);
	charge(turn, TS_SPARE);
	return next;
}

/* The caller holds the file's lock. @opened and @mapped: see &struct ts_reader. */
enum ts_next ts_take_turn(struct ts_file *file, struct file *opened, struct file *mapped)
{
	struct turn turn = { .bytes = TURN_BYTES, .in_mapper = mapped };
	unsigned int flags = memalloc_nofs_save();
	enum ts_next next = check_version(file);

	if (next == TS_BUILD) {
		turn.may_fetch = file->inode && !file->missed_at && ts_may_fetch(file->inode);
		ts_reader_open(&turn.reader, file, opened);
		if (mapped)
			ts_reader_use_disk(&turn.reader, mapped);
		if (!file->missed_at || opened || ts_reader_has(&turn.reader, file->missed))
			next = build_within_cap(&turn);
		else if (jiffies - file->missed_at < TS_PATIENCE)
			next = TS_AWAIT;
		else
			next = ts_give_up(file, TS_REST);
		ts_reader_close(&turn.reader);
	}
	if (next == TS_FETCH && !mapped) {
		file->missed = turn.reader.missed;
		WRITE_ONCE(file->missed_at, jiffies ?: 1);
	} else if (next != TS_AWAIT) {
		WRITE_ONCE(file->missed_at, 0);
	}
	memalloc_nofs_restore(flags);
	return next;
}
