// SPDX-License-Identifier: GPL-2.0
/*
 * Kernel chains: access to the kernel's code and stacks, and to what kprobes
 * and ftrace have hidden. The architecture does the walking.
 */
#include <linux/ftrace.h>
#include <linux/kprobes.h>
#include <asm/sections.h>

#include "sample.h"

static bool read_text(const struct ts_walk *walk, unsigned long addr, void *buf,
		      unsigned int len)
{
	/* Generated code need not start or end with a line. */
	return (kernel_text_address(addr) || kernel_text_address(addr + len - 1)) &&
	       !copy_from_kernel_nofault(buf, (void *)addr, len);
}

static bool read_stack(const struct ts_walk *walk, unsigned long addr, void *buf,
		       unsigned int len)
{
	u32 *word = buf;

	if (!ts_arch_on_stack(addr, len))
		return false;
	/*
	 * In entry code the registers are the user's choice, and x86 counts some
	 * stacks that it has not mapped. A search also meets KASAN's red zones.
	 */
	for (; len >= sizeof(long); len -= sizeof(long), addr += sizeof(long)) {
		unsigned long value;

		__get_kernel_nofault(&value, (void *)addr, unsigned long, fault);
		memcpy(word, &value, sizeof(value));
		word += sizeof(value) / sizeof(*word);
	}
	return !len;
fault:
	return false;
}

static const struct ts_memory kernel_memory = {
	.read_code = read_text,
	.read_stack = read_stack,
	.real_return = ts_arch_kernel_return,
};

/**
 * ts_kernel_real_return() - undo the graph tracer and return probes
 * @pc: a return address
 * @frame: the address by which the architecture tells them which frame it is
 *
 * Return: the true return address, or 0 if it cannot be found.
 */
unsigned long ts_kernel_real_return(unsigned long pc, unsigned long frame)
{
	struct llist_node *cursor __maybe_unused = NULL;
	int index = 0;

	pc = ftrace_graph_ret_addr(current, &index, pc, (unsigned long *)frame);
#ifdef CONFIG_KRETPROBES
	if (is_kretprobe_trampoline(pc))
		pc = kretprobe_find_ret_addr(current, (void *)frame, &cursor);
#endif
	return pc;
}

/**
 * ts_kernel_traced_below() - undo a graph tracer that notes a place in the callee's frame
 * @pc: a return address
 * @sp: the caller's stack pointer. Of all such places below it, the outermost is meant.
 *
 * Return: the address that the tracer replaced, or else @pc.
 */
unsigned long ts_kernel_traced_below(unsigned long pc, unsigned long sp)
{
#ifdef CONFIG_FUNCTION_GRAPH_TRACER
	unsigned long *place = NULL, bottom = round_down(sp, THREAD_SIZE);
	const struct ftrace_ret_stack *entry;
	int i, index = 0;

	if (pc != (unsigned long)dereference_kernel_function_descriptor(return_to_handler))
		return pc;
	for (i = 0; (entry = ftrace_graph_get_ret_stack(current, i)); i++)
		if ((unsigned long)entry->retp - bottom < sp - bottom)
			place = entry->retp;
	pc = ftrace_graph_ret_addr(current, &index, pc, place);
#endif
	return pc;
}

static void see_through_kprobe(struct ts_walk *walk)
{
#ifdef CONFIG_KPROBES
	struct kprobe *running = kprobe_running();

	/* One that ftrace or a jump delivers has left code that can be followed. */
	if (!running)
		return;
	walk->probe.addr = (unsigned long)running->addr;
	if (kprobe_ftrace(running) || kprobe_optimized(running))
		return;
	walk->probe.len = sizeof(running->opcode);
	memcpy(walk->probe.bytes, &running->opcode, sizeof(running->opcode));
#endif
}

bool truestack_callchain_kernel(struct perf_callchain_entry_ctx *ctx,
				struct pt_regs *regs)
{
	/* No process has this identity. */
	static const struct ts_space_id space = { { U64_MAX, U64_MAX } };
	struct ts_walk *walk;

	if (!ts_enabled())
		return false;
	walk = ts_sample_begin(ctx, &space);
	walk->memory = &kernel_memory;
	see_through_kprobe(walk);
	ts_count(TS_STAT_KERNEL_WALKS, 1);
	ts_sample_end(walk, ctx, ts_arch_kernel_chain(walk, regs));
	return true;
}
