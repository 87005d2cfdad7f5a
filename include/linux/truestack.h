/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What an architecture's perf_callchain_user() and perf_callchain_kernel()
 * call first. Each returns false if the stock code is to write the chain.
 */
#ifndef _LINUX_TRUESTACK_H
#define _LINUX_TRUESTACK_H

#include <linux/types.h>

struct perf_callchain_entry_ctx;
struct perf_event;
struct perf_sample_data;
struct pt_regs;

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

/* perf_prepare_sample() calls this once it has the chain and the user's registers. */
#if defined(CONFIG_TRUESTACK) && defined(CONFIG_ARM64)
void truestack_trim_sample(const struct perf_event *event, struct perf_sample_data *data);
#else
#define truestack_trim_sample(...)	do { } while (0)
#endif

#endif /* _LINUX_TRUESTACK_H */
