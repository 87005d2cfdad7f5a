/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the kernel calls. In a tree, hooks make these calls. The module, which
 * is built with TRUESTACK_MODULE in place of CONFIG_TRUESTACK, has ftrace make them.
 */
#ifndef _LINUX_TRUESTACK_H
#define _LINUX_TRUESTACK_H

#include <linux/types.h>

#define TRUESTACK_VERSION	"0.3.0"

struct mm_struct;
struct perf_callchain_entry_ctx;
struct perf_event;
struct perf_sample_data;
struct pt_regs;
struct task_struct;
struct unwind_stacktrace;
struct vm_area_struct;

/*
 * What an architecture's perf_callchain_user() and perf_callchain_kernel()
 * call first. Each returns false if the stock code is to write the chain.
 */
#ifdef CONFIG_TRUESTACK
bool truestack_callchain_user(struct perf_callchain_entry_ctx *ctx,
			      struct pt_regs *regs);
#else
#define truestack_callchain_user(...)	false
#endif

#if defined(CONFIG_TRUESTACK_KERNEL_CHAINS) || defined(CONFIG_TRUESTACK_ORC_PROBES)
bool truestack_callchain_kernel(struct perf_callchain_entry_ctx *ctx,
				struct pt_regs *regs);
#else
#define truestack_callchain_kernel(...)	false
#endif

/* These tell who wants chains, and keep our maps of processes true. */
#if defined(CONFIG_TRUESTACK) || defined(TRUESTACK_MODULE)
void truestack_consumer_added(void);
void truestack_consumer_removed(void);
void truestack_mmap(struct vm_area_struct *vma);
unsigned long truestack_mremap(unsigned long addr);
void truestack_fork(struct task_struct *child);
void truestack_exit_mmap(struct mm_struct *mm);
void truestack_access(const struct mm_struct *mm, unsigned long addr, unsigned int gup_flags);
#else
#define truestack_consumer_added()	do { } while (0)
#define truestack_consumer_removed()	do { } while (0)
#define truestack_mmap(...)		do { } while (0)
#define truestack_fork(...)		do { } while (0)
#define truestack_exit_mmap(...)	do { } while (0)
#define truestack_access(...)		do { } while (0)
#endif

#if defined(CONFIG_TRUESTACK) || defined(TRUESTACK_MODULE)
#if defined(CONFIG_USER_STACKTRACE_SUPPORT) || defined(CONFIG_UNWIND_USER)
#define TRUESTACK_SAVES_STACKS
#endif
#ifdef CONFIG_ARM64
#define TRUESTACK_TRIMS_SAMPLES
#endif
#if defined(CONFIG_PPC64) && defined(CONFIG_BPF_SYSCALL)
#define TRUESTACK_PADS_SAMPLES
#endif
#endif

/* If the first says so, the others stand in for stack_trace_save_user() and unwind_user(). */
#ifdef TRUESTACK_SAVES_STACKS
bool truestack_takes_user_stack(void);
unsigned int truestack_save_user_stack(unsigned long *store, unsigned int size);
int truestack_unwind_user(struct unwind_stacktrace *trace, unsigned int max_entries);
#else
#define truestack_takes_user_stack()	false
#define truestack_save_user_stack(...)	0
#define truestack_unwind_user(...)	0
#endif

/* For a sample that has its chain and the user's registers. */
#ifdef TRUESTACK_TRIMS_SAMPLES
void truestack_trim_sample(const struct perf_event *event, struct perf_sample_data *data);
#else
#define truestack_trim_sample(...)	do { } while (0)
#endif

/* Before a BPF helper reuses a sample's chain, and before perf prepares to write that sample. */
#ifdef TRUESTACK_PADS_SAMPLES
void truestack_unpad_sample(struct perf_sample_data *data);
void truestack_pad_sample(const struct perf_event *event, struct perf_sample_data *data);
#else
#define truestack_unpad_sample(...)	do { } while (0)
#define truestack_pad_sample(...)	do { } while (0)
#endif

#endif /* _LINUX_TRUESTACK_H */
