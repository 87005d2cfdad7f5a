/* SPDX-License-Identifier: GPL-2.0 */
/* Reading a counter from user space, as linux/perf_event.h describes it. */
#ifndef READER_H
#define READER_H

#include <sys/mman.h>

#include "pmus.h"

#ifdef __x86_64__

#define FORBIDDEN	SIGSEGV

static inline const char *access_switch(void)
{
	return access(PMUS "cpu", F_OK) ? PMUS "cpu_core/rdpmc" : PMUS "cpu/rdpmc";
}

static inline struct perf_event_attr readable(struct perf_event_attr attr)
{
	return attr;
}

static inline uint64_t read_counter(uint32_t index)
{
	uint32_t low, high;

	asm volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(index - 1));
	return (uint64_t)high << 32 | low;
}

#else

#define FORBIDDEN	SIGILL
#define RDPMC_TERM	2
#define CYCLES_INDEX	32

static inline const char *access_switch(void)
{
	return "/proc/sys/kernel/perf_user_access";
}

static inline struct perf_event_attr readable(struct perf_event_attr attr)
{
	attr.config1 |= RDPMC_TERM;
	return attr;
}

#define READ(name) ({ uint64_t _value; asm volatile("mrs %0, " #name : "=r"(_value)); _value; })

/* A counter's number is part of the instruction. The tests use only the first few. */
static inline uint64_t read_counter(uint32_t index)
{
	switch (index) {
	case 1:
		return READ(pmevcntr0_el0);
	case 2:
		return READ(pmevcntr1_el0);
	case 3:
		return READ(pmevcntr2_el0);
	case CYCLES_INDEX:
		return READ(pmccntr_el0);
	default:
		abort();
	}
}

#endif

struct reader {
	int fd;
	volatile struct perf_event_mmap_page *page;
};

static inline struct reader reader_of(int fd)
{
	struct reader reader = { fd, mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, fd, 0) };

	must(fd >= 0 && reader.page != MAP_FAILED, "opening and mapping an event");
	return reader;
}

static inline uint64_t count_by_page(struct reader reader)
{
	uint32_t lock, index, unused_bits;
	uint64_t count;

	do {
		lock = reader.page->lock;
		index = reader.page->index;
		count = reader.page->offset;
		unused_bits = 64 - reader.page->pmc_width;
		if (index)
			count += (int64_t)(read_counter(index) << unused_bits) >> unused_bits;
	} while (reader.page->lock != lock);
	return count;
}

#endif
