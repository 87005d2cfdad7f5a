// SPDX-License-Identifier: GPL-2.0
/* The events and counter constraints of AMD's families, from the K8 on. */
#include "k8.h"

#define ANY_COUNTER	GENMASK(5, 0)
#define LOW_THREE	GENMASK(2, 0)
#define HIGH_THREE	GENMASK(5, 3)

static const struct pmc_event common_events[] = {
	PMC_GENERIC(CPU_CYCLES,			0x76),
	PMC_GENERIC(INSTRUCTIONS,		0xc0),
	PMC_GENERIC(BRANCH_INSTRUCTIONS,	0xc2),
	PMC_GENERIC(BRANCH_MISSES,		0xc3),
	PMC_CACHE(L1D, READ, ACCESS,		0x40),
	PMC_CACHE(L1I, READ, ACCESS,		0x80),
	PMC_CACHE(L1I, READ, MISS,		0x81),
	PMC_CACHE(BPU, READ, ACCESS,		0xc2),
	PMC_CACHE(BPU, READ, MISS,		0xc3),
	{}
};

static const struct pmc_event k8_events[] = {
	PMC_GENERIC(CACHE_REFERENCES,		X86_CODE(0x7d, 0x07)),
	PMC_GENERIC(CACHE_MISSES,		X86_CODE(0x7e, 0x07)),
	PMC_GENERIC(STALLED_CYCLES_FRONTEND,	0xd0),
	PMC_GENERIC(STALLED_CYCLES_BACKEND,	0xd1),
	PMC_CACHE(L1D, READ, MISS,		X86_CODE(0x41, 0x01)),
	PMC_CACHE(L1D, PREFETCH, ACCESS,	X86_CODE(0x67, 0x02)),
	PMC_CACHE(L1D, PREFETCH, MISS,		X86_CODE(0x67, 0x01)),
	PMC_CACHE(L1I, PREFETCH, ACCESS,	X86_CODE(0x4b, 0x01)),
	PMC_CACHE(LL, READ, ACCESS,		X86_CODE(0x7d, 0x03)),
	PMC_CACHE(LL, READ, MISS,		X86_CODE(0x7e, 0x03)),
	PMC_CACHE(LL, WRITE, ACCESS,		X86_CODE(0x7f, 0x01)),
	PMC_CACHE(DTLB, READ, ACCESS,		0x40),
	PMC_CACHE(DTLB, READ, MISS,		X86_CODE(0x46, 0x07)),
	PMC_CACHE(ITLB, READ, ACCESS,		0x80),
	PMC_CACHE(ITLB, READ, MISS,		X86_CODE(0x85, 0x03)),
	{}
};

static const struct pmc_event zen_events[] = {
	PMC_GENERIC(CACHE_REFERENCES,		X86_CODE(0x60, 0xff)),
	PMC_GENERIC(CACHE_MISSES,		X86_CODE(0x64, 0x09)),
	PMC_CACHE(L1D, READ, MISS,		X86_CODE(0x60, 0xc8)),
	PMC_CACHE(L1D, PREFETCH, ACCESS,	X86_CODE(0x5a, 0xff)),
	PMC_CACHE(DTLB, READ, ACCESS,		X86_CODE(0x45, 0xff)),
	PMC_CACHE(DTLB, READ, MISS,		X86_CODE(0x45, 0xf0)),
	PMC_CACHE(ITLB, READ, ACCESS,		0x84),
	PMC_CACHE(ITLB, READ, MISS,		X86_CODE(0x85, 0xff)),
	{}
};

static const struct pmc_event zen1_events[] = {
	PMC_GENERIC(STALLED_CYCLES_FRONTEND,	X86_CODE(0x87, 0x02)),
	PMC_GENERIC(STALLED_CYCLES_BACKEND,	X86_CODE(0x87, 0x01)),
	{}
};

static const struct pmc_event zen2_events[] = {
	PMC_GENERIC(STALLED_CYCLES_FRONTEND,	0xa9),
	{}
};

static const struct pmc_event zen4_events[] = {
	PMC_GENERIC(REF_CPU_CYCLES,		BIT_ULL(32) | X86_CODE(0x20, 0x01)),
	{}
};

/* All the cores of a node share the counters of these events, and we do not arbitrate. */
static bool is_northbridge_event(unsigned int event)
{
	return (event & 0xff) >= 0xe0;
}

static u64 k8_counters(unsigned int event, unsigned int umask)
{
	return is_northbridge_event(event) ? 0 : ANY_COUNTER;
}

/* In family 15h the second digit of an event names its unit, which reaches some counters. */
static u64 bulldozer_unit_counters(unsigned int event)
{
	switch (event & 0xff) {
	case 0x00 ... 0x1f:	/* floating point */
		return HIGH_THREE;
	case 0x20 ... 0x5f:	/* load and store, data cache */
	case 0xc0 ... 0xcf:	/* execution */
		return ANY_COUNTER;
	case 0x60 ... 0x9f:	/* L2 and instruction caches */
	case 0xd0 ... 0xdf:	/* decoder */
		return LOW_THREE;
	default:
		return 0;
	}
}

static u64 bulldozer_counters(unsigned int event, unsigned int umask)
{
	switch (event) {
	case 0x000:
		return umask & 0x0f && umask & 0xf0 ? BIT(3) : HIGH_THREE;
	case 0x004:
		return hweight8(umask) > 1 ? BIT(3) : HIGH_THREE;
	case 0x031:
		return hweight8(umask) > 1 ? 0 : LOW_THREE;
	case 0x003: case 0x00b: case 0x00d: case 0x02d:
		return BIT(3);
	case 0x02e:
		return BIT(0) | BIT(3);
	case 0x08f: case 0x187: case 0x188:
		return BIT(0);
	case 0x023: case 0x043: case 0x045: case 0x046: case 0x054: case 0x055:
		return LOW_THREE;
	case 0x1c0:
		return HIGH_THREE;
	case 0x0db ... 0x0df: case 0x1d6: case 0x1d8:
		return ANY_COUNTER;
	default:
		return bulldozer_unit_counters(event);
	}
}

static u64 zen_counters(unsigned int event, unsigned int umask)
{
	return U64_MAX;
}

static const struct k8_family k8 = { "k8", { common_events, k8_events }, k8_counters };
static const struct k8_family bulldozer = {
	"bulldozer", { common_events, k8_events }, bulldozer_counters
};

static const struct k8_family zen1 = {
	"zen", { common_events, zen_events, zen1_events }, zen_counters, true
};

static const struct k8_family zen2 = {
	"zen", { common_events, zen_events, zen2_events }, zen_counters, true
};

static const struct k8_family zen4 = {
	"zen", { common_events, zen_events, zen2_events, zen4_events }, zen_counters, true
};

/* Returns NULL for a family that we do not know, unless it describes its own counters. */
const struct k8_family *__init k8_find_family(void)
{
	switch (boot_cpu_data.x86) {
	case 0x0f ... 0x12:
	case 0x14:
	case 0x16:
		return &k8;
	case 0x15:
		return boot_cpu_has(X86_FEATURE_PERFCTR_CORE) ? &bulldozer : &k8;
	case 0x17:
	case 0x19:
		return boot_cpu_has(X86_FEATURE_ZEN1) ? &zen1 :
		       boot_cpu_has(X86_FEATURE_ZEN4) ? &zen4 : &zen2;
	case 0x1a:
		return &zen4;
	default:
		return boot_cpu_has(X86_FEATURE_PERFMON_V2) ? &zen4 : NULL;
	}
}
