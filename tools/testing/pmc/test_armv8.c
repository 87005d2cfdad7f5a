// SPDX-License-Identifier: GPL-2.0
/* The expected register values are spelt out from the Arm architecture's layouts. */
#include "armv8.h"
#include "rig.h"

static void needs_pmuv3(void)
{
	hw.version = 0;
	CHECK_EQ(boot(NULL), -ENODEV);
	hw.version = 15;
	CHECK_EQ(boot(NULL), -ENODEV);
}

static void reset_silences_everything(void)
{
	boot(NULL);
	CHECK_EQ(hw.control, 0x41);
	CHECK_EQ(hw.user_enable | hw.count_enable | hw.overflow, 0);
}

static void cycles_prefer_their_own_counter(void)
{
	boot(NULL);
	CHECK_EQ(rig_run(HW(CPU_CYCLES))->hw.idx, 31);
	CHECK_EQ(hw.type[31], 0x08000000);
	CHECK_EQ(rig_run(HW(CPU_CYCLES))->hw.idx, 0);
	CHECK_EQ(hw.type[0], 0x08000011);
	CHECK_EQ(hw.count_enable, 0x80000001);
	CHECK_EQ(hw.interrupt_enable, 0x8000003f);
	CHECK_EQ(hw.control, 0x41);
	rig_clear();
	CHECK_EQ(hw.count_enable, 0);
}

/* PMCCNTR_EL0 counts the core's clock, which runs for as long as either thread does. */
static void threads_do_without_the_cycle_counter(void)
{
	for (int thread = 0; thread < 2; thread++) {
		hw.topology[0].thread_id = thread;
		boot(NULL);
		for (int n = 0; n < hw.counters; n++) {
			CHECK_EQ(rig_run(n % 2 ? HW(CPU_CYCLES) : RAW(0x11))->hw.idx, n);
			CHECK_EQ(hw.type[n], 0x08000011);
		}
		CHECK(!rig_run(HW(CPU_CYCLES)));
		CHECK_EQ(hw.count_enable, 0x3f);
	}

	/* The event counters have only 32 bits here, which a reader of 64 cannot use. */
	rig_for_task = true;
	CHECK_EQ(GROUP_ERROR(RAW(0x11, .config1 = 3)), EOPNOTSUPP);
}

static void every_counter_is_used(void)
{
	for (hw.counters = 0; hw.counters < 32; hw.counters++) {
		boot(NULL);
		for (int n = 0; n < hw.counters; n++)
			CHECK_EQ(rig_run(HW(INSTRUCTIONS))->hw.idx, n);
		CHECK(!rig_run(HW(INSTRUCTIONS)));
		CHECK(rig_run(HW(CPU_CYCLES)));
	}
}

static u64 type_for(struct perf_event_attr attr)
{
	rig_clear();
	CHECK(rig_run(attr));
	return hw.type[0];
}

static void filters(void)
{
	boot(NULL);
	CHECK_EQ(type_for(RAW(0xc2, .exclude_user = 1)), 0x480000c2);
	CHECK_EQ(type_for(RAW(0xc2, .exclude_kernel = 1)), 0x880000c2);
	CHECK_EQ(type_for(RAW(0xc2, .exclude_hv = 1)), 0x000000c2);
	CHECK_EQ(type_for(RAW(0xc2, .exclude_guest = 1)), 0x080000c2);
	hw.at_el2 = true;
	CHECK_EQ(type_for(RAW(0xc2, .exclude_kernel = 1)), 0x800000c2);
	CHECK_EQ(type_for(RAW(0xc2, .exclude_hv = 1)), 0x080000c2);
	CHECK_EQ(type_for(RAW(0xc2, .exclude_guest = 1)), 0x880000c2);
}

static void refusals(void)
{
	boot(NULL);
	CHECK_EQ(GROUP_ERROR(RAW(0x1e)), EINVAL);
	CHECK_EQ(GROUP_ERROR(RAW(0x10000)), EINVAL);
	CHECK_EQ(GROUP_ERROR(RAW(8, .config1 = 4)), EINVAL);
	CHECK_EQ(GROUP_ERROR(RAW(8, .config1 = 1)), 0);
	CHECK_EQ(GROUP_ERROR(RAW(8, .exclude_idle = 1)), EOPNOTSUPP);
}

static void guests_are_kept_apart_by_kvm(void)
{
	boot(NULL);
	rig_run(RAW(8, .exclude_guest = 1));
	rig_run(RAW(8, .exclude_host = 1));
	CHECK_EQ(hw.switched, 3);
	CHECK_EQ(hw.count_enable, 1);
	rig_clear();
	CHECK_EQ(hw.switched, 0);

	armv8_guests_are_mixed_in = true;
	CHECK_EQ(GROUP_ERROR(RAW(8, .exclude_guest = 1)), EINVAL);
	CHECK_EQ(GROUP_ERROR(RAW(8, .exclude_host = 1)), EINVAL);
	CHECK_EQ(GROUP_ERROR(RAW(8)), 0);
}

/* With VHE, KVM sets bit 30 while a guest's thread runs, and an event may leave before it ends. */
static void filter_that_kvm_changed_is_written_again(void)
{
	struct perf_event *event;

	hw.at_el2 = true;
	boot(NULL);
	event = rig_run(RAW(8, .exclude_guest = 1));
	hw.type[0] |= BIT(30);
	rig_del(event);
	rig_add(event);
	CHECK_EQ(hw.type[0], 0x88000008);
}

/* In config1, 1 is the term "long" and 2 is "rdpmc". */
static void readers_get_the_width_that_they_ask_for(void)
{
	boot(NULL);
	CHECK_EQ(GROUP_ERROR(RAW(8, .config1 = 2)), EINVAL);
	rig_for_task = true;
	CHECK_EQ(GROUP_ERROR(RAW(8, .config1 = 3)), EOPNOTSUPP);
	CHECK_EQ(GROUP_ERROR(RAW(0x11, .config1 = 3), RAW(0x11, .config1 = 3)), EINVAL);
	rig_clear();
	CHECK_EQ((u32)rig_run(RAW(0x11, .config1 = 2))->hw.flags, PERF_EVENT_FLAG_USER_READ_CNT);
	CHECK_EQ(hw.count[31], 0xffffffff80000001);

	hw.version = 6;
	boot(NULL);
	CHECK(rig_run(RAW(8, .config1 = 3))->hw.flags & ARMPMU_EVT_64BIT);
	rig_run(RAW(8, .config1 = 2));
	CHECK_EQ(hw.count[0], 0x8000000000000001);
	CHECK_EQ(hw.count[1], 0xffffffff80000001);
}

static void cpu_says_which_events_it_has(void)
{
	hw.ceid[0] = BIT(0x0c) | BIT_ULL(32 + 5);
	hw.ceid[1] = BIT_ULL(32 + 0);
	boot(NULL);
	CHECK_EQ(GROUP_ERROR(HW(INSTRUCTIONS)), ENOENT);
	CHECK_EQ(type_for(HW(BRANCH_INSTRUCTIONS)), 0x0800000c);
	for (int code = 0x4000; code < 0x4040; code++)
		CHECK_EQ(armv8_class.has_event(rig_pmu, code), code == 0x4005 || code == 0x4020);

	hw.ceid[1] = BIT(0x21 - 32);
	boot(NULL);
	CHECK_EQ(type_for(HW(BRANCH_INSTRUCTIONS)), 0x08000021);
}

static void widths(void)
{
	boot(NULL);
	rig_run(HW(INSTRUCTIONS, .sample_period = 0x100));
	rig_run(HW(CPU_CYCLES, .sample_period = 0x100));
	CHECK_EQ(hw.count[0], 0xffffff00);
	CHECK_EQ(hw.count[31], 0xffffffffffffff00);

	hw.version = 6;
	boot(NULL);
	rig_run(HW(INSTRUCTIONS, .sample_period = 0x100));
	CHECK_EQ(hw.count[0], 0xffffffffffffff00);
	CHECK_EQ(hw.control, 0xc1);
}

static void interrupt(void)
{
	struct perf_event *event;

	boot(NULL);
	event = rig_run(HW(INSTRUCTIONS, .sample_period = 0x100));
	hw.count[0] = 3;
	hw.overflow = 1;
	CHECK_EQ(pmc_handle_overflow(rig_pmu, &(struct pt_regs){}), 1);
	CHECK_EQ(event->samples, 1);
	CHECK_EQ(hw.count[0], 0xffffff03);
	CHECK_EQ(hw.overflow, 0);
	CHECK_EQ(hw.count_enable, 1);
}

int main(void)
{
	static const struct tap_test tests[] = {
		TEST(needs_pmuv3), TEST(reset_silences_everything),
		TEST(cycles_prefer_their_own_counter), TEST(every_counter_is_used), TEST(filters),
		TEST(refusals), TEST(cpu_says_which_events_it_has), TEST(widths), TEST(interrupt),
		TEST(guests_are_kept_apart_by_kvm), TEST(readers_get_the_width_that_they_ask_for),
		TEST(filter_that_kvm_changed_is_written_again),
		TEST(threads_do_without_the_cycle_counter),
	};

	return tap_run("armv8", tests, ARRAY_SIZE(tests));
}
