// SPDX-License-Identifier: GPL-2.0
/* The cores of the MIPS class, and their events. */
#include <asm/cpu.h>

#include "mips.h"

#define EVEN(number)	(number)
#define ODD(number)	(MIPS_ODD | (number))

/* An event that does not tell reads from writes stands for both. */
#define READ_WRITE(cache, result, code) \
	PMC_CACHE(cache, READ, result, code), PMC_CACHE(cache, WRITE, result, code)

static const struct pmc_event events_24k[] = {
	PMC_GENERIC(CPU_CYCLES, 0),
	PMC_GENERIC(INSTRUCTIONS, 1),
	PMC_GENERIC(BRANCH_INSTRUCTIONS, EVEN(2)),
	PMC_GENERIC(BRANCH_MISSES, ODD(2)),

	READ_WRITE(L1D, ACCESS, EVEN(10)),
	READ_WRITE(L1D, MISS, 11),
	READ_WRITE(L1I, ACCESS, EVEN(9)),
	READ_WRITE(L1I, MISS, ODD(9)),
	PMC_CACHE(L1I, PREFETCH, ACCESS, EVEN(20)),
	READ_WRITE(LL, ACCESS, ODD(21)),
	READ_WRITE(LL, MISS, EVEN(22)),
	READ_WRITE(DTLB, ACCESS, EVEN(6)),
	READ_WRITE(DTLB, MISS, ODD(6)),
	READ_WRITE(ITLB, ACCESS, EVEN(5)),
	READ_WRITE(ITLB, MISS, ODD(5)),
	READ_WRITE(BPU, ACCESS, EVEN(2)),
	READ_WRITE(BPU, MISS, ODD(2)),

	PMC_NAMED("itlb_accesses", EVEN(5)),
	PMC_NAMED("itlb_misses", ODD(5)),
	PMC_NAMED("dtlb_accesses", EVEN(6)),
	PMC_NAMED("dtlb_misses", ODD(6)),
	PMC_NAMED("icache_accesses", EVEN(9)),
	PMC_NAMED("icache_misses", ODD(9)),
	PMC_NAMED("dcache_accesses", EVEN(10)),
	PMC_NAMED("dcache_misses", 11),
	PMC_NAMED("prefetch_insns", EVEN(20)),
	PMC_NAMED("l2_accesses", ODD(21)),
	PMC_NAMED("l2_misses", EVEN(22)),
	{}
};

static const struct pmc_event events_74k[] = {
	PMC_GENERIC(CPU_CYCLES, 0),
	PMC_GENERIC(INSTRUCTIONS, 1),
	PMC_GENERIC(BRANCH_INSTRUCTIONS, EVEN(39)),
	PMC_GENERIC(BRANCH_MISSES, ODD(39)),

	READ_WRITE(L1D, ACCESS, ODD(23)),
	READ_WRITE(L1D, MISS, ODD(24)),
	READ_WRITE(L1I, ACCESS, EVEN(6)),
	READ_WRITE(L1I, MISS, ODD(6)),
	PMC_CACHE(L1I, PREFETCH, ACCESS, EVEN(52)),
	READ_WRITE(LL, ACCESS, ODD(28)),
	READ_WRITE(LL, MISS, EVEN(29)),
	READ_WRITE(ITLB, ACCESS, EVEN(4)),
	READ_WRITE(ITLB, MISS, ODD(4)),
	READ_WRITE(BPU, ACCESS, EVEN(39)),
	READ_WRITE(BPU, MISS, ODD(39)),

	PMC_NAMED("itlb_accesses", EVEN(4)),
	PMC_NAMED("itlb_misses", ODD(4)),
	PMC_NAMED("icache_accesses", EVEN(6)),
	PMC_NAMED("icache_misses", ODD(6)),
	PMC_NAMED("dcache_accesses", ODD(23)),
	PMC_NAMED("dcache_misses", ODD(24)),
	PMC_NAMED("l2_accesses", ODD(28)),
	PMC_NAMED("l2_misses", EVEN(29)),
	PMC_NAMED("prefetch_insns", EVEN(52)),
	{}
};

static const struct pmc_event events_5k[] = {
	PMC_GENERIC(CPU_CYCLES, 0),
	PMC_GENERIC(INSTRUCTIONS, ODD(1)),
	PMC_GENERIC(CACHE_MISSES, ODD(9)),
	PMC_GENERIC(BRANCH_INSTRUCTIONS, EVEN(6)),
	PMC_GENERIC(BRANCH_MISSES, ODD(8)),

	PMC_CACHE(L1D, READ, ACCESS, 2),
	PMC_CACHE(L1D, WRITE, ACCESS, 3),
	READ_WRITE(L1D, MISS, ODD(9)),
	PMC_CACHE(L1I, READ, ACCESS, EVEN(1)),
	PMC_CACHE(L1I, READ, MISS, EVEN(9)),
	READ_WRITE(DTLB, MISS, EVEN(8)),
	PMC_CACHE(ITLB, READ, MISS, EVEN(7)),
	PMC_CACHE(BPU, READ, ACCESS, EVEN(6)),
	PMC_CACHE(BPU, READ, MISS, ODD(8)),

	PMC_NAMED("insns_fetched", EVEN(1)),
	PMC_NAMED("load_insns", 2),
	PMC_NAMED("store_insns", 3),
	PMC_NAMED("sc_insns", 4),
	PMC_NAMED("sc_failures", EVEN(5)),
	PMC_NAMED("fpu_insns", ODD(5)),
	PMC_NAMED("dcache_evictions", ODD(6)),
	PMC_NAMED("itlb_misses", EVEN(7)),
	PMC_NAMED("tlb_exceptions", ODD(7)),
	PMC_NAMED("dtlb_misses", EVEN(8)),
	PMC_NAMED("icache_misses", EVEN(9)),
	PMC_NAMED("dcache_misses", ODD(9)),
	PMC_NAMED("insns_scheduled", EVEN(10)),
	PMC_NAMED("conflict_stalls", ODD(10)),
	PMC_NAMED("dual_issued_insns", EVEN(14)),
	PMC_NAMED("cop2_insns", ODD(15)),
	{}
};

static const struct pmc_event events_i6400[] = {
	PMC_GENERIC(CPU_CYCLES, 0),
	PMC_GENERIC(INSTRUCTIONS, 1),
	PMC_GENERIC(CACHE_REFERENCES, 69),
	PMC_GENERIC(CACHE_MISSES, 72),
	PMC_GENERIC(BRANCH_INSTRUCTIONS, 21),
	PMC_GENERIC(BRANCH_MISSES, 22),

	PMC_CACHE(L1D, READ, ACCESS, 70),
	PMC_CACHE(L1D, READ, MISS, 73),
	PMC_CACHE(L1D, WRITE, ACCESS, 71),
	PMC_CACHE(L1D, WRITE, MISS, 74),
	PMC_CACHE(L1I, READ, ACCESS, 132),
	PMC_CACHE(L1I, READ, MISS, 133),
	READ_WRITE(DTLB, ACCESS, 64),
	READ_WRITE(DTLB, MISS, 65),
	PMC_CACHE(BPU, READ, ACCESS, 21),
	PMC_CACHE(BPU, READ, MISS, 22),

	PMC_NAMED("dtlb_accesses", 64),
	PMC_NAMED("dtlb_misses", 65),
	PMC_NAMED("dcache_accesses", 69),
	PMC_NAMED("dcache_loads", 70),
	PMC_NAMED("dcache_stores", 71),
	PMC_NAMED("dcache_misses", 72),
	PMC_NAMED("dcache_load_misses", 73),
	PMC_NAMED("dcache_store_misses", 74),
	PMC_NAMED("icache_accesses", 132),
	PMC_NAMED("icache_misses", 133),
	{}
};

static const struct pmc_event events_octeon[] = {
	PMC_GENERIC(CPU_CYCLES, 1),
	PMC_GENERIC(INSTRUCTIONS, 3),
	PMC_GENERIC(CACHE_REFERENCES, 43),
	PMC_GENERIC(CACHE_MISSES, 46),
	PMC_GENERIC(BRANCH_INSTRUCTIONS, 8),
	PMC_GENERIC(BRANCH_MISSES, 9),
	PMC_GENERIC(BUS_CYCLES, 37),

	PMC_CACHE(L1D, READ, ACCESS, 43),
	PMC_CACHE(L1D, READ, MISS, 46),
	PMC_CACHE(L1D, WRITE, ACCESS, 48),
	PMC_CACHE(L1I, READ, ACCESS, 24),
	PMC_CACHE(L1I, PREFETCH, ACCESS, 25),
	READ_WRITE(DTLB, MISS, 53),
	PMC_CACHE(ITLB, READ, MISS, 55),

	/* Cavium's names, with a prefix since perf would take some for its own words */
	PMC_NAMED("oct_clk", 1), PMC_NAMED("oct_issue", 2), PMC_NAMED("oct_ret", 3),
	PMC_NAMED("oct_nissue", 4), PMC_NAMED("oct_sissue", 5), PMC_NAMED("oct_dissue", 6),
	PMC_NAMED("oct_ifi", 7), PMC_NAMED("oct_br", 8), PMC_NAMED("oct_brmis", 9),
	PMC_NAMED("oct_j", 10), PMC_NAMED("oct_jmis", 11), PMC_NAMED("oct_replay", 12),
	PMC_NAMED("oct_iuna", 13), PMC_NAMED("oct_trap", 14), PMC_NAMED("oct_uuload", 16),
	PMC_NAMED("oct_uustore", 17), PMC_NAMED("oct_uload", 18), PMC_NAMED("oct_ustore", 19),
	PMC_NAMED("oct_ec", 20), PMC_NAMED("oct_mc", 21), PMC_NAMED("oct_cc", 22),
	PMC_NAMED("oct_csrc", 23), PMC_NAMED("oct_cfetch", 24), PMC_NAMED("oct_cpref", 25),
	PMC_NAMED("oct_ica", 26), PMC_NAMED("oct_ii", 27), PMC_NAMED("oct_ip", 28),
	PMC_NAMED("oct_cimiss", 29), PMC_NAMED("oct_wbuf", 32), PMC_NAMED("oct_wdat", 33),
	PMC_NAMED("oct_wbufld", 34), PMC_NAMED("oct_wbuffl", 35), PMC_NAMED("oct_wbuftr", 36),
	PMC_NAMED("oct_badd", 37), PMC_NAMED("oct_baddl2", 38), PMC_NAMED("oct_bfill", 39),
	PMC_NAMED("oct_ddids", 40), PMC_NAMED("oct_idids", 41), PMC_NAMED("oct_didna", 42),
	PMC_NAMED("oct_lds", 43), PMC_NAMED("oct_lmlds", 44), PMC_NAMED("oct_iolds", 45),
	PMC_NAMED("oct_dmlds", 46), PMC_NAMED("oct_sts", 48), PMC_NAMED("oct_lmsts", 49),
	PMC_NAMED("oct_iosts", 50), PMC_NAMED("oct_iobdma", 51), PMC_NAMED("oct_dtlb", 53),
	PMC_NAMED("oct_dtlbad", 54), PMC_NAMED("oct_itlb", 55), PMC_NAMED("oct_sync", 56),
	PMC_NAMED("oct_synciob", 57), PMC_NAMED("oct_syncw", 58),
	{}
};

static const struct mips_model model_24k = {
	.name = "24K", .events = events_24k, .max_number = 127,
	.by_parity = true, .either = BIT(0) | BIT(1) | BIT(11),
};

static const struct mips_model model_74k = {
	.name = "74K", .events = events_74k, .max_number = 127,
	.by_parity = true, .either = BIT(0) | BIT(1),
};

static const struct mips_model model_5k = {
	.name = "5K", .events = events_5k, .max_number = 15,
	.by_parity = true, .either = BIT(0) | BIT(2) | BIT(3) | BIT(4),
	.twins = { EVEN(15), ODD(1) },
};

static const struct mips_model model_i6400 = {
	.name = "I6400", .events = events_i6400, .max_number = 255,
};

#define OCTEON(_name, last) {							\
	.name = _name, .events = events_octeon, .max_number = last,		\
	.reserved = BIT_ULL(0) | BIT_ULL(15) | GENMASK_ULL(31, 30) |		\
		    BIT_ULL(47) | BIT_ULL(52) | GENMASK_ULL(63, 62),		\
}

static const struct mips_model model_octeon = OCTEON("Octeon", 58);
static const struct mips_model model_octeon2 = OCTEON("Octeon II", 66);
static const struct mips_model model_octeon3 = OCTEON("Octeon III", 95);

const struct mips_model * __init mips_find_model(int cpu_type)
{
	switch (cpu_type) {
	case CPU_24K:
		return &model_24k;
	case CPU_74K:
		return &model_74k;
	case CPU_5KC:
	case CPU_5KE:
		return &model_5k;
	case CPU_I6400:
	case CPU_I6500:
		return &model_i6400;
	case CPU_CAVIUM_OCTEON:
	case CPU_CAVIUM_OCTEON_PLUS:
		return &model_octeon;
	case CPU_CAVIUM_OCTEON2:
		return &model_octeon2;
	case CPU_CAVIUM_OCTEON3:
		return &model_octeon3;
	default:
		return NULL;
	}
}
