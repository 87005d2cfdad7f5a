// SPDX-License-Identifier: GPL-2.0
/* One test for each constraint. referee/power.c covers the encodings in bulk. */
#include "power.h"
#include "rig.h"

#define USER_ADDRESS	0x10000100
#define KERNEL_ADDRESS	0xc000000000001000

static void unknown_processors_are_left(void)
{
	CHECK_EQ(boot(0x003f0201), -ENODEV);
	CHECK_EQ(boot(0x00820200), -ENODEV);

	/* A POWER10 that poses as a POWER9 */
	hw.spr[SPRN_PVR] = P10;
	hw.generation = 9;
	CHECK_EQ(pmc_arch_probe(), -ENODEV);
	CHECK(!hw.handler);
}

/* A counter's nine freeze bits: supervisor first, then user, and hypervisor seventh. */
static u64 freeze_bits(int pmc)
{
	return hw.spr[SPRN_MMCR2] >> (64 - 9 * pmc) & 0x1ff;
}

static void registers_for_cycles(void)
{
	boot(P9);
	CHECK(!pmc_power_in_use());
	CHECK_EQ(rig_run(HW(CPU_CYCLES, .sample_period = 0x100, .exclude_kernel = 1))->hw.idx, 0);
	CHECK_EQ(hw.spr[SPRN_PMC1], 0x7fffff00);
	CHECK_EQ(hw.spr[SPRN_MMCR0], 0x06008010);
	CHECK_EQ(hw.spr[SPRN_MMCR1], 0x1e000000);
	CHECK_EQ(freeze_bits(1), 0x100);
	CHECK_EQ(hw.spr[SPRN_MMCRA], 0x80000000000);
	CHECK(hw.in_use && pmc_power_in_use());

	hw.spr[SPRN_SIAR] = KERNEL_ADDRESS;
	hw.spr[SPRN_SDAR] = KERNEL_ADDRESS;
	rig_clear();
	CHECK_EQ(hw.spr[SPRN_MMCR0], 0x80000000);
	CHECK_EQ(hw.spr[SPRN_SIAR] | hw.spr[SPRN_SDAR], 0);
	CHECK_EQ(hw.spr[SPRN_PMC1], 0);
	CHECK(!hw.in_use && !pmc_power_in_use());
}

/* docs/pmu.md says why each of these is needed. */
static void switches_touch_few_registers(void)
{
	struct perf_event *first, *second;

	boot(P9);
	first = rig_open(RAW(0x100fc), NULL);
	second = rig_open(RAW(0x100f8), NULL);
	rig_add(second);
	rig_del(second);
	hw.accesses = 0;
	rig_add(first);
	CHECK_EQ(hw.accesses, 6);
	rig_del(first);
	CHECK_EQ(hw.accesses, 6 + 5);

	/* A counter that passes straight to another event is not erased in between. */
	rig_add(first);
	hw.accesses = 0;
	pmc_disable(&rig_pmu->pmu);
	pmc_del(first, 0);
	pmc_add(second, PERF_EF_START);
	pmc_enable(&rig_pmu->pmu);
	CHECK_EQ(hw.accesses, 7);
}

/* Events come and go, a few at a time. The hypervisor spoils whatever is not in use. */
static void controls_are_never_stale(void)
{
	static const u64 codes[] = { 0x100fc, 0x101e2, 0x200f2, 0x2c040, 0x4d156, 0x500fa, 0x600f4 };
	static const int controls[] = { SPRN_MMCR1, SPRN_MMCR2, SPRN_MMCR3 };
	struct perf_event *events[ARRAY_SIZE(codes)];
	bool added[ARRAY_SIZE(codes)] = {};
	struct power_controls due;

	boot(P10);
	for (size_t i = 0; i < ARRAY_SIZE(codes); i++)
		events[i] = rig_open(RAW(codes[i], .exclude_user = i % 2), NULL);
	for (int round = 0; round < 5000; round++) {
		pmc_disable(&rig_pmu->pmu);
		do {
			size_t i = rig_random() % ARRAY_SIZE(codes);

			if (added[i])
				pmc_del(events[i], 0);
			added[i] = !added[i] && !pmc_add(events[i], PERF_EF_START);
		} while (rig_random() % 2);
		pmc_enable(&rig_pmu->pmu);

		CHECK_EQ(hw.in_use, !!rig_pmu->cpu->running);
		if (!hw.in_use) {
			for (size_t i = 0; i < ARRAY_SIZE(controls); i++)
				hw.spr[controls[i]] = rig_random();
			continue;
		}
		power_compute_controls(rig_pmu->cpu, &due);
		CHECK_EQ(hw.spr[SPRN_MMCR0], due.mmcr0);
		CHECK_EQ(hw.spr[SPRN_MMCR1], due.mmcr1);
		CHECK_EQ(hw.spr[SPRN_MMCR2], due.mmcr2);
		CHECK_EQ(hw.spr[SPRN_MMCR3], due.mmcr3);
		CHECK_EQ(hw.spr[SPRN_MMCRA], due.mmcra);
	}
}

static void idle_counters_mark_and_record_nothing(void)
{
	boot(P10);
	CHECK_EQ(hw.spr[SPRN_MMCRA], MMCRA_BHRB_DISABLE);
	CHECK_EQ(hw.spr[SPRN_SIAR] | hw.spr[SPRN_SDAR], 0);
	rig_run(RAW(0x101e2));
	CHECK(hw.spr[SPRN_MMCRA] & MMCRA_SAMPLE_ENABLE);
	rig_clear();
	CHECK_EQ(hw.spr[SPRN_MMCRA], MMCRA_BHRB_DISABLE);

	rig_run(RAW(0x1001e, .sample_period = 100, .sample_type = PERF_SAMPLE_BRANCH_STACK,
		    .branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER));
	CHECK(!(hw.spr[SPRN_MMCRA] & MMCRA_BHRB_DISABLE));
	rig_clear();
	CHECK_EQ(hw.spr[SPRN_MMCRA], MMCRA_BHRB_DISABLE);
}

/* While all events are stopped, as by throttling, the hypervisor may change the counters. */
static void stopped_event_does_not_trust_its_counter(void)
{
	for (u64 period = 0; period <= 100; period += 100) {
		struct perf_event *event;

		boot(P9);
		event = rig_run(RAW(0x1001e, .sample_period = period));
		hw.spr[SPRN_PMC1] += 10;
		pmc_stop(event, PERF_EF_UPDATE);
		CHECK(!hw.in_use);
		hw.spr[SPRN_PMC1] = 12345;
		pmc_start(event, PERF_EF_RELOAD);
		CHECK_EQ(rig_count(event), 10);
	}
}

static void stopped_counter_is_frozen_in_every_mode(void)
{
	struct perf_event *cycles;

	boot(P10);
	cycles = rig_run(HW(CPU_CYCLES));
	rig_run(HW(INSTRUCTIONS));
	CHECK_EQ(cycles->hw.idx, 5);
	CHECK_EQ(hw.spr[SPRN_MMCR0], 0x06004300);
	CHECK_EQ(freeze_bits(6), 0);
	pmc_stop(cycles, 0);
	CHECK_EQ(freeze_bits(6), 0x184);
	CHECK_EQ(freeze_bits(5), 0);
}

static void events_that_name_their_counter(void)
{
	boot(P9);
	CHECK_EQ(GROUP_ERROR(RAW(0x100fc), RAW(0x100f8)), EINVAL);
	CHECK_EQ(GROUP_ERROR(RAW(0x500f4)), EINVAL);
	CHECK_EQ(GROUP_ERROR(RAW(0x700fa)), EINVAL);
	CHECK_EQ(rig_run(HW(CPU_CYCLES))->hw.idx, 0);
	CHECK_EQ(rig_run(RAW(0x100fc))->hw.idx, 0);
	CHECK_EQ(hw.spr[SPRN_MMCR1], 0xfc1e0000);
}

static void twin_takes_over(void)
{
	boot(P9);
	rig_run(RAW(0x3e054));
	rig_run(RAW(0x300f0));
	CHECK_EQ(hw.spr[SPRN_MMCR1], 0x0000f0f0);
}

static void only_tasks_trade_cycles_for_running_cycles(void)
{
	struct perf_event_attr cycles = HW(CPU_CYCLES);

	boot(P8);
	CHECK_EQ(GROUP_ERROR(cycles, cycles, cycles, cycles, cycles), EINVAL);
	rig_for_task = true;
	CHECK_EQ(GROUP_ERROR(cycles, cycles, cycles, cycles, cycles), 0);
	CHECK_EQ(GROUP_ERROR(cycles, cycles, cycles, cycles, cycles, cycles), EINVAL);
}

/* Two events that differ in a shared field do not run together; alike, they do. */
static void shared_fields(void)
{
	static const struct { const char *name; u32 pvr; u64 code, other; } fields[] = {
		{ "L1 qualifier", P8, 0x4040e0, 0x5040e0 },
		{ "L1 qualifier", P9, 0x0040e0, 0x1040e0 },
		{ "sample mode", P9, 0x01000100, 0x02000100 },
		{ "sample eligibility", P10, 0x04000100, 0x08000100 },
		{ "threshold select", P9, 0x20000002, 0x40000002 },
		{ "threshold control", P10, 0x1120000002, 0x1220000002 },
		{ "threshold", P8, 0x10000000002, 0x20000000002 },
		{ "threshold", P9, 0x10020000002, 0x20020000002 },
		{ "SDAR mode", P10, 0x400002, 0x800002 },
		{ "radix scope", P10, 0x0002, 0x0202 },
		{ "L2 and L3 select", P10, 0x10000006080, 0x20000006080 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		u64 code = fields[i].code, other = fields[i].other;

		tap_context("%s", fields[i].name);
		boot(fields[i].pvr);
		CHECK_EQ(GROUP_ERROR(RAW(0x10000 | code), RAW(0x20000 | code)), 0);
		CHECK_EQ(GROUP_ERROR(RAW(0x10000 | other), RAW(0x20000 | other)), 0);
		CHECK_EQ(GROUP_ERROR(RAW(0x10000 | code), RAW(0x20000 | other)), EINVAL);
		CHECK(rig_run(RAW(0x10000 | code)) && !rig_run(RAW(0x20000 | other)));
	}
}

static void power8_fabric_match(void)
{
	boot(P8);
	CHECK_EQ(GROUP_ERROR(RAW(0x1200030056), RAW(0x130004f052)), EINVAL);
	CHECK(rig_run(RAW(0x1200030056)) && rig_run(RAW(0x120004f052)));
	CHECK_EQ(hw.spr[SPRN_MMCR1], 0x000f012000005652);
}

static void power9_cache_events_need_pmc4(void)
{
	boot(P9);
	CHECK_EQ(GROUP_ERROR(RAW(0x16880)), EINVAL);
	CHECK_EQ(GROUP_ERROR(RAW(0x46880), RAW(0x16880)), 0);
	CHECK_EQ(GROUP_ERROR(RAW(0x46880), RAW(0x16882)), EINVAL);
}

static void power10_threshold_in_config1(void)
{
	boot(P10);
	CHECK_EQ(GROUP_ERROR(RAW(0x20010002, .config1 = 1), RAW(0x20020002, .config1 = 2)), EINVAL);
	rig_run(RAW(0x20010002, .config1 = 1000));
	CHECK_EQ(hw.spr[SPRN_MMCRA] >> 45, 1 << 8 | 250);
}

static void refusals(void)
{
	boot(P9_DD22);
	CHECK_EQ(GROUP_ERROR(RAW(0x1c058)), EINVAL);
	CHECK_EQ(GROUP_ERROR(RAW(BIT(63) | 0x1001e)), EOPNOTSUPP);
	boot(P9);
	CHECK_EQ(GROUP_ERROR(RAW(0x1c058)), 0);
}

/* Overflow PMC1 and interrupt @regs. Returns the event if it took a sample. */
static struct perf_event *sample(struct perf_event_attr attr, u64 siar, u64 sier,
				 struct pt_regs *regs)
{
	struct perf_event *event;

	attr.sample_period = 100;
	attr.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_ADDR;
	rig_clear();
	event = rig_run(attr);
	hw.spr[SPRN_PMC1] += 100;
	hw.spr[SPRN_SIAR] = siar;
	hw.spr[SPRN_SIER] = sier;
	hw.spr[SPRN_SDAR] = siar + 8;
	regs->result = 1;
	hw.handler(regs);
	CHECK_EQ(regs->result, 0);
	CHECK_EQ(hw.spr[SPRN_PMC1], 0x80000000 - 100);
	return event->samples ? event : NULL;
}

static void sampled_address(void)
{
	struct pt_regs user = { .user = true }, kernel = {}, saved = { .user = true };
	struct perf_event *event;

	boot(P9);
	hw.thread.regs = &saved;
	CHECK_EQ(sample(RAW(0x1e), KERNEL_ADDRESS, 0, &kernel)->last_sample.ip, KERNEL_ADDRESS);
	CHECK(!(sample(RAW(0x1e), USER_ADDRESS, 0, &user)->last_sample.sample_flags & PERF_SAMPLE_IP));
	CHECK(!sample(RAW(0x1e, .exclude_kernel = 1), KERNEL_ADDRESS, 0, &kernel));
	CHECK_EQ(sample(RAW(0x1e, .exclude_kernel = 1), KERNEL_ADDRESS, 0, &user)->last_sample.addr, 0);

	event = sample(RAW(0x1e), USER_ADDRESS, SIER_SIPR, &kernel);
	CHECK_EQ(event->last_sample.ip, USER_ADDRESS);
	CHECK(event->last_regs == &saved);
}

static void marked_events_need_a_valid_address(void)
{
	struct pt_regs user = { .user = true };
	struct perf_event *event;

	boot(P10);
	CHECK(!sample(RAW(0x101e2), USER_ADDRESS, 0, &user));
	event = sample(RAW(0x101e2), USER_ADDRESS, SIER_SIAR_VALID, &user);
	CHECK_EQ(event->last_sample.ip, USER_ADDRESS);
	CHECK_EQ(event->last_sample.addr, 0);
	event = sample(RAW(0x101e2), USER_ADDRESS, SIER_SIAR_VALID | SIER_SDAR_VALID, &user);
	CHECK_EQ(event->last_sample.addr, USER_ADDRESS + 8);

	boot(P10_DD1);
	CHECK(sample(RAW(0x101e2), USER_ADDRESS, 0, &user));
}

#define BRANCHES(filter) RAW(0x1001e, .sample_period = 100,				\
			     .sample_type = PERF_SAMPLE_BRANCH_STACK,			\
			     .branch_sample_type = PERF_SAMPLE_BRANCH_##filter)

static void branch_history_is_set_up(void)
{
	boot(P10);
	CHECK_EQ(GROUP_ERROR(BRANCHES(ANY | PERF_SAMPLE_BRANCH_KERNEL)), EOPNOTSUPP);
	hw.bhrb[0] = USER_ADDRESS;
	rig_run(BRANCHES(ANY_CALL | PERF_SAMPLE_BRANCH_USER));
	CHECK_EQ(hw.bhrb[0], 0);
	CHECK_EQ(hw.spr[SPRN_MMCRA] & 0x20c0000000, 0x40000000);
	rig_clear();
	rig_run(HW(CPU_CYCLES));
	CHECK_EQ(hw.spr[SPRN_MMCRA] & 0x20c0000000, 0x2000000000);
}

/* The instructions are as the assembler gives them. */
static void branch_history_is_decoded(void)
{
	static const u32 code[] = { 0x4bfffff1 /* bl .-16 */, 0x4082fff8 /* bne .-8 */,
				    0x4e800020 /* blr */, 0x48001002 /* ba 0x1000 */ };
	static const u64 history[] = {
		USER_ADDRESS, KERNEL_ADDRESS, USER_ADDRESS + 4 + 1,
		0x2000 + 2, USER_ADDRESS + 8, KERNEL_ADDRESS + 2, USER_ADDRESS + 8,
		USER_ADDRESS + 12, 0x3000 + 2,
	};
	static const struct { u64 from, to; int type, mispred; } expected[] = {
		{ USER_ADDRESS, USER_ADDRESS - 16, PERF_BR_CALL },
		{ USER_ADDRESS + 4, USER_ADDRESS - 4, PERF_BR_COND, 1 },
		{ USER_ADDRESS + 8, 0x2000, PERF_BR_RET },
		{ USER_ADDRESS + 12, 0x1000, PERF_BR_UNCOND },
	};
	const struct perf_branch_stack *stack;
	struct perf_event *event;

	boot(P9);
	event = rig_run(BRANCHES(ANY | PERF_SAMPLE_BRANCH_USER));
	memcpy(hw.code, code, sizeof(code));
	memcpy(hw.bhrb, history, sizeof(history));
	hw.spr[SPRN_PMC1] += 100;
	hw.handler(&(struct pt_regs){ .user = true });

	stack = event->last_sample.br_stack;
	CHECK_EQ(stack->nr, ARRAY_SIZE(expected));
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++) {
		CHECK_EQ(stack->entries[i].from, expected[i].from);
		CHECK_EQ(stack->entries[i].to, expected[i].to);
		CHECK_EQ(stack->entries[i].type, expected[i].type);
		CHECK_EQ(stack->entries[i].mispred, expected[i].mispred);
	}
}

static void stray_negative_counter_is_cleared(void)
{
	boot(P9);
	rig_run(RAW(0x2001e));
	hw.spr[SPRN_PMC6] = 0x80000000;
	hw.handler(&(struct pt_regs){});
	CHECK_EQ(hw.spr[SPRN_PMC6], 0);
}

int main(void)
{
	static const struct tap_test tests[] = {
		TEST(unknown_processors_are_left), TEST(registers_for_cycles),
		TEST(stopped_counter_is_frozen_in_every_mode), TEST(events_that_name_their_counter),
		TEST(twin_takes_over), TEST(only_tasks_trade_cycles_for_running_cycles),
		TEST(shared_fields), TEST(power8_fabric_match), TEST(power9_cache_events_need_pmc4),
		TEST(power10_threshold_in_config1), TEST(refusals), TEST(sampled_address),
		TEST(marked_events_need_a_valid_address), TEST(stray_negative_counter_is_cleared),
		TEST(switches_touch_few_registers), TEST(idle_counters_mark_and_record_nothing),
		TEST(stopped_event_does_not_trust_its_counter), TEST(controls_are_never_stale),
		TEST(branch_history_is_set_up), TEST(branch_history_is_decoded),
	};

	return tap_run("power", tests, ARRAY_SIZE(tests));
}
