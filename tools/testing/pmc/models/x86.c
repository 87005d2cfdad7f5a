// SPDX-License-Identifier: GPL-2.0
#include "rig.h"

#define BASIC_FEATURES	(X86_FEATURE_APIC | X86_FEATURE_HYPERVISOR)

struct x86_hardware hw;

u64 read_msr(u32 number)
{
	hw.accesses++;
	return hw.no_counters ? 0 : MSR(number);
}

u64 read_pmc(u32 index)
{
	bool fixed = index & BIT(30);
	u32 n = index & ~BIT(30);

	CHECK(n < 16);
	if (hw.x86_vendor == X86_VENDOR_AMD)
		return read_msr(boot_cpu_has(X86_FEATURE_PERFCTR_CORE) ? 0xc0010201 + 2 * n :
									 0xc0010004 + n);
	if ((hw.leaf_a[0] & 0xff) >= 6)
		return read_msr((fixed ? 0x1980 : 0x1900) + 4 * n);
	return read_msr((fixed ? 0x309 : 0xc1) + n);
}

void write_msr(u32 number, u64 value)
{
	int width = hw.leaf_a[0] >> 16 & 0xff;

	hw.accesses++;
	NR_WRITES(number)++;
	if (number - MSR_IA32_PERFCTR0 < 8)
		value = (int32_t)value & GENMASK_ULL(width - 1, 0);
	if (number == MSR_CORE_PERF_GLOBAL_OVF_CTRL)
		MSR(MSR_CORE_PERF_GLOBAL_STATUS) &= ~value;
	if (number == MSR_AMD64_PERF_CNTR_GLOBAL_STATUS_CLR)
		MSR(MSR_AMD64_PERF_CNTR_GLOBAL_STATUS) &= ~value;
	/* These bits are reserved, and setting one faults. */
	if (number == MSR_CORE_PERF_GLOBAL_CTRL || number == MSR_CORE_PERF_GLOBAL_OVF_CTRL)
		CHECK_EQ(value & GENMASK_ULL(54, 49), 0);
	MSR(number) = value;
}

void write_lvt(u32 value)
{
	hw.lvt = value;
	hw.global_ctrl_at_unmask = MSR(MSR_CORE_PERF_GLOBAL_CTRL);
	hw.pmc0_at_unmask = MSR(MSR_IA32_PERFCTR0);
}

void cpuid_count(u32 leaf, u32 subleaf, u32 *eax, u32 *ebx, u32 *ecx, u32 *edx)
{
	const u32 *result = leaf == 0xa ? hw.leaf_a : leaf == 0x1c ? hw.leaf_1c : hw.leaf_23[subleaf];

	*eax = result[0];
	*ebx = result[1];
	*ecx = result[2];
	*edx = result[3];
}

int branch_type(unsigned long from, unsigned long to, int abort)
{
	return hw.decoded_type;
}

int branch_type_fused(unsigned long from, unsigned long to, int abort, int *offset)
{
	*offset = hw.fused_length;
	return hw.decoded_type;
}

int common_branch_type(int type)
{
	return type;
}

static int probe_error;

bool pmc_takes_hardware(void)
{
	probe_error = pmc_arch_probe();
	return !probe_error;
}

int probe(void)
{
	static const struct attribute_group *no_groups[1];
	static const struct pmu stock = { .attr_groups = no_groups };

	return pmc_x86_takes_hardware(&stock, &hw.rdpmc) ? 0 : probe_error;
}

const struct x86_cpu_id *x86_match_cpu(const struct x86_cpu_id *ids)
{
	for (; ids->vfm; ids++)
		if (ids->vfm == VFM_MAKE(hw.x86_vendor, hw.x86, hw.model))
			return ids;
	return NULL;
}

/* CPUID lists all seven architectural events, and three fixed counters. */
void intel(u32 vfm, int version, int counters, int width)
{
	hw = (struct x86_hardware){
		X86_VENDOR_INTEL, vfm >> 8, vfm & 0xff, BASIC_FEATURES | X86_FEATURE_ARCH_PERFMON,
		{ version | counters << 8 | width << 16 | 7 << 24, 0, 0, 3 | width << 5 },
	};
}

void intel_v5(u32 vfm, int counters, u32 fixed)
{
	intel(vfm, 5, counters, 48);
	hw.features |= X86_FEATURE_PDCM;
	hw.leaf_a[2] = fixed;
	hw.leaf_a[3] |= BIT(15);
	MSR(MSR_IA32_PERF_CAPABILITIES) = fixed & BIT(3) ? BIT(15) : 0;
}

void hybrid(int type)
{
	hw.features |= X86_FEATURE_HYBRID_CPU;
	hw.cpuid_level = 0x1a;
	hw.leaf_1a = type << 24;
}

void leaf_23(u32 counters, u32 fixed, u32 features)
{
	hw.features |= X86_FEATURE_ARCH_PERFMON_EXT;
	hw.leaf_23[0][0] = 0xb;
	hw.leaf_23[0][1] = features;
	hw.leaf_23[1][0] = counters;
	hw.leaf_23[1][1] = fixed;
	hw.leaf_23[3][0] = 0xfff;
	MSR(MSR_IA32_PERF_CAPABILITIES) = fixed & BIT(3) ? BIT(15) : 0;
}

void with_pebs(void)
{
	hw.features |= X86_FEATURE_PEBS | X86_FEATURE_DTES64;
	MSR(MSR_IA32_PERF_CAPABILITIES) |= 0x44c0;
}

void amd(int family, u32 features)
{
	hw = (struct x86_hardware){ X86_VENDOR_AMD, family, 0, BASIC_FEATURES | features };
	hw.amd_counters = 6;
}

void pentium4(bool threads, bool on_thread1)
{
	hw = (struct x86_hardware){
		X86_VENDOR_INTEL, 15, 6, BASIC_FEATURES, .threads = threads, .on_thread1 = on_thread1,
	};
	MSR(MSR_IA32_MISC_ENABLE) = MSR_IA32_MISC_ENABLE_EMON;
}
