// SPDX-License-Identifier: GPL-2.0
/* The K8 class: AMD's last branch records, version 2, of Zen 4 and later. */
#include <linux/bitfield.h>

#include "k8.h"

#define CPUID_DEPTH	GENMASK(9, 4)

/* Each bit of the select register suppresses something. */
#define SELECT_KERNEL	BIT(0)
#define SELECT_USER	BIT(1)
#define SELECT_ALL	GENMASK(8, 0)

static const u16 select_bits[X86_NR_BRANCHES] = {
	[X86_CONDITIONAL]	= BIT(2),
	[X86_CALL]		= BIT(3),
	[X86_INDIRECT_CALL]	= BIT(4),
	[X86_RETURN]		= BIT(5),
	[X86_INDIRECT_JUMP]	= BIT(6),
	[X86_JUMP]		= BIT(7),
	[X86_FAR]		= BIT(8),
};

#define FROM_MSR(n)	(MSR_AMD_SAMP_BR_FROM + 2 * (n))
#define TO_MSR(n)	(FROM_MSR(n) + 1)

#define FROM_MISPREDICT	BIT_ULL(63)
#define TO_STATE	GENMASK_ULL(63, 62)	/* retired, and speculative */
#define TO_RESERVED	BIT_ULL(61)		/* set in a record that is not to be trusted */

static const u8 speculation[] = {
	PERF_BR_SPEC_NA, PERF_BR_SPEC_WRONG_PATH, PERF_BR_NON_SPEC_CORRECT_PATH,
	PERF_BR_SPEC_CORRECT_PATH,
};

static struct pmc_recorder recorder __ro_after_init;

static bool lbr_encode(u32 types, u64 levels, u64 *setting)
{
	u64 wanted = (levels & PERF_SAMPLE_BRANCH_USER ? SELECT_USER : 0) |
		     (levels & PERF_SAMPLE_BRANCH_KERNEL ? SELECT_KERNEL : 0);

	pmc_for_each(kind, x86_branch_kinds(types))
		wanted |= select_bits[kind];
	*setting = SELECT_ALL & ~wanted;
	return true;
}

/* A record whose state is zero is empty, whatever its source says. */
static void lbr_clear(void)
{
	for (unsigned int n = 0; n < recorder.depth; n++)
		x86_write_msr(TO_MSR(n), 0);
}

static void lbr_start(u64 setting)
{
	x86_write_msr(MSR_AMD64_LBR_SELECT, setting);
	x86_write_msr(MSR_AMD_DBG_EXTN_CFG,
		      x86_read_msr(MSR_AMD_DBG_EXTN_CFG) | DBG_EXTN_CFG_LBRV2EN);
}

static void lbr_stop(void)
{
	x86_write_msr(MSR_AMD_DBG_EXTN_CFG,
		      x86_read_msr(MSR_AMD_DBG_EXTN_CFG) & ~DBG_EXTN_CFG_LBRV2EN);
}

static u64 address_in(u64 word)
{
	return sign_extend64(word, boot_cpu_data.x86_virt_bits - 1);
}

/* Where a branch is fused with the instruction before it, the record has that one's address. */
static unsigned int lbr_read(struct perf_branch_entry *entries)
{
	struct perf_branch_entry *entry = entries;

	for (unsigned int n = 0; n < recorder.depth; n++) {
		u64 from, to = x86_read_msr(TO_MSR(n));
		int offset, type;

		if (!(to & TO_STATE) || to & TO_RESERVED)
			continue;
		from = x86_read_msr(FROM_MSR(n));
		type = branch_type_fused(address_in(from), address_in(to), 0, &offset);
		entry->from = address_in(from) + (type ? offset : 0);
		entry->to = address_in(to);
		entry->type = common_branch_type(type);
		entry->mispred = !!(from & FROM_MISPREDICT);
		entry->predicted = !entry->mispred;
		entry->spec = speculation[FIELD_GET(TO_STATE, to)];
		entry++;
	}
	return entry - entries;
}

void k8_lbr_reset(void)
{
	lbr_stop();
	if (cpu_feature_enabled(X86_FEATURE_AMD_LBR_PMC_FREEZE))
		x86_freeze_branches_on_interrupt();
}

const struct pmc_recorder *__init k8_lbr_probe(void)
{
	unsigned int depth;

	if (!boot_cpu_has(X86_FEATURE_AMD_LBR_V2))
		return NULL;
	depth = FIELD_GET(CPUID_DEPTH, cpuid_ebx(EXT_PERFMON_DEBUG_FEATURES));
	recorder = (struct pmc_recorder){
		.depth	= depth,
		.encode	= lbr_encode,
		.clear	= lbr_clear,
		.start	= lbr_start,
		.stop	= lbr_stop,
		.read	= lbr_read,
	};
	return depth && depth <= PMC_MAX_BRANCHES ? &recorder : NULL;
}
