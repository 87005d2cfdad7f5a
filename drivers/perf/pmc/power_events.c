// SPDX-License-Identifier: GPL-2.0
/* The processors of the POWER class, and their events. Perf has the full lists. */
#include <asm/cputable.h>
#include <asm/reg.h>

#include "power.h"

#define PVR_P9_CUMULUS	BIT(13)

struct power_model power_model __ro_after_init;

const struct pmc_format power_formats[] = {
	{ "pmcxsel", EVENT_PMCSEL },
	{ "mark", EVENT_MARK },
	{ "unit", EVENT_UNIT },
	{ "pmc", EVENT_PMC },
	{ "sample_mode", EVENT_SAMPLE },
	{ "thresh_sel", EVENT_THRESH_SEL },
	{ "thresh_stop", EVENT_THRESH_STOP },
	{ "thresh_start", EVENT_THRESH_START },
	{}
};

static const struct pmc_format p8_formats[] = {
	{ "event", GENMASK_ULL(49, 0) },
	{ "combine", P8_COMBINE },
	{ "cache_sel", P8_CACHE_SEL },
	{ "thresh_cmp", P8_THRESH_CMP },
	{}
};

static const struct pmc_format p9_formats[] = {
	{ "event", GENMASK_ULL(51, 0) },
	{ "combine", P9_COMBINE },
	{ "cache_sel", P8_CACHE_SEL },
	{ "thresh_cmp", P8_THRESH_CMP },
	{ "sdar_mode", P9_SDAR_MODE },
	{}
};

static const struct pmc_format p10_formats[] = {
	{ "event", GENMASK_ULL(59, 0) },
	{ "radix_scope", P10_RADIX_SCOPE },
	{ "combine", P9_COMBINE },
	{ "cache_sel", P10_CACHE_SEL },
	{ "sdar_mode", P10_SDAR_MODE },
	{ "l2l3_sel", P10_L2L3_SEL },
	{ "src_sel", GENMASK_ULL(46, 45) },
	{ "invert_bit", BIT_ULL(47) },
	{ "src_mask", GENMASK_ULL(53, 48) },
	{ "src_match", GENMASK_ULL(59, 54) },
	{ "thresh_cmp", P10_CONFIG1_THRESH_CMP, 1 },
	{}
};

/* What a processor's own table does not say otherwise */
static const struct pmc_event common_events[] = {
	PMC_GENERIC(CPU_CYCLES, 0x1e),			/* PM_CYC */
	PMC_GENERIC(INSTRUCTIONS, 0x02),		/* PM_INST_CMPL */
	PMC_GENERIC(CACHE_REFERENCES, 0x100fc),		/* PM_LD_REF_L1 */
	PMC_GENERIC(CACHE_MISSES, 0x3e054),		/* PM_LD_MISS_L1 */
	PMC_GENERIC(BRANCH_INSTRUCTIONS, 0x4d05e),	/* PM_BR_CMPL */
	PMC_GENERIC(BRANCH_MISSES, 0x400f6),		/* PM_BR_MPRED_CMPL */
	PMC_CACHE(L1D, READ, ACCESS, 0x100fc),
	PMC_CACHE(L1D, READ, MISS, 0x3e054),
	PMC_CACHE(L1D, WRITE, MISS, 0x300f0),		/* PM_ST_MISS_L1 */
	PMC_CACHE(L1I, READ, ACCESS, 0x04080),		/* PM_INST_FROM_L1 */
	PMC_CACHE(L1I, READ, MISS, 0x200fd),		/* PM_L1_ICACHE_MISS */
	PMC_CACHE(L1I, WRITE, ACCESS, 0x0408c),		/* PM_L1_DEMAND_WRITE */
	PMC_CACHE(LL, READ, ACCESS, 0x4c042),		/* PM_DATA_FROM_L3 */
	PMC_CACHE(LL, READ, MISS, 0x300fe),		/* PM_DATA_FROM_L3MISS */
	PMC_CACHE(DTLB, READ, MISS, 0x300fc),		/* PM_DTLB_MISS */
	PMC_CACHE(ITLB, READ, MISS, 0x400fc),		/* PM_ITLB_MISS */
	PMC_CACHE(BPU, READ, ACCESS, 0x4d05e),
	PMC_CACHE(BPU, READ, MISS, 0x400f6),
	{}
};

static const struct pmc_event p8_events[] = {
	PMC_GENERIC(CACHE_REFERENCES, 0x100ee),		/* PM_LD_REF_L1 */
	PMC_GENERIC(BRANCH_INSTRUCTIONS, 0x10068),	/* PM_BRU_FIN */
	PMC_GENERIC(STALLED_CYCLES_FRONTEND, 0x100f8),	/* PM_GCT_NOSLOT_CYC */
	PMC_GENERIC(STALLED_CYCLES_BACKEND, 0x4000a),	/* PM_CMPLU_STALL */
	PMC_CACHE(L1D, READ, ACCESS, 0x100ee),
	PMC_CACHE(L1D, PREFETCH, ACCESS, 0x0d8b8),	/* PM_L1_PREF */
	PMC_CACHE(L1I, PREFETCH, ACCESS, 0x0408e),	/* PM_IC_PREF_WRITE */
	PMC_CACHE(LL, WRITE, ACCESS, 0x17080),		/* PM_L2_ST */
	PMC_CACHE(LL, WRITE, MISS, 0x17082),		/* PM_L2_ST_MISS */
	PMC_CACHE(LL, PREFETCH, ACCESS, 0x4e052),	/* PM_L3_PREF_ALL */
	PMC_CACHE(BPU, READ, ACCESS, 0x10068),
	PMC_NAMED("mem_access", 0x10401e0),
	{}
};

static const struct pmc_event p9_events[] = {
	PMC_GENERIC(CACHE_MISSES, 0x2c04e),		/* PM_LD_MISS_L1_FIN */
	PMC_GENERIC(STALLED_CYCLES_FRONTEND, 0x100f8),	/* PM_ICT_NOSLOT_CYC */
	PMC_GENERIC(STALLED_CYCLES_BACKEND, 0x1e054),	/* PM_CMPLU_STALL */
	PMC_CACHE(L1D, READ, MISS, 0x2c04e),
	PMC_CACHE(L1D, PREFETCH, ACCESS, 0x20054),	/* PM_L1_PREF */
	PMC_CACHE(L1I, PREFETCH, ACCESS, 0x0488c),	/* PM_IC_PREF_WRITE */
	PMC_CACHE(LL, PREFETCH, ACCESS, 0x4e052),	/* PM_L3_PREF_ALL */
	PMC_NAMED("mem-loads", 0x34340401e0),
	PMC_NAMED("mem-stores", 0x343c0401e0),
	{}
};

static const struct pmc_event p10_events[] = {
	PMC_GENERIC(CPU_CYCLES, POWER_PMC6_EVENT),
	PMC_GENERIC(INSTRUCTIONS, POWER_PMC5_EVENT),
	PMC_CACHE(L1D, PREFETCH, ACCESS, 0x1002c),	/* PM_LD_PREFETCH_CACHE_LINE_MISS */
	PMC_CACHE(L1I, READ, MISS, 0x200fc),		/* PM_L1_ICACHE_MISS */
	PMC_CACHE(L1I, WRITE, ACCESS, 0x3f00000001c040),	/* PM_INST_FROM_L1MISS */
	PMC_CACHE(L1I, PREFETCH, ACCESS, 0x040a0),	/* PM_IC_PREF_REQ */
	PMC_CACHE(LL, READ, ACCESS, 0x1340000001c040),	/* PM_DATA_FROM_L3 */
	PMC_NAMED("mem-loads", 0x35340401e0),
	PMC_NAMED("mem-stores", 0x353c0401e0),
	{}
};

static const struct pmc_event p10_dd2_events[] = {
	PMC_GENERIC(CACHE_MISSES, 0x400f0),		/* PM_LD_DEMAND_MISS_L1_FIN */
	PMC_GENERIC(BRANCH_INSTRUCTIONS, 0x2f04a),	/* PM_BR_FIN */
	PMC_GENERIC(BRANCH_MISSES, 0x3e098),		/* PM_MPRED_BR_FIN */
	PMC_CACHE(LL, WRITE, ACCESS, 0x10000046080),	/* PM_L2_ST */
	PMC_CACHE(LL, WRITE, MISS, 0x26880),		/* PM_L2_ST_MISS */
	PMC_CACHE(LL, PREFETCH, ACCESS, 0x100000016080),	/* PM_L3_PF_MISS_L3 */
	{}
};

#define P8_P9_TWINS								\
	{ 0x20036, 0x40036 },			/* PM_BR_2PATH */		\
	{ 0x200f2, 0x300f2 },			/* PM_INST_DISP */		\
	{ 0x200f4, POWER_PMC6_EVENT },		/* PM_RUN_CYC */		\
	{ 0x3e054, 0x400f0 },			/* PM_LD_MISS_L1 */		\
	{ 0x400fa, POWER_PMC5_EVENT }		/* PM_RUN_INST_CMPL */

static const u32 p8_twins[][2] = {
	P8_P9_TWINS,
	{ 0x10134, 0x301e2 },			/* PM_MRK_ST_CMPL */
	{ 0x10138, 0x40138 },			/* PM_BR_MRK_2PATH */
	{ 0x18082, 0x3e05e },			/* PM_L3_CO_MEPF */
	{ 0x1d14e, 0x401e8 },			/* PM_MRK_DATA_FROM_L2MISS */
	{ 0x1e054, 0x4000a },			/* PM_CMPLU_STALL */
	{ 0x2013c, 0x3012e },			/* PM_MRK_FILT_MATCH */
	{}
};

static const u32 p9_twins[][2] = { P8_P9_TWINS, {} };

/* POWER10's PMC5 and PMC6 are set to count whether or not the thread runs. */
static const u32 p10_twins[][2] = { { 0x02, POWER_PMC5_EVENT }, { 0x1e, POWER_PMC6_EVENT }, {} };

static const u32 p9_dd21_errata[] = {
	0x100f4, 0x10134, 0x1f056, 0x20112, 0x2d024, 0x3006c, 0x3405e, 0x3e15c,
	0x3f056, 0x4003c, 0x4e014, 0
};

static const u32 p9_dd22_errata[] = {
	0x1c058, 0x1c05a, 0x1c05c, 0x1d15c, 0x2c056, 0x2c05a, 0x2d152, 0x2d156,
	0x2d15e, 0x3c056, 0x3d152, 0x3d156, 0x4003c, 0x4c056, 0x4c05a, 0x4c15e, 0
};

static const struct power_model p8 = {
	"POWER8", 8, { p8_events, common_events }, p8_formats, p8_twins,
};

static const struct power_model p9 = {
	"POWER9", 9, { p9_events, common_events }, p9_formats, p9_twins,
};

static const struct power_model p10 = {
	"POWER10", 10, { p10_dd2_events, p10_events, common_events }, p10_formats, p10_twins,
};

static const u32 * __init p9_errata(unsigned int pvr)
{
	if (pvr & PVR_P9_CUMULUS || PVR_CFG(pvr) != 2)
		return NULL;
	if (PVR_MIN(pvr) == 1)
		return p9_dd21_errata;
	return PVR_MIN(pvr) == 2 ? p9_dd22_errata : NULL;
}

/**
 * power_identify() - set power_model
 * @pvr: the processor version register
 *
 * Return: 0, or -ENODEV for a processor that we do not know, or one that poses
 * as an older one and so hides some of its registers.
 */
int __init power_identify(unsigned int pvr)
{
	switch (PVR_VER(pvr)) {
	case PVR_POWER8E:
	case PVR_POWER8NVL:
	case PVR_POWER8:
		power_model = p8;
		return cpu_has_feature(CPU_FTR_ARCH_207S) ? 0 : -ENODEV;
	case PVR_POWER9:
		power_model = p9;
		power_model.errata = p9_errata(pvr);
		return cpu_has_feature(CPU_FTR_ARCH_300) ? 0 : -ENODEV;
	case PVR_POWER10:
		power_model = p10;
		if (PVR_CFG(pvr) == 1) {
			power_model.events[0] = NULL;
			power_model.loose_siar = true;
		}
		return cpu_has_feature(CPU_FTR_ARCH_31) ? 0 : -ENODEV;
	default:
		return -ENODEV;
	}
}
