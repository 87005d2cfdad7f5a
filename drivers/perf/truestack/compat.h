/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every difference between kernels. compat.mk defines TS_HAVE_name
 * for each name that it finds in the kernel's headers.
 */
#ifndef _TRUESTACK_COMPAT_H
#define _TRUESTACK_COMPAT_H

#ifdef TS_HAVE_get_unaligned
#include <linux/unaligned.h>
#else
#include <asm/unaligned.h>
#endif

/* The uprobe whose handlers are running. Without it the scanner sees a trap. */
#ifdef TS_HAVE_auprobe
#define ts_running_uprobe(utask)	((utask)->auprobe)
#else
#define ts_running_uprobe(...)		((struct arch_uprobe *)NULL)
#endif

#ifdef TS_HAVE_hrtimer_setup
#define ts_hrtimer_setup		hrtimer_setup
#else
#define ts_hrtimer_setup(timer, fn, clock, mode) \
	({ hrtimer_init(timer, clock, mode); (timer)->function = (fn); })
#endif

#if defined(TS_HAVE_ftrace_regs_set_instruction_pointer) && \
	defined(CONFIG_HAVE_DYNAMIC_FTRACE_WITH_ARGS)
#define TS_FTRACE_REGS			0
#define ts_ftrace_redirect(fregs, to)	ftrace_regs_set_instruction_pointer(fregs, to)
#define ts_ftrace_argument(fregs, n)	((void *)ftrace_regs_get_argument(fregs, n))
#else
#define TS_FTRACE_REGS			FTRACE_OPS_FL_SAVE_REGS
#define ts_ftrace_redirect(fregs, to)	instruction_pointer_set(ftrace_get_regs(fregs), to)
#define ts_ftrace_argument(fregs, n) \
	((void *)regs_get_kernel_argument(ftrace_get_regs(fregs), n))
#endif

#ifndef TS_HAVE_ftrace_get_regs
#define ftrace_regs			pt_regs
#define ftrace_get_regs(fregs)		(fregs)
#endif

/* Without this flag, an older ftrace skips a handler that has interrupted another. */
#ifdef TS_HAVE_FTRACE_OPS_FL_RECURSION_SAFE
#define TS_FTRACE_NESTS			FTRACE_OPS_FL_RECURSION_SAFE
#else
#define TS_FTRACE_NESTS			0
#endif

/* Whether BPF's helpers take the chain of the sample that their program runs for. */
#ifdef TS_HAVE_sample_flags
#define TS_BPF_REUSES_CHAINS
#endif

/* Older kernels add a sample's size up only as they write it. */
#ifdef TS_HAVE_dyn_size
#define ts_sample_grows(data, bytes)	((data)->dyn_size += (bytes))
#else
#define ts_sample_grows(data, bytes)	((void)(data), (void)(bytes))
#endif

#ifndef TS_HAVE_interrupt_context_level
#define interrupt_context_level()	(in_nmi() ? 3 : in_irq() ? 2 : !!in_serving_softirq())
#endif

#ifndef __get_kernel_nofault
#define __get_kernel_nofault(to, from, type, fault)			\
	unsafe_op_wrap(copy_from_kernel_nofault(to, from, sizeof(type)), fault)
#endif

/* Only the module meets such kernels, and its architectures have no high memory. */
#ifndef TS_HAVE_kmap_local_pfn
#include <linux/highmem.h>
#define kmap_local_page(page)		page_address(page)
#define kmap_local_pfn(pfn)		page_address(pfn_to_page(pfn))
#define kunmap_local(bytes)		((void)(bytes))
#endif

#ifdef TS_HAVE_inode_get_ctime
#define ts_inode_ctime(inode)		inode_get_ctime(inode)
#else
#define ts_inode_ctime(inode)		((inode)->i_ctime)
#endif

#ifdef TS_HAVE_mm_mt
#define ts_for_each_vma(mm, vma) \
	for (VMA_ITERATOR(__vmi, mm, 0); ((vma) = vma_next(&__vmi));)
#else
#define ts_for_each_vma(mm, vma)	for ((vma) = (mm)->mmap; (vma); (vma) = (vma)->vm_next)
#endif

#ifdef TS_HAVE_perf_nr_task_contexts
#define TS_NR_PERF_CONTEXTS		perf_nr_task_contexts
#define ts_perf_context(task, i)	READ_ONCE((task)->perf_event_ctxp[i])
#else
#define TS_NR_PERF_CONTEXTS		1
#define ts_perf_context(task, i)	READ_ONCE((&(task)->perf_event_ctxp)[i])
#endif

#ifdef TS_HAVE_FSNOTIFY_GROUP_DUPS
#define ts_fsnotify_alloc_group(ops)	fsnotify_alloc_group(ops, 0)
#else
#define ts_fsnotify_alloc_group		fsnotify_alloc_group
#endif

#ifndef TS_HAVE_FUSE_SUPER_MAGIC
#define FUSE_SUPER_MAGIC		0x65735546
#endif

#ifdef TS_HAVE_nth_page
#define ts_nth_page			nth_page
#else
#define ts_nth_page(page, n)		((page) + (n))
#endif

/* An irq_work that runs in the interrupt even with PREEMPT_RT. */
#ifdef TS_HAVE_IRQ_WORK_INIT_HARD
#define TS_HARD_IRQ_WORK		IRQ_WORK_INIT_HARD
#else
#define TS_HARD_IRQ_WORK(function) \
	{ .flags = ATOMIC_INIT(IRQ_WORK_HARD_IRQ), .func = (function) }
#endif

#ifndef __nocfi
#define __nocfi
#endif

/* ts_shrinker_add(name, count, scan, seeks) returns a registered shrinker, or NULL. */
#define ts_shrinker_fill(shrinker, count, scan, cost) \
	((shrinker)->count_objects = (count), (shrinker)->scan_objects = (scan), \
	 (shrinker)->seeks = (cost))
#ifdef TS_HAVE_shrinker_alloc
#define ts_shrinker_add(name, ...) ({					\
	struct shrinker *__shrinker = shrinker_alloc(0, name);		\
									\
	if (__shrinker) {						\
		ts_shrinker_fill(__shrinker, __VA_ARGS__);		\
		shrinker_register(__shrinker);				\
	}								\
	__shrinker;							\
})
#define ts_shrinker_remove		shrinker_free
#else
#ifdef TS_HAVE_shrinker_debugfs_rename
#define ts_register_shrinker		register_shrinker
#else
#define ts_register_shrinker(shrinker, ...)	register_shrinker(shrinker)
#endif
#define ts_shrinker_add(name, ...) ({					\
	static struct shrinker __shrinker;				\
									\
	ts_shrinker_fill(&__shrinker, __VA_ARGS__);			\
	ts_register_shrinker(&__shrinker, name) ? NULL : &__shrinker;	\
})
#define ts_shrinker_remove		unregister_shrinker
#endif

#ifdef TS_HAVE_MOD_TEXT
#define ts_module_text(module)		((unsigned long)(module)->mem[MOD_TEXT].base)
#define ts_module_text_size(module)	((module)->mem[MOD_TEXT].size)
#else
#define ts_module_text(module)		((unsigned long)(module)->core_layout.base)
#define ts_module_text_size(module)	((module)->core_layout.text_size)
#endif

#ifndef TS_HAVE_ptrauth_strip_kernel_insn_pac
#define ptrauth_strip_kernel_insn_pac	ptrauth_strip_insn_pac
#endif

/* powerpc: an interrupt's frame once had one layout under both ABIs. */
#ifndef TS_HAVE_validate_sp_size
#define validate_sp_size		validate_sp
#define STACK_INT_FRAME_REGS		STACK_FRAME_OVERHEAD
#define STACK_INT_FRAME_MARKER_LONGS	STACK_FRAME_MARKER
#define STACK_USER_INT_FRAME_SIZE	STACK_FRAME_WITH_PT_REGS
#endif

/* arm64: returns an errno unless the object is on a stack that the walk has not left. */
#ifdef TS_HAVE_unwind_find_stack
#define ts_consume_stack(state, addr, size) ({				\
	unsigned long __addr = (addr), __size = (size);			\
	struct unwind_state *__state = (state);				\
	struct stack_info *__info;					\
									\
	__info = unwind_find_stack(__state, __addr, __size);		\
	if (__info)							\
		unwind_consume_stack(__state, __info, __addr, __size);	\
	__info ? 0 : -EINVAL;						\
})
#else
#define ts_consume_stack		unwind_consume_stack
#endif

#endif /* _TRUESTACK_COMPAT_H */
