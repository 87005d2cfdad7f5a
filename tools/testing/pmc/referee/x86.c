// SPDX-License-Identifier: GPL-2.0
/* The x86 classes against the tables and constraints of Linux's arch/x86/events. */
#include "referee.h"

#define __read_mostly
#define HWEIGHT(n)		hweight64(n)
#define hweight_long(n)		hweight64(n)
#define PERF_X86_EVENT_EXCL	0
#define EVENT_CONSTRAINT_END	{}
#define INTEL_UNCORE_EVENT_DESC(name, terms)	{ #name, terms }

struct event_constraint {
	struct { u64 idxmsk64; };
	u64 code, size, cmask;
	int weight, overlap, flags;
};

struct uncore_event_desc {
	const char *name, *terms;
};

/* Just what AMD's constraints read of an event. */
struct stock_hw { u64 config; };
struct stock_event { struct stock_hw hw; };
struct cpu_hw_events;
static struct event_constraint emptyconstraint;

#define hw_perf_event	stock_hw
#define perf_event	stock_event
#include "stock_x86.inc"
#undef hw_perf_event
#undef perf_event

#define COUNTING	0x530000	/* an event select's enables */
#define MISSING(code)	(!(code) || (code) == -1ULL)

#define for_each(item, array) for (typeof(&(array)[0]) item = (array); \
				   item < (array) + ARRAY_SIZE(array); item++)

/* Run as many copies of an event as fit, and return the counters that they got. */
static u64 counters_of(struct perf_event_attr attr)
{
	struct perf_event *event;
	u64 counters = 0;

	tap_context("family %#x, model %#x, type %u, config %#llx", hw.x86, hw.model, attr.type,
		    attr.config);
	rig_clear();
	while ((event = rig_run(attr)))
		counters |= BIT_ULL(event->hw.idx);
	return counters;
}

/* From Sandy Bridge on we have fewer cache events than Linux, and stricter constraints. */
static const struct intel_core {
	u32 vfm;
	int counters;
	const struct event_constraint *constraints;
	const u64 (*cache)[C(OP_MAX)][C(RESULT_MAX)];
	bool exact;
} intel_cores[] = {
	{ INTEL_CORE2_MEROM, 2, intel_core2_event_constraints, core2_hw_cache_event_ids, true },
	{ INTEL_ATOM_BONNELL, 2, intel_gen_event_constraints, atom_hw_cache_event_ids, true },
	{ INTEL_NEHALEM, 4, intel_nehalem_event_constraints, nehalem_hw_cache_event_ids, true },
	{ INTEL_WESTMERE, 4, intel_westmere_event_constraints, westmere_hw_cache_event_ids, true },
	{ INTEL_ATOM_SILVERMONT, 2, intel_slm_event_constraints, slm_hw_cache_event_ids },
	{ INTEL_SANDYBRIDGE, 8, intel_snb_event_constraints, hsw_hw_cache_event_ids },
	{ INTEL_IVYBRIDGE, 8, intel_ivb_event_constraints, hsw_hw_cache_event_ids },
	{ INTEL_HASWELL, 8, intel_hsw_event_constraints, hsw_hw_cache_event_ids },
	{ INTEL_BROADWELL, 8, intel_bdw_event_constraints, hsw_hw_cache_event_ids },
	{ INTEL_SKYLAKE, 8, intel_skl_event_constraints, skl_hw_cache_event_ids },
};

static void boot_intel(const struct intel_core *core)
{
	intel(core->vfm, 3, core->counters, 48);
	CHECK_EQ(pmc_arch_probe(), 0);
}

/* The code on the first programmable counter that an event gets, or 0. */
static u64 intel_code_of(struct perf_event_attr attr)
{
	u32 counters = counters_of(attr);

	return counters ? MSR(MSR_ARCH_PERFMON_EVENTSEL0 + __ffs64(counters)) ^ COUNTING : 0;
}

static void intel_generic_events(void)
{
	for_each(core, intel_cores) {
		boot_intel(core);
		for (int id = 0; id <= PERF_COUNT_HW_BUS_CYCLES; id++)
			CHECK_EQ(intel_code_of(GENERIC_ATTR(id)), intel_perfmon_event_map[id]);
		CHECK_EQ(counters_of(HW(REF_CPU_CYCLES)), BIT_ULL(34));
	}
}

static void intel_cache_events(void)
{
	for_each(core, intel_cores) {
		boot_intel(core);
		for (int n = 0; n < NR_CACHE_EVENTS; n++) {
			u64 stock = CACHE_ENTRY(core->cache, n), ours = intel_code_of(CACHE_ATTR(n));

			if (ours || core->exact)
				CHECK_EQ(ours, MISSING(stock) ? 0 : stock);
			if (ours == 0x01b7)
				CHECK_EQ(MSR(MSR_OFFCORE_RSP_0),
					 CACHE_ENTRY(nehalem_hw_cache_extra_regs, n));
		}
	}
}

/* Linux adds the programmable counters to a fixed one, unless the code is not a real event. */
static u64 stock_intel_counters(const struct intel_core *core, u64 code)
{
	u64 all = BIT(core->counters) - 1;

	for (const struct event_constraint *row = core->constraints; row->cmask; row++)
		if ((code & row->cmask) - row->code <= row->size)
			return row->idxmsk64 >> 32 ? row->idxmsk64 | all : row->idxmsk64 & all;
	return all;
}

/* Those of load latency and of the front end need PEBS; Silvermont's off-core one is left out. */
static bool is_refused(const struct intel_core *core, u64 code)
{
	if (core->vfm == INTEL_ATOM_SILVERMONT)
		return (u8)code == 0xb7;
	if (core->exact)
		return core->counters == 4 && code == 0x100b;
	return (u8)code == 0xcd || (u8)code == 0xc6;
}

static void intel_constraints(void)
{
	for_each(core, intel_cores) {
		boot_intel(core);
		for (u64 code = 1; code <= 0x10ff; code++) {
			u64 stock = stock_intel_counters(core, code), ours = counters_of(RAW(code));

			if (!(u8)code)
				continue;
			CHECK_EQ(!ours, is_refused(core, code));
			CHECK_EQ(ours, ours && core->exact ? stock : ours & stock);
		}
	}
}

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
		CHECK_EQ(pmc_arch_probe(), 0);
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
	CHECK_EQ(pmc_arch_probe(), 0);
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
	CHECK_EQ(pmc_arch_probe(), 0);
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
	CHECK_EQ(pmc_arch_probe(), 0);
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
	CHECK_EQ(pmc_arch_probe(), 0);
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
	CHECK_EQ(pmc_arch_probe(), 0);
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
		TEST(intel_generic_events), TEST(intel_cache_events), TEST(intel_constraints),
		TEST(amd_events), TEST(amd_family_15h_constraints), TEST(p4_portable_events),
		TEST(p4_raw_events), TEST(p4_shared_events_need_privilege), TEST(uncore_names),
	};

	return tap_run("x86_as_stock", tests, ARRAY_SIZE(tests));
}
