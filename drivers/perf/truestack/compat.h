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
#else
#define TS_FTRACE_REGS			FTRACE_OPS_FL_SAVE_REGS
#define ts_ftrace_redirect(fregs, to)	instruction_pointer_set(ftrace_get_regs(fregs), to)
#endif

#ifdef TS_HAVE_inode_get_ctime
#define ts_inode_ctime(inode)		inode_get_ctime(inode)
#else
#define ts_inode_ctime(inode)		((inode)->i_ctime)
#endif

/*
 * Whether the tree of mappings can be read now. Older kernels kill a node before
 * they replace it, so a reader that has interrupted the writer would spin for ever.
 */
#ifdef TS_HAVE_maple_status
#define ts_mappings_hold_still()	true
#else
#define ts_mappings_hold_still()	(!rwsem_is_locked(&current->mm->mmap_lock))
#endif

/* A count of changes to the mappings, which spares a second look at them. */
#if defined(TS_HAVE_mm_lock_seqcount_begin) && defined(CONFIG_PER_VMA_LOCK)
#define ts_mappings_begin(seq)		(!((*(seq) = raw_read_seqcount(&current->mm->mm_lock_seq)) & 1))
#define ts_mappings_changed(seq)	read_seqcount_retry(&current->mm->mm_lock_seq, seq)
#else
#define ts_mappings_begin(seq)		((void)(seq), false)
#define ts_mappings_changed(seq)	((void)(seq), true)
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
