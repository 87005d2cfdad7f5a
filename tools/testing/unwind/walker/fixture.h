/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A small x86-64 process for the tests of the walker. A test builds a stack from
 * the top down, as calls would, and then walks it. Each test runs with the fast
 * loops and without, and on code that has a table and on code that has none.
 */
#ifndef _UNWIND_FIXTURE_H
#define _UNWIND_FIXTURE_H

#include "lib/walking.h"

#define CODE		0x400000UL
#define UNMAPPED	0x900000UL
#define OTHER_STACK	0x50000000UL
#define STACK_END	0x70000000UL
#define STACK_SIZE	(1UL << 20)
#define MAX_ENTRIES	1024
/* A scan may go on into its reserve, and a step that has begun there ends beyond it. */
#define MOST_SPENT	(TS_WALK_BUDGET + 2 * TS_RESERVE)

/* The address of a label of code.S. */
#define AT(name) ({ extern const u8 code_##name[]; CODE + (code_##name - code_start); })
/* How the return address of a function there stands in a chain. */
#define IN(name)	(AT(name##_ra) - 1)

extern const u8 code_start[];

/**
 * struct fixture - the process, fresh for each test, and its latest walk
 * @space: its memory
 * @memory: how walks read that
 * @process: which process it is
 * @period: as in &struct ts_walk
 * @capped: walks may not scan
 * @regs: its registers
 * @valid: which of them a walk is given
 * @depth: the most entries that a walk may write
 * @stack_top: as in &struct ts_walk
 * @probe: likewise
 * @slow: walks do without the fast loops
 * @cache: the answers of their scans
 */
struct fixture {
	struct space space;
	struct ts_memory memory;
	unsigned int process;
	unsigned long period;
	bool capped;
	unsigned long regs[TS_NR_REGS];
	u64 valid;
	unsigned int depth;
	unsigned long stack_top;
	struct ts_probe probe;
	bool slow;
	struct ts_cache cache;
};

struct result {
	enum ts_end end;
	unsigned int nr;
	unsigned int nr_scans;
	unsigned int nr_records;
	int spent;
	bool retried;
	u64 chain[MAX_ENTRIES];
};

extern struct fixture f;

/* The region that holds code.S. It starts as a %REGION_CODE. */
#define TEXT	(&f.space.regions[0])

void poke(unsigned long addr, unsigned long word);
void push(unsigned long word);
void push_record(void);
void call_from(unsigned long ra, unsigned int frame_bytes);
void call_from_framed(unsigned long ra);
void deliver_signal(unsigned long pc, unsigned long frame_end);
struct result walk_from(unsigned long pc);
void scan_at_length(unsigned long pc, bool interrupted);

void check(bool passed, const char *text, int line);
void check_chain(const struct result *result, enum ts_end end, const u64 *chain,
		 unsigned int nr, int line);

/* The kinds of code on which a test runs */
enum { TABLE = 1, NO_TABLE = 2 };

void add_test(const char *name, void (*run)(void), unsigned int on);

#define CHECK(condition)	check(condition, #condition, __LINE__)

/* Walk from @pc twice, so with any scans and then from the cache. The chain follows @pc. */
#define CHECK_WALK(end, pc, ...)						\
do {										\
	const u64 __chain[] = { pc, __VA_ARGS__ };				\
										\
	for (int __i = 0; __i < 2; __i++) {					\
		struct result __result = walk_from(pc);				\
										\
		check_chain(&__result, TS_END_##end, __chain,			\
			    ARRAY_SIZE(__chain), __LINE__);			\
	}									\
} while (0)

#define TEST(name)	TEST_ON(TABLE | NO_TABLE, name)
#define TEST_ON(on, name)							\
	static void name(void);							\
	static __attribute__((constructor)) void add_##name(void)		\
	{									\
		add_test(#name, name, on);					\
	}									\
	static void name(void)

#endif /* _UNWIND_FIXTURE_H */
