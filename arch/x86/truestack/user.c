// SPDX-License-Identifier: GPL-2.0
/*
 * The start of a chain on x86-64, for 64-bit, x32 and i386 tasks.
 */
#include <linux/sched/task_stack.h>
#include <asm/cpu_entry_area.h>

#include "regs.h"

/* Above the registers on the NMI stack: two interrupt frames, and two words of the entry code. */
#define NMI_STACK_HEAD		((2 * 5 + 2) * sizeof(long))

/* Return: the registers of the kernel code that an NMI has interrupted, if we run in that NMI. */
static const struct pt_regs *interrupted_by_nmi(const struct cpu_entry_area *area)
{
	unsigned long top = CEA_ESTACK_TOP(&area->estacks, NMI), head = NMI_STACK_HEAD;

	/* An NMI from user mode has moved to the task's stack. */
	if (top - current_stack_pointer > CEA_ESTACK_SIZE(NMI))
		return NULL;
#ifdef CONFIG_X86_FRED
	if (cpu_feature_enabled(X86_FEATURE_FRED))
		head = TOP_OF_KERNEL_STACK_PADDING;
#endif
	return (const struct pt_regs *)(top - head) - 1;
}

/*
 * The entry code is pushing or popping @frame, and the frame's ip is on the
 * stack. Either way, a register is in its slot if that is at or above the stack
 * pointer, and otherwise in the CPU. (For a few instructions that is untrue of
 * ax, si and di, which no callee preserves.)
 */
static const struct pt_regs *merge(const struct pt_regs *live, const struct pt_regs *frame,
				   struct pt_regs *room)
{
	*room = *frame;
	if (live->sp > (unsigned long)frame)
		memcpy(room, live, live->sp - (unsigned long)frame);
	return room;
}

/* Whether the stack that ends at @top is in use, and starts with a frame from user mode. */
static bool holds_user_frame(const struct pt_regs *live, unsigned long top, size_t size)
{
	struct pt_regs *frame = (struct pt_regs *)top - 1;

	return top - live->sp <= size && live->sp <= (unsigned long)&frame->ip &&
	       (frame->cs == __USER_CS || frame->cs == __USER32_CS);
}

/* The vDSO makes a 32-bit task's fast system calls, and keeps its state in ways of its own. */
static const struct pt_regs *unknown(const struct pt_regs *saved, struct pt_regs *room)
{
	*room = (struct pt_regs){ .cs = saved->cs, .ss = saved->ss };
	return room;
}

/* Just after SYSCALL and just before SYSRET, the user's ip is in cx and no other has changed. */
static const struct pt_regs *at_syscall(const struct pt_regs *live, unsigned long sp,
					struct pt_regs *saved, struct pt_regs *room)
{
	if (!user_64bit_mode(saved))
		return unknown(saved, room);
	*room = *live;
	room->ip = live->cx;
	room->sp = sp;
	room->cs = saved->cs;
	room->ss = saved->ss;
	return room;
}

/* With page table isolation, the entry code computes CR3 in the stack pointer. */
static bool is_own_cr3(unsigned long value)
{
	return current->mm && (value & CR3_ADDR_MASK & ~PAGE_SIZE) ==
			      (__pa(current->mm->pgd) & ~PAGE_SIZE);
}

/*
 * An NMI can come before the entry code has saved the user's registers, when
 * @saved still has those of the entry before. The interrupted stack pointer
 * shows how far that code has got. A process that makes a system call with a
 * kernel address in its stack pointer spoils no more than its own chain.
 */
static const struct pt_regs *regs_under_nmi(struct pt_regs *saved, struct pt_regs *room)
{
	const struct cpu_entry_area *area = get_cpu_entry_area(smp_processor_id());
	unsigned long entry_top = (unsigned long)(&area->entry_stack_page.stack + 1);
	unsigned long debug_top = CEA_ESTACK_TOP(&area->estacks, DB);
	unsigned long parked_sp = this_cpu_read(cpu_tss_rw.x86_tss.sp2);
	const struct pt_regs *live = interrupted_by_nmi(area);

	if (!live)
		return saved;
	if (live->sp < PAGE_OFFSET)
		return at_syscall(live, is_own_cr3(live->sp) ? parked_sp : live->sp, saved, room);
	if (live->sp - (unsigned long)saved <= offsetof(struct pt_regs, ip))
		return merge(live, saved, room);
	if (live->sp - (unsigned long)saved <= sizeof(*saved))
		return at_syscall(live, parked_sp, saved, room);

	/*
	 * Interrupts and exceptions save the registers on a stack of the CPU's, and then
	 * copy them.
	 */
	if (holds_user_frame(live, entry_top, sizeof(struct entry_stack)))
		return merge(live, (struct pt_regs *)entry_top - 1, room);
	if (holds_user_frame(live, debug_top, CEA_ESTACK_SIZE(DB)))
		return merge(live, (struct pt_regs *)debug_top - 1, room);
	/* With no such frame, the entry stack is in use on the way out, or by SYSENTER. */
	if (entry_top - live->sp <= sizeof(struct entry_stack) && !user_64bit_mode(saved))
		return unknown(saved, room);
	return saved;
}

/*
 * Return: the registers that go with the user's stack as it is now. They may be
 * put together in @room.
 *
 * Those that perf passes need not: IBS and PEBS hand over a copy of the
 * interrupt's, with the ip of an earlier instruction. PERF_EFLAGS_EXACT marks
 * only some such copies, and on PEBS the other registers can be old too.
 */
static const struct pt_regs *present_user_regs(struct pt_regs *room)
{
	struct pt_regs *saved = task_pt_regs(current);

	return in_nmi() ? regs_under_nmi(saved, room) : saved;
}

const struct ts_abi *ts_arch_native_abi(void)
{
	return &ts_x86_abi;
}

const struct ts_abi *ts_arch_user_abi(struct pt_regs *regs)
{
	/* A PMU's copy can have another cs, which it has guessed from the ip. */
	regs = task_pt_regs(current);
	if (likely(user_64bit_mode(regs)))
		return &ts_x86_abi;
	/* Only the stock walk knows where the segments of an LDT begin. */
	if (regs->cs != __USER32_CS || regs->ss != __USER_DS)
		return NULL;
	return IS_ENABLED(CONFIG_IA32_EMULATION) ? &ts_i386_abi : NULL;
}

/*
 * The kernel's own test is not exported, and only some kernels' copy functions make it.
 * Page tables are freed once the CPUs in the mask have taken an interrupt, and a CPU
 * leaves the mask before it changes CR3.
 */
bool ts_arch_mm_is_loaded(struct mm_struct *mm)
{
	return read_cr3_pa() == __pa(mm->pgd) &&
	       cpumask_test_cpu(raw_smp_processor_id(), mm_cpumask(mm));
}

void ts_arch_user_start(struct ts_walk *walk, struct pt_regs *sampled)
{
	struct pt_regs room;
	const struct pt_regs *regs = present_user_regs(&room);
	unsigned int reg;

	x86_load_regs(walk, regs, regs->ip);
	if (likely(walk->abi == &ts_x86_abi))
		return;
	for (reg = X86_RAX; reg <= X86_RDI; reg++)
		walk->regs[reg] &= U32_MAX;
	ts_frame_interrupt(walk, (u32)regs->ip, GENMASK_ULL(X86_RDI, X86_RAX));
}
