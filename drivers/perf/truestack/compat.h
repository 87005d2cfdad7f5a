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

#if defined(CONFIG_X86) && defined(TS_HAVE_cpuid)
#include <asm/cpuid/api.h>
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

#ifdef TS_HAVE_perf_allow_cpu
#define ts_perf_allow_cpu(...)		perf_allow_cpu()
#else
#define ts_perf_allow_cpu(attr)		perf_allow_cpu((struct perf_event_attr *)(attr))
#endif

/* A per-CPU interrupt of only some CPUs once had a number of its own. Now it shares one. */
#ifdef TS_HAVE_request_percpu_irq_affinity
#define ts_request_percpu_irq		request_percpu_irq_affinity
#define ts_request_percpu_nmi		request_percpu_nmi
#define ts_get_percpu_irq(pdev, cpus) ({				\
	const struct cpumask *__cpus;					\
	int __irq = platform_get_irq_affinity(pdev, 0, &__cpus);	\
									\
	if (__irq > 0)							\
		cpumask_copy(cpus, __cpus);				\
	__irq;								\
})
#else
#define ts_request_percpu_irq(irq, handler, name, cpus, data) \
	((void)(cpus), request_percpu_irq(irq, handler, name, data))
#define ts_request_percpu_nmi(irq, handler, name, cpus, data) \
	((void)(cpus), request_percpu_nmi(irq, handler, name, data))
#define ts_get_percpu_irq(pdev, cpus) ({				\
	int __irq = platform_get_irq(pdev, 0);				\
									\
	irq_get_percpu_devid_partition(__irq, cpus) ?: __irq;		\
})
#endif

#ifdef TS_HAVE_inc_perf_irq_stat
#define ts_inc_perf_irq_stat()		inc_perf_irq_stat()
#else
#define ts_inc_perf_irq_stat()		inc_irq_stat(apic_perf_irqs)
#endif

#ifdef TS_HAVE_wrmsrq
#define ts_rdmsr			rdmsrq
#define ts_wrmsr			wrmsrq
#else
#define ts_rdmsr			rdmsrl
#define ts_wrmsr			wrmsrl
#endif

#endif /* _TRUESTACK_COMPAT_H */
