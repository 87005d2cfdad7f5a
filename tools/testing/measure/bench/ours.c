// SPDX-License-Identifier: GPL-2.0
/*
 * Our unwinder on this very process, doing what the kernel does for a sample.
 */
#include <signal.h>

#include "lib/maps.h"
#include "replay.h"

struct our_state ours;
static struct ts_rules rules;
static struct maps maps;

/* As in the kernel, a load that faults goes on at a label. */
struct fixup {
	unsigned long load;
	unsigned long fault;
};

static struct fixup fixup;

static void skip_fault(int signal, siginfo_t *info, void *context)
{
	greg_t *pc = &((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];

	assert(*pc == fixup.load);
	*pc = fixup.fault;
}

static __always_inline bool copy_in(void *to, unsigned long addr, unsigned int len)
{
	asm goto("lea 1f(%%rip), %%rax; mov %%rax, (%0); lea %l2(%%rip), %%rax; mov %%rax, 8(%0);"
		 "1: mov (%1), %%rax"
		 : : "r"(&fixup), "r"(addr) : "rax", "memory" : fault);
	memcpy(to, (const void *)addr, len);
	return true;
fault:
	return false;
}

static bool read_code(struct ts_walk *walk, const struct ts_region *region, unsigned long addr,
		      u8 *line)
{
	return copy_in(line, addr, TS_CODE_LINE);
}

static bool read_word(struct ts_walk *walk, unsigned long addr, unsigned int size, u64 *word)
{
	return copy_in(word, addr, sizeof(*word));
}

static void find(struct ts_walk *walk, unsigned long addr, struct ts_region *region)
{
	const struct map *map = maps_find(&maps, addr);

	if (map)
		map_region(map, map->executable, walk, region);
	else
		*region = (struct ts_region){ addr, 1 };
}

static const struct ts_memory self = { find, read_code, read_word };

void forget_rules(void)
{
	struct sigaction action = { .sa_sigaction = skip_fault, .sa_flags = SA_SIGINFO };

	sigaction(SIGSEGV, &action, NULL);
	sigaction(SIGBUS, &action, NULL);
	memset(&rules, 0, sizeof(rules));
	maps_read(&maps, "/proc/self/maps");
}

unsigned int by_truestack(const ucontext_t *interrupted, uint64_t *chain)
{
	const greg_t *saved = interrupted->uc_mcontext.gregs;
	static struct ts_walk walk;

	ts_walk_begin(&walk);
	walk.memory = &self;
	walk.abi = &ts_x86_abi;
	walk.rules = &rules;
	walk.process = ts_mix(ours.process, 0);
	walk.peek_mask = GENMASK(46, 0);
	walk.out = (u64 *)chain;
	walk.out_end = walk.out + MAX_FRAMES;

	walk.regs[X86_RAX] = saved[REG_RAX];
	walk.regs[X86_RCX] = saved[REG_RCX];
	walk.regs[X86_RDX] = saved[REG_RDX];
	walk.regs[X86_RBX] = saved[REG_RBX];
	walk.regs[X86_RSP] = saved[REG_RSP];
	walk.regs[X86_RBP] = saved[REG_RBP];
	walk.regs[X86_RSI] = saved[REG_RSI];
	walk.regs[X86_RDI] = saved[REG_RDI];
	memcpy(&walk.regs[X86_R8], &saved[REG_R8], 8 * sizeof(*saved));
	ts_frame_interrupt(&walk, saved[REG_RIP], X86_ALL_REGS);
	ts_walk(&walk);

	ours.decoded = TS_WALK_BUDGET - walk.budget;
	ours.nr_scans = walk.nr_scans;
	return walk.out - (u64 *)chain;
}
