// SPDX-License-Identifier: GPL-2.0
/*
 * Registers and their values are spelt as numbers, from the vendors' manuals. In an
 * event select, 0x530000 is "enabled, interrupting, in user space and in the kernel".
 */
#include "rig.h"

#define EVTSEL(n)	MSR(0x186 + (n))
#define PMC(n)		MSR(0xc1 + (n))
#define FIXED(n)	MSR(0x309 + (n))
#define FIXED_CTRL	MSR(0x38d)
#define GLOBAL_STATUS	MSR(0x38e)
#define GLOBAL_CTRL	MSR(0x38f)
#define K7_CTL(n)	MSR(0xc0010000 + (n))
#define K7_CTR(n)	MSR(0xc0010004 + (n))
#define CORE_CTL(n)	MSR(0xc0010200 + 2 * (n))
#define CORE_CTR(n)	MSR(0xc0010201 + 2 * (n))
#define CCCR(n)		MSR(0x360 + (n))

/* A raw Pentium 4 event, by its place in Linux's list. */
#define P4(event, mask)	((u64)P4_EVENT_##event << 57 | (u64)(mask) << 41)

#define CACHE(cache, op, result) ATTR(.type = PERF_TYPE_HW_CACHE, .config =	\
	PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##op << 8 |	\
	PERF_COUNT_HW_CACHE_RESULT_##result << 16)

#define UNCORE(code, ...)	ATTR(.type = PERF_TYPE_MAX, .config = (code), __VA_ARGS__)

static void nehalem(void)
{
	intel(INTEL_NEHALEM_EP, 3, 4, 48);
}

static void check_left_alone(void)
{
	CHECK_EQ(probe(), -ENODEV);
	CHECK(!hw.nmi && !rig_pmu);
}

static void unknown_cpus_are_left(void)
{
	intel(INTEL_XEON_PHI_KNL, 3, 2, 40);
	check_left_alone();
	intel(INTEL_NEHALEM, 1, 4, 48);
	check_left_alone();
	amd(0x1b, X86_FEATURE_PERFCTR_CORE);
	check_left_alone();
	amd(0x10, 0);
	hw.x86_vendor = X86_VENDOR_CENTAUR;
	check_left_alone();
	pentium4(false, false);
	MSR(0x1a0) = 0;
	check_left_alone();
}

static void cpus_without_counters_or_an_apic_are_left(void)
{
	amd(0x10, 0);
	hw.no_counters = true;
	check_left_alone();
	nehalem();
	hw.no_counters = true;
	check_left_alone();
	nehalem();
	hw.features &= ~X86_FEATURE_APIC;
	check_left_alone();
}

static void exclude_guest_is_refused_where_guests_can_run(void)
{
	for (int i = 0; i < 12; i++) {
		bool kvm = i & 1, virtualization = i & 2;

		i < 4 ? nehalem() : i < 8 ? amd(0x10, 0) : pentium4(false, false);
		hw.kvm = kvm;
		hw.features |= !virtualization ? 0 : i / 4 == 1 ? X86_FEATURE_SVM : X86_FEATURE_VMX;
		boot();
		CHECK_EQ(GROUP_ERROR(HW(CPU_CYCLES, .exclude_guest = 1)),
			 kvm && virtualization ? EINVAL : 0);
		CHECK_EQ(GROUP_ERROR(HW(CPU_CYCLES, .exclude_host = 1)), EOPNOTSUPP);
	}
}

static void tsc_counts_for_many(void)
{
	struct perf_event *events[PMC_MAX_EVENTS];

	amd(0x10, X86_FEATURE_TSC);
	boot();
	for (int i = 0; i < PMC_MAX_EVENTS; i++, hw.tsc += BIT_ULL(50))
		events[i] = rig_run(ATTR(.type = PERF_TYPE_MAX));
	for (int i = 0; i < PMC_MAX_EVENTS; i++) {
		pmc_read(events[i]);
		CHECK_EQ(local64_read(&events[i]->count), (u64)(PMC_MAX_EVENTS - i) << 50);
	}
}

static void k8_has_four_counters_or_six(void)
{
	amd(0x0f, 0);
	boot();
	for (int n = 0; n < 4; n++) {
		rig_run(HW(CPU_CYCLES, .sample_period = 0x100));
		CHECK_EQ(K7_CTL(n), 0x530076);
		CHECK_EQ(K7_CTR(n), 0xffffffffff00);
	}
	CHECK(!rig_run(HW(CPU_CYCLES)));

	amd(0x17, X86_FEATURE_PERFCTR_CORE);
	boot();
	for (int n = 0; n < 6; n++) {
		rig_run(HW(INSTRUCTIONS, .sample_period = 0x100));
		CHECK_EQ(CORE_CTL(n), 0x5300c0);
		CHECK_EQ(CORE_CTR(n), 0xffffffffff00);
	}
	CHECK(!rig_run(HW(INSTRUCTIONS)));
}

static void k8_raw_codes_and_filters(void)
{
	amd(0x10, 0);
	boot();
	rig_run(RAW(0xffffffffffffffcf));
	rig_run(RAW(0x76, .exclude_kernel = 1));
	rig_run(RAW(0x76, .exclude_user = 1));
	CHECK_EQ(K7_CTL(0), 0xfffd7ffcf);
	CHECK_EQ(K7_CTL(1), 0x510076);
	CHECK_EQ(K7_CTL(2), 0x520076);
	CHECK_EQ(GROUP_ERROR(RAW(0x4000000e0)), EOPNOTSUPP);
	CHECK_EQ(K7_CTL(0) | K7_CTL(1) | K7_CTL(2), 0);
}

static void zen_merges_two_counters_for_flops(void)
{
	amd(0x17, X86_FEATURE_PERFCTR_CORE);
	boot();
	CHECK_EQ(GROUP_ERROR(RAW(0xe0)), 0);
	CHECK_EQ(GROUP_ERROR(RAW(0xf000000ff)), EINVAL);
	CHECK_EQ(GROUP_ERROR(RAW(0xff03), RAW(0xff03), RAW(0xff03), RAW(0xc0)), EINVAL);
	rig_clear();

	/* One event in each pair, and two of them must give way. */
	for (int n = 0; n < 5; n++)
		rig_run(RAW(0xc0));
	rig_del(rig_cpu.event[1]);
	rig_del(rig_cpu.event[3]);
	CHECK_EQ(rig_run(RAW(0xff03, .sample_period = 0x100))->hw.idx, 0);
	CHECK_EQ(CORE_CTL(0), 0x53ff03);
	CHECK_EQ(CORE_CTL(1), 0xf004000ff);
	CHECK_EQ(CORE_CTR(0), 0xffffffffff00);
	CHECK_EQ(CORE_CTR(1), 0xffff);
	CHECK(rig_run(RAW(0xc0)) && !rig_run(RAW(0xc0)));
	rig_clear();
	CHECK_EQ(CORE_CTL(0) | CORE_CTL(1) | CORE_CTR(0) | CORE_CTR(1), 0);
}

static void perfmon_v2_takes_its_counters_from_cpuid(void)
{
	amd(0x1b, X86_FEATURE_PERFCTR_CORE | X86_FEATURE_PERFMON_V2);
	hw.amd_counters = 0x100 | 8;
	boot();
	for (int n = 0; n < 8; n++)
		CHECK_EQ(rig_run(HW(INSTRUCTIONS))->hw.idx, n);
	CHECK(!rig_run(HW(INSTRUCTIONS)));
	CHECK_EQ(CORE_CTL(7), 0x5300c0);
	CHECK_EQ(MSR(0xc0000301), 0xff);
}

static void perfmon_v2_goes_by_the_global_registers(void)
{
	struct perf_event *event;

	amd(0x19, X86_FEATURE_PERFCTR_CORE | X86_FEATURE_PERFMON_V2);
	CORE_CTL(0) = 0x430076;
	boot();
	event = rig_run(HW(CPU_CYCLES, .sample_period = 100));
	pmc_freeze(&rig_cpu);
	CHECK_EQ(MSR(0xc0000301), 0x01);
	CHECK_EQ(CORE_CTL(1), 0x530076);
	pmc_thaw(&rig_cpu);

	CORE_CTR(1) = 3;
	CHECK_EQ(nmi(), 0);
	MSR(0xc0000300) = 0x103;
	CHECK_EQ(nmi(), 1);
	CHECK_EQ(event->samples, 1);
	CHECK_EQ(MSR(0xc0000300), 0x101);
	CHECK_EQ(MSR(0xc0000301), 0x03);
}

static bool is_readable(struct perf_event_attr attr)
{
	return rig_open(attr, NULL)->hw.flags & PERF_EVENT_FLAG_USER_READ_CNT;
}

static void rdpmc_follows_its_setting(void)
{
	amd(0x10, 0);
	boot();
	CHECK_EQ(hw.rdpmc, 1);
	CHECK(is_readable(HW(CPU_CYCLES)));
	hw.rdpmc = 0;
	CHECK(!is_readable(HW(CPU_CYCLES)));

	for (int threads = 0; threads < 2; threads++) {
		pentium4(threads, false);
		boot();
		CHECK_EQ(is_readable(HW(CPU_CYCLES)), !threads);
	}
}

static void k8_claims_late_nmis_for_a_while(void)
{
	struct perf_event *event;

	amd(0x10, 0);
	boot();
	event = rig_run(HW(CPU_CYCLES, .sample_period = 100));
	CHECK_EQ(nmi(), 0);
	K7_CTR(0) = 5;
	CHECK_EQ(nmi(), 1);
	hw.jiffies += 99;
	CHECK_EQ(nmi(), 1);
	hw.jiffies += 1;
	CHECK_EQ(nmi(), 0);
	CHECK_EQ(event->samples, 1);
}

static void k8_leaves_the_firmwares_counter(void)
{
	for (int kdump = 0; kdump < 2; kdump++) {
		amd(0x10, 0);
		hw.kdump = kdump;
		K7_CTL(0) = 0x430076;
		boot();
		CHECK_EQ(rig_run(HW(INSTRUCTIONS))->hw.idx, !kdump);
		CHECK_EQ(!NR_WRITES(0xc0010000) && !NR_WRITES(0xc0010004), !kdump);
	}
}

static void iap_takes_number_and_width_from_cpuid(void)
{
	intel(INTEL_SKYLAKE, 4, 7, 44);
	hw.leaf_a[3] = 2 | 41 << 5;
	boot();
	for (int n = 0; n < 7; n++) {
		rig_run(HW(BRANCH_MISSES, .sample_period = 0x100));
		CHECK_EQ(EVTSEL(n), 0x5300c5);
		CHECK_EQ(PMC(n), 0xfffffffff00);
	}
	CHECK(!rig_run(HW(BRANCH_MISSES)));
	rig_run(HW(CPU_CYCLES, .sample_period = 0x100));
	CHECK_EQ(FIXED(1), 0x1ffffffff00);
	CHECK_EQ(GLOBAL_CTRL, 0x20000007f);
	CHECK_EQ(GROUP_ERROR(HW(REF_CPU_CYCLES)), ENOENT);
}

static void iap_takes_events_from_cpuid(void)
{
	intel(INTEL_CORE2_PENRYN, 2, 2, 40);
	hw.leaf_a[0] -= 1 << 24;
	hw.leaf_a[1] = BIT(3);
	boot();
	CHECK_EQ(GROUP_ERROR(HW(CACHE_REFERENCES)), ENOENT);
	CHECK_EQ(GROUP_ERROR(HW(CACHE_MISSES)), 0);
	CHECK_EQ(GROUP_ERROR(HW(BRANCH_MISSES)), ENOENT);

	nehalem();
	hw.leaf_a[1] = BIT(6);
	boot();
	rig_run(HW(BRANCH_MISSES));
	CHECK_EQ(EVTSEL(0), 0x537f89);
}

static void iap_knows_what_cpuid_does_not_say(void)
{
	intel(INTEL_CORE2_MEROM, 2, 2, 40);
	hw.leaf_a[3] = 0;
	hw.features &= ~X86_FEATURE_HYPERVISOR;
	boot();
	CHECK_EQ(rig_run(HW(REF_CPU_CYCLES, .sample_period = 0x100))->hw.idx, 34);
	CHECK_EQ(FIXED(2), 0xffffffff00);

	intel(INTEL_SKYLAKE, 4, 4, 48);
	hw.features |= X86_FEATURE_TSX_FORCE_ABORT;
	boot();
	CHECK_EQ(GROUP_ERROR(RAW(0xc4), RAW(0xc4), RAW(0xc4), RAW(0xc4)), EINVAL);
	hw.features |= X86_FEATURE_RTM_ALWAYS_ABORT;
	boot();
	CHECK_EQ(GROUP_ERROR(RAW(0xc4), RAW(0xc4), RAW(0xc4), RAW(0xc4)), 0);
}

static void iap_long_periods_fit_a_32_bit_write(void)
{
	nehalem();
	boot();
	rig_run(HW(BRANCH_MISSES, .sample_period = BIT_ULL(40)));
	rig_run(HW(INSTRUCTIONS, .sample_period = BIT_ULL(40)));
	CHECK_EQ(PMC(0), 0xffff80000001);
	CHECK_EQ(FIXED(0), 0xff0000000000);
}

static void fixed_counters_are_preferred(void)
{
	nehalem();
	boot();
	rig_run(HW(INSTRUCTIONS, .exclude_kernel = 1));
	rig_run(HW(CPU_CYCLES, .exclude_user = 1));
	rig_run(HW(REF_CPU_CYCLES));
	CHECK_EQ(FIXED_CTRL, 0xb9a);
	CHECK_EQ(GLOBAL_CTRL, 0x700000000);
	rig_run(HW(INSTRUCTIONS));
	CHECK_EQ(EVTSEL(0), 0x5300c0);
	rig_clear();
	CHECK_EQ(GLOBAL_CTRL, 0);
	CHECK_EQ(rig_run(RAW(0x0100003c))->hw.idx, 0);
}

static void some_events_need_a_fixed_counter(void)
{
	nehalem();
	boot();
	CHECK_EQ(GROUP_ERROR(HW(REF_CPU_CYCLES), HW(REF_CPU_CYCLES)), EINVAL);
	CHECK_EQ(GROUP_ERROR(RAW(0x0400)), EINVAL);
	CHECK_EQ(GROUP_ERROR(RAW(0x01000300)), EINVAL);

	rig_run(HW(INSTRUCTIONS));
	CHECK_EQ(rig_run(RAW(0x0100, .exclude_user = 1))->hw.idx, 32);
	CHECK_EQ(FIXED_CTRL, 0x9);
	CHECK_EQ(EVTSEL(0), 0x5300c0);
}

static void any_thread_needs_version_3_and_privilege(void)
{
	intel(INTEL_CORE2_PENRYN, 2, 2, 40);
	boot();
	rig_run(RAW(0x2000c4));
	CHECK_EQ(EVTSEL(0), 0x5300c4);

	nehalem();
	boot();
	CHECK_EQ(GROUP_ERROR(RAW(0x2000c4)), EACCES);
	hw.privileged = true;
	rig_run(RAW(0x2000c4));
	rig_run(RAW(0x20003c));
	CHECK_EQ(EVTSEL(0), 0x7300c4);
	CHECK_EQ(FIXED_CTRL, 0xf0);
}

static void offcore_events_share_the_response_registers(void)
{
	nehalem();
	boot();
	CHECK_EQ(GROUP_ERROR(RAW(0x01b7, .config1 = 1), RAW(0x01b7, .config1 = 1)), 0);
	CHECK_EQ(GROUP_ERROR(RAW(0x01b7, .config1 = 1), RAW(0x01b7, .config1 = 2)), EINVAL);
	CHECK_EQ(GROUP_ERROR(RAW(0x01b7, .config1 = 0x10000)), EINVAL);

	intel(INTEL_WESTMERE_EP, 3, 4, 48);
	boot();
	rig_run(RAW(0x01b7, .config1 = 0x4001));
	rig_run(RAW(0x01b7, .config1 = 0x2002));
	CHECK_EQ(EVTSEL(0), 0x5301b7);
	CHECK_EQ(EVTSEL(1), 0x5301bb);
	CHECK_EQ(MSR(0x1a6), 0x4001);
	CHECK_EQ(MSR(0x1a7), 0x2002);
	CHECK(!rig_run(RAW(0x01bb, .config1 = 0x1001)));
}

static void events_that_disturb_a_sibling_are_refused(void)
{
	nehalem();
	hw.threads = true;
	boot();
	CHECK_EQ(GROUP_ERROR(CACHE(LL, READ, MISS)), EOPNOTSUPP);

	intel(INTEL_HASWELL, 3, 4, 48);
	hw.threads = true;
	boot();
	CHECK_EQ(GROUP_ERROR(RAW(0x01b7, .config1 = 0x3fffff8fff)), 0);
	for (int event = 0xcf; event <= 0xd4; event++)
		CHECK_EQ(GROUP_ERROR(RAW(event)), event >= 0xd0 && event <= 0xd3 ? EOPNOTSUPP : 0);
}

static void nehalems_erratum_cure_keeps_other_counts(void)
{
	struct perf_event *first;
	unsigned int writes;

	nehalem();
	boot();
	first = rig_run(HW(BRANCH_MISSES));
	PMC(0) += 1234;
	writes = NR_WRITES(0x189);
	rig_run(HW(BRANCH_INSTRUCTIONS));
	CHECK_EQ(NR_WRITES(0x189), writes + 2);
	CHECK_EQ(EVTSEL(0), 0x5300c5);
	CHECK_EQ(EVTSEL(3), 0);
	pmc_read(first);
	CHECK_EQ(local64_read(&first->count), 1234);
}

static void iap_serves_and_acknowledges_its_status(void)
{
	struct perf_event *general, *fixed;

	nehalem();
	boot();
	general = rig_run(HW(BRANCH_MISSES, .sample_period = 100));
	fixed = rig_run(HW(CPU_CYCLES, .sample_period = 200));
	CHECK_EQ(nmi(), 0);

	PMC(0) = 3;
	FIXED(1) = 0;
	GLOBAL_STATUS = 0x200000001;
	hw.lvt |= APIC_LVT_MASKED;
	CHECK_EQ(nmi(), 2);
	CHECK(general->samples == 1 && fixed->samples == 1);
	CHECK_EQ(PMC(0), BIT_ULL(48) - 97);
	CHECK_EQ(GLOBAL_STATUS, 0);
	CHECK_EQ(GLOBAL_CTRL, 0x200000001);
	CHECK_EQ(hw.lvt, 0x400);
}

static void iap_leaves_the_firmwares_counters_running(void)
{
	nehalem();
	EVTSEL(0) = 0x43003c;
	FIXED_CTRL = 0x030;
	GLOBAL_CTRL = 0x20000000f;
	GLOBAL_STATUS = 0x1;
	boot();
	CHECK_EQ(GLOBAL_CTRL, 0x200000001);
	CHECK_EQ(rig_run(HW(CPU_CYCLES))->hw.idx, 1);
	rig_run(HW(INSTRUCTIONS, .sample_period = 100));
	CHECK_EQ(FIXED_CTRL, 0x03b);
	CHECK_EQ(nmi(), 0);

	pmc_freeze(&rig_cpu);
	CHECK_EQ(GLOBAL_CTRL, 0x200000001);
	CHECK_EQ(GLOBAL_STATUS, 0x1);
	CHECK_EQ(NR_WRITES(0x186) + NR_WRITES(0xc1) + NR_WRITES(0x30a), 0);
}

static void with_global_control(int vendor)
{
	if (vendor == X86_VENDOR_INTEL)
		intel(INTEL_SKYLAKE, 4, 4, 48);
	else
		amd(0x19, X86_FEATURE_PERFCTR_CORE | X86_FEATURE_PERFMON_V2);
	boot();
}

/* One write to halt the counters, a read of each, and one write to start them */
static void a_switch_takes_the_fewest_accesses(void)
{
	for (int vendor = X86_VENDOR_INTEL; vendor <= X86_VENDOR_AMD; vendor++) {
		struct perf_event *events[3];

		with_global_control(vendor);
		for (int i = 0; i < 3; i++)
			events[i] = rig_run(i ? HW(INSTRUCTIONS) : HW(CPU_CYCLES));
		hw.accesses = 0;
		for (int in = 0; in < 2; in++) {
			pmc_disable(&rig_pmu->pmu);
			for (int i = 0; i < 3; i++)
				in ? (void)rig_add(events[i]) : rig_del(events[i]);
			pmc_enable(&rig_pmu->pmu);
		}
		CHECK_EQ(hw.accesses, 5);
	}
}

static void counts_are_erased_for_a_reader(void)
{
	with_global_control(X86_VENDOR_INTEL);
	rig_del(rig_run(HW(BRANCH_MISSES)));
	CHECK(PMC(0));
	pmc_x86_admits_reader();
	CHECK_EQ(PMC(0), 0);

	hw.cr4 = X86_CR4_PCE;
	rig_del(rig_run(HW(BRANCH_MISSES)));
	CHECK_EQ(PMC(0), 0);
}

/* The next kernel, or this one when the CPU is back, would take them for the firmware's. */
static void selectors_do_not_outlast_the_cpu(void)
{
	for (int i = 0; i < 8; i++) {
		bool reboot = i & 2, events_leave_last = i & 4;

		tap_context("case %d", i);
		with_global_control(i & 1 ? X86_VENDOR_AMD : X86_VENDOR_INTEL);
		rig_run(HW(BRANCH_MISSES));
		rig_run(HW(CPU_CYCLES));
		if (!events_leave_last)
			rig_clear();
		if (reboot)
			rig_callbacks.reboot->notifier_call(rig_callbacks.reboot, 0, NULL);
		else
			rig_callbacks.offline(0, &rig_pmu->hotplug);
		rig_clear();
		CHECK_EQ(EVTSEL(0) | FIXED_CTRL | CORE_CTL(0) | CORE_CTL(1), 0);

		rig_callbacks.online(0, &rig_pmu->hotplug);
		CHECK_EQ(rig_cpu.plan.usable, rig_pmu->counters);
		rig_run(HW(BRANCH_MISSES));
		CHECK(EVTSEL(0) | CORE_CTL(0));
	}
}

static void perfmon_v2_merges_only_while_the_event_runs(void)
{
	struct perf_event *flops;

	with_global_control(X86_VENDOR_AMD);
	flops = rig_run(RAW(0xff03));
	CHECK_EQ(CORE_CTL(1), 0xf004000ff);
	CHECK_EQ(MSR(0xc0000301), 3);
	rig_del(flops);
	rig_run(HW(INSTRUCTIONS));
	CHECK_EQ(CORE_CTL(1) | CORE_CTR(1), 0);
	CHECK_EQ(MSR(0xc0000301), 1);
}

static void p4_routes_through_either_escr(void)
{
	pentium4(false, false);
	boot();
	NR_WRITES(0x30c) = 0;
	rig_run(HW(INSTRUCTIONS, .exclude_kernel = 1, .sample_period = 0x100));
	rig_run(HW(INSTRUCTIONS, .exclude_user = 1));
	CHECK_EQ(MSR(0x3b8), 0x04000a04);
	CHECK_EQ(MSR(0x3b9), 0x04000a08);
	CHECK_EQ(CCCR(12), 0x04039000);
	CHECK_EQ(CCCR(14), 0x04039000);
	CHECK_EQ(MSR(0x30c), 0xffffffff00);
	CHECK_EQ(NR_WRITES(0x30c), 2);
	rig_clear();
	CHECK_EQ(CCCR(12), 0x30000);
}

static void p4_events_conflict_over_escrs_and_counters(void)
{
	pentium4(false, false);
	boot();
	CHECK_EQ(GROUP_ERROR(HW(INSTRUCTIONS), HW(BRANCH_MISSES), RAW(P4(UOPS_RETIRED, 1))), EINVAL);
	CHECK_EQ(GROUP_ERROR(HW(INSTRUCTIONS), HW(BRANCH_MISSES), RAW(P4(X87_ASSIST, 1))), 0);
	CHECK_EQ(GROUP_ERROR(HW(CACHE_MISSES), HW(CACHE_MISSES), HW(BUS_CYCLES), HW(BUS_CYCLES),
			     CACHE(ITLB, READ, MISS)), EINVAL);
	CHECK_EQ(GROUP_ERROR(HW(CACHE_MISSES), RAW(P4(BSQ_ALLOCATION, 1))), 0);
	CHECK_EQ(GROUP_ERROR(RAW(P4(BSQ_ALLOCATION, 1)), RAW(P4(BSQ_ALLOCATION, 1))), EINVAL);
	CHECK_EQ(GROUP_ERROR(CACHE(L1D, READ, MISS), CACHE(L1D, READ, MISS)), 0);
	CHECK_EQ(GROUP_ERROR(CACHE(L1D, READ, MISS), CACHE(LL, READ, MISS)), EINVAL);
}

static void p4_refuses_malformed_codes(void)
{
	pentium4(false, false);
	boot();
	CHECK_EQ(GROUP_ERROR(RAW(46ULL << 57)), EINVAL);
	CHECK_EQ(GROUP_ERROR(RAW(P4(REPLAY_EVENT, 1) | 10)), EINVAL);
	CHECK_EQ(GROUP_ERROR(RAW(P4(REPLAY_EVENT, 1) | 0x80)), EINVAL);
	/* Cascading, forced overflows and the other thread's bits are dropped. */
	rig_run(RAW(P4(INSTR_RETIRED, 1) | 0x3ca000000));
	CHECK_EQ(CCCR(12), 0x04039000);
	CHECK_EQ(MSR(0x3b8), 0x0400020c);
}

static void p4_cycles_give_way_to_the_bus_events(void)
{
	pentium4(true, false);
	hw.privileged = true;
	boot();
	rig_run(HW(CPU_CYCLES));
	CHECK_EQ(MSR(0x3a2), 0x2600020c);
	CHECK_EQ(rig_run(HW(BUS_CYCLES))->hw.idx, 0);
	CHECK_EQ(MSR(0x3cc), 0x1801fe0c);
	CHECK_EQ(CCCR(12), 0x04ffb000);
}

static void p4_thread_keeps_to_its_side(void)
{
	pentium4(true, true);
	CCCR(0) = 0x0403d000;
	boot();
	CHECK_EQ(rig_run(HW(INSTRUCTIONS, .exclude_kernel = 1))->hw.idx, 14);
	CHECK_EQ(MSR(0x3b9), 0x04000a01);
	CHECK_EQ(CCCR(14), 0x08039000);
	CHECK(!rig_run(HW(INSTRUCTIONS)));
	CHECK_EQ(NR_WRITES(0x360) + NR_WRITES(0x36c) + NR_WRITES(0x3b8), 0);

	CHECK_EQ(GROUP_ERROR(HW(BUS_CYCLES)), EACCES);
	CHECK_EQ(GROUP_ERROR(CACHE(L1D, READ, MISS)), EOPNOTSUPP);
	CHECK_EQ(GROUP_ERROR(RAW(P4(BSQ_ALLOCATION, 1))), EOPNOTSUPP);
}

static void p4_finds_an_unflagged_overflow(void)
{
	struct perf_event *event;

	pentium4(false, false);
	CCCR(0) = 0x0003d000;
	boot();
	event = rig_run(HW(CPU_CYCLES, .sample_period = 100));
	CHECK_EQ(event->hw.idx, 1);
	MSR(0x301) = 0;
	hw.lvt |= APIC_LVT_MASKED;
	CHECK_EQ(nmi(), 1);
	CHECK_EQ(event->samples, 1);
	CHECK_EQ(hw.lvt, 0x400);
	CHECK_EQ(NR_WRITES(0x360), 0);
}

static void uncore_counts_beside_the_firmware(void)
{
	struct perf_event *clock;

	nehalem();
	hw.features &= ~X86_FEATURE_HYPERVISOR;
	MSR(0x3c0) = 0x400101;
	MSR(0x394) = BIT_ULL(48) - 10;
	boot();
	CHECK_EQ(MSR(0x391), 0x1000000fe);
	clock = rig_run(UNCORE(0xff));
	rig_run(UNCORE(0xffffffffffff0f2c));
	CHECK_EQ(MSR(0x395), 1);
	CHECK_EQ(MSR(0x3c1), 0xffc40f2c);
	CHECK_EQ(NR_WRITES(0x3c0), 0);

	MSR(0x394) = 5;
	pmc_read(clock);
	CHECK_EQ(local64_read(&clock->count), 15);
	CHECK_EQ(GROUP_ERROR(UNCORE(0xff), UNCORE(0xff)), EINVAL);
	CHECK_EQ(GROUP_ERROR(UNCORE(0xff, .sample_period = 1000)), EOPNOTSUPP);
	CHECK_EQ(MSR(0x395) | MSR(0x3c1), 0);
}

static void uncore_counts_on_after_suspend(void)
{
	struct perf_event *clock;

	nehalem();
	hw.features &= ~X86_FEATURE_HYPERVISOR;
	boot();
	clock = rig_run(UNCORE(0xff));
	MSR(0x394) += 100;

	CHECK_EQ(rig_callbacks.syscore->suspend(), 0);
	memset(hw.msr, 0, sizeof(hw.msr));
	rig_callbacks.syscore->resume();
	CHECK_EQ(MSR(0x391), 0x1000000ff);
	CHECK_EQ(MSR(0x395), 1);
	MSR(0x394) += 20;
	CHECK_EQ(rig_count(clock), 120);
}

int main(void)
{
	static const struct tap_test tests[] = {
		TEST(unknown_cpus_are_left),
		TEST(cpus_without_counters_or_an_apic_are_left),
		TEST(exclude_guest_is_refused_where_guests_can_run),
		TEST(tsc_counts_for_many),
		TEST(k8_has_four_counters_or_six),
		TEST(k8_raw_codes_and_filters),
		TEST(zen_merges_two_counters_for_flops),
		TEST(perfmon_v2_takes_its_counters_from_cpuid),
		TEST(perfmon_v2_goes_by_the_global_registers),
		TEST(rdpmc_follows_its_setting),
		TEST(k8_claims_late_nmis_for_a_while),
		TEST(k8_leaves_the_firmwares_counter),
		TEST(iap_takes_number_and_width_from_cpuid),
		TEST(iap_takes_events_from_cpuid),
		TEST(iap_knows_what_cpuid_does_not_say),
		TEST(iap_long_periods_fit_a_32_bit_write),
		TEST(fixed_counters_are_preferred),
		TEST(some_events_need_a_fixed_counter),
		TEST(any_thread_needs_version_3_and_privilege),
		TEST(offcore_events_share_the_response_registers),
		TEST(events_that_disturb_a_sibling_are_refused),
		TEST(nehalems_erratum_cure_keeps_other_counts),
		TEST(iap_serves_and_acknowledges_its_status),
		TEST(iap_leaves_the_firmwares_counters_running),
		TEST(a_switch_takes_the_fewest_accesses),
		TEST(counts_are_erased_for_a_reader),
		TEST(selectors_do_not_outlast_the_cpu),
		TEST(perfmon_v2_merges_only_while_the_event_runs),
		TEST(p4_routes_through_either_escr),
		TEST(p4_events_conflict_over_escrs_and_counters),
		TEST(p4_refuses_malformed_codes),
		TEST(p4_cycles_give_way_to_the_bus_events),
		TEST(p4_thread_keeps_to_its_side),
		TEST(p4_finds_an_unflagged_overflow),
		TEST(uncore_counts_beside_the_firmware),
		TEST(uncore_counts_on_after_suspend),
	};

	return tap_run("x86", tests, ARRAY_SIZE(tests));
}
