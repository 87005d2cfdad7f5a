/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every difference between kernel versions. compat.mk defines TS_HAVE_name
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
