// SPDX-License-Identifier: GPL-2.0
/*
 * The IAP and IAF classes: which PMUs a processor has, and what CPUID says of them.
 *
 * Leaf 0xA tells what all cores have. A hybrid's second core type is registered
 * by that, since its CPUs are not up yet, and each of them corrects it on arrival.
 */
#include <linux/bitfield.h>
#include <linux/slab.h>

#include "iap.h"

#define LEAF_PERFMON		0x0a
#define LEAF_CORE_TYPE		0x1a
#define LEAF_PERFMON_EXT	0x23

#define CORE_TYPE		GENMASK(31, 24)
#define TYPE_ATOM		0x20
#define TYPE_CORE		0x40

#define SUBLEAF_COUNTERS	1
#define SUBLEAF_EVENTS		3
#define HAS_UMASK2		BIT(0)
#define HAS_EQ			BIT(1)

#define CAPABILITY_METRICS	BIT_ULL(15)

/* The counters that have addresses before version 6 */
#define LEGACY_COUNTERS		(GENMASK_ULL(7, 0) | GENMASK_ULL(IAF(6), IAF(0)))

#define TOPDOWN_EVENTS		GENMASK(11, 7)

/* As CPUID numbers them */
static const u16 architectural_events[] = {
	IAP_CYCLES, IAP_INSTRUCTIONS, IAP_BUS_CYCLES, IAP_LLC_REFERENCES, IAP_LLC_MISSES,
	IAP_BRANCHES, IAP_BRANCH_MISSES,
	IAP_SLOTS, IAP_BACKEND_BOUND, IAP_BAD_SPECULATION, IAP_FRONTEND_BOUND, IAP_RETIRING,
};

static const struct pmc_format evtsel_formats[] = {
	{ "event", ARCH_PERFMON_EVENTSEL_EVENT },
	{ "umask", ARCH_PERFMON_EVENTSEL_UMASK | ARCH_PERFMON_EVENTSEL_UMASK2 },
	{ "edge", ARCH_PERFMON_EVENTSEL_EDGE },
	{ "any", ARCH_PERFMON_EVENTSEL_ANY },
	{ "inv", ARCH_PERFMON_EVENTSEL_INV },
	{ "cmask", ARCH_PERFMON_EVENTSEL_CMASK },
	{ "eq", ARCH_PERFMON_EVENTSEL_EQ },
	{}
};

static const struct pmc_format latency_formats[] = {
	{ "ldlat", GENMASK(15, 0), 1 },
	{}
};

/* A core with the first has the second too. */
static const struct pmc_format register_formats[] = {
	{ "frontend", GENMASK(23, 0), 1 },
	{ "offcore_rsp", U64_MAX, 1 },
	{}
};

/* What one CPU has. The fields are as in struct pmc_pmu and struct iap_pmu. */
struct abilities {
	u64 counters;
	u64 absent_bits;
	u32 missing_events;
	unsigned int missing_registers;
};

struct leaf_a {
	union cpuid10_eax eax;
	u32 missing_events;
	u32 fixed_counters;
	union cpuid10_edx edx;
};

bool iap_has_event(const struct pmc_pmu *pmu, u64 code)
{
	if (code == IAF_REFERENCE_CYCLES)
		return pmu->counters & BIT_ULL(IAF(2));
	/* Where the perf tool sees slots, it takes the metrics for granted. */
	if (code == IAF_SLOTS)
		return pmu->counters & IAP_METRICS;
	for (int n = 0; n < hweight64(IAP_METRICS); n++)
		if (code == IAF_METRIC(n))
			return pmu->counters & BIT_ULL(IAP_METRIC(n));

	for (int i = 0; i < ARRAY_SIZE(architectural_events); i++)
		if (code == architectural_events[i])
			return !(to_iap_pmu(pmu)->missing_events & BIT(i));
	return true;
}

static struct leaf_a read_leaf_a(void)
{
	struct leaf_a leaf;

	cpuid(LEAF_PERFMON, &leaf.eax.full, &leaf.missing_events, &leaf.fixed_counters,
	      &leaf.edx.full);
	return leaf;
}

static u8 this_core_type(void)
{
	if (boot_cpu_data.cpuid_level < LEAF_CORE_TYPE)
		return 0;
	return FIELD_GET(CORE_TYPE, cpuid_eax(LEAF_CORE_TYPE));
}

static u64 first_bits(unsigned int count)
{
	return BIT_ULL(min(count, 32U)) - 1;
}

static void ask_leaf_a(const struct iap_pmu *pmu, struct abilities *has)
{
	struct leaf_a leaf = read_leaf_a();
	unsigned int programmable = leaf.eax.split.num_counters;
	u64 fixed = first_bits(leaf.edx.split.num_counters_fixed);

	if (pmu->version >= 5)
		fixed |= leaf.fixed_counters;
	/* Early Core 2 steppings have the three fixed counters, but leave EDX zero. */
	else if (!fixed && !boot_cpu_has(X86_FEATURE_HYPERVISOR))
		fixed = first_bits(3);

	/* Firmware that turns the small cores off may leave the flag set, and list everything. */
	if (pmu->model->quirks & IAP_HIDDEN_COUNTERS && boot_cpu_has(X86_FEATURE_HYBRID_CPU) &&
	    programmable == 6 && fixed == first_bits(3)) {
		programmable += 2;
		fixed = first_bits(4);
	}

	has->counters = first_bits(programmable) | (fixed << IAF(0) & IAP_FIXED);
	has->missing_events = leaf.missing_events | ~first_bits(leaf.eax.split.mask_length);
	has->absent_bits = ARCH_PERFMON_EVENTSEL_UMASK2 | ARCH_PERFMON_EVENTSEL_EQ;
	if (pmu->version < 3 || leaf.edx.split.anythread_deprecated)
		has->absent_bits |= ARCH_PERFMON_EVENTSEL_ANY;
}

static void ask_leaf_23(struct abilities *has)
{
	u32 subleaves, features, eax, ebx, ecx, edx;

	cpuid_count(LEAF_PERFMON_EXT, 0, &subleaves, &features, &ecx, &edx);
	if (features & HAS_UMASK2)
		has->absent_bits &= ~ARCH_PERFMON_EVENTSEL_UMASK2;
	if (features & HAS_EQ)
		has->absent_bits &= ~ARCH_PERFMON_EVENTSEL_EQ;

	if (subleaves & BIT(SUBLEAF_COUNTERS)) {
		cpuid_count(LEAF_PERFMON_EXT, SUBLEAF_COUNTERS, &eax, &ebx, &ecx, &edx);
		has->counters = eax | ((u64)ebx << IAF(0) & IAP_FIXED);
	}
	if (subleaves & BIT(SUBLEAF_EVENTS)) {
		cpuid_count(LEAF_PERFMON_EXT, SUBLEAF_EVENTS, &eax, &ebx, &ecx, &edx);
		has->missing_events = ~eax;
	}
}

static bool has_metrics(const struct iap_model *model, u64 counters)
{
	if (!(counters & BIT_ULL(IAP_SLOTS_COUNTER)))
		return false;
	return model->quirks & IAP_HIDDEN_METRICS ||
	       (boot_cpu_has(X86_FEATURE_PDCM) &&
		x86_read_msr(MSR_IA32_PERF_CAPABILITIES) & CAPABILITY_METRICS);
}

static void ask_this_cpu(const struct iap_pmu *pmu, struct abilities *has)
{
	const struct iap_model *model = pmu->model;
	u32 low, high;

	ask_leaf_a(pmu, has);
	if (boot_cpu_has(X86_FEATURE_ARCH_PERFMON_EXT))
		ask_leaf_23(has);
	if (pmu->version < 6)
		has->counters &= LEGACY_COUNTERS;
	/* With this microcode, transactional memory overwrites counter 3, unless it is off. */
	if (boot_cpu_has(X86_FEATURE_TSX_FORCE_ABORT) &&
	    !boot_cpu_has(X86_FEATURE_RTM_ALWAYS_ABORT))
		has->counters &= ~BIT_ULL(3);
	if (has_metrics(model, has->counters))
		has->counters |= first_bits(model->nr_metrics) << IAP_METRIC(0);

	/* A known core's table is right about these. Otherwise the metrics have their names. */
	if (!(model->quirks & IAP_UNKNOWN))
		has->missing_events &= ~TOPDOWN_EVENTS;
	else if (has->counters & IAP_METRICS)
		has->missing_events |= TOPDOWN_EVENTS;

	has->missing_registers = 0;
	for (int reg = 0; reg < IAP_NR_REGISTERS; reg++)
		if (rdmsr_safe(iap_register_msrs[reg], &low, &high))
			has->missing_registers |= BIT(reg);
}

/* With @narrow, keep only what earlier CPUs had too: small cores can be of two kinds. */
static void describe(struct iap_pmu *pmu, bool narrow)
{
	struct abilities has;

	ask_this_cpu(pmu, &has);
	if (narrow) {
		has.counters &= pmu->pmc.counters;
		has.absent_bits |= pmu->pmc.absent_bits;
		has.missing_events |= pmu->missing_events;
		has.missing_registers |= pmu->missing_registers;
	}
	pmu->pmc.counters = has.counters;
	pmu->pmc.absent_bits = has.absent_bits;
	pmu->missing_events = has.missing_events;
	pmu->missing_registers = has.missing_registers;
}

bool iap_claims(struct pmc_pmu *pmc)
{
	struct iap_pmu *pmu = to_iap_pmu(pmc);

	if (pmu->core_type && pmu->core_type != this_core_type())
		return false;
	describe(pmu, pmu->described);
	pmu->described = true;
	return true;
}

static void __init set_shapes(struct iap_pmu *pmu, struct leaf_a leaf)
{
	struct pmc_shape shape = {
		.width = leaf.eax.split.bit_width,
		.overflow = PMC_ON_WRAP,
		.min_period = pmu->model->min_period ?: 2,
	};

	pmu->pmc.fixed = IAP_FIXED | IAP_METRICS;
	pmu->pmc.fixed_shape = shape;
	pmu->pmc.fixed_shape.width = leaf.edx.split.bit_width_fixed ?: shape.width;

	/* A write to a programmable counter takes 32 bits and extends their sign. */
	shape.max_period = S32_MAX;
	pmu->pmc.shape = shape;
	pmu->retired_shape = shape;
	pmu->retired_shape.min_period = pmu->model->retired_period;
	pmu->retired_shape.step = pmu->model->retired_step;
}

static int __init register_type(const char *name, enum pmc_kind kind, u8 core_type,
				const struct iap_model *processor)
{
	const struct iap_model *model = processor;
	struct iap_pmu *pmu = kzalloc(sizeof(*pmu), GFP_KERNEL);
	struct leaf_a leaf = read_leaf_a();
	int err;

	if (!pmu)
		return -ENOMEM;
	if (core_type == TYPE_ATOM)
		model = processor->small ?: &iap_unknown_atom;

	pmu->model = model;
	pmu->core_type = core_type;
	pmu->version = leaf.eax.split.version_id;
	pmu->pmc.class = &iap_class;
	pmu->pmc.name = name;
	pmu->pmc.model = processor->name ?:
			 pmu->version < 5 ? "generic_arch_v2+" : "generic_arch_v5+";
	pmu->pmc.kind = kind;
	pmu->pmc.takes_raw = core_type != TYPE_ATOM;
	memcpy(pmu->pmc.events, model->events, sizeof(model->events));
	pmu->pmc.formats[0] = evtsel_formats;
	if (model->offcore[0])
		pmu->pmc.formats[2] = &register_formats[model->frontend ? 0 : 1];
	set_shapes(pmu, leaf);
	pmu->pmc.recorder = iap_lbr_probe();
	iap_pebs_probe(pmu);
	if (pmu->pmc.max_precise && model->pebs->memory)
		pmu->pmc.formats[1] = latency_formats;
	describe(pmu, false);

	err = x86_register_core(&pmu->pmc, iap_handle_nmi);
	if (err)
		kfree(pmu);
	return err;
}

static const struct iap_model *__init find_model(void)
{
	const struct x86_cpu_id *id = x86_match_cpu(iap_cove_cpus) ?:
				      x86_match_cpu(iap_atom_cpus) ?: x86_match_cpu(iap_cpus);

	if (id)
		return (const struct iap_model *)id->driver_data;
	if (!boot_cpu_has(X86_FEATURE_HYBRID_CPU) && this_core_type() == TYPE_ATOM)
		return &iap_unknown_atom;
	return &iap_unknown_model;
}

int __init iap_probe(void)
{
	const struct iap_model *model = find_model();
	int err;

	if (!model || read_leaf_a().eax.split.version_id < 2 ||
	    !x86_counter_exists(MSR_ARCH_PERFMON_EVENTSEL0, ARCH_PERFMON_EVENTSEL_ENABLE,
				MSR_ARCH_PERFMON_PERFCTR0))
		return -ENODEV;

	/* Perf's tables know a hybrid's big cores as cpu_core, even when they are alone. */
	if (!boot_cpu_has(X86_FEATURE_HYBRID_CPU))
		return model->small ? register_type("cpu_core", PMC_CORE_TYPE, 0, model) :
				      register_type("cpu", PMC_CPU, 0, model);

	err = register_type("cpu_core", PMC_CORE_TYPE, TYPE_CORE, model);
	if (!err)
		x86_report("small cores",
			   register_type("cpu_atom", PMC_CORE_TYPE, TYPE_ATOM, model));
	return err;
}
