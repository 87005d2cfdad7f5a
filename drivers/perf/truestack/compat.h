/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every difference between kernel versions. The Makefile defines TS_HAVE_name
 * for each name that it finds in the kernel's headers.
 */
#ifndef _TRUESTACK_COMPAT_H
#define _TRUESTACK_COMPAT_H

#if __has_include("linux/unaligned.h")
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

#endif /* _TRUESTACK_COMPAT_H */
