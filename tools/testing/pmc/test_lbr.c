// SPDX-License-Identifier: GPL-2.0
/* The branch records of x86. Registers and their values are spelt as numbers, from the manuals. */
#include "rig.h"

#define USER_ADDRESS	0x401000
#define KERNEL_ADDRESS	0xffffffff81000000

#define USER		PERF_SAMPLE_BRANCH_USER
#define KERNEL		PERF_SAMPLE_BRANCH_KERNEL

#define BRANCHES(filter, levels) RAW(0xc4, .sample_period = 100,			\
				     .sample_type = PERF_SAMPLE_BRANCH_STACK,		\
				     .branch_sample_type = PERF_SAMPLE_BRANCH_##filter | (levels))

static void sapphire_rapids(u32 filters)
{
	intel_v5(INTEL_SAPPHIRERAPIDS_X, 8, 0xf);
	hw.features |= X86_FEATURE_ARCH_LBR;
	memcpy(hw.leaf_1c, (u32[]){ 0xb, filters, 7 }, 3 * sizeof(u32));
	boot();
}

static void genoa(void)
{
	amd(0x19, X86_FEATURE_PERFCTR_CORE | X86_FEATURE_PERFMON_V2 | X86_FEATURE_AMD_LBR_V2);
	hw.amd_counters |= 16 << 4;
	hw.x86_virt_bits = 48;
	boot();
}

static void older_hardware_refuses(void)
{
	intel_v5(INTEL_ICELAKE_X, 8, 0xf);
	boot();
	CHECK_EQ(GROUP_ERROR(BRANCHES(ANY, USER)), EOPNOTSUPP);
	sapphire_rapids(1);
	CHECK_EQ(GROUP_ERROR(BRANCHES(ANY, USER)), EOPNOTSUPP);
}

static void intel_records_only_while_an_event_wants_it(void)
{
	sapphire_rapids(3);
	CHECK_EQ(MSR(0x14cf), 32);
	CHECK_EQ(MSR(0x1d9), 0x800);
	rig_run(RAW(0xc4));
	CHECK_EQ(MSR(0x14ce), 0);
	rig_run(BRANCHES(ANY_CALL, USER));
	CHECK_EQ(MSR(0x14ce), 0x580005);
	CHECK(rig_run(BRANCHES(ANY_CALL, USER)) && !rig_run(BRANCHES(ANY, USER)));
	rig_clear();
	CHECK_EQ(MSR(0x14ce) | rig_pmu->pmu.switch_callbacks, 0);
}

static void set_intel_record(int n, u64 from, u64 to, u64 info)
{
	MSR(0x1500 + n) = from;
	MSR(0x1600 + n) = to;
	MSR(0x1200 + n) = info;
}

static const struct perf_branch_stack *intel_sample(struct perf_event_attr attr)
{
	struct perf_event *event;

	rig_clear();
	event = rig_run(attr);
	MSR(0xc1) = 0;
	MSR(0x38e) = BIT_ULL(58) | 1;
	CHECK_EQ(nmi(), 1);
	CHECK_EQ(MSR(0x38e), 0);
	return event->last_sample.br_stack;
}

static void intel_records_are_filtered(void)
{
	const struct perf_branch_stack *stack;

	sapphire_rapids(3);
	hw.decoded_type = PERF_BR_SYSRET;
	set_intel_record(0, USER_ADDRESS, USER_ADDRESS + 1, 0x9400000000000007);
	set_intel_record(1, KERNEL_ADDRESS, USER_ADDRESS + 2, 0x0800000000000000);
	set_intel_record(2, KERNEL_ADDRESS, KERNEL_ADDRESS + 3, 0x0500000000000000);

	stack = intel_sample(BRANCHES(ANY, USER));
	CHECK_EQ(stack->nr, 1);
	CHECK(stack->entries[0].type == PERF_BR_CALL && stack->entries[0].mispred);
	CHECK_EQ(stack->entries[0].cycles, 7);
	CHECK_EQ(intel_sample(BRANCHES(ANY, USER | KERNEL))->nr, 3);
	CHECK_EQ(intel_sample(BRANCHES(ANY_RETURN, USER | KERNEL))->nr, 2);
	CHECK_EQ(intel_sample(BRANCHES(ANY, KERNEL))->entries[0].to, KERNEL_ADDRESS + 3);
}

static void amd_records(void)
{
	const struct perf_branch_stack *stack;
	struct perf_event *event;

	genoa();
	MSR(0xc001031f) = U64_MAX;
	event = rig_run(BRANCHES(COND, USER | KERNEL));
	CHECK_EQ(MSR(0xc001031f), 0);
	CHECK_EQ(MSR(0xc000010e), 0x1f8);
	CHECK_EQ(MSR(0xc000010f), 0x40);

	/* One that is marked as bad, and a mispredicted one that was fused with a comparison */
	hw.decoded_type = PERF_BR_COND;
	hw.fused_length = 3;
	MSR(0xc0010301) = 0xa000000000000000 | USER_ADDRESS;
	MSR(0xc0010302) = KERNEL_ADDRESS;
	MSR(0xc0010303) = 0x9fffffff81000100;
	MSR(0xc0010201) = 0;
	MSR(0xc0000300) = BIT_ULL(58) | 1;
	CHECK_EQ(nmi(), 1);
	CHECK_EQ(MSR(0xc0000300), 0);

	stack = event->last_sample.br_stack;
	CHECK_EQ(stack->nr, 1);
	CHECK_EQ(stack->entries[0].from, KERNEL_ADDRESS + 3);
	CHECK_EQ(stack->entries[0].to, KERNEL_ADDRESS + 0x100);
	CHECK(stack->entries[0].mispred && stack->entries[0].spec == PERF_BR_NON_SPEC_CORRECT_PATH);
	rig_clear();
	CHECK_EQ(MSR(0xc000010f), 0);
}

static void a_switch_of_tasks_clears_the_records(void)
{
	genoa();
	rig_run(BRANCHES(ANY, USER));
	CHECK_EQ(rig_pmu->pmu.switch_callbacks, 1);
	MSR(0xc0010301) = BIT_ULL(63) | USER_ADDRESS;
	pmc_branches_switch();
	CHECK_EQ(MSR(0xc0010301), 0);
}

int main(void)
{
	static const struct tap_test tests[] = {
		TEST(older_hardware_refuses),
		TEST(intel_records_only_while_an_event_wants_it),
		TEST(intel_records_are_filtered),
		TEST(amd_records),
		TEST(a_switch_of_tasks_clears_the_records),
	};

	return tap_run("lbr", tests, ARRAY_SIZE(tests));
}
