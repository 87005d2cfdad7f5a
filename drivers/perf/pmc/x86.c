// SPDX-License-Identifier: GPL-2.0
/* What the x86 classes share: choosing among them, the NMI, and who else uses the counters. */
#define pr_fmt(fmt) "pmc: " fmt

#include <linux/cpu.h>
#include <linux/crash_dump.h>
#include <linux/kprobes.h>

#include <asm/nmi.h>

#include "x86.h"

static struct pmc_pmu *core_pmu __ro_after_init;
static int (*core_handler)(struct pmc_pmu *pmu, struct pt_regs *regs) __ro_after_init;

/* The bits of an event select register that make it count and interrupt as @attr asks. */
u64 x86_evtsel_bits(const struct perf_event_attr *attr)
{
	return (attr->exclude_user ? 0 : ARCH_PERFMON_EVENTSEL_USR) |
	       (attr->exclude_kernel ? 0 : ARCH_PERFMON_EVENTSEL_OS) |
	       ARCH_PERFMON_EVENTSEL_INT | ARCH_PERFMON_EVENTSEL_ENABLE;
}

/*
 * Our counters run on through a KVM guest, so exclude_guest holds only where
 * there can be none. -EINVAL is the errno on which perf retries without it.
 */
int x86_check_guest_filter(const struct perf_event_attr *attr)
{
	bool hosts_guests = IS_ENABLED(CONFIG_KVM) &&
			    (boot_cpu_has(X86_FEATURE_VMX) || boot_cpu_has(X86_FEATURE_SVM));

	return attr->exclude_guest && hosts_guests ? -EINVAL : 0;
}

/* An event that sees the sibling thread's work needs the right to watch a whole CPU. */
int x86_check_sibling_access(const struct perf_event_attr *attr)
{
	return pmc_perf_allow_cpu(attr);
}

/*
 * A counter that is enabled as its CPU comes up is the firmware's, except in a
 * crash kernel, where the kernel before us left it so.
 */
bool x86_firmware_owns(u32 control_msr, u64 enable)
{
	return x86_read_msr(control_msr) & enable && !is_kdump_kernel();
}

/* A hypervisor may offer a CPU model without its counters: these then fault, or read as zero. */
bool __init x86_counter_exists(u32 control_msr, u64 enable, u32 counter_msr)
{
	const u32 pattern = 0x5a5a;
	u32 low, high;

	if (rdmsr_safe(control_msr, &low, &high))
		return false;
	if (low & enable)
		return true;
	return !wrmsr_safe(counter_msr, pattern, 0) && !rdmsr_safe(counter_msr, &low, &high) &&
	       low == pattern;
}

void x86_online(struct pmc_cpu *cpu)
{
	x86_unmask_interrupt();
}

/* Leave nothing enabled that would pass for the firmware's when the CPU returns. */
void x86_offline(struct pmc_cpu *cpu)
{
	cpu->pmu->class->reset(cpu);
	apic_write(APIC_LVTPC, APIC_DM_NMI | APIC_LVT_MASKED);
}

static int x86_nmi(unsigned int type, struct pt_regs *regs)
{
	int handled = core_handler(core_pmu, regs);

	if (handled)
		pmc_inc_perf_irq_stat();
	return handled;
}
NOKPROBE_SYMBOL(x86_nmi);

/**
 * x86_register_core() - register the PMU of the CPU's own counters
 * @pmu: the PMU
 * @handler: pmc_handle_overflow(), or a wrapper of it; called for every local NMI
 *
 * Return: 0 or an errno.
 */
int __init x86_register_core(struct pmc_pmu *pmu,
			     int (*handler)(struct pmc_pmu *, struct pt_regs *))
{
	int err;

	core_pmu = pmu;
	core_handler = handler;
	err = register_nmi_handler(NMI_LOCAL, x86_nmi, 0, "PMI");
	if (err)
		return err;

	err = pmc_register(pmu);
	if (err)
		unregister_nmi_handler(NMI_LOCAL, "PMI");
	return err;
}

static int __init probe_core(void)
{
	if (!boot_cpu_has(X86_FEATURE_APIC))
		return -ENODEV;

	switch (boot_cpu_data.x86_vendor) {
	case X86_VENDOR_AMD:
		return k8_probe();
	case X86_VENDOR_INTEL:
		return boot_cpu_has(X86_FEATURE_ARCH_PERFMON) ? iap_probe() : p4_probe();
	default:
		return -ENODEV;
	}
}

static void __init report(const char *what, int err)
{
	if (err && err != -ENODEV)
		pr_warn("cannot register the %s: %pe\n", what, ERR_PTR(err));
}

int __init pmc_arch_probe(void)
{
	int err = probe_core();

	if (err)
		return err;
	report("timestamp counter", tsc_probe());
	report("uncore", ucp_probe());
	return 0;
}
