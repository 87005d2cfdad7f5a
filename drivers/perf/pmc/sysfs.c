// SPDX-License-Identifier: GPL-2.0
/* A PMU's directory in sysfs, made from its class's tables. */
#include <linux/bitmap.h>
#include <linux/device.h>
#include <linux/slab.h>
#include <linux/sysfs.h>

#include "internal.h"

/* A file that shows one row of a table. */
struct row_file {
	struct device_attribute attr;
	const void *row;
};

/* A directory of such files. */
struct row_dir {
	struct attribute_group group;
	struct row_file *files;
	unsigned int nr_files;
};

struct pmc_sysfs {
	const struct attribute_group *groups[6];
	const struct attribute_group *updates[2];
	struct attribute_group class_caps;
	struct row_dir events;
	struct row_dir format;
};

static const char * const generic_names[PERF_COUNT_HW_MAX] = {
	[PERF_COUNT_HW_CPU_CYCLES]		= "cpu-cycles",
	[PERF_COUNT_HW_INSTRUCTIONS]		= "instructions",
	[PERF_COUNT_HW_CACHE_REFERENCES]	= "cache-references",
	[PERF_COUNT_HW_CACHE_MISSES]		= "cache-misses",
	[PERF_COUNT_HW_BRANCH_INSTRUCTIONS]	= "branch-instructions",
	[PERF_COUNT_HW_BRANCH_MISSES]		= "branch-misses",
	[PERF_COUNT_HW_BUS_CYCLES]		= "bus-cycles",
	[PERF_COUNT_HW_STALLED_CYCLES_FRONTEND]	= "stalled-cycles-frontend",
	[PERF_COUNT_HW_STALLED_CYCLES_BACKEND]	= "stalled-cycles-backend",
	[PERF_COUNT_HW_REF_CPU_CYCLES]		= "ref-cycles",
};

#define CACHE_NAMES(cache) {						\
	cache "-loads", cache "-load-misses", cache "-stores",		\
	cache "-store-misses", cache "-prefetches", cache "-prefetch-misses",	\
}

/* By cache, then by operation and result */
static const char * const cache_names[][PERF_COUNT_HW_CACHE_OP_MAX * 2] = {
	[PERF_COUNT_HW_CACHE_L1D]	= CACHE_NAMES("L1-dcache"),
	[PERF_COUNT_HW_CACHE_L1I]	= CACHE_NAMES("L1-icache"),
	[PERF_COUNT_HW_CACHE_LL]	= CACHE_NAMES("LLC"),
	[PERF_COUNT_HW_CACHE_DTLB]	= CACHE_NAMES("dTLB"),
	[PERF_COUNT_HW_CACHE_ITLB]	= CACHE_NAMES("iTLB"),
	[PERF_COUNT_HW_CACHE_BPU]	= CACHE_NAMES("branch"),
	[PERF_COUNT_HW_CACHE_NODE]	= CACHE_NAMES("node"),
};

#define for_each_format(term, i, pmu)		\
	for (i = 0; i < PMC_MAX_FORMATS; i++)	\
		for (term = (pmu)->formats[i]; term && term->name; term++)

static struct pmc_pmu *pmu_of(struct device *dev)
{
	return to_pmc_pmu(dev_get_drvdata(dev));
}

static const void *row_of(struct device_attribute *attr)
{
	return container_of(attr, struct row_file, attr)->row;
}

/* The bits of @code under @mask, packed together. */
static u64 term_value(u64 code, u64 mask)
{
	u64 value = 0;

	for (int bit = 0; mask; bit++, mask &= mask - 1)
		value |= (code >> __ffs64(mask) & 1) << bit;
	return value;
}

static ssize_t event_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	const struct pmc_event *event = row_of(attr);
	const struct pmc_format *term;
	u64 words[] = { event->code, event->type == PERF_TYPE_RAW ? event->config : 0 };
	int len = 0, i;

	for_each_format(term, i, pmu_of(dev)) {
		u64 *rest = &words[term->word];

		if ((len || term->word) && !(*rest & term->mask))
			continue;
		len += sysfs_emit_at(buf, len, "%s%s=0x%02llx", len ? "," : "",
				     term->name, term_value(*rest, term->mask));
		*rest &= ~term->mask;
	}
	return len + sysfs_emit_at(buf, len, "\n");
}

static umode_t event_visible(struct kobject *kobj, struct attribute *attr, int index)
{
	const struct pmc_event *event = row_of(container_of(attr, struct device_attribute, attr));

	return pmc_has_event(pmu_of(kobj_to_dev(kobj)), event) ? attr->mode : 0;
}

static umode_t format_visible(struct kobject *kobj, struct attribute *attr, int index)
{
	const struct pmc_format *term = row_of(container_of(attr, struct device_attribute, attr));

	return pmc_term_bits(pmu_of(kobj_to_dev(kobj)), term) ? attr->mode : 0;
}

static ssize_t format_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	const struct pmc_format *term = row_of(attr);
	DECLARE_BITMAP(bits, 64);

	bitmap_from_u64(bits, pmc_term_bits(pmu_of(dev), term));
	return sysfs_emit(buf, "%s:%*pbl\n", term->word ? "config1" : "config", 64, bits);
}

static ssize_t pmc_class_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", pmu_of(dev)->class->name);
}
static DEVICE_ATTR_RO(pmc_class);

static ssize_t pmu_name_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", pmu_of(dev)->model ?: pmu_of(dev)->name);
}
static DEVICE_ATTR_RO(pmu_name);

static ssize_t counters_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n", (unsigned int)hweight64(pmu_of(dev)->group_counters));
}
static DEVICE_ATTR_RO(counters);

static ssize_t max_precise_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n", pmu_of(dev)->max_precise);
}
static DEVICE_ATTR_RO(max_precise);

static ssize_t branches_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%u\n", pmu_of(dev)->recorder->depth);
}
static DEVICE_ATTR_RO(branches);

static umode_t caps_visible(struct kobject *kobj, struct attribute *attr, int index)
{
	bool absent = attr == &dev_attr_branches.attr && !pmu_of(kobj_to_dev(kobj))->recorder;

	return absent ? 0 : attr->mode;
}

static struct attribute *caps_attrs[] = {
	&dev_attr_pmc_class.attr,
	&dev_attr_pmu_name.attr,
	&dev_attr_counters.attr,
	&dev_attr_max_precise.attr,
	&dev_attr_branches.attr,
	NULL
};

static const struct attribute_group caps_group = {
	.name = "caps",
	.attrs = caps_attrs,
	.is_visible = caps_visible,
};

/* The perf tool opens events on every CPU that is listed. */
static ssize_t cpus_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	cpumask_var_t cpus;
	ssize_t len;

	if (!alloc_cpumask_var(&cpus, GFP_KERNEL))
		return -ENOMEM;
	cpumask_and(cpus, &pmu_of(dev)->cpus, cpu_online_mask);
	len = cpumap_print_to_pagebuf(true, buf, cpus);
	free_cpumask_var(cpus);
	return len;
}

/* To the perf tool, "cpus" marks a core PMU and "cpumask" an uncore one. */
static DEVICE_ATTR_RO(cpus);
static struct device_attribute dev_attr_cpumask = __ATTR(cpumask, 0444, cpus_show, NULL);

static struct attribute *cpus_attrs[] = { &dev_attr_cpus.attr, &dev_attr_cpumask.attr, NULL };

static umode_t cpus_visible(struct kobject *kobj, struct attribute *attr, int index)
{
	enum pmc_kind kind = attr == &dev_attr_cpus.attr ? PMC_CORE_TYPE : PMC_PACKAGE;

	return pmu_of(kobj_to_dev(kobj))->kind == kind ? attr->mode : 0;
}

static const struct attribute_group cpus_group = {
	.attrs = cpus_attrs,
	.is_visible = cpus_visible,
};

/* Until the directory has been allocated, this only counts its files. */
static void add_file(struct row_dir *dir, const char *name, const void *row,
		     ssize_t (*show)(struct device *, struct device_attribute *, char *))
{
	if (dir->files) {
		struct row_file *file = &dir->files[dir->nr_files];

		sysfs_attr_init(&file->attr.attr);
		file->attr.attr.name = name;
		file->attr.attr.mode = 0444;
		file->attr.show = show;
		file->row = row;
		dir->group.attrs[dir->nr_files] = &file->attr.attr;
	}
	dir->nr_files++;
}

static void add_portable(const struct pmc_pmu *pmu, struct row_dir *dir, const char *name,
			 u32 type, u64 config)
{
	const struct pmc_event *row = pmc_find_event(pmu, type, config);

	if (row && name)
		add_file(dir, name, row, event_show);
}

static void list_caches(const struct pmc_pmu *pmu, struct row_dir *dir)
{
	for (int cache = 0; cache < ARRAY_SIZE(cache_names); cache++) {
		for (int n = 0; n < ARRAY_SIZE(*cache_names); n++) {
			int op = n / 2, result = n % 2;

			/* The perf tool has no such event. */
			if (cache == PERF_COUNT_HW_CACHE_L1I && op == PERF_COUNT_HW_CACHE_OP_WRITE)
				continue;
			add_portable(pmu, dir, cache_names[cache][n], PERF_TYPE_HW_CACHE,
				     cache | op << 8 | result << 16);
		}
	}
}

static void list_events(const struct pmc_pmu *pmu, struct row_dir *dir)
{
	for (int id = 0; id < PERF_COUNT_HW_MAX; id++)
		add_portable(pmu, dir, generic_names[id], PERF_TYPE_HARDWARE, id);
	if (pmu->lists_caches)
		list_caches(pmu, dir);

	for (int i = 0; i < PMC_MAX_TABLES; i++)
		for (const struct pmc_event *row = pmu->events[i]; row && row->valid; row++)
			if (row->name)
				add_file(dir, row->name, row, event_show);
}

static void list_formats(const struct pmc_pmu *pmu, struct row_dir *dir)
{
	const struct pmc_format *term;
	int i;

	for_each_format(term, i, pmu)
		add_file(dir, term->name, term, format_show);
}

static bool make_dir(const struct pmc_pmu *pmu, struct row_dir *dir, const char *name,
		     void (*list)(const struct pmc_pmu *pmu, struct row_dir *dir))
{
	list(pmu, dir);
	dir->group.name = name;
	dir->group.attrs = kcalloc(dir->nr_files + 1, sizeof(*dir->group.attrs), GFP_KERNEL);
	dir->files = kcalloc(dir->nr_files, sizeof(*dir->files), GFP_KERNEL);
	if (!dir->group.attrs || !dir->files)
		return false;

	dir->nr_files = 0;
	list(pmu, dir);
	return true;
}

void pmc_sysfs_free(struct pmc_pmu *pmu)
{
	struct pmc_sysfs *sysfs = container_of(pmu->pmu.attr_groups, struct pmc_sysfs, groups[0]);

	kfree(sysfs->events.group.attrs);
	kfree(sysfs->events.files);
	kfree(sysfs->format.group.attrs);
	kfree(sysfs->format.files);
	kfree(sysfs);
}

/*
 * Describe the files. Perf creates them once all CPUs have come up, and only
 * then is it known which named events and terms each core type has.
 */
int pmc_sysfs_create(struct pmc_pmu *pmu)
{
	struct pmc_sysfs *sysfs = kzalloc(sizeof(*sysfs), GFP_KERNEL);

	if (!sysfs)
		return -ENOMEM;

	sysfs->groups[0] = &sysfs->events.group;
	sysfs->groups[1] = &sysfs->format.group;
	sysfs->groups[2] = &caps_group;
	sysfs->groups[3] = &cpus_group;
	sysfs->groups[4] = pmu->files;
	sysfs->events.group.is_visible = event_visible;
	sysfs->format.group.is_visible = format_visible;
	pmu->pmu.attr_groups = sysfs->groups;

	if (pmu->caps) {
		sysfs->class_caps.name = caps_group.name;
		sysfs->class_caps.attrs = pmu->caps;
		sysfs->updates[0] = &sysfs->class_caps;
		pmu->pmu.attr_update = sysfs->updates;
	}

	if (make_dir(pmu, &sysfs->events, "events", list_events) &&
	    make_dir(pmu, &sysfs->format, "format", list_formats))
		return 0;

	pmc_sysfs_free(pmu);
	return -ENOMEM;
}
