// SPDX-License-Identifier: GPL-2.0
/* The MIPS class against the tables and raw encodings of Linux's perf_event_mipsxx.c. */
#include "referee.h"

#define current_cpu_type()		hw.type
#define get_loongson3_pmu_type()	0
#define ERR_PTR(...)	NULL

#include "stock_mips.inc"

static const struct core {
	int type, nr_codes;
	const struct mips_perf_event *generic;
	const struct mips_perf_event (*cache)[C(OP_MAX)][C(RESULT_MAX)];
	const struct mips_perf_event *(*raw)(u64 config);
} cores[] = {
	{ CPU_24K, 256, mipsxxcore_event_map, mipsxxcore_cache_map, mipsxx_pmu_map_raw_event },
	{ CPU_74K, 256, mipsxxcore_event_map2, mipsxxcore_cache_map2, mipsxx_pmu_map_raw_event },
	{ CPU_I6400, 256, i6x00_event_map, i6x00_cache_map, mipsxx_pmu_map_raw_event },
	{ CPU_I6500, 256, i6x00_event_map, i6x00_cache_map, mipsxx_pmu_map_raw_event },
	{ CPU_CAVIUM_OCTEON, 128, octeon_event_map, octeon_cache_map, octeon_pmu_map_raw_event },
	{ CPU_CAVIUM_OCTEON2, 128, octeon_event_map, octeon_cache_map, octeon_pmu_map_raw_event },
	{ CPU_CAVIUM_OCTEON3, 128, octeon_event_map, octeon_cache_map, octeon_pmu_map_raw_event },
};

/* Run as many copies of an event as fit: just the counters that stock allows get it. */
static void check_event(const struct core *core, struct perf_event_attr attr,
			const struct mips_perf_event *stock)
{
	tap_context("core %d, type %u, config %#llx", core->type, attr.type, attr.config);
	boot(core->type, 4, false);
	while (rig_run(attr))
		;
	for (int n = 0; n < 4; n++)
		CHECK_EQ(hw.control[n], stock && stock->cntr_mask & BIT(n) ?
					stock->event_id << 5 | 0x1f : 0);
}

static void generic_events(void)
{
	for (const struct core *core = cores; core < cores + ARRAY_SIZE(cores); core++)
		for (int id = 0; id < PERF_COUNT_HW_MAX; id++)
			check_event(core, GENERIC_ATTR(id), &core->generic[id]);
}

static void cache_events(void)
{
	for (const struct core *core = cores; core < cores + ARRAY_SIZE(cores); core++)
		for (int n = 0; n < NR_CACHE_EVENTS; n++)
			check_event(core, CACHE_ATTR(n), &CACHE_ENTRY(core->cache, n));
}

static void raw_events(void)
{
	for (const struct core *core = cores; core < cores + ARRAY_SIZE(cores); core++) {
		hw.type = core->type;
		for (int code = 0; code < core->nr_codes; code++)
			check_event(core, RAW(code), core->raw(code));
	}
}

int main(void)
{
	static const struct tap_test tests[] = {
		TEST(generic_events), TEST(cache_events), TEST(raw_events),
	};

	return tap_run("mips_as_stock", tests, ARRAY_SIZE(tests));
}
