// SPDX-License-Identifier: GPL-2.0
/* Intel's processors, and what they say of their counters. */
#include "qemu/osdep.h"
#include "cpu.h"
#include "counters/x86-intel.h"

#define LEAF_FEATURES		0x01
#define LEAF_MORE_FEATURES	0x07
#define LEAF_CORE_TYPE		0x1a
#define LEAF_LBR		0x1c
#define LEAF_PERFMON_EXT	0x23

#define FEATURE_HYBRID		BIT(15)	/* leaf 7, EDX */
#define FEATURE_LBR		BIT(19)	/* likewise */
#define FEATURE_PERFMON_EXT	BIT(8)	/* its subleaf 1, EAX */
#define NO_ANY_THREAD		BIT(15)	/* leaf 0xA, EDX */
#define TYPE_ATOM		0x20
#define TYPE_CORE		0x40
#define EXT_UMASK2_AND_EQ	(BIT(0) | BIT(1))
#define SUBLEAF_COUNTERS	1
#define SUBLEAF_EVENTS		3

#define LBR_DEPTH_32		BIT(3)
#define LBR_FILTERS		(BIT(0) | BIT(1))	/* by privilege, and by kind */
#define LBR_FLAGS_AND_TYPES	(BIT(0) | BIT(2))

#define FIRST_EVENTS		7	/* the architectural events before top-down */
#define SLOTS_EVENT		BIT(7)
#define ALL_EVENTS		12

#define CAP_PEBS_TRAP_AND_REGS	(BIT(6) | BIT(7))
#define CAP_PEBS_FORMAT_SHIFT	8
#define CAP_WIDE_WRITES		BIT(13)
#define CAP_PEBS_BASELINE	BIT(14)
#define CAP_METRICS		BIT(15)

static const struct intel_core core2 = { 2, 0x07 };
static const struct intel_core nehalem = { 4, 0x07 };
static const struct intel_core haswell = { 4, 0x07, .interrupts_again = true };
static const struct intel_core sunny_cove = {
	8, 0x0f, 4, .interrupts_again = true, .one_latency = true,
};
static const struct intel_core golden_cove = { 8, 0x0f, 8, true, .has_lbr = true };
static const struct intel_core lion_cove = { 10, 0x0f, 8, true, .has_lbr = true };
static const struct intel_core gracemont = { 6, 0x07, .has_lbr = true };
static const struct intel_core crestmont = { 8, 0x07, .has_lbr = true };
static const struct intel_core skymont = { 8, 0x77, .has_lbr = true };

/* The last row stands for every other model. */
static const struct intel_part parts[] = {
	{ 0x0f, 2, 40, &core2 },
	{ 0x17, 2, 40, &core2 },
	{ 0x3c, 3, 48, &haswell },
	{ 0x3d, 3, 48, &haswell },	/* Broadwell */
	{ 0x55, 4, 48, &haswell },	/* Skylake server */
	{ 0x5e, 4, 48, &haswell },	/* Skylake client */
	{ 0x86, 5, 48, &haswell },	/* Tremont */
	{ 0x6a, 5, 48, &sunny_cove, .pebs_format = 4 },			/* Ice Lake server */
	{ 0x8f, 5, 48, &golden_cove, .pebs_format = 4 },		/* Sapphire Rapids */
	{ 0xaf, 5, 48, &crestmont, NULL, true, 5 },			/* Sierra Forest */
	{ 0x97, 5, 48, &golden_cove, &gracemont, false, 4, true },	/* Alder Lake */
	{ 0xaa, 5, 48, &golden_cove, &crestmont, true, 5, true },	/* Meteor Lake */
	{ 0xbd, 6, 48, &lion_cove, &skymont, true, 5 },			/* Lunar Lake */
	{ 0xcc, 6, 48, &lion_cove, &skymont, true, 5 },			/* Panther Lake */
	{ 0, 3, 48, &nehalem },
};

const struct intel_part *intel_find_part(CPUState *cs, unsigned int model)
{
	const struct intel_part *part = parts;
	CPUX86State *env = cs->env_ptr;

	while (part->model && part->model != model)
		part++;
	if (part->small || part->has_leaf_23 || part->big->has_lbr)
		env->cpuid_level = MAX(env->cpuid_level, LEAF_PERFMON_EXT);
	return part;
}

uint64_t intel_capabilities(const struct intel_part *part, const struct intel_core *core)
{
	uint64_t pebs = CAP_PEBS_TRAP_AND_REGS | CAP_PEBS_BASELINE |
			part->pebs_format << CAP_PEBS_FORMAT_SHIFT;

	return CAP_WIDE_WRITES | (part->pebs_format ? pebs : 0) |
	       (core->metrics && !part->hides_metrics ? CAP_METRICS : 0);
}

/* Only what all the cores have. */
static void describe_common(const struct intel_part *part, struct cpuid_result *result)
{
	const struct intel_core *other = part->small ?: part->big;
	unsigned int general = MIN(part->big->general, other->general);
	unsigned int fixed = part->big->fixed & other->fixed;

	*result = (struct cpuid_result){
		.eax = part->version | general << 8 | part->width << 16 | FIRST_EVENTS << 24,
		.ecx = part->version >= 5 ? fixed : 0,
		.edx = cto32(fixed) | part->width << 5 | (part->version >= 5 ? NO_ANY_THREAD : 0),
	};
}

static void describe_core(const struct intel_part *part, const struct intel_core *core,
			  uint32_t subleaf, struct cpuid_result *result)
{
	uint32_t events = MAKE_64BIT_MASK(0, part->version >= 6 ? ALL_EVENTS : FIRST_EVENTS);

	*result = (struct cpuid_result){};
	switch (subleaf) {
	case 0:
		result->eax = BIT(0) | BIT(SUBLEAF_COUNTERS) | BIT(SUBLEAF_EVENTS);
		result->ebx = part->version >= 6 ? EXT_UMASK2_AND_EQ : 0;
		break;
	case SUBLEAF_COUNTERS:
		result->eax = MAKE_64BIT_MASK(0, core->general);
		result->ebx = core->fixed;
		break;
	case SUBLEAF_EVENTS:
		result->eax = core->metrics ? events | SLOTS_EVENT : events & ~SLOTS_EVENT;
		break;
	}
}

void intel_describe(const struct intel_part *part, const struct intel_core *core, uint32_t leaf,
		    uint32_t subleaf, struct cpuid_result *result)
{
	switch (leaf) {
	case LEAF_FEATURES:
		result->ecx |= part->version >= 5 ? CPUID_EXT_PDCM : 0;
		result->ecx |= part->pebs_format ? CPUID_EXT_DTES64 : 0;
		result->edx |= part->pebs_format ? CPUID_DTS : 0;
		break;
	case LEAF_MORE_FEATURES:
		if (subleaf == 0 && part->small)
			result->edx |= FEATURE_HYBRID;
		if (subleaf == 0 && core->has_lbr)
			result->edx |= FEATURE_LBR;
		if (subleaf == 0 && part->has_leaf_23)
			result->eax = MAX(result->eax, 1);
		if (subleaf == 1 && part->has_leaf_23)
			result->eax |= FEATURE_PERFMON_EXT;
		break;
	case LEAF_PERFMON:
		describe_common(part, result);
		break;
	case LEAF_CORE_TYPE:
		if (part->small)
			result->eax = (core == part->small ? TYPE_ATOM : TYPE_CORE) << 24;
		break;
	case LEAF_LBR:
		if (core->has_lbr)
			*result = (struct cpuid_result){ LBR_DEPTH_32, LBR_FILTERS, LBR_FLAGS_AND_TYPES };
		break;
	case LEAF_PERFMON_EXT:
		if (part->has_leaf_23)
			describe_core(part, core, subleaf, result);
		break;
	}
}
