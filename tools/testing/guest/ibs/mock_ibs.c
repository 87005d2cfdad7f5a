// SPDX-License-Identifier: GPL-2.0
/*
 * QEMU has no IBS or PEBS. This module gives perf the registers that their drivers do: a copy of
 * the interrupt's, with the ip of some earlier instruction.
 */
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/perf_event.h>

static unsigned long ip;
module_param(ip, ulong, 0644);
MODULE_PARM_DESC(ip, "The ip to give each sample from user mode, or 0");

static bool exact;
module_param(exact, bool, 0644);
MODULE_PARM_DESC(exact, "Whether to set PERF_EFLAGS_EXACT, as PEBS does only at precise_ip 2");

static unsigned long changed;
module_param(changed, ulong, 0444);
MODULE_PARM_DESC(changed, "How many samples were changed");

/* The test runs one process. */
static struct pt_regs copy;

static int change_regs(struct kprobe *probe, struct pt_regs *call)
{
	struct pt_regs *sampled = (struct pt_regs *)call->di;

	if (!ip || !user_mode(sampled))
		return 0;
	copy = *sampled;
	copy.ip = ip;
	if (exact)
		copy.flags |= PERF_EFLAGS_EXACT;
	call->di = (unsigned long)&copy;
	changed++;
	return 0;
}

static struct kprobe probe = { .symbol_name = "get_perf_callchain", .pre_handler = change_regs };

static int __init mock_init(void)
{
	return register_kprobe(&probe);
}
module_init(mock_init);

static void __exit mock_exit(void)
{
	unregister_kprobe(&probe);
}
module_exit(mock_exit);

MODULE_DESCRIPTION("Registers for perf as IBS and PEBS give them");
MODULE_LICENSE("GPL");
