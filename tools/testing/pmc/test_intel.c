// SPDX-License-Identifier: GPL-2.0
/*
 * What Intel's cores have gained since Haswell. Registers and their values are spelt
 * as numbers, from Intel's manual.
 */
#include "rig.h"

#define EVTSEL(n)	MSR(0x186 + (n))
#define PMC(n)		MSR(0xc1 + (n))
#define SLOTS_COUNTER	MSR(0x30c)
#define PERF_METRICS	MSR(0x329)
#define FIXED_CTRL	MSR(0x38d)
#define GLOBAL_STATUS	MSR(0x38e)
#define GLOBAL_CTRL	MSR(0x38f)

#define SLOTS		0x0400
#define METRIC(n)	(0x8000 + ((n) << 8))
#define BIG		0x40
#define SMALL		0x20
#define A_LATER_MODEL	VFM_MAKE(X86_VENDOR_INTEL, 18, 1)

#define OWN(code, ...)	ATTR(.type = rig_pmu->pmu.type, .config = (code), __VA_ARGS__)

static void ice_lake(void)
{
	intel_v5(INTEL_ICELAKE_X, 8, 0xf);
	boot();
}

/* The code that sysfs would show under a name, or 0. */
static u64 named(const char *name)
{
	u64 code = 0;

	for (int i = 0; i < PMC_MAX_TABLES; i++) {
		for (const struct pmc_event *row = rig_pmu->events[i]; row && row->valid; row++) {
			if (!row->name || strcmp(row->name, name) || !pmc_has_event(rig_pmu, row))
				continue;
			CHECK_EQ(code, 0);
			code = row->code;
		}
	}
	return code;
}

static void overflow_counter_0(void)
{
	boot();
	rig_run(HW(BRANCH_MISSES, .sample_period = 1000));
	PMC(0) = 0;
	GLOBAL_STATUS = 1;
	hw.lvt |= APIC_LVT_MASKED;
	CHECK_EQ(nmi(), 1);
	CHECK_EQ(hw.lvt, 0x400);
	CHECK_EQ(hw.pmc0_at_unmask, BIT_ULL(48) - 1000);
}

static void big_cores_are_unmasked_last(void)
{
	static const u32 models[] = {
		INTEL_HASWELL, INTEL_BROADWELL, INTEL_SKYLAKE, INTEL_COMETLAKE, INTEL_ICELAKE,
		INTEL_SAPPHIRERAPIDS_X, INTEL_ATOM_TREMONT,
	};

	for (size_t i = 0; i < ARRAY_SIZE(models); i++) {
		intel(models[i], 4, 4, 48);
		overflow_counter_0();
		CHECK_EQ(hw.global_ctrl_at_unmask, 1);
	}
}

static void small_cores_are_unmasked_while_halted(void)
{
	intel_v5(INTEL_ALDERLAKE, 6, 0x7);
	hybrid(SMALL);
	overflow_counter_0();
	CHECK_EQ(hw.global_ctrl_at_unmask, 0);
}

static void metrics_need_their_slots(void)
{
	ice_lake();
	CHECK_EQ(GROUP_ERROR(RAW(SLOTS), RAW(METRIC(0)), HW(CPU_CYCLES), RAW(METRIC(3))), 0);
	CHECK_EQ(GROUP_ERROR(RAW(METRIC(0))), EINVAL);
	CHECK_EQ(GROUP_ERROR(HW(CPU_CYCLES), RAW(SLOTS), RAW(METRIC(0))), EINVAL);
	CHECK_EQ(GROUP_ERROR(RAW(SLOTS), RAW(METRIC(4))), EINVAL);
	CHECK_EQ(GROUP_ERROR(RAW(SLOTS), RAW(METRIC(0)), RAW(METRIC(0))), EINVAL);
	CHECK_EQ(GROUP_ERROR(RAW(SLOTS), RAW(METRIC(0) | 0x1000000)), EINVAL);
	CHECK_EQ(GROUP_ERROR(RAW(SLOTS), RAW(METRIC(0), .sample_period = 100)), EINVAL);
	CHECK_EQ(GROUP_ERROR(RAW(SLOTS, .sample_period = 100), RAW(METRIC(0))), EINVAL);
	CHECK_EQ(GROUP_ERROR(RAW(SLOTS), RAW(METRIC(0), .exclude_kernel = 1)), EINVAL);
}

static void slots_sample_like_any_fixed_counter(void)
{
	ice_lake();
	rig_run(RAW(SLOTS, .sample_period = 0x100));
	CHECK_EQ(SLOTS_COUNTER, 0xffffffffff00);
	CHECK_EQ(GLOBAL_CTRL, 0x800000000);
}

static struct perf_event *slots, *retiring, *backend;

static void add_group(void)
{
	CHECK(rig_add(slots) && rig_add(retiring) && rig_add(backend));
}

/* Perf takes a leader off first. */
static void del_group(void)
{
	pmc_disable(&rig_pmu->pmu);
	rig_del(slots);
	rig_del(retiring);
	rig_del(backend);
	pmc_enable(&rig_pmu->pmu);
}

static void run_group(void)
{
	ice_lake();
	hw.cr4 = X86_CR4_PCE;
	slots = rig_open(RAW(SLOTS), NULL);
	retiring = rig_open(RAW(METRIC(0)), slots);
	backend = rig_open(RAW(METRIC(3)), slots);
	CHECK(backend->event_caps & PERF_EV_CAP_SIBLING);
	add_group();
	CHECK_EQ(GLOBAL_CTRL, 0x1000800000000);
	CHECK_EQ(FIXED_CTRL, 0xb000);
	CHECK_EQ(SLOTS_COUNTER | PERF_METRICS, 0);
}

static void check_totals(u64 all, u64 retired, u64 in_backend)
{
	CHECK_EQ(local64_read(&slots->count), all);
	CHECK_EQ(local64_read(&retiring->count), retired);
	CHECK_EQ(local64_read(&backend->count), in_backend);
}

/* The shares are in 255ths: 0x33 is a fifth. */
static void a_read_takes_all_shares_and_starts_afresh(void)
{
	run_group();
	SLOTS_COUNTER = 1000;
	PERF_METRICS = 0x33333366;
	rig_count(backend);
	check_totals(1000, 400, 200);
	CHECK_EQ(SLOTS_COUNTER | PERF_METRICS, 0);
	CHECK_EQ(GLOBAL_CTRL, 0x1000800000000);

	SLOTS_COUNTER = 500;
	PERF_METRICS = 0xcc000033;
	del_group();
	check_totals(1500, 500, 600);
	CHECK_EQ(SLOTS_COUNTER | PERF_METRICS | GLOBAL_CTRL, 0);
	add_group();
	CHECK_EQ(SLOTS_COUNTER | PERF_METRICS, 0);
}

static void a_mapped_group_finds_its_registers_again(void)
{
	run_group();
	slots->rb = slots;
	SLOTS_COUNTER = 1000;
	PERF_METRICS = 0x33333366;
	del_group();
	CHECK_EQ(SLOTS_COUNTER | PERF_METRICS, 0);
	add_group();
	CHECK_EQ(SLOTS_COUNTER, 1000);
	CHECK_EQ(PERF_METRICS, 0x33333366);
	CHECK_EQ(slots->page_offset, 0);

	SLOTS_COUNTER = 2000;
	PERF_METRICS = 0x66333333;
	rig_count(slots);
	check_totals(2000, 400, 800);
	CHECK_EQ(SLOTS_COUNTER | PERF_METRICS, 0);
}

static void metrics_survive_their_overflows(void)
{
	run_group();
	SLOTS_COUNTER = 1000;
	PERF_METRICS = 0xff;
	GLOBAL_STATUS = BIT_ULL(48);
	CHECK_EQ(nmi(), 1);
	check_totals(1000, 1000, 0);

	SLOTS_COUNTER = 7;
	PERF_METRICS = 0xff000000;
	GLOBAL_STATUS = BIT_ULL(35);
	CHECK_EQ(nmi(), 1);
	check_totals(1007 + BIT_ULL(48), 1000, 7 + BIT_ULL(48));
	CHECK_EQ(SLOTS_COUNTER | PERF_METRICS | GLOBAL_STATUS, 0);
}

/* A hypervisor may do this. */
static void hidden_metrics_have_no_names(void)
{
	intel_v5(INTEL_SAPPHIRERAPIDS_X, 8, 0xf);
	boot();
	CHECK_EQ(named("topdown-mem-bound"), METRIC(7));

	intel_v5(INTEL_SAPPHIRERAPIDS_X, 8, 0xf);
	MSR(0x345) = 0;
	boot();
	CHECK_EQ(named("slots") | named("topdown-retiring"), 0);
	CHECK_EQ(GROUP_ERROR(RAW(SLOTS), RAW(METRIC(0))), EINVAL);
	CHECK_EQ(NR_WRITES(0x329), 0);
}

static void alder_lake_has_more_than_cpuid_lists(void)
{
	intel_v5(INTEL_ALDERLAKE, 6, 0x7);
	hybrid(BIG);
	boot();
	CHECK(!strcmp(rig_pmu->name, "cpu_core") && rig_pmu->pmu.type == PERF_TYPE_RAW);
	CHECK_EQ(rig_cpu.plan.usable, 0xff000f000000ff);

	hybrid(SMALL);
	boot();
	CHECK(!strcmp(rig_pmu->name, "cpu_atom") && rig_pmu->pmu.type != PERF_TYPE_RAW);
	CHECK_EQ(rig_cpu.plan.usable, 0x70000003f);
	CHECK_EQ(named("topdown-retiring"), 0xc2);

	/* With its small cores turned off */
	for (int flag = 0; flag < 2; flag++) {
		intel_v5(INTEL_ALDERLAKE, 8, 0xf);
		if (flag)
			hybrid(BIG);
		boot();
		CHECK(!strcmp(rig_pmu->name, "cpu_core"));
		CHECK_EQ(rig_cpu.plan.usable, 0xff000f000000ff);
	}
}

static void version_6(u32 vfm, int type, u32 counters, u32 fixed)
{
	intel_v5(vfm, 8, 0x7);
	hw.leaf_a[0]++;
	hybrid(type);
	leaf_23(counters, fixed, 3);
}

static void version_6_has_new_addresses_and_terms(void)
{
	version_6(INTEL_LUNARLAKE_M, BIG, 0x3ff, 0xf);
	boot();
	for (int n = 0; n < 10; n++)
		rig_run(RAW(0xab10002000c4, .sample_period = 0x100));
	CHECK_EQ(MSR(0x1924), 0xffffffffff00);
	CHECK_EQ(MSR(0x1925), 0xab10005300c4);

	version_6(INTEL_LUNARLAKE_M, SMALL, 0xff, 0x77);
	boot();
	CHECK_EQ(rig_run(OWN(0x02c2, .sample_period = 0x100))->hw.idx, 38);
	CHECK_EQ(MSR(0x1998), 0xffffffffff00);
	CHECK_EQ(FIXED_CTRL, 0xb000000);
	CHECK_EQ(GROUP_ERROR(OWN(0x0500)), 0);
	CHECK_EQ(GROUP_ERROR(OWN(SLOTS)), EINVAL);

	ice_lake();
	rig_run(RAW(0xab10002000c4));
	CHECK_EQ(EVTSEL(0), 0x5300c4);
}

/* The boot CPU is big, so the small cores' PMU is registered before any of them is seen. */
static void small_cores_describe_themselves_on_arrival(void)
{
	rig_callbacks.cpu_is_late = true;
	version_6(INTEL_LUNARLAKE_M, BIG, 0x3ff, 0xf);
	boot();
	rig_callbacks.online(0, &rig_pmu->hotplug);
	CHECK_EQ(GROUP_ERROR(HW(CPU_CYCLES)), ENOENT);

	version_6(INTEL_LUNARLAKE_M, SMALL, 0xff, 0x77);
	rig_callbacks.online(0, &rig_pmu->hotplug);
	CHECK_EQ(rig_cpu.plan.usable, 0x77000000ff);

	leaf_23(0xff, 0x7, 0);
	rig_callbacks.online(0, &rig_pmu->hotplug);
	CHECK_EQ(rig_cpu.plan.usable, 0x7000000ff);
	rig_run(OWN(0xab10000000c4));
	CHECK_EQ(MSR(0x1901), 0x5300c4);
}

static void a_later_model_works_from_cpuid(void)
{
	version_6(A_LATER_MODEL, BIG, 0xfff, 0xf);
	boot();
	CHECK(!strcmp(rig_pmu->model, "generic_arch_v5+"));
	CHECK_EQ(rig_cpu.plan.usable, 0x0f000f00000fff);
	CHECK_EQ(named("topdown-be-bound"), METRIC(3));
	CHECK_EQ(GROUP_ERROR(HW(CPU_CYCLES), HW(CACHE_MISSES), HW(REF_CPU_CYCLES)), 0);

	version_6(A_LATER_MODEL, SMALL, 0xff, 0x77);
	hw.leaf_23[3][0] &= ~(BIT(4) | BIT(9));
	boot();
	CHECK_EQ(named("topdown-be-bound"), 0x02a4);
	CHECK_EQ(named("topdown-bad-spec"), 0);
	CHECK_EQ(GROUP_ERROR(HW(CACHE_MISSES)), ENOENT);

	/* As a hypervisor shows one */
	intel(A_LATER_MODEL, 2, 4, 48);
	boot();
	CHECK(!strcmp(rig_pmu->name, "cpu") && rig_run(HW(BRANCH_MISSES)));
	CHECK_EQ(named("topdown-be-bound"), 0);
}

static void rdpmc_indices_and_widths(void)
{
	struct perf_event_mmap_page page = { .cap_user_rdpmc = 1 };

	intel_v5(INTEL_ICELAKE_X, 8, 0xf);
	hw.leaf_a[3] = 40 << 5;
	boot();
	CHECK_EQ(rig_pmu->class->user_index(7), 7 + 1);
	CHECK_EQ(rig_pmu->class->user_index(35), 0x40000003 + 1);
	CHECK_EQ(rig_pmu->class->user_index(50), 0x20000000 + 1);
	pmc_x86_update_userpage(rig_run(HW(CPU_CYCLES)), &page);
	CHECK_EQ(page.pmc_width, 40);
	pmc_x86_update_userpage(rig_run(HW(BRANCH_MISSES)), &page);
	CHECK_EQ(page.pmc_width, 48);
}

int main(void)
{
	static const struct tap_test tests[] = {
		TEST(big_cores_are_unmasked_last),
		TEST(small_cores_are_unmasked_while_halted),
		TEST(metrics_need_their_slots),
		TEST(slots_sample_like_any_fixed_counter),
		TEST(a_read_takes_all_shares_and_starts_afresh),
		TEST(a_mapped_group_finds_its_registers_again),
		TEST(metrics_survive_their_overflows),
		TEST(hidden_metrics_have_no_names),
		TEST(alder_lake_has_more_than_cpuid_lists),
		TEST(version_6_has_new_addresses_and_terms),
		TEST(small_cores_describe_themselves_on_arrival),
		TEST(a_later_model_works_from_cpuid),
		TEST(rdpmc_indices_and_widths),
	};

	return tap_run("intel", tests, ARRAY_SIZE(tests));
}
