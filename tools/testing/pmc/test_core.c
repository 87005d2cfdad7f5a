// SPDX-License-Identifier: GPL-2.0
/* The properties on seeded input, and what they leave out. */
#include "property.h"

static void holds(void (*property)(struct input *in), int cases, size_t size)
{
	u64 words[128];

	for (int n = 0; n < cases; n++) {
		for (size_t i = 0; i < size / sizeof(*words); i++)
			words[i] = rig_random();
		tap_context("case %d", n);
		property(&(struct input){ (u8 *)words, size });
	}
}

static void small_plans(void)	{ holds(plan_agrees_with_brute_force, 3000, 512); }
static void full_plans(void)	{ holds(plan_finds_a_planted_matching, 2000, 256); }
static void overflows(void)	{ holds(counter_overflows_when_due, 50000, 64); }
static void periods(void)	{ holds(periods_do_not_drift, 20000, 128); }
static void counters(void)	{ holds(nothing_is_lost_on_the_counters, 1500, 1024); }

/* The last request fits only if the first takes its other option, 2^30 tries on. */
static void search_is_bounded(void)
{
	struct pmc_request requests[PMC_MAX_EVENTS] = {};
	struct pmc_plan plan = { .usable = U64_MAX };

	pmc_add_option(&requests[0], U64_MAX, 0)->exclusive = 1;
	for (int i = 0; i < PMC_MAX_EVENTS - 1; i++) {
		while (requests[i].nr_options < 2)
			pmc_add_option(&requests[i], U64_MAX, 0);
		CHECK(pmc_plan_add(&plan, &requests[i]));
	}
	pmc_add_option(&requests[PMC_MAX_EVENTS - 1], U64_MAX, 0)->exclusive = 1;
	CHECK(!pmc_plan_add(&plan, &requests[PMC_MAX_EVENTS - 1]));
	CHECK_EQ(plan.nr_slots, PMC_MAX_EVENTS - 1);
}

static u64 ticks;

static int any_counter(const struct pmc_pmu *pmu, const struct perf_event *event, u64 code,
		       struct pmc_request *request)
{
	pmc_add_option(request, U64_MAX, code);
	return 0;
}

static u64 read_ticks(const struct perf_event *event)
{
	return ticks;
}

static void write_ticks(struct pmc_cpu *cpu, unsigned int counter, u64 value)
{
	ticks = value;
}

static u64 odd_counters(struct pmc_cpu *cpu)
{
	return 0xaa;
}

static struct pmc_class class = { .encode = any_counter, .read = read_ticks };
static struct pmc_pmu pmu = { .class = &class, .counters = 0xf, .shape = { 16, PMC_NEVER } };

#define OWN(...)	ATTR(.type = rig_pmu->pmu.type, __VA_ARGS__)

static void free_running_counter(void)
{
	struct perf_event *early, *late;

	pmu.kind = PMC_FREE_RUNNING;
	pmc_register(&pmu);
	CHECK_EQ(GROUP_ERROR(HW(CPU_CYCLES)), ENOENT);
	CHECK_EQ(GROUP_ERROR(RAW(0)), ENOENT);
	CHECK_EQ(GROUP_ERROR(OWN(.sample_period = 1)), EOPNOTSUPP);

	ticks = 0xff00;
	early = rig_run(OWN());
	ticks = 0x0010;
	late = rig_run(OWN());
	ticks = 0x0030;
	rig_del(early);
	rig_del(late);
	CHECK_EQ(local64_read(&early->count), 0x130);
	CHECK_EQ(local64_read(&late->count), 0x20);
}

static void package_has_no_task_events(void)
{
	pmu.kind = PMC_PACKAGE;
	pmc_register(&pmu);
	CHECK_EQ(GROUP_ERROR(OWN()), 0);
	rig_for_task = true;
	CHECK_EQ(GROUP_ERROR(OWN()), EINVAL);
}

static void reserved_counters_are_left_alone(void)
{
	class.usable = odd_counters;
	pmc_register(&pmu);
	CHECK_EQ(GROUP_ERROR(OWN(), OWN(), OWN()), EINVAL);
	CHECK_EQ(rig_run(OWN())->hw.idx, 1);
	CHECK_EQ(rig_run(OWN())->hw.idx, 3);
	CHECK(!rig_run(OWN()));
}

static void groups_take_only_software_from_other_pmus(void)
{
	struct perf_event leader = { .attr.type = PERF_TYPE_SOFTWARE };

	pmc_register(&pmu);
	CHECK(rig_open(OWN(), &leader));
	leader = (struct perf_event){ .attr.type = PERF_TYPE_MAX + 1 };
	CHECK(!rig_open(OWN(), &leader));
	CHECK_EQ(rig_error, EINVAL);
}

static void interrupt_of_a_stopped_counter_is_claimed_once(void)
{
	struct perf_event *event;

	class.write = write_ticks;
	pmu.shape.overflow = PMC_ON_TOP_BIT;
	pmc_register(&pmu);
	event = rig_run(OWN(.sample_period = 100));
	CHECK_EQ(pmc_handle_overflow(&pmu, NULL), 0);
	ticks += 100;
	rig_del(event);
	CHECK_EQ(ticks, 0);
	CHECK_EQ(pmc_handle_overflow(&pmu, NULL), 1);
	CHECK_EQ(pmc_handle_overflow(&pmu, NULL), 0);
}

static u64 values[4], counting;
static unsigned int steps_to_nmi, writes, halts;

static u64 read_value(const struct perf_event *event)
{
	return values[event->hw.idx];
}

static void write_value(struct pmc_cpu *cpu, unsigned int counter, u64 value)
{
	values[counter] = value;
	writes++;
}

static void halt_all(struct pmc_cpu *cpu)
{
	counting = 0;
	halts++;
}

static void run_live(struct pmc_cpu *cpu)
{
	unsigned long counters = cpu->live;

	barrier();
	counting |= counters;
}

static void one_switch_for_all(void)
{
	class.read = read_value;
	class.write = write_value;
	class.freeze = halt_all;
	class.thaw = run_live;
}

static void late_nmi(void)
{
	if (steps_to_nmi && !--steps_to_nmi)
		rig_interrupt(&(struct pt_regs){});
}

/* At each step of stopping one event, an NMI throttles another. */
static void late_throttle_is_not_undone(void)
{
	one_switch_for_all();
	pmu.shape.overflow = PMC_ON_TOP_BIT;
	rig_nmi = late_nmi;
	for (unsigned int step = 1; !steps_to_nmi; step++) {
		struct perf_event *throttled, *other;

		tap_context("step %u", step);
		rig_clear();
		pmc_register(&pmu);
		throttled = rig_run(OWN(.sample_period = 100));
		other = rig_run(OWN());
		throttled->throttle = true;
		values[throttled->hw.idx] += 100;
		steps_to_nmi = step;
		pmc_stop(other, 0);
		CHECK_EQ(throttled->samples, !steps_to_nmi);
		CHECK_EQ(rig_cpu.running, steps_to_nmi ? BIT(throttled->hw.idx) : 0);
		CHECK_EQ(counting, rig_cpu.running);
	}
}

static void only_a_counter_that_samples_is_halted_for_nothing(void)
{
	one_switch_for_all();
	pmu.shape.overflow = PMC_ON_WRAP;
	pmc_register(&pmu);
	rig_run(OWN());
	pmc_freeze(&rig_cpu);
	pmc_thaw(&rig_cpu);
	CHECK_EQ(halts, 0);

	rig_run(OWN(.sample_period = 100));
	pmc_freeze(&rig_cpu);
	CHECK_EQ(counting, 0);
	pmc_thaw(&rig_cpu);
	CHECK_EQ(counting, 3);
}

/* Another event must not start from that value, which its task could read. */
static void event_finds_its_own_value_again(void)
{
	struct perf_event *event, *other;

	one_switch_for_all();
	pmu.shape.overflow = PMC_ON_WRAP;
	for (u64 period = 0; period <= 100; period += 100) {
		pmc_register(&pmu);
		event = rig_run(OWN(.sample_period = period));
		other = rig_open(OWN(), NULL);
		values[0] += 30;
		rig_del(event);

		writes = 0;
		rig_add(event);
		values[0] += 12;
		rig_del(event);
		CHECK_EQ(writes, 0);
		CHECK_EQ(rig_count(event), 42);

		rig_add(other);
		CHECK_EQ(values[0], 0x8001);
		rig_del(other);
		rig_add(event);
		CHECK_EQ(values[0], period ? 0x10000 - 58 : 0x8001);
	}
}

static void event_without_a_counter_can_be_stopped(void)
{
	pmc_register(&pmu);
	rig_run(OWN());
	pmc_stop(rig_open(OWN(), NULL), 0);
	CHECK_EQ(rig_cpu.running, 1);
}

/* The task's own arithmetic: it takes the counter for signed, and adds the page's offset. */
static s64 count_by_page(const struct perf_event *event)
{
	if (event->page_counter < 0)
		return event->page_offset;
	return event->page_offset + (int16_t)values[event->page_counter];
}

static unsigned int any_index(unsigned int counter)
{
	return counter + 1;
}

static void readable_counters(void)
{
	class.read = read_value;
	class.write = write_value;
	class.user_index = any_index;
	class.admit_user = pmc_erase_idle;
	pmu.shape.overflow = PMC_ON_WRAP;
	memset(values, 0x55, sizeof(values));
	pmc_register(&pmu);
}

static void mapped_page_adds_up_across_a_wrap(void)
{
	struct perf_event *event;

	readable_counters();
	event = rig_open(OWN(.sample_period = 100), NULL);
	event->rb = event;
	rig_add(event);
	values[0] += 60;
	CHECK_EQ(count_by_page(event), 60);
	pmc_read(event);
	perf_event_update_userpage(event);
	values[0] = (u16)(values[0] + 45);
	CHECK_EQ(count_by_page(event), 105);
	pmc_handle_overflow(&pmu, &(struct pt_regs){});
	CHECK_EQ(count_by_page(event), 105);
	rig_del(event);
	CHECK_EQ(count_by_page(event), 105);
}

static void idle_counters_hold_nothing(void)
{
	struct perf_event *event;

	readable_counters();
	CHECK_EQ(values[0] | values[1] | values[2] | values[3], 0);
	event = rig_run(OWN());
	values[0] += 1234;
	rig_del(event);
	CHECK_EQ(values[0], 0);
	CHECK_EQ(rig_count(event), 1234);
}

static void lose_values(struct pmc_cpu *cpu)
{
	memset(values, 0x55, sizeof(values));
}

/* The watchdog opens its event before a dynamic hotplug state has run. */
static void event_can_come_before_its_cpu(void)
{
	struct perf_event *event;

	rig_callbacks.cpu_is_late = true;
	class.reset = lose_values;
	readable_counters();
	event = rig_run(OWN(.pinned = 1));
	CHECK(event);
	values[0] += 10;
	rig_callbacks.online(0, &pmu.hotplug);
	values[0] += 20;
	CHECK_EQ(rig_count(event), 30);
}

int main(void)
{
	static const struct tap_test tests[] = {
		TEST(small_plans), TEST(full_plans), TEST(overflows), TEST(periods),
		TEST(counters), TEST(search_is_bounded), TEST(free_running_counter),
		TEST(package_has_no_task_events), TEST(reserved_counters_are_left_alone),
		TEST(groups_take_only_software_from_other_pmus),
		TEST(interrupt_of_a_stopped_counter_is_claimed_once),
		TEST(late_throttle_is_not_undone), TEST(event_without_a_counter_can_be_stopped),
		TEST(mapped_page_adds_up_across_a_wrap), TEST(idle_counters_hold_nothing),
		TEST(event_can_come_before_its_cpu), TEST(event_finds_its_own_value_again),
		TEST(only_a_counter_that_samples_is_halted_for_nothing),
	};

	return tap_run("core", tests, ARRAY_SIZE(tests));
}
