// SPDX-License-Identifier: GPL-2.0
/*
 * The start of a user chain on powerpc, and the padding that perf needs.
 */
#include <linux/mm_types.h>
#include <asm/unistd.h>
#include <asm/vdso.h>

#include "regs.h"
#include "kernel/kernel.h"

/* perf may drop entry 2 or entry 3 of a chain. */
#define PAD_AT		2
#define PAD_ENTRIES	2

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

/* The most entries that @ctx is sure to have room for. */
static unsigned int capacity(const struct perf_callchain_entry_ctx *ctx)
{
#ifdef MODULE
	/* The limit on markers is not exported. */
	return ctx->max_stack + ctx->contexts;
#else
	return ctx->max_stack + sysctl_perf_event_max_contexts_per_stack;
#endif
}

/*
 * The stock kernel puts guesses after the pc, so perf drops one of the next two
 * entries from a chain that starts in user space. Markers there cost no frame.
 * BPF asks for no markers, and gets none.
 */
void ts_arch_user_end(struct perf_callchain_entry_ctx *ctx)
{
	struct perf_callchain_entry *chain = ctx->entry;
	unsigned int nr = min_t(u64, chain->nr + PAD_ENTRIES, capacity(ctx));

	if (chain->nr <= PAD_AT || chain->ip[0] != PERF_CONTEXT_USER ||
	    nr <= PAD_AT + PAD_ENTRIES)
		return;
	memmove(&chain->ip[PAD_AT + PAD_ENTRIES], &chain->ip[PAD_AT],
		(nr - PAD_AT - PAD_ENTRIES) * sizeof(*chain->ip));
	memset64(&chain->ip[PAD_AT], PERF_CONTEXT_USER, PAD_ENTRIES);
	chain->nr = nr;
}
