/* SPDX-License-Identifier: GPL-2.0 */
/* An x86 CPU's identity, its MSRs as plain storage, and its NMI. */
#ifndef MODEL_X86_H
#define MODEL_X86_H

#define VFM_MAKE(vendor, family, model)	((vendor) << 16 | (family) << 8 | (model))
#define _BITUL(n)			BIT(n)

#include "stock_x86_headers.inc"

enum { X86_VENDOR_INTEL, X86_VENDOR_AMD, X86_VENDOR_CENTAUR };

enum {
	X86_FEATURE_APIC = BIT(0),
	X86_FEATURE_ARCH_PERFMON = BIT(1),
	X86_FEATURE_HYPERVISOR = BIT(2),
	X86_FEATURE_PERFCTR_CORE = BIT(3),
	X86_FEATURE_PERFMON_V2 = BIT(4),
	X86_FEATURE_SVM = BIT(5),
	X86_FEATURE_TSC = BIT(6),
	X86_FEATURE_TSX_FORCE_ABORT = BIT(7),
	X86_FEATURE_VMX = BIT(8),
	X86_FEATURE_ZEN1 = BIT(9),
	X86_FEATURE_ZEN4 = BIT(10),
	X86_FEATURE_HYBRID_CPU = BIT(12),
	X86_FEATURE_PDCM = BIT(13),
	X86_FEATURE_RTM_ALWAYS_ABORT = BIT(14),
	X86_FEATURE_PEBS = BIT(15),
	X86_FEATURE_DTES64 = BIT(16),
	X86_FEATURE_ARCH_LBR = BIT(17),
	X86_FEATURE_AMD_LBR_V2 = BIT(18),
};

/* compat_x86.h tests for it. */
#define X86_FEATURE_ARCH_PERFMON_EXT	BIT(11)

#define MSR_RANGE	0x2000
#define NR_MSRS		(3 * MSR_RANGE)

struct x86_hardware {
	int x86_vendor, x86, model;
	u32 features;
	u32 leaf_a[4];
	int cpuid_level, x86_virt_bits;
	int decoded_type, fused_length;	/* what the stock decoder says of any branch */
	u32 leaf_1a, leaf_1c[4], leaf_23[4][4], amd_counters;
	int rdpmc;
	unsigned long cr4;
	unsigned int accesses;		/* of any MSR or counter */
	bool no_counters;		/* every MSR reads as zero */
	bool threads, on_thread1;
	bool kvm, kdump, privileged;
	u64 jiffies, tsc;
	u32 lvt;
	u64 global_ctrl_at_unmask, pmc0_at_unmask;
	u64 msr[NR_MSRS];		/* see MSR() */
	unsigned int writes[NR_MSRS];
	bool ibs;
	struct { struct debug_store { u64 word[512]; } cpu_debug_store; } entry_area;
	int (*nmi)(unsigned int type, struct pt_regs *regs);
};

extern struct x86_hardware hw;

/* AMD's two ranges, from 0xc0000000 and 0xc0010000, follow the first. */
#define MSR_SLOT(number) \
	((number) % MSR_RANGE + (((number) >> 31) + ((number) >> 16 & 1)) * MSR_RANGE)
#define MSR(number)		hw.msr[MSR_SLOT((u32)(number))]
#define NR_WRITES(number)	hw.writes[MSR_SLOT((u32)(number))]

/*
 * Describe a CPU, which a test can then alter before it calls probe(). It has
 * no TSC and runs under a hypervisor, so that its core PMU is the last to be registered.
 */
void intel(u32 vfm, int version, int counters, int width);
void amd(int family, u32 features);
void pentium4(bool threads, bool on_thread1);

/* The same for version 5, with PERF_METRICS if @fixed, a bit for each counter, has the slots. */
void intel_v5(u32 vfm, int counters, u32 fixed);

/* Make it a hybrid's CPU, of the type 0x40 (big) or 0x20 (small). */
void hybrid(int type);

/* Give it leaf 0x23, with every architectural event. */
void leaf_23(u32 counters, u32 fixed, u32 features);

/* Give it adaptive PEBS. */
void with_pebs(void);

/* What the stock driver's start-up does. Returns pmc_arch_probe()'s result. */
int probe(void);

static inline void boot(void)
{
	if (probe())
		abort();
}

static inline int nmi(void)
{
	return hw.nmi(0, &(struct pt_regs){});
}

void cpuid_count(u32 leaf, u32 subleaf, u32 *eax, u32 *ebx, u32 *ecx, u32 *edx);
void write_lvt(u32 value);
u64 read_msr(u32 number);
u64 read_pmc(u32 index);
void write_msr(u32 number, u64 value);

#define rdmsrl(number, value)		((value) = read_msr(number))
#define rdpmcl(index, value)		((value) = read_pmc(index))
#define cr4_read_shadow()		hw.cr4
#define X86_CR4_PCE			BIT(8)
#define wrmsrl(number, value)		write_msr(number, value)
#define rdmsr_safe(number, low, high)	(*(low) = read_msr(number), *(high) = 0, 0)
#define wrmsr_safe(number, low, high)	(write_msr(number, (u64)(high) << 32 | (low)), 0)
#define rdtsc_ordered()			hw.tsc
#define cpuid(leaf, ...)		cpuid_count(leaf, 0, __VA_ARGS__)
#define cpuid_eax(leaf)			((leaf) == 0x1a ? hw.leaf_1a : 0)
#define cpuid_ebx(leaf)			((leaf) == 0x80000022 ? hw.amd_counters : 0)

#define boot_cpu_data			hw
#define boot_cpu_has(feature)		(!!(hw.features & (feature)))
#define cpu_feature_enabled(feature)	boot_cpu_has(feature)
#define cpu_smt_possible()		hw.threads
#define topology_is_primary_thread(...)	(!hw.on_thread1)
#define is_kdump_kernel()		hw.kdump
#define CONFIG_CPU_SUP_INTEL		1
#define get_cpu_entry_area(...)		(&hw.entry_area)
#define get_ibs_caps()			hw.ibs
#define forward_event_to_ibs(event)	((event)->attr.type = PERF_TYPE_MAX, -ENOENT)
#define __KERNEL_CS			0x10
#define __KERNEL_DS			0x18
#define __USER_DS			0x2b
#define __USER_CS			0x33
#define CONFIG_KVM			hw.kvm
#define perf_allow_cpu(...)		(hw.privileged ? 0 : -EACCES)

bool pmc_takes_hardware(void);
bool pmc_x86_takes_hardware(const struct pmu *stock, int *rdpmc);
void pmc_x86_admits_reader(void);
bool pmc_x86_has_pebs(void);
struct perf_guest_switch_msr *pmc_x86_guest_msrs(int *nr);
void pmc_x86_update_userpage(struct perf_event *event, struct perf_event_mmap_page *page);

struct x86_cpu_id {
	u32 vfm;
	const void *driver_data;
};

#define X86_MATCH_VFM(vfm, data)	{ vfm, data }
const struct x86_cpu_id *x86_match_cpu(const struct x86_cpu_id *ids);

#define APIC_DM_NMI			0x400
#define APIC_LVT_MASKED			BIT(16)
#define APIC_LVTPC			0x340
#define apic_write(reg, value)		((reg) == APIC_LVTPC ? write_lvt(value) : abort())
#define register_nmi_handler(type, handler, ...) (hw.nmi = (handler), 0)
#define unregister_nmi_handler(...)	(hw.nmi = NULL)
#define inc_irq_stat(...)		((void)0)

#define get_jiffies_64()		hw.jiffies
#define msecs_to_jiffies(ms)		(ms)
#define time_before64(a, b)		((a) < (b))
#define MSEC_PER_SEC			1000
#define KILO				1000UL
#define MEGA				1000000UL
#define BITS_PER_BYTE			8
#define mul_u64_u32_div(a, b, divisor)	((u64)((__uint128_t)(a) * (b) / (divisor)))
#define hweight8(byte)			hweight64((u8)(byte))

#define NOKPROBE_SYMBOL(...)
#define pr_warn(...)			abort()

#endif
