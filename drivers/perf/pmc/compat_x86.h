/* SPDX-License-Identifier: GPL-2.0 */
/* Intel's models and registers, where the kernel's headers are older than they are, or silent. */
#ifndef PMC_COMPAT_X86_H
#define PMC_COMPAT_X86_H

#include <linux/perf_event.h>
#include <asm/cpu_device_id.h>
#include <asm/msr.h>
#include <asm/perf_event.h>

/* A row for x86_match_cpu() */
#ifdef INTEL_ARROWLAKE_U
#define PMC_INTEL(model, data)		X86_MATCH_VFM(INTEL_##model, data)
#else
#define PMC_INTEL(model, data)		X86_MATCH_INTEL_FAM6_MODEL(model, data)
#define INTEL_FAM6_ARROWLAKE_U		0xB5
#ifndef INTEL_FAM6_ATOM_CRESTMONT
#define INTEL_FAM6_ATOM_CRESTMONT	0xB6
#define INTEL_FAM6_ATOM_CRESTMONT_X	0xAF
#define INTEL_FAM6_ATOM_GRACEMONT	0xBE
#endif
#endif

#ifndef X86_FEATURE_ARCH_PERFMON_EXT
#define X86_FEATURE_ARCH_PERFMON_EXT	(CPUID_7_1_EAX * 32 + 8)
#endif

#ifndef INTEL_FIXED_BITS_STRIDE
#define INTEL_FIXED_BITS_STRIDE		4
#define INTEL_FIXED_0_KERNEL		BIT_ULL(0)
#define INTEL_FIXED_0_USER		BIT_ULL(1)
#define INTEL_FIXED_0_ANYTHREAD		BIT_ULL(2)
#define INTEL_FIXED_0_ENABLE_PMI	BIT_ULL(3)
#endif

/* The stock driver's decoder of branches, which is declared only in its private header */
int branch_type_fused(unsigned long from, unsigned long to, int abort, int *offset);
int branch_type(unsigned long from, unsigned long to, int abort);
int common_branch_type(int type);

#ifndef X86_FEATURE_AMD_LBR_PMC_FREEZE
#define X86_FEATURE_AMD_LBR_PMC_FREEZE	X86_FEATURE_AMD_LBR_V2
#endif

#ifndef PERF_MEM_LVLNUM_MSC
#define PERF_MEM_LVLNUM_L2_MHB		0x05
#define PERF_MEM_LVLNUM_MSC		0x06
#endif

#ifndef MSR_IA32_PMC_V6_STEP
#define MSR_IA32_PMC_V6_STEP		4
#define MSR_IA32_PMC_V6_GP0_CTR		0x1900
#define MSR_IA32_PMC_V6_GP0_CFG_A	0x1901
#define MSR_IA32_PMC_V6_FX0_CTR		0x1980
#define ARCH_PERFMON_EVENTSEL_EQ	BIT_ULL(36)
#define ARCH_PERFMON_EVENTSEL_UMASK2	GENMASK_ULL(47, 40)
#endif

#endif
