// SPDX-License-Identifier: GPL-2.0
/* The IAP and IAF classes: from a PEBS record's source of data to perf's terms for it. */
#include "iap.h"

#define MEM(field, value)	PERF_MEM_S(field, value)

/* Perf has an old field for the level, which cannot name them all, and a new one. */
#define FOUND(level, snoop)	(MEM(LVL, HIT) | MEM(LVLNUM, level) | (snoop))
#define IN_CACHE(level, snoop)	(FOUND(level, snoop) | MEM(LVL, level))
#define IN_RAM(snoop)		(FOUND(RAM, snoop) | MEM(LVL, LOC_RAM))
#define REMOTE(level, snoop)	(FOUND(level, snoop) | MEM(REMOTE, REMOTE))
#define UNKNOWN_MISS		(MEM(LVL, MISS) | MEM(LVLNUM, L3) | MEM(SNOOP, NA))

/* What the other cores' caches said */
#define UNASKED			MEM(SNOOP, NONE)
#define ABSENT			MEM(SNOOP, MISS)
#define CLEAN			MEM(SNOOP, HIT)
#define MODIFIED		MEM(SNOOP, HITM)
#define FORWARDED		MEM(SNOOPX, FWD)

/* All cores but Lion Cove agree on these. */
#define USUAL_SOURCES					\
	[0x0] = UNKNOWN_MISS,				\
	[0x1] = IN_CACHE(L1, UNASKED),			\
	[0x2] = IN_CACHE(LFB, UNASKED),			\
	[0x3] = IN_CACHE(L2, UNASKED),			\
	[0x4] = IN_CACHE(L3, UNASKED),			\
	[0xe] = FOUND(NA, UNASKED) | MEM(LVL, IO),	\
	[0xf] = FOUND(NA, UNASKED) | MEM(LVL, UNC)

#define BIG_SOURCES(beyond_l3) {			\
	USUAL_SOURCES,					\
	[0x5] = IN_CACHE(L3, ABSENT),			\
	[0x6] = IN_CACHE(L3, CLEAN),			\
	[0x7] = IN_CACHE(L3, MODIFIED),			\
	[0x8] = FOUND(beyond_l3, CLEAN),		\
	[0x9] = REMOTE(beyond_l3, CLEAN),		\
	[0xa] = IN_RAM(CLEAN),				\
	[0xb] = REMOTE(RAM, UNASKED),			\
	[0xc] = REMOTE(ANY_CACHE, FORWARDED),		\
	[0xd] = REMOTE(ANY_CACHE, MODIFIED),		\
}

static const u64 client_sources[] = BIG_SOURCES(L4);
static const u64 server_sources[] = BIG_SOURCES(PMEM);

static const u64 gracemont_sources[] = {
	USUAL_SOURCES,
	[0x5] = IN_CACHE(L3, CLEAN),
	[0x6] = IN_CACHE(L3, MODIFIED),
	[0x7] = IN_CACHE(L3, MODIFIED),
	[0x8] = IN_CACHE(L3, FORWARDED),
	[0x9] = REMOTE(L3, MODIFIED) | MEM(LVL, REM_CCE1),
	[0xa] = IN_RAM(CLEAN),
	[0xb] = REMOTE(L3, CLEAN) | MEM(LVL, REM_RAM1),
	[0xc] = IN_RAM(UNASKED | ABSENT),
	[0xd] = REMOTE(RAM, UNASKED | ABSENT) | MEM(LVL, REM_RAM1),
};

static const u64 crestmont_sources[] = {
	USUAL_SOURCES,
	[0x5] = IN_CACHE(L3, ABSENT),
	[0x6] = IN_CACHE(L3, CLEAN),
	[0x7] = IN_CACHE(L3, FORWARDED),
	[0x8] = IN_CACHE(L3, MODIFIED),
	[0x9] = REMOTE(L3, MODIFIED) | MEM(LVL, REM_CCE1),
	[0xa] = IN_RAM(UNASKED),
	[0xb] = REMOTE(RAM, UNASKED),
	[0xc] = REMOTE(RAM, FORWARDED),
	[0xd] = REMOTE(RAM, MODIFIED),
};

static const u64 lion_cove_sources[] = {
	[0x00] = UNKNOWN_MISS,
	[0x01] = IN_CACHE(L1, UNASKED),
	[0x02] = IN_CACHE(L1, UNASKED),
	[0x03] = IN_CACHE(LFB, UNASKED),
	[0x05] = IN_CACHE(L2, UNASKED),
	[0x06] = FOUND(L2_MHB, UNASKED),
	[0x08] = IN_CACHE(L3, UNASKED),
	[0x0c] = IN_CACHE(L3, FORWARDED),
	[0x0d] = IN_CACHE(L3, MODIFIED),
	[0x0f] = MEM(LVL, MISS) | MEM(LVL, L3) | MEM(LVLNUM, L3) | MODIFIED,
	[0x10] = FOUND(MSC, UNASKED),
	[0x11] = IN_RAM(UNASKED),
};

#define SOURCES(table, bits) \
	.sources = table, .nr_sources = ARRAY_SIZE(table), .source = GENMASK((bits) - 1, 0)

#define ICE_LAKE(table)		SOURCES(table, 4), .tlb_miss = BIT(4), .locked = BIT(5)
#define GOLDEN_COVE(table)	ICE_LAKE(table), .two_latencies = true, .only_loads_block = true, \
				.data_blocked = BIT(6), .address_blocked = BIT(7)

const struct iap_memory iap_ice_lake_memory = { ICE_LAKE(client_sources) };
const struct iap_memory iap_ice_lake_server_memory = { ICE_LAKE(server_sources) };
const struct iap_memory iap_golden_cove_memory = { GOLDEN_COVE(client_sources) };
const struct iap_memory iap_golden_cove_server_memory = { GOLDEN_COVE(server_sources) };

const struct iap_memory iap_lion_cove_memory = {
	SOURCES(lion_cove_sources, 8), .two_latencies = true,
	.tlb_miss = BIT(10), .locked = BIT(11), .data_blocked = BIT(12), .address_blocked = BIT(13),
};

const struct iap_memory iap_gracemont_memory = {
	SOURCES(gracemont_sources, 4), .two_latencies = true,
	.locked = BIT(4), .tlb_miss = BIT(5), .data_blocked = BIT(6),
};

const struct iap_memory iap_crestmont_memory = {
	SOURCES(crestmont_sources, 4), .two_latencies = true,
	.locked = BIT(5), .tlb_miss = BIT(6), .data_blocked = BIT(7),
};

static u64 source_of(const struct iap_memory *memory, u64 word)
{
	unsigned int n = word & memory->source;
	u64 source = n < memory->nr_sources ? memory->sources[n] : 0;

	return (source ?: MEM(LVLNUM, NA) | MEM(SNOOP, NA)) | MEM(TLB, L2) |
	       (word & memory->tlb_miss ? MEM(TLB, MISS) : MEM(TLB, HIT) | MEM(TLB, L1)) |
	       (word & memory->locked ? MEM(LOCK, LOCKED) : 0);
}

static u64 blocking_of(const struct iap_memory *memory, u64 word)
{
	return ((word & memory->data_blocked ? MEM(BLK, DATA) : 0) |
		(word & memory->address_blocked ? MEM(BLK, ADDR) : 0)) ?: MEM(BLK, NA);
}

/* Returns a perf_mem_data_src. */
u64 iap_data_source(const struct iap_memory *memory, enum iap_access access, u64 word)
{
	union perf_mem_data_src unknown = { .val = PERF_MEM_NA };

	switch (access) {
	case IAP_TIMED_LOAD:
		return MEM(OP, LOAD) | source_of(memory, word) | blocking_of(memory, word);
	case IAP_TIMED_STORE:
		return MEM(OP, STORE) | source_of(memory, word) |
		       blocking_of(memory, memory->only_loads_block ? 0 : word);
	case IAP_LOAD:
		unknown.mem_op = PERF_MEM_OP_LOAD;
		break;
	case IAP_STORE:
		unknown.mem_op = PERF_MEM_OP_STORE;
		unknown.mem_lvl = PERF_MEM_LVL_L1 |
			(word & 1 ? PERF_MEM_LVL_HIT : PERF_MEM_LVL_MISS);
		break;
	case IAP_NO_ACCESS:
		break;
	}
	return unknown.val;
}
