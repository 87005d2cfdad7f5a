// SPDX-License-Identifier: GPL-2.0
/*
 * What the module has in place of hooks: ftrace calls us at the first instruction of
 * a few functions. A handler cannot sleep. So where there is work to do, it sends the
 * call on to a function of ours, which makes the same call again and then does the work.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/ftrace.h>
#include <linux/kallsyms.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/rcupdate.h>
#include <linux/sched/task_stack.h>
#include <linux/srcu.h>
#include <linux/static_call.h>

#include "kernel/kernel.h"
#include "kernel/subject.h"

#if !defined(CONFIG_DYNAMIC_FTRACE_WITH_REGS) && !defined(CONFIG_DYNAMIC_FTRACE_WITH_ARGS)
#error "the module needs a kernel with CONFIG_DYNAMIC_FTRACE_WITH_REGS or _WITH_ARGS"
#endif

/**
 * struct attachment - one function of the kernel's
 * @target: its name
 * @handler: what runs at its first instruction
 * @replacement: where the handler may send it, or NULL if it only looks on
 * @serves: what stays as it is if we cannot attach, or NULL if the module is then of no use
 * @learn: optional. It is told where the function is.
 * @attached: whether @ops is registered
 * @ops: for ftrace
 * @probe: in its place, for a function that ftrace does not know
 */
struct attachment {
	const char *target;
	void (*handler)(const struct attachment *attachment, struct ftrace_regs *fregs);
	void *replacement;
	const char *serves;
	void (*learn)(void *function);
	bool attached;
	struct ftrace_ops ops;
	struct kprobe probe;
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

/* Held by our functions that may sleep. */
DEFINE_STATIC_SRCU(sleepers);

/* No function that we wrap has more arguments. */
typedef long wrapped_t(long a, long b, long c, long d, long e);

static long not_found(long a, long b, long c, long d, long e)
{
	return -ENOENT;
}

/*
 * Define ts_around_NAME(), which does @before and @after around the kernel's function,
 * and at_NAME(), which sends a call there if it @matters. A static call is a direct one
 * where an indirect call would need a landing pad that the function lacks.
 */
#define AROUND(name, matters, before, after)						\
DEFINE_STATIC_CALL(ts_##name, not_found);						\
wrapped_t ts_around_##name;								\
											\
long __nocfi ts_around_##name(long arg, long b, long c, long d, long e)			\
{											\
	int index = srcu_read_lock(&sleepers);						\
	long result;									\
											\
	before;										\
	result = static_call(ts_##name)(arg, b, c, d, e);				\
	after;										\
	srcu_read_unlock(&sleepers, index);						\
	return result;									\
}											\
											\
static void learn_##name(void *function)						\
{											\
	static_call_update(ts_##name, (wrapped_t *)function);				\
}											\
											\
static void at_##name(const struct attachment *attachment, struct ftrace_regs *fregs)	\
{											\
	void *arg __maybe_unused = ts_ftrace_argument(fregs, 0);			\
											\
	if (matters)									\
		ts_ftrace_redirect(fregs, (unsigned long)attachment->replacement);	\
}

#define NOTHING	((void)0)
#define WRAP(target, name) \
	{ target, at_##name, TS_ENTRANCE(ts_around_##name), .learn = learn_##name }

static bool fork_matters(struct task_struct *child)
{
	return ts_fork_matters(child) || ts_is_subject(current->mm);
}

AROUND(exit, ts_exit_matters(arg) || ts_is_subject(arg), truestack_exit_mmap((void *)arg), NOTHING)
AROUND(mmap, ts_mmap_matters(arg), NOTHING, truestack_mmap((void *)arg))
AROUND(fork, fork_matters(arg), truestack_fork((void *)arg), NOTHING)
AROUND(mremap, ts_is_following(), NOTHING, truestack_mremap(result))
#if defined(TS_COMPAT_MREMAP) && defined(CONFIG_COMPAT)
AROUND(compat_mremap, ts_is_following(), NOTHING, truestack_mremap(result))
#endif
AROUND(buffers, true, NOTHING, (int)result ?: (truestack_consumer_added(), 0))

#ifdef ts_thread_pointer
void __nocfi ts_perf_event_mmap(struct vm_area_struct *vma)
{
	static_call(ts_mmap)((long)vma, 0, 0, 0, 0);
}
#endif

static void at_put_buffers(const struct attachment *attachment, struct ftrace_regs *fregs)
{
	truestack_consumer_removed();
}

static void at_remote(const struct attachment *attachment, struct ftrace_regs *fregs)
{
	truestack_access(ts_ftrace_argument(fregs, 0), (long)ts_ftrace_argument(fregs, 1),
			 (long)ts_ftrace_argument(fregs, 4));
}

static void at_ptrace(const struct attachment *attachment, struct ftrace_regs *fregs)
{
	const struct task_struct *task = ts_ftrace_argument(fregs, 0);

	truestack_access(READ_ONCE(task->mm), (long)ts_ftrace_argument(fregs, 1),
			 (long)ts_ftrace_argument(fregs, 4));
}

/* Each needs those before it, which also outlast it. */
static struct attachment attachments[] = {
	WRAP("exit_mmap", exit),
	WRAP("perf_event_mmap", mmap),
	WRAP("wake_up_new_task", fork),
	WRAP(TS_MREMAP, mremap),
#if defined(TS_COMPAT_MREMAP) && defined(CONFIG_COMPAT)
	WRAP(TS_COMPAT_MREMAP, compat_mremap),
#endif
	{ "access_remote_vm", at_remote },
	{ "ptrace_access_vm", at_ptrace },
	{ "put_callchain_buffers", at_put_buffers },
	WRAP("get_callchain_buffers", buffers),
#ifdef TRUESTACK_TRIMS_SAMPLES
	{ "perf_output_sample", at_output },
#endif
#if defined(TRUESTACK_PADS_SAMPLES) && defined(TS_BPF_REUSES_CHAINS)
	{ "perf_event_output_forward", at_overflow },
	{ "perf_event_output_backward", at_overflow },
	{ "bpf_get_stack_pe", at_helper },
	{ "bpf_get_stackid_pe", at_helper },
#endif
	{ "perf_callchain_user", at_chain, TS_ENTRANCE(ts_user_chain) },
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

	if (!attachment->learn || !within_module(parent_ip, THIS_MODULE))
		attachment->handler(attachment, fregs);
}

/* Return: the address of a function, or NULL. A kprobe may lie a few instructions into it. */
static void * __init find_function(const char *name)
{
	struct kprobe probe = { .symbol_name = name, .flags = KPROBE_FLAG_DISABLED };
	static char text[KSYM_SYMBOL_LEN] __initdata;
	unsigned long offset;
	char *plus;

	if (register_kprobe(&probe))
		return NULL;
	unregister_kprobe(&probe);
	sprint_symbol(text, (unsigned long)probe.addr);
	plus = strchr(text, '+');
	return plus && sscanf(plus, "+%lx/", &offset) == 1 ? (void *)probe.addr - offset : NULL;
}

static int at_probe(struct kprobe *probe, struct pt_regs *regs)
{
	unsigned long pc = instruction_pointer(regs);

	dispatch(pc, ts_caller_at_entry(regs), &container_of(probe, struct attachment, probe)->ops,
		 (struct ftrace_regs *)regs);
	return instruction_pointer(regs) != pc;
}

/* A probe that has this is not turned into a jump, which would ignore a change of pc. */
static void after_probe(struct kprobe *probe, struct pt_regs *regs, unsigned long flags)
{
}

/* Older kernels hide perf's core from ftrace. */
static int __init attach_probe(struct attachment *attachment, void *function)
{
	attachment->probe = (struct kprobe){
		.addr = function, .pre_handler = at_probe, .post_handler = after_probe
	};
	if (function && TS_PROBES_CAN_REDIRECT && !register_kprobe(&attachment->probe))
		return 0;
	attachment->probe.addr = NULL;
	return -EINVAL;
}

/*
 * Short of memory, ftrace_set_filter() can succeed and leave the filter empty,
 * which stands for every function. All empty filters are one object.
 */
static int __init set_filter(struct ftrace_ops *ops, const char *target)
{
	const struct ftrace_hash *empty;
	int err = ftrace_set_filter(ops, NULL, 0, true);

	if (err)
		return err;
	empty = rcu_access_pointer(ops->func_hash->filter_hash);
	err = ftrace_set_filter(ops, (unsigned char *)target, strlen(target), true);
	return !err && rcu_access_pointer(ops->func_hash->filter_hash) == empty ? -ENOMEM : err;
}

static int __init attach_one(struct attachment *attachment)
{
	const char *target = attachment->target;
	struct ftrace_ops *ops = &attachment->ops;
	void *function = NULL;
	int err;

	if (attachment->learn) {
		function = find_function(target);
		if (!function) {
			pr_err("kprobes cannot find %s in this kernel\n", target);
			return -ENOENT;
		}
		attachment->learn(function);
	}
	ops->func = dispatch;
	ops->flags = FTRACE_OPS_FL_PERMANENT | TS_FTRACE_REGS | TS_FTRACE_NESTS;
	if (attachment->replacement)
		ops->flags |= FTRACE_OPS_FL_IPMODIFY;
	err = set_filter(ops, target);
	if (err && !attach_probe(attachment, function))
		return 0;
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

static void detach_from(struct attachment *first)
{
	struct attachment *attachment = attachments + ARRAY_SIZE(attachments);

	while (attachment-- > first) {
		if (attachment->attached)
			unregister_ftrace_function(&attachment->ops);
		if (attachment->probe.addr)
			unregister_kprobe(&attachment->probe);
		/* This frees the filter. Not every kernel exports ftrace_free_filter(). */
		if (attachment->ops.func)
			ftrace_set_filter(&attachment->ops, NULL, 0, true);
		attachment->attached = false;
		attachment->probe.addr = NULL;
		attachment->ops.func = NULL;
	}
	/*
	 * A walk never sleeps, but it may be preempted, or run in an NMI. A function that
	 * does sleep may be preempted before it has taken its lock, and after it has let go.
	 */
	synchronize_rcu_tasks();
	synchronize_srcu(&sleepers);
	synchronize_rcu_tasks();
	synchronize_rcu();
}

/* Detach from all but the exit of address spaces. */
void ts_detach_most(void)
{
	detach_from(attachments + 1);
}

void ts_detach(void)
{
	detach_from(attachments);
}
