// SPDX-License-Identifier: GPL-2.0
#include "rig.h"

#define BASIC_FEATURES	(X86_FEATURE_APIC | X86_FEATURE_HYPERVISOR)

struct x86_hardware hw;

u64 read_msr(u32 number)
{
	return hw.no_counters ? 0 : MSR(number);
}

void write_msr(u32 number, u64 value)
{
	int width = hw.leaf_a[0] >> 16 & 0xff;

	NR_WRITES(number)++;
	if (number - MSR_IA32_PERFCTR0 < 8)
		value = (int32_t)value & GENMASK_ULL(width - 1, 0);
	if (number == MSR_CORE_PERF_GLOBAL_OVF_CTRL)
		MSR(MSR_CORE_PERF_GLOBAL_STATUS) &= ~value;
	MSR(number) = value;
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

void amd(int family, u32 features)
{
	hw = (struct x86_hardware){ X86_VENDOR_AMD, family, 0, BASIC_FEATURES | features };
}

void pentium4(bool threads, bool on_thread1)
{
	hw = (struct x86_hardware){
		X86_VENDOR_INTEL, 15, 6, BASIC_FEATURES, .threads = threads, .on_thread1 = on_thread1,
	};
	MSR(MSR_IA32_MISC_ENABLE) = MSR_IA32_MISC_ENABLE_EMON;
}
