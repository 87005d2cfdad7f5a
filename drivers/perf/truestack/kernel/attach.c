// SPDX-License-Identifier: GPL-2.0
/*
 * What the module has in place of hooks: ftrace calls us at the first
 * instruction of a few functions. Some we send on to our own instead.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/ftrace.h>
#include <linux/rcupdate.h>
#include <linux/sched/task_stack.h>

#include "kernel/kernel.h"

#if !defined(CONFIG_DYNAMIC_FTRACE_WITH_REGS) && !defined(CONFIG_DYNAMIC_FTRACE_WITH_ARGS)
#error "the module needs a kernel with CONFIG_DYNAMIC_FTRACE_WITH_REGS or _WITH_ARGS"
#endif

/**
 * struct attachment - one function of the kernel's
 * @target: its name
 * @handler: what runs at its first instruction
 * @replacement: where the handler may send it, or NULL if it only looks on
 * @serves: what stays as it is if we cannot attach, or NULL if the module is then of no use
 * @attached: whether @ops is registered
 * @ops: for ftrace
 */
struct attachment {
	const char *target;
	void (*handler)(const struct attachment *attachment, struct ftrace_regs *fregs);
	void *replacement;
	const char *serves;
	bool attached;
	struct ftrace_ops ops;
};

/* Only the stock function can tell whether a sample is from a KVM guest. */
static void at_chain(const struct attachment *attachment, struct ftrace_regs *fregs)
{
	if (!(current->flags & PF_VCPU) && ts_user_wanted(task_pt_regs(current)))
		ts_ftrace_redirect(fregs, (unsigned long)attachment->replacement);
}

#ifdef TRUESTACK_SAVES_STACKS
static void at_stack(const struct attachment *attachment, struct ftrace_regs *fregs)
{
	if (truestack_takes_user_stack())
		ts_ftrace_redirect(fregs, (unsigned long)attachment->replacement);
}
#endif

#ifdef TRUESTACK_TRIMS_SAMPLES
/* The record's room is reserved by now, so it ends with an unused word. */
static void at_output(const struct attachment *attachment, struct ftrace_regs *fregs)
{
	truestack_trim_sample(ts_ftrace_argument(fregs, 3), ts_ftrace_argument(fregs, 2));
}
#endif

#if defined(TRUESTACK_PADS_SAMPLES) && defined(TS_BPF_REUSES_CHAINS)
static void at_helper(const struct attachment *attachment, struct ftrace_regs *fregs)
{
	const struct bpf_perf_event_data_kern *ctx = ts_ftrace_argument(fregs, 0);

	truestack_unpad_sample(ctx->data);
}

static void at_overflow(const struct attachment *attachment, struct ftrace_regs *fregs)
{
	truestack_pad_sample(ts_ftrace_argument(fregs, 0), ts_ftrace_argument(fregs, 1));
}
#endif

/* Each needs those before it, which also outlast it. */
static struct attachment attachments[] = {
#ifdef TRUESTACK_TRIMS_SAMPLES
	{ "perf_output_sample", at_output },
#endif
#if defined(TRUESTACK_PADS_SAMPLES) && defined(TS_BPF_REUSES_CHAINS)
	{ "perf_event_output_forward", at_overflow },
	{ "perf_event_output_backward", at_overflow },
	{ "bpf_get_stack_pe", at_helper },
	{ "bpf_get_stackid_pe", at_helper },
#endif
	{ "perf_callchain_user", at_chain, TS_REPLACEMENT },
#if defined(TRUESTACK_SAVES_STACKS) && defined(CONFIG_USER_STACKTRACE_SUPPORT)
	{ "stack_trace_save_user", at_stack, truestack_save_user_stack, "userstacktrace" },
#endif
#if defined(TRUESTACK_SAVES_STACKS) && defined(CONFIG_UNWIND_USER)
	{ "unwind_user", at_stack, truestack_unwind_user, "deferred chains" },
#endif
};

static void notrace dispatch(unsigned long ip, unsigned long parent_ip,
			     struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	const struct attachment *attachment = container_of(ops, struct attachment, ops);

	attachment->handler(attachment, fregs);
}

static int __init attach_one(struct attachment *attachment)
{
	const char *target = attachment->target;
	struct ftrace_ops *ops = &attachment->ops;
	int err;

	ops->func = dispatch;
	ops->flags = FTRACE_OPS_FL_PERMANENT | TS_FTRACE_REGS | TS_FTRACE_NESTS;
	if (attachment->replacement)
		ops->flags |= FTRACE_OPS_FL_IPMODIFY;
	err = ftrace_set_filter(ops, (unsigned char *)target, strlen(target), true);
	if (err) {
		pr_err("ftrace cannot find %s in this kernel (error %d)\n", target, err);
		return err;
	}
	err = register_ftrace_function(ops);
	if (err == -EBUSY)
		pr_err("cannot attach: kernel.ftrace_enabled is 0, or a live patch or probe has redirected %s\n",
		       target);
	else if (err)
		pr_err("ftrace cannot attach to %s (error %d)\n", target, err);
	attachment->attached = !err;
	return err;
}

int __init ts_attach(void)
{
	struct attachment *attachment;
	int err;

	for (attachment = attachments; attachment < attachments + ARRAY_SIZE(attachments);
	     attachment++) {
		err = attach_one(attachment);
		if (err && !attachment->serves) {
			ts_detach();
			return err;
		}
		if (err)
			pr_warn("%s will keep the stock stacks\n", attachment->serves);
	}
	return 0;
}

void ts_detach(void)
{
	struct attachment *attachment = attachments + ARRAY_SIZE(attachments);

	while (attachment-- > attachments) {
		if (attachment->attached)
			unregister_ftrace_function(&attachment->ops);
		/* This frees the filter. Not every kernel exports ftrace_free_filter(). */
		if (attachment->ops.func)
			ftrace_set_filter(&attachment->ops, NULL, 0, true);
	}
	/* A walk never sleeps, but it may be preempted, or run in an NMI. */
	synchronize_rcu_tasks();
	synchronize_rcu();
}
