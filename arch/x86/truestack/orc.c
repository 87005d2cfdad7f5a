// SPDX-License-Identifier: GPL-2.0
/*
 * Kernel chains on x86-64 with ORC.
 *
 * ORC is exact, given the right pc. But a kprobe's handlers see the pc after
 * its int3, so ORC takes an instruction of one byte, such as a push, to have
 * run. We start it at the probe instead.
 */
#include <linux/kprobes.h>

#include "kernel/kernel.h"

static bool is_after_probe(const struct pt_regs *regs)
{
	const struct kprobe *running;

	/* BPF programs can ask for a chain with preemption on. */
	guard(preempt_notrace)();
	running = kprobe_running();
	return running && regs->ip == (unsigned long)running->addr + INT3_INSN_SIZE;
}

bool truestack_callchain_kernel(struct perf_callchain_entry_ctx *ctx,
				struct pt_regs *regs)
{
	struct perf_callchain_entry *chain = ctx->entry;
	unsigned int first = chain->nr;
	struct pt_regs at_probe;

	if (!ts_enabled() || !is_after_probe(regs))
		return false;

	at_probe = *regs;
	at_probe.ip -= INT3_INSN_SIZE;
	/* This calls us again, and then we decline. */
	perf_callchain_kernel(ctx, &at_probe);
	/* A chain starts with its sample's address. */
	if (chain->nr > first)
		chain->ip[first] = regs->ip;
	return true;
}
