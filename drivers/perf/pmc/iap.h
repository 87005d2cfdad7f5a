/* SPDX-License-Identifier: GPL-2.0 */
/* The IAP and IAF classes' knowledge of Intel's cores. */
#ifndef PMC_IAP_H
#define PMC_IAP_H

#include <asm/cpu_device_id.h>

#include "x86.h"

/* Events that the architecture defines; the last two are perf's codes for fixed counters. */
#define IAP_CYCLES		X86_CODE(0x3c, 0x00)
#define IAP_INSTRUCTIONS	X86_CODE(0xc0, 0x00)
#define IAP_BUS_CYCLES		X86_CODE(0x3c, 0x01)
#define IAP_LLC_REFERENCES	X86_CODE(0x2e, 0x4f)
#define IAP_LLC_MISSES		X86_CODE(0x2e, 0x41)
#define IAP_BRANCHES		X86_CODE(0xc4, 0x00)
#define IAP_BRANCH_MISSES	X86_CODE(0xc5, 0x00)
#define IAF_INSTRUCTIONS	X86_CODE(0x00, 0x01)
#define IAF_REFERENCE_CYCLES	X86_CODE(0x00, 0x03)

/* The architecture's top-down events, for a programmable counter */
#define IAP_SLOTS		X86_CODE(0xa4, 0x01)
#define IAP_BACKEND_BOUND	X86_CODE(0xa4, 0x02)
#define IAP_BAD_SPECULATION	X86_CODE(0x73, 0x00)
#define IAP_FRONTEND_BOUND	X86_CODE(0x9c, 0x01)
#define IAP_RETIRING		X86_CODE(0xc2, 0x02)

/* Perf's codes for fixed counter 3, and for the fields of PERF_METRICS, which divide it up */
#define IAF_SLOTS		X86_CODE(0x00, 0x04)
#define IAF_METRIC(n)		X86_CODE(0x00, 0x80 + (n))

#define IAP_EVENT_AND_UMASK	(ARCH_PERFMON_EVENTSEL_EVENT | ARCH_PERFMON_EVENTSEL_UMASK)

/* The event of the first off-core response register, in most cores. */
#define IAP_OFFCORE		X86_CODE(0xb7, 0x01)

/* In an event table, such an event carries the register's value in these bits. */
#define IAP_TABLE_RESPONSE	GENMASK_ULL(63, 16)
#define IAP_RESPONSE(event, response)	((event) | (u64)(response) << 16)

/*
 * Counters are numbered as their bits in the global registers, so the fixed ones
 * from 32. The fields of PERF_METRICS pass for counters from 48, which is its bit.
 */
#define IAF(n)			(INTEL_PMC_IDX_FIXED + (n))
#define IAP_METRIC(n)		(48 + (n))
#define IAP_SLOTS_COUNTER	IAF(3)
#define IAP_PROGRAMMABLE	GENMASK_ULL(IAF(0) - 1, 0)
#define IAP_FIXED		GENMASK_ULL(IAP_METRIC(0) - 1, IAF(0))
#define IAP_METRICS		GENMASK_ULL(IAP_METRIC(7), IAP_METRIC(0))

/**
 * enum iap_access - what a precise event's record says of memory, besides an address
 * @IAP_NO_ACCESS: nothing
 * @IAP_LOAD: that it is a load
 * @IAP_STORE: that it is a store, and whether that hit the first cache
 * @IAP_TIMED_LOAD: where a load found its data. The event has a threshold of latency
 * @IAP_TIMED_STORE: where a store found its line
 */
enum iap_access {
	IAP_NO_ACCESS,
	IAP_LOAD,
	IAP_STORE,
	IAP_TIMED_LOAD,
	IAP_TIMED_STORE,
};

/**
 * struct iap_constraint - events that only some counters can count
 * @code: the events are those whose bits in @mask equal this
 * @mask: zero in the row that ends a table
 * @counters: the programmable counters that can; none if we cannot count them
 * @span: or exceed @code by up to this much
 * @access: for a precise event, one of enum iap_access
 */
struct iap_constraint {
	u16 code;
	u16 mask;
	u16 counters;
	u8 span;
	u8 access;
};

#define IAP_EVENT(event, counters)		{ event, 0x00ff, counters }
#define IAP_RANGE(first, last, counters)	{ first, 0x00ff, counters, (last) - (first) }
#define IAP_UNIT(event, umask, counters)	{ X86_CODE(event, umask), 0xffff, counters }
#define IAP_ACCESS(code, counters, access)	{ code, 0xffff, counters, 0, access }
#define IAP_FIRST_TWO	GENMASK(1, 0)
#define IAP_FIRST_FOUR	GENMASK(3, 0)
#define IAP_ANY		GENMASK(15, 0)
#define IAP_NEEDS_PEBS	0

/* The registers that take perf_event_attr::config1, numbered as shared registers */
enum iap_register {
	IAP_RESPONSE_0,
	IAP_RESPONSE_1,
	IAP_FRONTEND,
	IAP_LATENCY,
	IAP_NR_REGISTERS,
};

/**
 * struct iap_frontend - an event that the front-end register qualifies
 * @code: the event; zero in the row that ends a table
 * @bits: the register's valid bits
 */
struct iap_frontend {
	u16 code;
	u32 bits;
};

/**
 * struct iap_memory - how a core's PEBS records describe an access
 * @sources: each source of data, as perf_mem_data_src has it; zero if reserved
 * @nr_sources: how many of them there are
 * @source: the bits of the record's word that number the source
 * @tlb_miss: its bit for a miss in the second TLB
 * @locked: and for a locked access
 * @data_blocked: and for a load that waited for a store's data, if it has one
 * @address_blocked: or for a store's address
 * @only_loads_block: those two bits are reserved for a store
 * @two_latencies: the latency's word has the instruction's and the cache's
 */
struct iap_memory {
	const u64 *sources;
	u8 nr_sources;
	u8 source;
	u16 tlb_miss, locked, data_blocked, address_blocked;
	bool only_loads_block;
	bool two_latencies;
};

/**
 * struct iap_pebs - a core's rules for precise events
 * @events: optional: the events of perf mem
 * @constraints: optional: these go before the model's, and rule out the fixed counters
 * @memory: needed if any of those has a timed access
 * @exact: the programmable counters that can take :ppp. None if the core lacks that
 * @exact_instructions: those that can for instructions, besides fixed counter 0
 * @exact_period: the least period of such an event
 * @fixed_alias: optional: an older code for precise instructions on fixed counter 0
 * @loads_need_aux: the source of a load is right only with %IAP_LOADS_AUX in its group
 * @weight_is_inexact: fixed counter 0 cannot tell how long an instruction took to retire
 */
struct iap_pebs {
	const struct pmc_event *events;
	const struct iap_constraint *constraints;
	const struct iap_memory *memory;
	u16 exact, exact_instructions, exact_period;
	u16 fixed_alias;
	bool loads_need_aux;
	bool weight_is_inexact;
};

/* Perf's default threshold goes with the name. */
#define IAP_MEMORY_EVENTS(loads, stores) \
	PMC_ROW("mem-loads", PERF_TYPE_RAW, 3, loads), PMC_NAMED("mem-stores", stores)

#define IAP_LOADS_AUX	X86_CODE(0x03, 0x82)

/**
 * enum iap_quirk - errata, and other ways in which a core differs
 * @IAP_STALE_EVENTS: a counter may go on counting its previous event (AAK100, BD53)
 * @IAP_SHARED_OFFCORE: sibling threads share the off-core response registers
 * @IAP_SIBLING_LEAK: the retired-memory events corrupt the sibling's counter (BJ122)
 * @IAP_UNMASK_LAST: the interrupt comes again unless it is unmasked after all else
 * @IAP_TSC_REFERENCE: %IAP_BUS_CYCLES is the same event as fixed counter 2's
 * @IAP_HIDDEN_METRICS: IA32_PERF_CAPABILITIES leaves out PERF_METRICS
 * @IAP_HIDDEN_COUNTERS: beside small cores, CPUID leaves out two programmable
 *	counters and a fixed one
 * @IAP_UNKNOWN: all that we know of the core is what CPUID tells
 */
enum iap_quirk {
	IAP_STALE_EVENTS	= BIT(0),
	IAP_SHARED_OFFCORE	= BIT(1),
	IAP_SIBLING_LEAK	= BIT(2),
	IAP_UNMASK_LAST		= BIT(3),
	IAP_TSC_REFERENCE	= BIT(4),
	IAP_HIDDEN_METRICS	= BIT(5),
	IAP_HIDDEN_COUNTERS	= BIT(6),
	IAP_UNKNOWN		= BIT(7),
};

/**
 * struct iap_model - what differs among Intel's cores, beyond what CPUID tells
 * @name: shown in caps/pmu_name. A hybrid's small cores go by the big ones' name
 * @small: in a hybrid processor, the other core type
 * @events: its event tables
 * @constraints: optional; the first row that matches counts
 * @offcore: the event of each off-core response register that it has
 * @response_bits: the valid bits of those registers
 * @first_response_bits: more of them, which only the first register has
 * @frontend: optional
 * @pebs: optional: given for the cores whose PEBS is adaptive
 * @nr_metrics: the fields of PERF_METRICS
 * @min_period: see struct pmc_shape
 * @retired_period: the same, if it is greater for INST_RETIRED.ALL (HSW11, BDM11)
 * @retired_step: and the step of that event's period (BDM55)
 * @quirks: a set of enum iap_quirk
 */
struct iap_model {
	const char *name;
	const struct iap_model *small;
	const struct pmc_event *events[PMC_MAX_TABLES];
	const struct iap_constraint *constraints;
	u16 offcore[2];
	u64 response_bits;
	u64 first_response_bits;
	const struct iap_frontend *frontend;
	const struct iap_pebs *pebs;
	unsigned int nr_metrics;
	unsigned int min_period;
	unsigned int retired_period;
	unsigned int retired_step;
	unsigned int quirks;
};

/**
 * struct iap_pmu - the PMU of one core type
 * @pmc: the core's part
 * @model: its model
 * @core_type: as CPUID leaf 0x1A gives it, or 0 if all CPUs are alike
 * @version: of the architecture
 * @described: one of its own CPUs has told what it has
 * @missing_events: the architectural events that it lacks, as CPUID numbers them
 * @missing_registers: a bit for each of enum iap_register that a hypervisor hides
 * @retired_shape: see iap_model::retired_period
 * @exact_shape: see iap_pebs::exact_period
 * @timed_records: its PEBS records say how long an instruction took to retire
 */
struct iap_pmu {
	struct pmc_pmu pmc;
	const struct iap_model *model;
	u8 core_type;
	u8 version;
	bool described;
	u32 missing_events;
	unsigned int missing_registers;
	struct pmc_shape retired_shape;
	struct pmc_shape exact_shape;
	bool timed_records;
};

static inline struct iap_pmu *to_iap_pmu(const struct pmc_pmu *pmu)
{
	return container_of(pmu, struct iap_pmu, pmc);
}

/* iap.c */
extern const struct pmc_class iap_class;
extern const u32 iap_register_msrs[IAP_NR_REGISTERS];
u32 iap_counter_msr(const struct pmc_pmu *pmu, unsigned int counter);
int iap_handle_nmi(struct pmc_pmu *pmu, struct pt_regs *regs);

/* iap_encode.c */
int iap_encode(const struct pmc_pmu *pmu, const struct perf_event *event, u64 code,
	       struct pmc_request *request);
void iap_opened(struct perf_event *event);

/* iap_lbr.c */
const struct pmc_recorder *iap_lbr_probe(void);
void iap_lbr_reset(void);

/* iap_memory.c */
extern const struct iap_memory iap_ice_lake_memory, iap_ice_lake_server_memory;
extern const struct iap_memory iap_golden_cove_memory, iap_golden_cove_server_memory;
extern const struct iap_memory iap_lion_cove_memory, iap_gracemont_memory, iap_crestmont_memory;
u64 iap_data_source(const struct iap_memory *memory, enum iap_access access, u64 word);

/* iap_pebs.c. In the global status, this bit says that there are records. */
#define IAP_RECORDS_BIT	BIT_ULL(62)
DECLARE_PER_CPU(u64, iap_precise_counters);
void iap_pebs_probe(struct iap_pmu *pmu);
void iap_pebs_reset(void);
void iap_pebs_switch(unsigned int counter, bool on);
u64 iap_pebs_overflowed(void);
struct pt_regs *iap_pebs_sample(struct perf_event *event, struct perf_sample_data *data,
				struct pt_regs *interrupted);
void iap_pebs_served(void);

/* iap_probe.c */
bool iap_claims(struct pmc_pmu *pmu);
bool iap_has_event(const struct pmc_pmu *pmu, u64 code);

/* iap_topdown.c: these take the counters whose option has this shape */
extern const struct pmc_shape iap_topdown_shape;
u64 iap_topdown_read(struct pmc_cpu *cpu, unsigned int counter);
void iap_topdown_restore(struct pmc_cpu *cpu);
void iap_topdown_save(struct pmc_cpu *cpu);
void iap_topdown_drain(struct pmc_cpu *cpu, bool wrapped);

/* The event tables, by age */
extern const struct x86_cpu_id iap_cpus[], iap_atom_cpus[], iap_cove_cpus[];
extern const struct iap_model iap_unknown_model, iap_unknown_atom;
extern const struct iap_model iap_alder_lake_atom, iap_meteor_lake_atom, iap_lunar_lake_atom;
extern const struct pmc_event iap_architectural_events[], iap_skylake_events[];
extern const struct pmc_event iap_tsc_reference_events[], iap_topdown_events[];

#endif
