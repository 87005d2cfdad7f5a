// SPDX-License-Identifier: GPL-2.0
/*
 * The process that the walker's tests share, and the program that runs them.
 */
#include <err.h>

#include "fixture.h"
#include "lib/tap.h"

#define MAX_TESTS	128
#define MAX_NESTING	4

/* Offsets in the kernel's struct ucontext, and room for the whole signal frame. */
enum { UC_RDI = 104, UC_RBP = 120, UC_RSP = 160, UC_RIP = 168, SIGFRAME_SIZE = 1024 };

struct fixture f;

static struct {
	const char *name;
	void (*run)(void);
} tests[MAX_TESTS];
static unsigned int nr_tests;
static bool failed;

void poke(unsigned long addr, unsigned long word)
{
	memcpy(space_at(&f.space, addr, sizeof(word)), &word, sizeof(word));
}

void push(unsigned long word)
{
	f.regs[X86_RSP] -= sizeof(word);
	poke(f.regs[X86_RSP], word);
}

/* Make a frame that is full of old return addresses, and a call from it. */
void call_from(unsigned long ra, unsigned int frame_bytes)
{
	for (; frame_bytes > sizeof(ra); frame_bytes -= sizeof(ra))
		push(AT(large_ra));
	push(ra);
}

void call_from_framed(unsigned long ra)
{
	push(f.regs[X86_RBP]);
	f.regs[X86_RBP] = f.regs[X86_RSP];
	call_from(ra, 56);
}

/* Interrupt the process at @pc, and enter a handler with a frame below @frame_end. */
void deliver_signal(unsigned long pc, unsigned long frame_end)
{
	unsigned long context = frame_end - SIGFRAME_SIZE;

	poke(context + UC_RDI, f.regs[X86_RDI]);
	poke(context + UC_RBP, f.regs[X86_RBP]);
	poke(context + UC_RSP, f.regs[X86_RSP]);
	poke(context + UC_RIP, pc);
	f.regs[X86_RDI] = 0;
	f.regs[X86_RSP] = context;
	push(AT(trampoline));
}

struct result walk_from(unsigned long pc)
{
	static struct space_walk walks[MAX_NESTING];
	static unsigned int nesting;
	struct ts_walk *walk = space_walk(&walks[nesting++], &f.space, &f.rules);
	struct result result = {};

	walk->memory = &f.memory;
	walk->process = ts_mix(f.process, 0);
	walk->period = f.period;
	walk->stack_top = f.stack_top;
	walk->probe = f.probe;
	walk->out = result.chain;
	walk->out_end = result.chain + f.depth;
	memcpy(walk->regs, f.regs, sizeof(f.regs));

	ts_frame_interrupt(walk, pc, f.valid);
	result.end = ts_walk(walk);
	nesting--;

	result.nr = walk->out - result.chain;
	result.nr_scans = walk->nr_scans;
	result.nr_records = walk->nr_records;
	result.spent = TS_WALK_BUDGET - walk->budget;
	return result;
}

void check(bool passed, const char *text, int line)
{
	if (!passed)
		printf("# line %d: %s\n", line, text);
	failed |= !passed;
}

static void print_chain(const char *label, const u64 *chain, unsigned int nr, enum ts_end end)
{
	printf("# %s", label);
	while (nr--)
		printf(" %llx", *chain++);
	printf(", %s\n", describe_end(end));
}

void check_chain(const struct result *result, enum ts_end end, const u64 *chain,
		 unsigned int nr, int line)
{
	if (result->end == end && result->nr == nr &&
	    !memcmp(result->chain, chain, nr * sizeof(*chain)))
		return;
	check(false, "the chain", line);
	print_chain("expected", chain, nr, end);
	print_chain("     got", result->chain, result->nr, result->end);
}

void add_test(const char *name, void (*run)(void))
{
	if (nr_tests == MAX_TESTS)
		errx(2, "too many tests");
	tests[nr_tests].name = name;
	tests[nr_tests++].run = run;
}

static bool may_scan(struct ts_walk *walk)
{
	return !f.capped;
}

/* The process has just been started: _start has called the first function. */
static void set_up(void)
{
	memset(&f, 0, sizeof(f));
	f.space.abi = &ts_x86_abi;
	f.memory = space_memory;
	f.memory.may_scan = may_scan;
	f.valid = X86_ALL_REGS;
	f.depth = MAX_ENTRIES;
	memcpy(space_map(&f.space, CODE, AT(end) - CODE, REGION_SEALED), code_start,
	       AT(end) - CODE);
	TEXT->file = 1;
	space_map(&f.space, STACK_END - STACK_SIZE, STACK_SIZE, REGION_DATA);
	f.regs[X86_RSP] = STACK_END - SPACE_PAGE;
	push(AT(start_ra));
}

int main(void)
{
	unsigned int i;

	for (i = 0; i < nr_tests; i++) {
		set_up();
		failed = false;
		tests[i].run();
		tap_result(!failed, tests[i].name);
		space_free(&f.space);
	}
	return tap_finish();
}
