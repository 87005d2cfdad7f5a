// SPDX-License-Identifier: GPL-2.0
/* Precise events against the constraints and the sources of data in Linux's intel/ds.c. */
#include "x86.h"
#include "iap.h"

enum { X86_HYBRID_PMU_CORE_IDX, X86_HYBRID_PMU_ATOM_IDX };
enum { hybrid_big, hybrid_small };

struct x86_hybrid_pmu {
	int pmu_type;
	u64 pebs_data_source[256];
};

static struct {
	struct x86_hybrid_pmu hybrid_pmu[2];
	bool pebs_no_tlb, pebs_block;
	u64 (*pebs_latency_data)(struct perf_event *event, u64 status);
} x86_pmu = { { { hybrid_big }, { hybrid_small } } };

/* NULL unless the processor is a hybrid */
static struct x86_hybrid_pmu *core_type;

#define is_hybrid()		core_type
#define hybrid_pmu(...)		core_type
#define hybrid_var(pmu, name)	((void)(pmu), core_type ? core_type->name : name)
#define WARN_ON_ONCE(bad)	CHECK(!(bad))

#include "stock_pebs.inc"

#define BIG	0x40
#define SMALL	0x20

static void client(void) { intel_pmu_pebs_data_source_skl(false); }
static void server(void) { intel_pmu_pebs_data_source_skl(true); }

#define ROWS(name)	intel_##name##_pebs_event_constraints
#define SOURCES(name)	intel_pmu_pebs_data_source_##name

/* Which go with which model is as in intel_pmu_init(). */
static const struct core {
	u32 vfm;
	int counters;
	u32 fixed;
	const struct event_constraint *constraints;
	void (*set_sources)(void);
	u64 (*latency_data)(struct perf_event *event, u64 status);
	int type;
} cores[] = {
	{ INTEL_ICELAKE, 8, 0xf, ROWS(icl), client },
	{ INTEL_ICELAKE_X, 8, 0xf, ROWS(icl), server },
	{ INTEL_SAPPHIRERAPIDS_X, 8, 0xf, ROWS(glc), server },
	{ INTEL_GRANITERAPIDS_X, 8, 0xf, ROWS(glc), server },
	{ INTEL_ATOM_GRACEMONT, 6, 0x7, ROWS(grt), SOURCES(grt), grt_latency_data },
	{ INTEL_ATOM_CRESTMONT_X, 8, 0x7, ROWS(grt), SOURCES(cmt), cmt_latency_data },
	{ INTEL_ALDERLAKE, 8, 0xf, ROWS(glc), SOURCES(adl), grt_latency_data, BIG },
	{ INTEL_ALDERLAKE, 6, 0x7, ROWS(grt), SOURCES(adl), grt_latency_data, SMALL },
	{ INTEL_METEORLAKE, 8, 0xf, ROWS(glc), SOURCES(mtl), cmt_latency_data, BIG },
	{ INTEL_METEORLAKE, 8, 0x7, ROWS(grt), SOURCES(mtl), cmt_latency_data, SMALL },
	{ INTEL_LUNARLAKE_M, 10, 0xf, ROWS(lnc), SOURCES(lnl), lnl_latency_data, BIG },
	{ INTEL_LUNARLAKE_M, 8, 0x77, ROWS(grt), SOURCES(lnl), lnl_latency_data, SMALL },
};

static void boot_core(const struct core *core)
{
	static u64 pristine[ARRAY_SIZE(pebs_data_source)];

	if (!*pristine)
		memcpy(pristine, pebs_data_source, sizeof(pristine));
	memcpy(pebs_data_source, pristine, sizeof(pristine));
	core->set_sources();
	x86_pmu.pebs_latency_data = core->latency_data;
	x86_pmu.pebs_block = core->constraints != ROWS(icl);
	core_type = core->type ? &x86_pmu.hybrid_pmu[core->type == SMALL] : NULL;

	intel_v5(core->vfm, core->counters, core->fixed);
	with_pebs();
	if (core->type)
		hybrid(core->type);
	if (core->vfm == INTEL_LUNARLAKE_M)
		hw.leaf_a[0]++;
	boot();
}

static const struct event_constraint *row_of(const struct core *core, u64 code)
{
	for (const struct event_constraint *row = core->constraints; row->cmask; row++)
		if ((code & row->cmask) - row->code <= row->size)
			return row;
	return NULL;
}

#define OWN(code, precise) ATTR(.type = rig_pmu->pmu.type, .config = (code), \
				.sample_period = 1000, .precise_ip = (precise))

/* Where the table for precise events has no row, the usual constraints hold. */
static void constraints(void)
{
	for_each(core, cores) {
		boot_core(core);
		for (u64 code = 0; code <= 0x8fff; code++) {
			const struct event_constraint *row = row_of(core, code);

			if (row)
				CHECK_EQ(counters_of(OWN(code, 2)), row->idxmsk64 & rig_pmu->counters);
			else if (code < 0x400)
				CHECK_EQ(counters_of(OWN(code, 2)), counters_of(OWN(code, 0)));
		}
	}
}

static void check_sources(const struct event_constraint *row)
{
	const struct iap_memory *memory = to_iap_pmu(rig_pmu)->model->pebs->memory;
	struct perf_event stock = { .hw.flags = row->flags }, *ours;

	tap_context("model %#x, code %#llx", hw.model, row->code);
	rig_clear();
	ours = rig_run(OWN(row->code, 2));
	for (u64 word = 0; word < BIT(14); word++)
		CHECK_EQ(iap_data_source(memory, rig_cpu.option[ours->hw.idx]->extra, word),
			 get_data_src(&stock, word));
}

static void sources_of_data(void)
{
	for_each(core, cores) {
		boot_core(core);
		for (const struct event_constraint *row = core->constraints; row->cmask; row++)
			check_sources(row);
	}
}

int main(void)
{
	static const struct tap_test tests[] = { TEST(constraints), TEST(sources_of_data) };

	return tap_run("pebs_as_stock", tests, ARRAY_SIZE(tests));
}
