// SPDX-License-Identifier: GPL-2.0
/*
 * Our unwinder on this very process, doing what the kernel does for a sample.
 */
#include <signal.h>

#include "replay.h"
#include "walk.h"

struct our_state ours;
static struct ts_unwinder unwinder;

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

static noinline bool read_self(const struct ts_walk *walk, unsigned long addr, void *buf,
			       unsigned int len)
{
	u64 *word = buf;

	asm goto("lea 1f(%%rip), %%rax; mov %%rax, (%0); lea %l2(%%rip), %%rax; mov %%rax, 8(%0);"
		 "1: mov (%1), %%rax"
		 : : "r"(&fixup), "r"(addr) : "rax", "memory" : fault);
	/* Only a single word can cross a page boundary. */
	do {
		*word++ = host_load(u64, (const void *)addr);
		addr += sizeof(*word);
	} while (len -= sizeof(*word));
	return true;
fault:
	return false;
}

static const struct ts_memory self = { .read_code = read_self, .read_stack = read_self };

void forget_rules(void)
{
	struct sigaction action = { .sa_sigaction = skip_fault, .sa_flags = SA_SIGINFO };

	sigaction(SIGSEGV, &action, NULL);
	sigaction(SIGBUS, &action, NULL);
	memset(&unwinder, 0, sizeof(unwinder));
}

unsigned int by_truestack(const ucontext_t *interrupted, uint64_t *chain)
{
	const greg_t *saved = interrupted->uc_mcontext.gregs;
	static struct ts_walk walk;

	memset(&walk, 0, offsetof(struct ts_walk, regs));
	walk.memory = &self;
	walk.abi = &ts_x86_abi;
	walk.pc_mask = ULONG_MAX;
	walk.peek_mask = GENMASK(46, 0);
	walk.out = (u64 *)chain;
	walk.out_end = walk.out + MAX_FRAMES;
	ts_walk_begin(&walk, &unwinder, &(struct ts_space_id){ { ours.process } }, ours.now);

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
	ts_walk_finish(&walk);

	ours.decoded = TS_WALK_BUDGET - walk.budget;
	ours.nr_scans = walk.nr_scans;
	return walk.out - (u64 *)chain;
}
