/* SPDX-License-Identifier: GPL-2.0 */
/* PMUv3's registers, behind the kernel's accessors. */
#ifndef MODEL_ARMV8_H
#define MODEL_ARMV8_H

#define ARMV8_PMU_CYCLE_IDX		31
#define ARMV8_PMU_PMCR_E		BIT(0)
#define ARMV8_PMU_PMCR_LC		BIT(6)
#define ARMV8_PMU_PMCR_LP		BIT(7)
#define ARMV8_PMU_PMCR_N		GENMASK(15, 11)
#define ARMV8_PMU_OVERFLOWED_MASK	GENMASK_ULL(32, 0)
#define ARMV8_PMU_EVTYPE_EVENT		GENMASK(15, 0)
#define ARMV8_PMU_EXCLUDE_EL1		BIT(31)
#define ARMV8_PMU_EXCLUDE_EL0		BIT(30)
#define ARMV8_PMU_INCLUDE_EL2		BIT(27)
#define ARMV8_PMU_SLOTS			GENMASK(7, 0)
#define ARMPMU_EVT_64BIT		1
#define CONFIG_KVM			1
#define CONFIG_ARM_PMU			1
#define CONFIG_HW_PERF_EVENTS		1

/* The cycle counter and its filter are number 31 of their arrays. */
struct armv8_model {
	int version, counters;
	bool at_el2;
	struct { int thread_id; } topology[1];
	u64 ceid[2];
	u64 control, user_enable, count_enable, interrupt_enable, overflow;
	u64 count[32], type[32];
	u64 switched;	/* the counters that KVM has been told of */
};

extern struct armv8_model hw;

#define cpu_topology			hw.topology
#define isb()				((void)0)
#define is_kernel_in_hyp_mode()		hw.at_el2
#define kvm_set_pmu_events(set, ...)	(hw.switched |= (set))
#define kvm_clr_pmu_events(set)		(hw.switched &= ~(set))
#define kvm_pmu_counter_deferred(attr)	(!hw.at_el2 && (attr)->exclude_host)
#define kvm_vcpu_pmu_resync_el0()	((void)0)
#define read_pmuver()			hw.version
#define pmuv3_implemented(version)	((version) && (version) != 15)
#define is_pmuv3p4(version)		((version) >= 5)
#define is_pmuv3p5(version)		((version) >= 6)
#define read_pmmir()			0
#define read_pmceid0()			hw.ceid[0]
#define read_pmceid1()			hw.ceid[1]
#define read_pmcr()			(hw.control | hw.counters << 11)
#define write_pmcr(value)		(hw.control = (value))
#define write_pmuserenr(value)		(hw.user_enable = (value))
#define write_pmcntenset(set)		(hw.count_enable |= (set))
#define write_pmcntenclr(set)		(hw.count_enable &= ~(set))
#define write_pmintenset(set)		(hw.interrupt_enable |= (set))
#define write_pmintenclr(set)		(hw.interrupt_enable &= ~(set))
#define read_pmovsclr()			hw.overflow
#define write_pmovsclr(set)		(hw.overflow &= ~(set))
#define read_pmccntr()			hw.count[31]
#define write_pmccntr(value)		(hw.count[31] = (value))
#define write_pmccfiltr(value)		(hw.type[31] = (value))
#define read_pmevcntrn(n)		hw.count[event_counter(n)]
#define write_pmevcntrn(n, value)	(hw.count[event_counter(n)] = (value))
#define write_pmevtypern(n, value)	(hw.type[event_counter(n)] = (value))

/* Fails the test if there is no such counter. */
int event_counter(int n);

struct pmc_event;

/* Register a PMU for the hardware that hw describes. */
int boot(const struct pmc_event *own_events);

#endif
