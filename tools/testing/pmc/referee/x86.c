// SPDX-License-Identifier: GPL-2.0
/* The K8, P4 and uncore classes against the tables and constraints of Linux's arch/x86/events. */
#include "x86.h"

#define INTEL_UNCORE_EVENT_DESC(name, terms)	{ #name, terms }

struct uncore_event_desc {
	const char *name, *terms;
};

struct cpu_hw_events;
static struct event_constraint emptyconstraint;

#define hw_perf_event	stock_hw
#define perf_event	stock_event
#include "stock_x86.inc"
#undef hw_perf_event
#undef perf_event

static const struct amd_core {
	int family;
	u32 features;
	const u64 *generic;
	const u64 (*cache)[C(OP_MAX)][C(RESULT_MAX)];
} amd_cores[] = {
	{ 0x10, 0, amd_perfmon_event_map, amd_hw_cache_event_ids },
	{ 0x15, X86_FEATURE_PERFCTR_CORE, amd_perfmon_event_map, amd_hw_cache_event_ids },
	{ 0x17, X86_FEATURE_PERFCTR_CORE | X86_FEATURE_ZEN1, amd_zen1_perfmon_event_map,
	  amd_hw_cache_event_ids_f17h },
	{ 0x19, X86_FEATURE_PERFCTR_CORE, amd_zen2_perfmon_event_map, amd_hw_cache_event_ids_f17h },
	{ 0x19, X86_FEATURE_PERFCTR_CORE | X86_FEATURE_PERFMON_V2 | X86_FEATURE_ZEN4,
	  amd_zen4_perfmon_event_map, amd_hw_cache_event_ids_f17h },
	{ 0x1a, X86_FEATURE_PERFCTR_CORE | X86_FEATURE_PERFMON_V2, amd_zen4_perfmon_event_map,
	  amd_hw_cache_event_ids_f17h },
};

static u64 amd_code_of(struct perf_event_attr attr)
{
	u64 counters = counters_of(attr);

	if (!counters)
		return 0;
	return COUNTING ^ MSR(boot_cpu_has(X86_FEATURE_PERFCTR_CORE) ?
			      MSR_F15H_PERF_CTL + 2 * __ffs64(counters) : MSR_K7_EVNTSEL0);
}

/* The node events are the northbridge's, which we leave out. */
static void amd_events(void)
{
	for_each(core, amd_cores) {
		amd(core->family, core->features);
		boot();
		for (int id = 0; id < PERF_COUNT_HW_MAX; id++)
			CHECK_EQ(amd_code_of(GENERIC_ATTR(id)), core->generic[id]);
		for (int n = 0; n < NR_CACHE_EVENTS; n++) {
			u64 stock = CACHE_ENTRY(core->cache, n);

			CHECK_EQ(amd_code_of(CACHE_ATTR(n)),
				 MISSING(stock) || CACHE_OF(n) == C(NODE) ? 0 : stock);
		}
	}
}

static void amd_family_15h_constraints(void)
{
	static const u64 umasks[] = { 0x00, 0x01, 0x03, 0x10, 0x11, 0xf0 };

	amd(0x15, X86_FEATURE_PERFCTR_CORE);
	boot();
	for (u64 number = 0; number < 0x300; number++) {
		for_each(umask, umasks) {
			struct stock_event event = { { (u8)number | *umask << 8 | number >> 8 << 32 } };

			CHECK_EQ(counters_of(RAW(event.hw.config)),
				 amd_get_event_constraints_f15h(NULL, 0, &event)->idxmsk64);
		}
	}
}

/* Check the one copy of an event that is running against Linux's raw code for it. */
static void check_p4_registers(struct perf_event_attr attr, u64 code, int side)
{
	const struct p4_event_bind *bind = &p4_event_bind_map[p4_config_unpack_event(code)];
	u64 counters = counters_of(attr), metric = p4_config_unpack_metric(code);
	u64 escr = p4_config_unpack_escr(code) & ~P4_ESCR_EVENT_MASK;
	u64 cccr = p4_config_unpack_cccr(code) & ~P4_CCCR_RESERVED;

	CHECK(counters & BIT(bind->cntr[side][0]));
	CHECK_EQ(MSR(bind->escr_msr[side]),
		 escr | P4_ESCR_EVENT(P4_OPCODE_EVNT(bind->opcode)) | P4_ESCR_T0_OS | P4_ESCR_T0_USR);
	CHECK_EQ(MSR(MSR_P4_BPU_CCCR0 + bind->cntr[side][0]),
		 cccr | P4_CCCR_ESEL(P4_OPCODE_ESEL(bind->opcode)) | P4_CCCR_THREAD_ANY |
		 P4_CCCR_OVF_PMI_T0 | P4_CCCR_ENABLE);
	if (metric) {
		CHECK_EQ(MSR(MSR_IA32_PEBS_ENABLE), p4_pebs_bind_map[metric].metric_pebs);
		CHECK_EQ(MSR(MSR_P4_PEBS_MATRIX_VERT), p4_pebs_bind_map[metric].metric_vert);
	}
}

static void p4_portable_events(void)
{
	pentium4(false, false);
	boot();
	for (int id = 0; id <= PERF_COUNT_HW_BUS_CYCLES; id++)
		check_p4_registers(GENERIC_ATTR(id), p4_general_events[id], 0);
	check_p4_registers(HW(CPU_CYCLES), p4_event_aliases[0].alternative, 0);

	for (int n = 0; n < NR_CACHE_EVENTS; n++) {
		u64 stock = CACHE_ENTRY(p4_hw_cache_event_ids, n);

		if (MISSING(stock))
			CHECK_EQ(counters_of(CACHE_ATTR(n)), 0);
		else
			check_p4_registers(CACHE_ATTR(n), stock, 0);
	}
}

static u64 p4_code(u64 number, u64 escr_bits)
{
	return p4_config_pack_escr(P4_ESCR_EVENT(number) | escr_bits);
}

/* Where Linux names one ESCR for both threads, only its first choice is checked. */
static void p4_raw_events(void)
{
	pentium4(false, false);
	boot();
	for_each(bind, p4_event_bind_map) {
		u64 code = p4_code(bind - p4_event_bind_map, bind->escr_emask);

		for (int side = 0; side <= (bind->escr_msr[0] != bind->escr_msr[1]); side++)
			check_p4_registers(RAW(code), code, side);
	}
	for (int metric = 1; metric < P4_PEBS_METRIC__max; metric++) {
		u64 code = p4_code(P4_EVENT_REPLAY_EVENT, 0) | metric;

		check_p4_registers(RAW(code), code, 0);
	}
}

static void p4_shared_events_need_privilege(void)
{
	pentium4(true, false);
	boot();
	for_each(bind, p4_event_bind_map) {
		bool one_sided = bind->cntr[1][0] == bind->cntr[0][0] + 1;

		CHECK_EQ(GROUP_ERROR(RAW(p4_code(bind - p4_event_bind_map, 0))),
			 one_sided ? EOPNOTSUPP : bind->shared ? EACCES : 0);
	}
}

static void uncore_names(void)
{
	intel(INTEL_NEHALEM, 3, 4, 48);
	hw.features &= ~X86_FEATURE_HYPERVISOR;
	boot();
	for (const struct uncore_event_desc *stock = nhm_uncore_events; stock->name; stock++) {
		const struct pmc_event *row;
		char terms[32];

		tap_context("%s", stock->name);
		for (row = rig_pmu->events[0]; strcmp(row->name ?: "", stock->name); row++)
			CHECK(row->valid);
		snprintf(terms, sizeof(terms), "event=0x%02x,umask=0x%02x", (u8)row->code,
			 (u8)(row->code >> 8));
		CHECK(!strcmp(terms, stock->terms));
	}
}

int main(void)
{
	static const struct tap_test tests[] = {
		TEST(amd_events), TEST(amd_family_15h_constraints), TEST(p4_portable_events),
		TEST(p4_raw_events), TEST(p4_shared_events_need_privilege), TEST(uncore_names),
	};

	return tap_run("x86_as_stock", tests, ARRAY_SIZE(tests));
}
