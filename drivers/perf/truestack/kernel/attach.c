// SPDX-License-Identifier: GPL-2.0
/*
 * How the module takes over perf_callchain_user(): ftrace calls us at its
 * first instruction, and we send it on to our own function instead.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/ftrace.h>
#include <linux/rcupdate.h>
#include <linux/sched/task_stack.h>

#include "kernel/kernel.h"

#if !defined(CONFIG_DYNAMIC_FTRACE_WITH_REGS) && !defined(CONFIG_DYNAMIC_FTRACE_WITH_ARGS)
#error "the module needs a kernel with CONFIG_DYNAMIC_FTRACE_WITH_REGS or _WITH_ARGS"
#endif

static const char target[] = "perf_callchain_user";

/* Only the stock function can tell whether a sample is from a KVM guest. */
static void notrace redirect(unsigned long ip, unsigned long parent_ip,
			     struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	if (!(current->flags & PF_VCPU) && ts_user_wanted(task_pt_regs(current)))
		ts_ftrace_redirect(fregs, (unsigned long)TS_REPLACEMENT);
}

static struct ftrace_ops ops = {
	.func = redirect,
	.flags = FTRACE_OPS_FL_IPMODIFY | FTRACE_OPS_FL_PERMANENT | TS_FTRACE_REGS,
};

int __init ts_attach(void)
{
	int err;

	err = ftrace_set_filter(&ops, (unsigned char *)target, strlen(target), true);
	if (err) {
		pr_err("ftrace cannot find %s in this kernel (error %d)\n", target, err);
		goto free;
	}
	err = register_ftrace_function(&ops);
	if (!err)
		return 0;
	if (err == -EBUSY)
		pr_err("cannot attach: kernel.ftrace_enabled is 0, or a live patch or probe has redirected %s\n",
		       target);
	else
		pr_err("ftrace cannot redirect %s (error %d)\n", target, err);
free:
	ftrace_free_filter(&ops);
	return err;
}

void ts_detach(void)
{
	unregister_ftrace_function(&ops);
	/* A walk never sleeps, but it may be preempted, or run in an NMI. */
	synchronize_rcu_tasks();
	synchronize_rcu();
	ftrace_free_filter(&ops);
}
