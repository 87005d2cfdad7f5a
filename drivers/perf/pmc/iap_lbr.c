// SPDX-License-Identifier: GPL-2.0
/* The IAP and IAF classes: Intel's architectural last branch records, of Alder Lake and later. */
#include <linux/bitfield.h>

#include "iap.h"

#define LEAF_LBR		0x1c
#define DEPTHS			GENMASK(PMC_MAX_BRANCHES / 8 - 1, 0)	/* 8, 16, ... */
#define HAS_LEVEL_FILTER	BIT(0)
#define HAS_KIND_FILTER		BIT(1)
#define HAS_MISPREDICT		BIT(0)
#define HAS_CYCLES		BIT(1)
#define HAS_TYPE		BIT(2)

/* The control register has a bit for each of enum x86_branch, in that order. */
#define CTL_KERNEL		BIT(1)
#define CTL_USER		BIT(2)

#define INFO_TYPE		GENMASK_ULL(59, 56)

/* Other values of that field are far branches, which only their instruction tells apart. */
static const u8 near_types[] = {
	PERF_BR_COND, PERF_BR_IND, PERF_BR_UNCOND, PERF_BR_IND_CALL, PERF_BR_CALL, PERF_BR_RET,
};

static struct pmc_recorder recorder __ro_after_init;
static u32 info_fields __ro_after_init;

static bool lbr_encode(u32 types, u64 levels, u64 *setting)
{
	*setting = ARCH_LBR_CTL_LBREN | FIELD_PREP(ARCH_LBR_CTL_FILTER, x86_branch_kinds(types)) |
		   (levels & PERF_SAMPLE_BRANCH_USER ? CTL_USER : 0) |
		   (levels & PERF_SAMPLE_BRANCH_KERNEL ? CTL_KERNEL : 0);
	return true;
}

/* Any write of the depth empties the records. */
static void lbr_clear(void)
{
	x86_write_msr(MSR_ARCH_LBR_DEPTH, recorder.depth);
}

static void lbr_start(u64 setting)
{
	x86_write_msr(MSR_ARCH_LBR_CTL, setting);
}

static void lbr_stop(void)
{
	x86_write_msr(MSR_ARCH_LBR_CTL, 0);
}

static void describe(struct perf_branch_entry *entry, u64 info)
{
	unsigned int type = FIELD_GET(INFO_TYPE, info);

	if (info_fields & HAS_MISPREDICT) {
		entry->mispred = !!(info & LBR_INFO_MISPRED);
		entry->predicted = !entry->mispred;
	}
	if (info_fields & HAS_CYCLES && info & LBR_INFO_CYC_CNT_VALID)
		entry->cycles = info & LBR_INFO_CYCLES;
	entry->in_tx = !!(info & LBR_INFO_IN_TX);
	entry->abort = !!(info & LBR_INFO_ABORT);
	if (info_fields & HAS_TYPE && type < ARRAY_SIZE(near_types))
		entry->type = near_types[type];
	else
		entry->type = common_branch_type(branch_type(entry->from, entry->to, entry->abort));
}

static unsigned int lbr_read(struct perf_branch_entry *entries)
{
	unsigned int n;

	for (n = 0; n < recorder.depth; n++) {
		entries[n].from = x86_read_msr(MSR_ARCH_LBR_FROM_0 + n);
		if (!entries[n].from)
			break;
		entries[n].to = x86_read_msr(MSR_ARCH_LBR_TO_0 + n);
		describe(&entries[n], x86_read_msr(MSR_ARCH_LBR_INFO_0 + n));
	}
	return n;
}

void iap_lbr_reset(void)
{
	lbr_stop();
	lbr_clear();
	x86_freeze_branches_on_interrupt();
}

/* Returns NULL without the records or their filters. A hypervisor may hide the registers. */
const struct pmc_recorder *__init iap_lbr_probe(void)
{
	const u32 both_filters = HAS_LEVEL_FILTER | HAS_KIND_FILTER;
	u32 depths, filters, unused;

	if (!boot_cpu_has(X86_FEATURE_ARCH_LBR))
		return NULL;
	cpuid(LEAF_LBR, &depths, &filters, &info_fields, &unused);
	recorder = (struct pmc_recorder){
		.depth	= 8 * fls(depths & DEPTHS),
		.encode	= lbr_encode,
		.clear	= lbr_clear,
		.start	= lbr_start,
		.stop	= lbr_stop,
		.read	= lbr_read,
	};
	if (!recorder.depth || (filters & both_filters) != both_filters ||
	    wrmsr_safe(MSR_ARCH_LBR_DEPTH, recorder.depth, 0))
		return NULL;
	return &recorder;
}
