// SPDX-License-Identifier: GPL-2.0
/*
 * The counters, in /sys/kernel/truestack.
 */
#include <linux/kobject.h>
#include <linux/sysfs.h>

#include "kernel/kernel.h"

DEFINE_PER_CPU(struct ts_stats, ts_stats);
atomic_long_t ts_gauges[TS_NR_GAUGES];

/* A reset moves @zero, so that only a CPU itself ever writes its counts. */
struct counter {
	struct kobj_attribute attr;
	unsigned long zero;
};

static ssize_t counter_show(struct kobject *kobj, struct kobj_attribute *attr,
			    char *buf);

#define COUNTER(_name) \
	{ .attr = { .attr = { .name = _name, .mode = 0400 }, .show = counter_show } }
#define END_COUNTER(NAME, name) \
	[TS_END_##NAME] = COUNTER("end_" #name),

#define GAUGE(gauge)	(TS_NR_STATS + (gauge))

static struct counter counters[GAUGE(TS_NR_GAUGES)] = {
	TS_ENDS(END_COUNTER)
	[TS_STAT_USER_WALKS]	= COUNTER("user_walks"),
	[TS_STAT_KERNEL_WALKS]	= COUNTER("kernel_walks"),
	[TS_STAT_STOCK_WALKS]	= COUNTER("stock_walks"),
	[TS_STAT_CAPPED_WALKS]	= COUNTER("capped_walks"),
	[TS_STAT_FRAMES]	= COUNTER("frames"),
	[TS_STAT_RECORD_FRAMES]	= COUNTER("record_frames"),
	[TS_STAT_SCANS]		= COUNTER("scans"),
	[TS_STAT_DECODED]	= COUNTER("decoded"),
	[TS_STAT_PARTS_BUILT]	= COUNTER("parts_built"),
	[TS_STAT_PARTS_DROPPED]	= COUNTER("parts_dropped"),
	[TS_STAT_BUILD_US]	= COUNTER("build_us"),
	[TS_STAT_FILES_REFUSED]	= COUNTER("files_refused"),
	[GAUGE(TS_GAUGE_TABLES)]	= COUNTER("tables"),
	[GAUGE(TS_GAUGE_TABLE_BYTES)]	= COUNTER("table_kb"),
	[GAUGE(TS_GAUGE_PROCESSES)]	= COUNTER("processes"),
};

unsigned long ts_total(unsigned int stat)
{
	unsigned long sum = 0;
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu(ts_stats, cpu).count[stat]);
	return sum;
}

static ssize_t counter_show(struct kobject *kobj, struct kobj_attribute *attr,
			    char *buf)
{
	struct counter *counter = container_of(attr, struct counter, attr);
	unsigned int stat = counter - counters;
	unsigned long value;

	if (stat < TS_NR_STATS)
		value = ts_total(stat) - READ_ONCE(counter->zero);
	else
		value = ts_gauge(stat - TS_NR_STATS);
	return sysfs_emit(buf, "%lu\n",
			  stat == GAUGE(TS_GAUGE_TABLE_BYTES) ? DIV_ROUND_UP(value, 1024) : value);
}

static ssize_t reset_store(struct kobject *kobj, struct kobj_attribute *attr,
			   const char *buf, size_t len)
{
	unsigned int stat;

	if (!sysfs_streq(buf, "1"))
		return -EINVAL;
	for (stat = 0; stat < TS_NR_STATS; stat++)
		WRITE_ONCE(counters[stat].zero, ts_total(stat));
	return len;
}

static struct kobj_attribute reset_attr = __ATTR_WO(reset);
static struct attribute *counter_attrs[ARRAY_SIZE(counters)];
static const struct attribute_group counter_group = {
	.name = "stats",
	.attrs = counter_attrs,
};

static struct kobject *directory;

int __init ts_stats_init(void)
{
	unsigned int stat;
	int err;

	for (stat = TS_END_NONE + 1; stat < ARRAY_SIZE(counters); stat++)
		counter_attrs[stat - 1] = &counters[stat].attr.attr;

	directory = kobject_create_and_add("truestack", kernel_kobj);
	if (!directory)
		return -ENOMEM;
	err = sysfs_create_group(directory, &counter_group) ?:
	      sysfs_create_file(directory, &reset_attr.attr);
	if (err)
		kobject_put(directory);
	return err;
}

void ts_stats_exit(void)
{
	kobject_del(directory);
	kobject_put(directory);
}
