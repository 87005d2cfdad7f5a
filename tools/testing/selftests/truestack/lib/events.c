// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "events.h"
#include "frame.h"
#include "knobs.h"
#include "mappings.h"
#include "sampler.h"
#include "symbols.h"

/* A prime, so that no loop keeps step with it, and long enough for an emulator's walk. */
#define CLOCK_PERIOD_NS	199999
#define CYCLES_PERIOD	200003
#define FRESH_PAGES	4096
#define RETPROBE	1

volatile unsigned long sink;

static const volatile char *fresh_pages;
static unsigned long page_size, pages_touched;

FRAME void t_spin(void)
{
	REPEAT(i, 200 + (sink & 15))
		sink++;
}

FRAME void t_call_spin(void)
{
	t_spin();
	NO_TAIL_CALL();
}

FRAME void t_touch(void)
{
	sink += fresh_pages[pages_touched++ % FRESH_PAGES * page_size];
}

static struct perf_event_attr every(__u32 type, __u64 config, __u64 period)
{
	return (struct perf_event_attr) {
		.size = sizeof(struct perf_event_attr),
		.type = type,
		.config = config,
		.sample_period = period,
	};
}

struct perf_event_attr any_clock(void)
{
	return every(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, CLOCK_PERIOD_NS);
}

struct perf_event_attr any_clock_user_chain(void)
{
	struct perf_event_attr attr = any_clock();

	attr.exclude_callchain_kernel = 1;
	return attr;
}

struct perf_event_attr user_clock(void)
{
	struct perf_event_attr attr = any_clock();

	attr.exclude_kernel = 1;
	return attr;
}

struct perf_event_attr cycles(void)
{
	return every(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, CYCLES_PERIOD);
}

struct perf_event_attr page_faults(void)
{
	struct perf_event_attr attr = every(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 1);
	void *pages = (void *)fresh_pages;

	page_size = getpagesize();
	pages = mmap(pages, FRESH_PAGES * page_size, PROT_READ,
		     MAP_PRIVATE | MAP_ANONYMOUS | (pages ? MAP_FIXED : 0), -1, 0);
	if (pages == MAP_FAILED)
		err(1, "mmap");
	madvise(pages, FRESH_PAGES * page_size, MADV_NOHUGEPAGE);
	fresh_pages = pages;
	attr.exclude_kernel = 1;
	return attr;
}

struct perf_event_attr context_switches(void)
{
	return every(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES, 1);
}

bool have_tracepoint(const char *name)
{
	return knob_read(TRACING "events/%s/id", name) >= 0;
}

struct perf_event_attr tracepoint(const char *name)
{
	return every(PERF_TYPE_TRACEPOINT, knob_read(TRACING "events/%s/id", name), 1);
}

bool have_bpf(void)
{
	return have_tracepoint("bpf_trace/bpf_trace_printk");
}

struct perf_event_attr bpf_at(const char *name)
{
	struct perf_event_attr attr = every(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_BPF_OUTPUT, 1);

	/* For sampler_start() */
	attr.config1 = tracepoint(name).config;
	return attr;
}

static long pmu_type(const char *name)
{
	return knob_read("/sys/bus/event_source/devices/%s/type", name);
}

bool have_pmu(const char *name)
{
	return pmu_type(name) >= 0;
}

/* Some virtual machines have counters that never interrupt. */
bool have_nmi(void)
{
	struct sampler sampler;
	bool interrupts;

	if (!PMU_HAS_NMI() || !sampler_start(&sampler, cycles(), THIS_TASK))
		return false;
	for (int i = 0; i < CYCLES_PERIOD / 10 && !sampler_head(&sampler); i++)
		t_spin();
	interrupts = sampler_head(&sampler);
	sampler_close(&sampler);
	return interrupts;
}

static struct perf_event_attr probe(const char *pmu, const char *where, unsigned long offset)
{
	struct perf_event_attr attr = every(pmu_type(pmu), 0, 1);

	attr.config1 = (unsigned long)where;
	attr.config2 = offset;
	return attr;
}

static struct perf_event_attr on_return(struct perf_event_attr attr)
{
	attr.config = RETPROBE;
	return attr;
}

struct perf_event_attr kprobe(const char *function, unsigned long offset)
{
	char *name;

	if (asprintf(&name, "%s%s", kernel_has_dots ? "." : "", function) < 0)
		err(1, "asprintf");
	return probe("kprobe", name, offset);
}

struct perf_event_attr kretprobe(const char *function)
{
	return on_return(kprobe(function, 0));
}

struct perf_event_attr uprobe_in(const char *path, unsigned long offset)
{
	return probe("uprobe", path, offset);
}

struct perf_event_attr uprobe(unsigned long address)
{
	const struct mapping *mapping;

	mappings_read();
	mapping = mapping_at(address);
	return uprobe_in("/proc/self/exe", address - mapping->start + mapping->offset);
}

struct perf_event_attr uretprobe(unsigned long address)
{
	return on_return(uprobe(address));
}
