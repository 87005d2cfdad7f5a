/* SPDX-License-Identifier: GPL-2.0 */
/* The IAP and IAF classes' knowledge of Intel's cores. */
#ifndef PMC_IAP_H
#define PMC_IAP_H

#include "x86.h"

/* Events that the architecture defines; the last has no code but the one that perf gives it. */
#define IAP_CYCLES		X86_CODE(0x3c, 0x00)
#define IAP_INSTRUCTIONS	X86_CODE(0xc0, 0x00)
#define IAP_BUS_CYCLES		X86_CODE(0x3c, 0x01)
#define IAP_LLC_REFERENCES	X86_CODE(0x2e, 0x4f)
#define IAP_LLC_MISSES		X86_CODE(0x2e, 0x41)
#define IAP_BRANCHES		X86_CODE(0xc4, 0x00)
#define IAP_BRANCH_MISSES	X86_CODE(0xc5, 0x00)
#define IAF_REFERENCE_CYCLES	X86_CODE(0x00, 0x03)

/* The event of the first off-core response register. */
#define IAP_OFFCORE		X86_CODE(0xb7, 0x01)

/* In an event table, such an event carries the register's value in these bits. */
#define IAP_TABLE_RESPONSE	GENMASK_ULL(63, 32)

/**
 * struct iap_constraint - events that only some counters can count
 * @code: the events are those whose bits in @mask equal this
 * @mask: zero in the row that ends a table
 * @counters: the programmable counters that can; none if we cannot count them
 */
struct iap_constraint {
	u16 code;
	u16 mask;
	u8 counters;
};

/**
 * enum iap_quirk - errata, and other ways in which a core differs
 * @IAP_STALE_EVENTS: a counter may go on counting its previous event (AAK100, BD53)
 * @IAP_SHARED_OFFCORE: sibling threads share the off-core response registers
 * @IAP_SIBLING_LEAK: the retired-memory events corrupt the sibling's counter (BJ122)
 */
enum iap_quirk {
	IAP_STALE_EVENTS	= BIT(0),
	IAP_SHARED_OFFCORE	= BIT(1),
	IAP_SIBLING_LEAK	= BIT(2),
};

/**
 * struct iap_model - what differs among Intel's cores, beyond what CPUID tells
 * @name: shown in caps/pmu_name
 * @events: its event tables
 * @constraints: optional; the first row that matches counts
 * @offcore: the event of each off-core response register that it has
 * @response_bits: the valid bits of those registers
 * @min_period: see struct pmc_shape
 * @quirks: a set of enum iap_quirk
 */
struct iap_model {
	const char *name;
	const struct pmc_event *events[PMC_MAX_TABLES];
	const struct iap_constraint *constraints;
	u16 offcore[2];
	u64 response_bits;
	unsigned int min_period;
	unsigned int quirks;
};

/* The boot CPU's model, once iap_probe() has found it. */
extern const struct iap_model *iap_model;

const struct iap_model *iap_find_model(void);
int iap_encode(const struct pmc_pmu *pmu, const struct perf_event *event, u64 code,
	       struct pmc_request *request);

/* Counters are numbered as their bits in the global registers, so the fixed ones from 32. */
#define IAF(n)			(INTEL_PMC_IDX_FIXED + (n))

#endif
