// SPDX-License-Identifier: GPL-2.0
/* The ARMV8 class against the tables and filters of Linux's arm_pmuv3.c. */
#include <armv8.h>

#include "referee.h"

struct attribute {
	const char *name;
	u64 code;
};

struct stock_hw_event {
	u64 config_base;
};

/* What the stock code needs. Its tables hold 0, which is SW_INCR, for a missing event. */
#define PERF_MAP_ALL_UNSUPPORTED	0
#define PERF_CACHE_MAP_ALL_UNSUPPORTED	{}
#define ARMV8_EVENT_ATTR(name, code)	(&(struct attribute){ #name, code })
#define ARMV8_PMU_EVTYPE_TH		1
#define ARMV8_PMU_EVTYPE_TC		1
#define hw_perf_event			stock_hw_event
#define to_arm_pmu(...)	NULL
#define pr_debug(...)			((void)0)
#define threshold_max(...)	0
#define armv8pmu_event_get_threshold(...)	0
#define armv8pmu_event_threshold_control(...)	0

#include "stock_armv8.inc"

static void check_event(struct perf_event_attr attr, u64 code)
{
	tap_context("type %u, config %#llx", attr.type, attr.config);
	rig_clear();
	CHECK_EQ(!!rig_run(attr), !!code);
	if (code == ARMV8_PMUV3_PERFCTR_CPU_CYCLES)
		CHECK_EQ(hw.count_enable, BIT(31));
	else if (code)
		CHECK_EQ(hw.type[0] & 0xffff, code);
}

static void generic_events(void)
{
	boot(NULL);
	/* The stock driver chooses the event for branches in code. */
	for (int id = 0; id < PERF_COUNT_HW_MAX; id++)
		check_event(GENERIC_ATTR(id), id == PERF_COUNT_HW_BRANCH_INSTRUCTIONS ?
			    ARMV8_PMUV3_PERFCTR_BR_RETIRED : armv8_pmuv3_perf_map[id]);
}

static void check_caches(const struct pmc_event *ours,
			 const unsigned int (*stock)[C(OP_MAX)][C(RESULT_MAX)])
{
	boot(ours);
	for (int n = 0; n < NR_CACHE_EVENTS; n++)
		check_event(CACHE_ATTR(n), CACHE_ENTRY(stock, n));
}

static void cache_events(void)
{
	check_caches(NULL, armv8_pmuv3_perf_cache_map);
	hw.ceid[0] = 0;
	hw.ceid[1] = 0;
	check_caches(armv8_a53_events, armv8_a53_perf_cache_map);
	check_caches(armv8_a57_events, armv8_a57_perf_cache_map);
	check_caches(armv8_a73_events, armv8_a73_perf_cache_map);
}

static void named_events(void)
{
	for (struct attribute **stock = armv8_pmuv3_event_attrs; *stock; stock++) {
		const struct pmc_event *row = armv8_common_events;

		tap_context("%s", (*stock)->name);
		for (; strcmp(row->name ?: "", (*stock)->name); row++)
			CHECK(row->valid);
		CHECK_EQ(row->code, (*stock)->code);
	}
}

static void filters(void)
{
	boot(NULL);
	for (int i = 0; i < 64; i++) {
		struct stock_hw_event stock;
		struct perf_event *event;

		tap_context("combination %d", i);
		hw.at_el2 = i & 16;
		rig_clear();
		event = rig_run(RAW(0, .exclude_user = !!(i & 1), .exclude_kernel = !!(i & 2),
				    .exclude_hv = !!(i & 4), .exclude_guest = !!(i & 8),
				    .exclude_host = !!(i & 32)));
		CHECK_EQ(armv8pmu_set_event_filter(&stock, &event->attr), 0);
		CHECK_EQ(hw.type[0], stock.config_base);
	}
}

int main(void)
{
	static const struct tap_test tests[] = {
		TEST(generic_events), TEST(cache_events), TEST(named_events), TEST(filters),
	};

	return tap_run("armv8_as_stock", tests, ARRAY_SIZE(tests));
}
