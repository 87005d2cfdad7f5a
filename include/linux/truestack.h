/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What an architecture's perf_callchain_user() and perf_callchain_kernel()
 * call first. Each returns false if the stock code is to write the chain.
 */
#ifndef _LINUX_TRUESTACK_H
#define _LINUX_TRUESTACK_H

#include <linux/types.h>

struct perf_callchain_entry_ctx;
struct pt_regs;

#ifdef CONFIG_TRUESTACK
bool truestack_callchain_user(struct perf_callchain_entry_ctx *ctx,
			      struct pt_regs *regs);
#else
#define truestack_callchain_user(...)	false
#endif

#ifdef CONFIG_TRUESTACK_KERNEL_CHAINS
bool truestack_callchain_kernel(struct perf_callchain_entry_ctx *ctx,
				struct pt_regs *regs);
#else
#define truestack_callchain_kernel(...)	false
#endif

#endif /* _LINUX_TRUESTACK_H */
