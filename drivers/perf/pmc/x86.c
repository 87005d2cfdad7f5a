// SPDX-License-Identifier: GPL-2.0
/* What the x86 classes share: choosing among them, the NMI, and who else uses the counters. */
#define pr_fmt(fmt) "pmc: " fmt

#include <linux/cpu.h>
#include <linux/crash_dump.h>
#include <linux/kprobes.h>
#include <linux/percpu.h>
#include <linux/pmc.h>

#include <asm/nmi.h>
#include <asm/tlbflush.h>

#include "x86.h"

static DEFINE_PER_CPU(struct pmc_pmu *, core_pmu);
static int (*core_handler)(struct pmc_pmu *pmu, struct pt_regs *regs) __ro_after_init;

/* The stock driver keeps RDPMC's switch in sysfs, and sets CR4.PCE for those who map an event. */
static const struct pmu *stock_pmu __ro_after_init;
static const int *rdpmc_setting __ro_after_init;

/* The bits of an event select register that make it count and interrupt as @attr asks. */
u64 x86_evtsel_bits(const struct perf_event_attr *attr)
{
	return (attr->exclude_user ? 0 : ARCH_PERFMON_EVENTSEL_USR) |
	       (attr->exclude_kernel ? 0 : ARCH_PERFMON_EVENTSEL_OS) |
	       ARCH_PERFMON_EVENTSEL_INT | ARCH_PERFMON_EVENTSEL_ENABLE;
}

/* The kinds of branch, a bit each, among which those of perf's @types are found. */
unsigned int x86_branch_kinds(u32 types)
{
	static const u32 types_in[X86_NR_BRANCHES] = {
		[X86_CONDITIONAL]	= PMC_BRANCH(COND),
		[X86_JUMP]		= PMC_BRANCH(UNCOND),
		[X86_INDIRECT_JUMP]	= PMC_BRANCH(IND),
		[X86_CALL]		= PMC_BRANCH(CALL),
		[X86_INDIRECT_CALL]	= PMC_BRANCH(IND_CALL),
		[X86_RETURN]		= PMC_BRANCH(RET),
		[X86_FAR]		= PMC_BRANCH(SYSCALL) | PMC_BRANCH(SYSRET) |
					  PMC_BRANCH(IRQ) | PMC_BRANCH(ERET),
	};
	unsigned int kinds = 0;

	for (int kind = 0; kind < X86_NR_BRANCHES; kind++)
		if (types & types_in[kind])
			kinds |= BIT(kind);
	return kinds;
}

/* The interrupt's own branches then do not push out the sample's. */
void x86_freeze_branches_on_interrupt(void)
{
	x86_write_msr(MSR_IA32_DEBUGCTLMSR,
		      x86_read_msr(MSR_IA32_DEBUGCTLMSR) | DEBUGCTLMSR_FREEZE_LBRS_ON_PMI);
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

/* Each class of core counters ends its reset with this. */
void x86_connect_interrupt(struct pmc_cpu *cpu)
{
	this_cpu_write(core_pmu, cpu->pmu);
	x86_unmask_interrupt();
}

void x86_offer_rdpmc(struct perf_event *event)
{
	if (READ_ONCE(*rdpmc_setting))
		event->hw.flags |= PERF_EVENT_FLAG_USER_READ_CNT;
}

/* The stock code is about to let a process use RDPMC. */
void pmc_x86_admits_reader(void)
{
	pmc_erase_idle();
}

/* Events have come or gone, perhaps under a process that can use it already. */
void x86_admit_user(void)
{
	if (cr4_read_shadow() & X86_CR4_PCE)
		pmc_erase_idle();
}

unsigned int x86_user_index(unsigned int counter)
{
	return counter + 1;
}

/* The stock driver has filled in the mapped page of some PMU's event, but for the width. */
void pmc_x86_update_userpage(struct perf_event *event, struct perf_event_mmap_page *page)
{
	unsigned int counter = max(event->hw.idx, 0);

	if (pmc_owns(event) && page->cap_user_rdpmc)
		page->pmc_width = pmc_counter_shape(to_pmc_pmu(event->pmu), counter)->width;
}

static int x86_nmi(unsigned int type, struct pt_regs *regs)
{
	struct pmc_pmu *pmu = this_cpu_read(core_pmu);
	int handled = pmu ? core_handler(pmu, regs) : 0;

	if (handled)
		pmc_inc_perf_irq_stat();
	return handled;
}
NOKPROBE_SYMBOL(x86_nmi);

static void __init borrow_rdpmc(struct pmc_pmu *pmu)
{
	pmu->pmu.event_mapped = stock_pmu->event_mapped;
	pmu->pmu.event_unmapped = stock_pmu->event_unmapped;
	for (const struct attribute_group **group = stock_pmu->attr_groups; *group; group++)
		if (!(*group)->name)
			pmu->files = *group;
}

/**
 * x86_register_core() - register the PMU of the CPUs' own counters, or of one core type's
 * @pmu: the PMU
 * @handler: pmc_handle_overflow(), or a wrapper of it; called for every local NMI.
 *	It is the same for all core types
 *
 * Return: 0 or an errno.
 */
int __init x86_register_core(struct pmc_pmu *pmu,
			     int (*handler)(struct pmc_pmu *, struct pt_regs *))
{
	int err;

	core_handler = handler;
	borrow_rdpmc(pmu);
	err = pmc_register(pmu);
	if (err && this_cpu_read(core_pmu) == pmu)
		this_cpu_write(core_pmu, NULL);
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

/* For a PMU that the machine can do without. */
void __init x86_report(const char *what, int err)
{
	if (err && err != -ENODEV)
		pr_warn("cannot register the %s: %pe\n", what, ERR_PTR(err));
}

int __init pmc_arch_probe(void)
{
	int err = register_nmi_handler(NMI_LOCAL, x86_nmi, 0, "PMI");

	if (err)
		return err;
	err = probe_core();
	if (err) {
		unregister_nmi_handler(NMI_LOCAL, "PMI");
		return err;
	}
	x86_report("timestamp counter", tsc_probe());
	x86_report("uncore", ucp_probe());
	return 0;
}

/**
 * pmc_x86_takes_hardware() - pmc_takes_hardware(), for the stock driver of the core counters
 * @stock: its PMU, which lends us the means to let user space read counters
 * @rdpmc: the value of its rdpmc file; set to the default if we take the hardware
 *
 * Return: true if the stock driver must stand down.
 */
bool __init pmc_x86_takes_hardware(const struct pmu *stock, int *rdpmc)
{
	stock_pmu = stock;
	rdpmc_setting = rdpmc;
	if (!pmc_takes_hardware())
		return false;
	*rdpmc = 1;
	return true;
}
