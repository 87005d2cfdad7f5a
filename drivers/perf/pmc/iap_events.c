// SPDX-License-Identifier: GPL-2.0
/* The events and counter constraints of Intel's cores, from the Core 2 to Skylake. */
#include "iap.h"

/* A Nehalem off-core response register: which requests, and who answered them. */
#define READS		BIT(0)
#define WRITES		(BIT(1) | BIT(3))
#define PREFETCHES	(BIT(4) | BIT(5))
#define BY_L3		GENMASK(10, 8)
#define BY_REMOTE_CACHE	BIT(12)
#define BY_REMOTE_DRAM	BIT(13)
#define BY_LOCAL_DRAM	BIT(14)
#define BY_DEVICE	BIT(15)
#define BY_ANY_NODE	(BY_REMOTE_CACHE | BY_REMOTE_DRAM | BY_LOCAL_DRAM)
#define PAST_L3		(BY_ANY_NODE | BY_DEVICE)

#define OFFCORE(response)	IAP_RESPONSE(IAP_OFFCORE, response)

const struct pmc_event iap_architectural_events[] = {
	PMC_GENERIC(CPU_CYCLES,			IAP_CYCLES),
	PMC_GENERIC(INSTRUCTIONS,		IAP_INSTRUCTIONS),
	PMC_GENERIC(CACHE_REFERENCES,		IAP_LLC_REFERENCES),
	PMC_GENERIC(CACHE_MISSES,		IAP_LLC_MISSES),
	PMC_GENERIC(BRANCH_INSTRUCTIONS,	IAP_BRANCHES),
	PMC_GENERIC(BRANCH_MISSES,		IAP_BRANCH_MISSES),
	PMC_GENERIC(BUS_CYCLES,			IAP_BUS_CYCLES),
	PMC_GENERIC(REF_CPU_CYCLES,		IAF_REFERENCE_CYCLES),
	PMC_CACHE(BPU, READ, ACCESS,		IAP_BRANCHES),
	PMC_CACHE(BPU, READ, MISS,		IAP_BRANCH_MISSES),
	{}
};

/* With %IAP_TSC_REFERENCE, any counter can count this. */
const struct pmc_event iap_tsc_reference_events[] = {
	PMC_GENERIC(REF_CPU_CYCLES,		IAP_BUS_CYCLES),
	{}
};

/* The Core 2 and the first Atoms have the same L2 cache events. */
static const struct pmc_event l2_events[] = {
	PMC_CACHE(LL, READ, ACCESS,		X86_CODE(0x29, 0x4f)),
	PMC_CACHE(LL, READ, MISS,		X86_CODE(0x29, 0x41)),
	PMC_CACHE(LL, WRITE, ACCESS,		X86_CODE(0x2a, 0x4f)),
	PMC_CACHE(LL, WRITE, MISS,		X86_CODE(0x2a, 0x41)),
	PMC_CACHE(ITLB, READ, ACCESS,		IAP_INSTRUCTIONS),
	{}
};

static const struct pmc_event core2_events[] = {
	PMC_CACHE(L1D, READ, ACCESS,		X86_CODE(0x40, 0x0f)),
	PMC_CACHE(L1D, READ, MISS,		X86_CODE(0x40, 0x01)),
	PMC_CACHE(L1D, WRITE, ACCESS,		X86_CODE(0x41, 0x0f)),
	PMC_CACHE(L1D, WRITE, MISS,		X86_CODE(0x41, 0x01)),
	PMC_CACHE(L1D, PREFETCH, ACCESS,	X86_CODE(0x4e, 0x10)),
	PMC_CACHE(L1I, READ, ACCESS,		X86_CODE(0x80, 0x00)),
	PMC_CACHE(L1I, READ, MISS,		X86_CODE(0x81, 0x00)),
	PMC_CACHE(DTLB, READ, ACCESS,		X86_CODE(0x40, 0x0f)),
	PMC_CACHE(DTLB, READ, MISS,		X86_CODE(0x08, 0x02)),
	PMC_CACHE(DTLB, WRITE, ACCESS,		X86_CODE(0x41, 0x0f)),
	PMC_CACHE(DTLB, WRITE, MISS,		X86_CODE(0x08, 0x08)),
	PMC_CACHE(ITLB, READ, MISS,		X86_CODE(0x82, 0x12)),
	{}
};

static const struct iap_constraint core2_constraints[] = {
	IAP_EVENT(0x10, BIT(0)), IAP_EVENT(0x14, BIT(0)), IAP_EVENT(0x18, BIT(0)),
	IAP_EVENT(0xa1, BIT(0)), IAP_EVENT(0xc9, BIT(0)), IAP_EVENT(0xcb, BIT(0)),
	IAP_RANGE(0x11, 0x13, BIT(1)), IAP_EVENT(0x19, BIT(1)),
	{}
};

static const struct iap_model core2 = {
	.name		= "core2",
	.events		= { core2_events, l2_events, iap_architectural_events },
	.constraints	= core2_constraints,
};

static const struct pmc_event bonnell_events[] = {
	PMC_CACHE(L1D, READ, ACCESS,		X86_CODE(0x40, 0x21)),
	PMC_CACHE(L1D, WRITE, ACCESS,		X86_CODE(0x40, 0x22)),
	PMC_CACHE(L1I, READ, ACCESS,		X86_CODE(0x80, 0x03)),
	PMC_CACHE(L1I, READ, MISS,		X86_CODE(0x80, 0x02)),
	PMC_CACHE(DTLB, READ, ACCESS,		X86_CODE(0x40, 0x21)),
	PMC_CACHE(DTLB, READ, MISS,		X86_CODE(0x08, 0x05)),
	PMC_CACHE(DTLB, WRITE, ACCESS,		X86_CODE(0x40, 0x22)),
	PMC_CACHE(DTLB, WRITE, MISS,		X86_CODE(0x08, 0x06)),
	PMC_CACHE(ITLB, READ, MISS,		X86_CODE(0x82, 0x02)),
	{}
};

static const struct iap_model bonnell = {
	.name		= "bonnell",
	.events		= { bonnell_events, l2_events, iap_architectural_events },
};

static const struct pmc_event nehalem_family_events[] = {
	PMC_GENERIC(STALLED_CYCLES_FRONTEND,	X86_STALLS(X86_CODE(0x0e, 0x01))),
	PMC_GENERIC(STALLED_CYCLES_BACKEND,	X86_STALLS(X86_CODE(0xb1, 0x3f))),
	PMC_CACHE(L1D, READ, ACCESS,		X86_CODE(0x0b, 0x01)),
	PMC_CACHE(L1D, READ, MISS,		X86_CODE(0x51, 0x01)),
	PMC_CACHE(L1D, WRITE, ACCESS,		X86_CODE(0x0b, 0x02)),
	PMC_CACHE(L1D, WRITE, MISS,		X86_CODE(0x51, 0x02)),
	PMC_CACHE(L1D, PREFETCH, ACCESS,	X86_CODE(0x4e, 0x01)),
	PMC_CACHE(L1D, PREFETCH, MISS,		X86_CODE(0x4e, 0x02)),
	PMC_CACHE(L1I, READ, ACCESS,		X86_CODE(0x80, 0x03)),
	PMC_CACHE(L1I, READ, MISS,		X86_CODE(0x80, 0x02)),
	PMC_CACHE(DTLB, READ, MISS,		X86_CODE(0x08, 0x01)),
	PMC_CACHE(DTLB, WRITE, MISS,		X86_CODE(0x0c, 0x01)),
	PMC_CACHE(ITLB, READ, ACCESS,		X86_CODE(0xc0, 0x01)),
	PMC_CACHE(BPU, READ, MISS,		X86_CODE(0xe8, 0x03)),
	PMC_CACHE(LL, READ, ACCESS,		OFFCORE(READS | BY_L3 | PAST_L3)),
	PMC_CACHE(LL, READ, MISS,		OFFCORE(READS | PAST_L3)),
	PMC_CACHE(LL, WRITE, ACCESS,		OFFCORE(WRITES | BY_L3 | PAST_L3)),
	PMC_CACHE(LL, WRITE, MISS,		OFFCORE(WRITES | PAST_L3)),
	PMC_CACHE(LL, PREFETCH, ACCESS,		OFFCORE(PREFETCHES | BY_L3 | PAST_L3)),
	PMC_CACHE(LL, PREFETCH, MISS,		OFFCORE(PREFETCHES | PAST_L3)),
	PMC_CACHE(NODE, READ, ACCESS,		OFFCORE(READS | BY_ANY_NODE)),
	PMC_CACHE(NODE, READ, MISS,		OFFCORE(READS | BY_REMOTE_DRAM)),
	PMC_CACHE(NODE, WRITE, ACCESS,		OFFCORE(WRITES | BY_ANY_NODE)),
	PMC_CACHE(NODE, WRITE, MISS,		OFFCORE(WRITES | BY_REMOTE_DRAM)),
	PMC_CACHE(NODE, PREFETCH, ACCESS,	OFFCORE(PREFETCHES | BY_ANY_NODE)),
	PMC_CACHE(NODE, PREFETCH, MISS,		OFFCORE(PREFETCHES | BY_REMOTE_DRAM)),
	{}
};

static const struct pmc_event nehalem_events[] = {
	/* In force where CPUID withdraws the architectural event (erratum AAJ80). */
	PMC_GENERIC(BRANCH_MISSES,		X86_CODE(0x89, 0x7f)),
	PMC_CACHE(DTLB, READ, ACCESS,		X86_CODE(0x40, 0x0f)),
	PMC_CACHE(DTLB, WRITE, ACCESS,		X86_CODE(0x41, 0x0f)),
	PMC_CACHE(ITLB, READ, MISS,		X86_CODE(0xc8, 0x20)),
	{}
};

static const struct iap_constraint nehalem_constraints[] = {
	IAP_RANGE(0x40, 0x43, IAP_FIRST_TWO), IAP_EVENT(0x48, IAP_FIRST_TWO),
	IAP_EVENT(0x4e, IAP_FIRST_TWO), IAP_EVENT(0x51, IAP_FIRST_TWO),
	IAP_EVENT(0x63, IAP_FIRST_TWO), IAP_UNIT(0x0b, 0x10, IAP_NEEDS_PEBS),
	{}
};

static const struct iap_model nehalem = {
	.name		= "nehalem",
	.events		= { nehalem_family_events, iap_architectural_events, nehalem_events },
	.constraints	= nehalem_constraints,
	.offcore	= { IAP_OFFCORE },
	.response_bits	= GENMASK(15, 0),
	.min_period	= 32,
	.quirks		= IAP_STALE_EVENTS | IAP_SHARED_OFFCORE,
};

static const struct pmc_event westmere_events[] = {
	PMC_CACHE(DTLB, READ, ACCESS,		X86_CODE(0x0b, 0x01)),
	PMC_CACHE(DTLB, WRITE, ACCESS,		X86_CODE(0x0b, 0x02)),
	PMC_CACHE(ITLB, READ, MISS,		X86_CODE(0x85, 0x01)),
	{}
};

static const struct iap_constraint westmere_constraints[] = {
	IAP_EVENT(0x51, IAP_FIRST_TWO), IAP_EVENT(0x63, IAP_FIRST_TWO), IAP_EVENT(0x60, BIT(0)),
	IAP_EVENT(0xb3, BIT(0)), IAP_UNIT(0x0b, 0x10, IAP_NEEDS_PEBS),
	{}
};

static const struct iap_model westmere = {
	.name		= "westmere",
	.events		= { nehalem_family_events, iap_architectural_events, westmere_events },
	.constraints	= westmere_constraints,
	.offcore	= { IAP_OFFCORE, X86_CODE(0xbb, 0x01) },
	.response_bits	= GENMASK(15, 0),
	.quirks		= IAP_STALE_EVENTS | IAP_SHARED_OFFCORE,
};

/*
 * From Sandy Bridge to Skylake one table of constraints serves: where the cores
 * differ, it has the counters that suit them all.
 */
static const struct iap_constraint bridge_to_lake_constraints[] = {
	IAP_EVENT(0x48, BIT(2)), IAP_UNIT(0xc0, 0x01, BIT(1)), IAP_EVENT(0xcd, IAP_NEEDS_PEBS),
	{ X86_CODE(0xa3, 0x08), X86_CODE(0xff, 0x08), BIT(2) },
	IAP_UNIT(0xa3, 0x02, BIT(2)), IAP_UNIT(0xa3, 0x06, BIT(2)), IAP_EVENT(0xa3, IAP_FIRST_FOUR),
	IAP_UNIT(0x79, 0x02, IAP_FIRST_FOUR), IAP_UNIT(0x9c, 0x01, IAP_FIRST_FOUR),
	IAP_EVENT(0xc6, IAP_NEEDS_PEBS), IAP_RANGE(0xd0, 0xd3, IAP_FIRST_FOUR),
	{}
};

static const struct pmc_event bridge_to_lake_events[] = {
	PMC_CACHE(L1D, READ, ACCESS,		X86_CODE(0xd0, 0x81)),
	PMC_CACHE(L1D, READ, MISS,		X86_CODE(0x51, 0x01)),
	PMC_CACHE(L1D, WRITE, ACCESS,		X86_CODE(0xd0, 0x82)),
	PMC_CACHE(DTLB, READ, ACCESS,		X86_CODE(0xd0, 0x81)),
	PMC_CACHE(DTLB, WRITE, ACCESS,		X86_CODE(0xd0, 0x82)),
	{}
};

static const struct pmc_event bridge_events[] = {
	PMC_GENERIC(STALLED_CYCLES_FRONTEND,	X86_STALLS(X86_CODE(0x0e, 0x01))),
	{}
};

static const struct pmc_event sandybridge_events[] = {
	PMC_GENERIC(STALLED_CYCLES_BACKEND,	X86_STALLS(X86_CODE(0xb1, 0x01))),
	{}
};

/* A Skylake off-core response register. Unlike Nehalem's, it asks who was snooped. */
#define LOADS		BIT(0)
#define STORES		BIT(1)
#define SNOOPS_OF_DRAM	GENMASK_ULL(36, 30)
#define ALL_SNOOPS	GENMASK_ULL(37, 30)
#define FROM_ANYWHERE	(BIT(16) | ALL_SNOOPS)
#define FROM_PAST_L3	(BIT(17) | GENMASK(29, 26) | ALL_SNOOPS)
#define FROM_THIS_NODE	(BIT(26) | SNOOPS_OF_DRAM)
#define FROM_OTHER_NODE	(GENMASK(29, 27) | SNOOPS_OF_DRAM)

/* Ice Lake has these too. */
const struct pmc_event iap_skylake_events[] = {
	PMC_CACHE(L1D, READ, ACCESS,		X86_CODE(0xd0, 0x81)),
	PMC_CACHE(L1D, READ, MISS,		X86_CODE(0x51, 0x01)),
	PMC_CACHE(L1D, WRITE, ACCESS,		X86_CODE(0xd0, 0x82)),
	PMC_CACHE(L1I, READ, MISS,		X86_CODE(0x83, 0x02)),
	PMC_CACHE(DTLB, READ, ACCESS,		X86_CODE(0xd0, 0x81)),
	PMC_CACHE(DTLB, READ, MISS,		X86_CODE(0x08, 0x0e)),
	PMC_CACHE(DTLB, WRITE, ACCESS,		X86_CODE(0xd0, 0x82)),
	PMC_CACHE(DTLB, WRITE, MISS,		X86_CODE(0x49, 0x0e)),
	PMC_CACHE(ITLB, READ, MISS,		X86_CODE(0x85, 0x0e)),
	PMC_CACHE(LL, READ, ACCESS,		OFFCORE(LOADS | FROM_ANYWHERE)),
	PMC_CACHE(LL, READ, MISS,		OFFCORE(LOADS | FROM_PAST_L3)),
	PMC_CACHE(LL, WRITE, ACCESS,		OFFCORE(STORES | FROM_ANYWHERE)),
	PMC_CACHE(LL, WRITE, MISS,		OFFCORE(STORES | FROM_PAST_L3)),
	PMC_CACHE(NODE, READ, ACCESS,		OFFCORE(LOADS | FROM_THIS_NODE)),
	PMC_CACHE(NODE, READ, MISS,		OFFCORE(LOADS | FROM_OTHER_NODE)),
	PMC_CACHE(NODE, WRITE, ACCESS,		OFFCORE(STORES | FROM_THIS_NODE)),
	PMC_CACHE(NODE, WRITE, MISS,		OFFCORE(STORES | FROM_OTHER_NODE)),
	{}
};

static const struct pmc_event skylake_itlb_events[] = {
	PMC_CACHE(ITLB, READ, ACCESS,		X86_CODE(0x85, 0x20)),
	{}
};

#define BRIDGE_TO_LAKE(_name, responses, ...)					\
	.name		= _name,						\
	.events		= { __VA_ARGS__, iap_architectural_events },		\
	.constraints	= bridge_to_lake_constraints,				\
	.offcore	= { IAP_OFFCORE, X86_CODE(0xbb, 0x01) },		\
	.response_bits	= responses

/* Before Haswell, only servers have the bits for other nodes. */
#define ONE_NODE	(GENMASK_ULL(37, 31) | GENMASK(22, 15) | GENMASK(11, 0))
#define ALL_NODES	(GENMASK_ULL(37, 15) | GENMASK(11, 0))

#define BRIDGE(_name, responses, ...) {							\
	BRIDGE_TO_LAKE(_name, responses, bridge_to_lake_events, bridge_events, ##__VA_ARGS__),	\
	.quirks = IAP_SIBLING_LEAK,							\
}

static const struct iap_model sandybridge = BRIDGE("sandybridge", ONE_NODE, sandybridge_events);
static const struct iap_model sandybridge_x = BRIDGE("sandybridge", ALL_NODES, sandybridge_events);
static const struct iap_model ivybridge = BRIDGE("ivybridge", ONE_NODE);
static const struct iap_model ivybridge_x = BRIDGE("ivybridge", ALL_NODES);

static const struct iap_model haswell = {
	BRIDGE_TO_LAKE("haswell", ALL_NODES, bridge_to_lake_events),
	.min_period	= 32,
	.retired_period	= 128,
	.quirks		= IAP_SIBLING_LEAK | IAP_UNMASK_LAST,
};

static const struct iap_model broadwell = {
	BRIDGE_TO_LAKE("broadwell", ALL_NODES, bridge_to_lake_events),
	.retired_period	= 128,
	.retired_step	= 64,
	.quirks		= IAP_UNMASK_LAST,
};

static const struct iap_model skylake = {
	BRIDGE_TO_LAKE("skylake", ALL_NODES, iap_skylake_events, skylake_itlb_events),
	.quirks		= IAP_UNMASK_LAST,
};

static const struct pmc_event silvermont_events[] = {
	PMC_CACHE(L1D, READ, MISS,		X86_CODE(0x04, 0x01)),
	PMC_CACHE(L1I, READ, ACCESS,		X86_CODE(0x80, 0x03)),
	PMC_CACHE(L1I, READ, MISS,		X86_CODE(0x80, 0x02)),
	PMC_CACHE(DTLB, READ, MISS,		X86_CODE(0x04, 0x08)),
	PMC_CACHE(ITLB, READ, ACCESS,		IAP_INSTRUCTIONS),
	PMC_CACHE(ITLB, READ, MISS,		X86_CODE(0x05, 0x02) | ARCH_PERFMON_EVENTSEL_EDGE),
	{}
};

/* Its off-core response registers are not driven. */
static const struct iap_constraint silvermont_constraints[] = { IAP_EVENT(0xb7, 0), {} };

static const struct iap_model silvermont = {
	.name		= "silvermont",
	.events		= { silvermont_events, iap_architectural_events },
	.constraints	= silvermont_constraints,
};

/* The Xeon Phi keeps the stock driver, which knows more of it than CPUID tells. */
const struct x86_cpu_id iap_cpus[] __initconst = {
	PMC_INTEL(CORE2_MEROM,		&core2),
	PMC_INTEL(CORE2_MEROM_L,	&core2),
	PMC_INTEL(CORE2_PENRYN,		&core2),
	PMC_INTEL(CORE2_DUNNINGTON,	&core2),
	PMC_INTEL(ATOM_BONNELL,		&bonnell),
	PMC_INTEL(ATOM_BONNELL_MID,	&bonnell),
	PMC_INTEL(ATOM_SALTWELL,	&bonnell),
	PMC_INTEL(ATOM_SALTWELL_MID,	&bonnell),
	PMC_INTEL(ATOM_SALTWELL_TABLET,	&bonnell),
	PMC_INTEL(ATOM_SILVERMONT,	&silvermont),
	PMC_INTEL(ATOM_SILVERMONT_D,	&silvermont),
	PMC_INTEL(ATOM_SILVERMONT_MID,	&silvermont),
	PMC_INTEL(ATOM_AIRMONT,		&silvermont),
	PMC_INTEL(NEHALEM,		&nehalem),
	PMC_INTEL(NEHALEM_EP,		&nehalem),
	PMC_INTEL(NEHALEM_EX,		&nehalem),
	PMC_INTEL(WESTMERE,		&westmere),
	PMC_INTEL(WESTMERE_EP,		&westmere),
	PMC_INTEL(WESTMERE_EX,		&westmere),
	PMC_INTEL(SANDYBRIDGE,		&sandybridge),
	PMC_INTEL(SANDYBRIDGE_X,	&sandybridge_x),
	PMC_INTEL(IVYBRIDGE,		&ivybridge),
	PMC_INTEL(IVYBRIDGE_X,		&ivybridge_x),
	PMC_INTEL(HASWELL,		&haswell),
	PMC_INTEL(HASWELL_L,		&haswell),
	PMC_INTEL(HASWELL_G,		&haswell),
	PMC_INTEL(HASWELL_X,		&haswell),
	PMC_INTEL(BROADWELL,		&broadwell),
	PMC_INTEL(BROADWELL_D,		&broadwell),
	PMC_INTEL(BROADWELL_G,		&broadwell),
	PMC_INTEL(BROADWELL_X,		&broadwell),
	PMC_INTEL(SKYLAKE,		&skylake),
	PMC_INTEL(SKYLAKE_L,		&skylake),
	PMC_INTEL(SKYLAKE_X,		&skylake),
	PMC_INTEL(KABYLAKE,		&skylake),
	PMC_INTEL(KABYLAKE_L,		&skylake),
	PMC_INTEL(COMETLAKE,		&skylake),
	PMC_INTEL(COMETLAKE_L,		&skylake),
	PMC_INTEL(XEON_PHI_KNL,		NULL),
	PMC_INTEL(XEON_PHI_KNM,		NULL),
	{}
};
