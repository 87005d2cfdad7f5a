// SPDX-License-Identifier: GPL-2.0
/*
 * The start of a user chain on powerpc, and the padding that perf needs.
 */
#include <linux/mm_types.h>
#include <linux/sched/task_stack.h>
#include <asm/unistd.h>
#include <asm/vdso.h>

#include "regs.h"
#include "kernel/kernel.h"

/* perf may drop entry 2 or entry 3 of a chain. */
#define PAD_AT		2
#define PAD_ENTRIES	2

const struct ts_abi *ts_arch_native_abi(void)
{
	return &PPC_ABI_64;
}

const struct ts_abi *ts_arch_user_abi(struct pt_regs *regs)
{
	/* A task that has switched its byte order has stacks of either. */
	if ((regs->msr ^ MSR_KERNEL) & MSR_LE)
		return NULL;
	return is_32bit_task() ? &PPC_ABI_32 : &PPC_ABI_64;
}

/* The hash MMU is switched with even the counters' interrupt masked. */
bool ts_arch_mm_is_loaded(struct mm_struct *mm)
{
	return !radix_enabled() || mfspr(SPRN_PID) == mm->context.id;
}

static unsigned long vdso_sigtramp(void __user *vdso)
{
#ifdef CONFIG_COMPAT
	if (is_32bit_task())
		return VDSO32_SYMBOL(vdso, sigtramp32);
#endif
	return VDSO64_SYMBOL(vdso, sigtramp_rt64);
}

void ts_arch_user_start(struct ts_walk *walk, struct pt_regs *regs)
{
	struct mm_struct *mm = current->mm;
	u64 valid = ppc_load_regs(walk, regs);
	unsigned int reg;

	if (mm && mm->context.vdso)
		walk->sigtramp = vdso_sigtramp(mm->context.vdso);
	/* scv has overwritten the link register with its own return address. */
	if (trap_is_scv(regs) && regs->link == regs->nip)
		valid &= ~BIT_ULL(TS_REG_LR);
	/* In 32-bit mode, arithmetic still carries into the upper halves. */
	if (walk->abi->word == sizeof(u32))
		for (reg = 0; reg <= PPC_REG_CTR; reg++)
			walk->regs[reg] = (u32)walk->regs[reg];
	/* A child on the stack that clone() named gets its result only as it leaves. */
	if (trap_is_syscall(regs) && walk->regs[0] == __NR_clone &&
	    walk->regs[4] == walk->regs[TS_REG_SP])
		walk->regs[TS_REG_RESULT] = 0;
	ts_frame_interrupt(walk, regs->nip, valid);
}

/* The most entries that a chain with one marker is sure to have room for. */
static unsigned int capacity(unsigned int max_stack)
{
#ifdef MODULE
	/* The limit on markers is not exported. */
	return max_stack + 1;
#else
	return max_stack + sysctl_perf_event_max_contexts_per_stack;
#endif
}

/*
 * The stock kernel puts guesses after the pc, so perf drops one of the next two
 * entries from a chain that starts in user space. Markers there cost no frame.
 * A chain that BPF has asked for has no markers, and gets none.
 */
static void pad(struct perf_callchain_entry *chain, unsigned int max_stack)
{
	unsigned int nr = min_t(u64, chain->nr + PAD_ENTRIES, capacity(max_stack));

	if (chain->nr <= PAD_AT || chain->ip[0] != PERF_CONTEXT_USER ||
	    nr <= PAD_AT + PAD_ENTRIES)
		return;
	memmove(&chain->ip[PAD_AT + PAD_ENTRIES], &chain->ip[PAD_AT],
		(nr - PAD_AT - PAD_ENTRIES) * sizeof(*chain->ip));
	memset64(&chain->ip[PAD_AT], PERF_CONTEXT_USER, PAD_ENTRIES);
	chain->nr = nr;
}

void ts_arch_user_end(struct perf_callchain_entry_ctx *ctx)
{
	pad(ctx->entry, ctx->max_stack);
}

#if defined(TRUESTACK_PADS_SAMPLES) && defined(TS_BPF_REUSES_CHAINS)
static bool is_padded(const struct perf_callchain_entry *chain)
{
	return chain->nr > PAD_AT + PAD_ENTRIES && chain->ip[0] == PERF_CONTEXT_USER &&
	       chain->ip[PAD_AT] == PERF_CONTEXT_USER;
}

/* A program that runs for a sample with a chain is given that chain. It has no use for padding. */
void truestack_unpad_sample(struct perf_sample_data *data)
{
	struct perf_callchain_entry *chain = data->callchain;

	if (!(data->sample_flags & PERF_SAMPLE_CALLCHAIN) || !is_padded(chain))
		return;
	chain->nr -= PAD_ENTRIES;
	memmove(&chain->ip[PAD_AT], &chain->ip[PAD_AT + PAD_ENTRIES],
		(chain->nr - PAD_AT) * sizeof(*chain->ip));
	ts_sample_grows(data, -PAD_ENTRIES * sizeof(*chain->ip));
}

/* If the program lets the sample go on to perf, that needs it again. */
void truestack_pad_sample(const struct perf_event *event, struct perf_sample_data *data)
{
	struct perf_callchain_entry *chain = data->callchain;
	u64 nr;

	if (!(data->sample_flags & PERF_SAMPLE_CALLCHAIN) || is_padded(chain) || !ts_enabled() ||
	    !ts_arch_user_abi(task_pt_regs(current)))
		return;
	nr = chain->nr;
	pad(chain, event->attr.sample_max_stack);
	ts_sample_grows(data, (chain->nr - nr) * sizeof(*chain->ip));
}
#endif
