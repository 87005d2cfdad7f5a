/* SPDX-License-Identifier: GPL-2.0 */
/* Which counters each of Intel's processors has. */
#ifndef COUNTERS_X86_INTEL_H
#define COUNTERS_X86_INTEL_H

#include "counters/x86.h"

/**
 * struct intel_core - a kind of core
 * @general: how many general counters it has
 * @fixed: its fixed counters, a bit each
 * @metrics: how many fields PERF_METRICS has
 * @interrupts_again: unmasking the interrupt raises it for each counter that has
 *	overflowed and not been written since
 */
struct intel_core {
	unsigned int general;
	unsigned int fixed;
	unsigned int metrics;
	bool interrupts_again;
};

/**
 * struct intel_part - a processor
 * @model: its number in family 6
 * @version: of the architecture
 * @width: of the counters
 * @big: its cores
 * @small: if it is hybrid, the cores in the second half of the machine
 * @has_leaf_23: CPUID describes each kind of core, and not only what they share
 * @hides_metrics: IA32_PERF_CAPABILITIES denies PERF_METRICS
 */
struct intel_part {
	unsigned int model;
	unsigned int version;
	unsigned int width;
	const struct intel_core *big, *small;
	bool has_leaf_23;
	bool hides_metrics;
};

/* This also raises the CPU's highest CPUID leaf, if the part needs it. */
const struct intel_part *intel_find_part(CPUState *cs, unsigned int model);
uint64_t intel_capabilities(const struct intel_part *part, const struct intel_core *core);
void intel_describe(const struct intel_part *part, const struct intel_core *core, uint32_t leaf,
		    uint32_t subleaf, struct cpuid_result *result);

#endif
