// SPDX-License-Identifier: GPL-2.0
/*
 * Running events on one CPU's counters.
 *
 * Only the overflow handler can interrupt this code, when it is an NMI. It
 * touches just the counters in pmc_cpu::running, so a counter enters that set
 * once it is ready, and leaves it before anything else changes.
 */
#include <linux/sched/clock.h>

#include "internal.h"

/* How a counter counts, unless its event's option says otherwise. */
const struct pmc_shape *pmc_counter_shape(const struct pmc_pmu *pmu, unsigned int counter)
{
	return pmu->fixed & BIT_ULL(counter) ? &pmu->fixed_shape : &pmu->shape;
}

static const struct pmc_shape *shape_of(const struct pmc_cpu *cpu, unsigned int counter)
{
	return cpu->option[counter]->shape ?: pmc_counter_shape(cpu->pmu, counter);
}

/* User space takes a counter for signed, and adds an offset that rests on prev_count. */
static s64 signed_value(const struct pmc_shape *shape, u64 value)
{
	return sign_extend64(value, shape->width - 1);
}

/* From Linux 6.16 an NMI stops a whole group, even an event that is between counters. */
static bool is_running(const struct pmc_cpu *cpu, int counter)
{
	return counter >= 0 && cpu->running & BIT_ULL(counter);
}

/* An NMI that was already on its way may stop another counter meanwhile. */
static void set_running(struct pmc_cpu *cpu, unsigned int counter, bool running)
{
	u64 old, new;

	do {
		barrier();
		old = cpu->running;
		new = running ? old | BIT_ULL(counter) : old & ~BIT_ULL(counter);
	} while (cmpxchg64_local(&cpu->running, old, new) != old);
	barrier();
}

static void act_on_running(struct pmc_cpu *cpu,
			   void (*action)(struct pmc_cpu *cpu, unsigned int counter))
{
	for (u64 set = cpu->running; set && action;) {
		unsigned int counter = pmc_pop_counter(&set);

		barrier();
		if (is_running(cpu, counter))
			action(cpu, counter);
	}
}

static void halt_counters(struct pmc_cpu *cpu)
{
	const struct pmc_class *class = cpu->pmu->class;

	barrier();
	if (class->freeze)
		class->freeze(cpu);
	else
		act_on_running(cpu, class->stop);
}

/* Halt the counters until the matching pmc_thaw(). Calls nest. */
void pmc_freeze(struct pmc_cpu *cpu)
{
	if (!cpu->frozen++ && cpu->plan.usable)
		halt_counters(cpu);
}

void pmc_thaw(struct pmc_cpu *cpu)
{
	const struct pmc_class *class = cpu->pmu->class;

	barrier();
	if (--cpu->frozen || !cpu->plan.usable)
		return;

	barrier();
	if (class->thaw)
		class->thaw(cpu);
	else
		act_on_running(cpu, class->start);
}

/* Add what the counter has counted to its event. Returns the counter's value. */
static u64 update(struct pmc_cpu *cpu, struct perf_event *event)
{
	const struct pmc_shape *shape = shape_of(cpu, event->hw.idx);
	struct hw_perf_event *hw = &event->hw;
	u64 before, now, elapsed;

	do {
		before = local64_read(&hw->prev_count);
		now = signed_value(shape, cpu->pmu->class->read(cpu, hw->idx));
	} while (local64_cmpxchg(&hw->prev_count, before, now) != before);

	elapsed = pmc_elapsed(shape, before, now);
	local64_add(elapsed, &event->count);
	local64_sub(elapsed, &hw->period_left);
	return now;
}

static bool period_is_over(struct perf_event *event)
{
	return is_sampling_event(event) && local64_read(&event->hw.period_left) <= 0;
}

/* The events until the next sample, starting a new period if need be. */
static s64 events_left(struct perf_event *event)
{
	struct hw_perf_event *hw = &event->hw;
	s64 left = local64_read(&hw->period_left);

	if (period_is_over(event)) {
		left = pmc_next_period(left, hw->sample_period);
		local64_set(&hw->period_left, left);
		hw->last_period = hw->sample_period;
	}
	return is_sampling_event(event) ? left : S64_MAX;
}

/* Set the counter to interrupt at the next sample, or before it can lose count. */
static void reload(struct pmc_cpu *cpu, struct perf_event *event)
{
	const struct pmc_shape *shape = shape_of(cpu, event->hw.idx);
	const struct pmc_class *class = cpu->pmu->class;
	u64 value;

	if (shape->overflow == PMC_NEVER) {
		value = class->read(cpu, event->hw.idx);
	} else {
		value = pmc_start_value(shape, events_left(event));
		class->write(cpu, event->hw.idx, value);
	}
	local64_set(&event->hw.prev_count, signed_value(shape, value));
	perf_event_update_userpage(event);
}

void pmc_start(struct perf_event *event, int flags)
{
	struct pmc_cpu *cpu = pmc_this_cpu(event->pmu);
	const struct pmc_class *class = cpu->pmu->class;

	if (is_running(cpu, event->hw.idx))
		return;

	pmc_freeze(cpu);
	event->hw.state = 0;
	/* Without a switch for all counters, it is the thaw that starts each. */
	if (class->freeze && class->start)
		class->start(cpu, event->hw.idx);
	reload(cpu, event);
	set_running(cpu, event->hw.idx, true);
	pmc_thaw(cpu);
}

/* A top bit left set would interrupt for ever, with no event to clear it. */
static void discard_overflow(struct pmc_cpu *cpu, unsigned int counter)
{
	cpu->interrupt_due = true;
	if (shape_of(cpu, counter)->overflow == PMC_ON_TOP_BIT)
		cpu->pmu->class->write(cpu, counter, 0);
}

void pmc_stop(struct perf_event *event, int flags)
{
	struct pmc_cpu *cpu = pmc_this_cpu(event->pmu);
	const struct pmc_class *class = cpu->pmu->class;
	int counter = event->hw.idx;

	pmc_freeze(cpu);
	if (is_running(cpu, counter)) {
		set_running(cpu, counter, false);
		if (class->freeze && class->stop)
			class->stop(cpu, counter);
		if (pmc_has_overflowed(shape_of(cpu, counter), update(cpu, event)))
			discard_overflow(cpu, counter);
		event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	}
	pmc_thaw(cpu);
}

void pmc_read(struct perf_event *event)
{
	struct pmc_cpu *cpu = pmc_this_cpu(event->pmu);
	const struct pmc_class *class = cpu->pmu->class;

	if (is_running(cpu, event->hw.idx) && !(class->drain && class->drain(cpu, event->hw.idx)))
		update(cpu, event);
}

/* Stop the events on @counters, lowest first. Returns those that were running. */
u64 pmc_pause(struct pmc_cpu *cpu, u64 counters)
{
	u64 paused;

	pmc_freeze(cpu);
	paused = cpu->running & counters;
	for (u64 set = paused; set;)
		pmc_stop(cpu->event[pmc_pop_counter(&set)], PERF_EF_UPDATE);
	pmc_thaw(cpu);
	return paused;
}

void pmc_resume(struct pmc_cpu *cpu, u64 paused)
{
	pmc_freeze(cpu);
	while (paused)
		pmc_start(cpu->event[pmc_pop_counter(&paused)], PERF_EF_RELOAD);
	pmc_thaw(cpu);
}

/* A task that may read one counter can read them all. The PMU is frozen. */
static void erase(struct pmc_cpu *cpu, u64 counters)
{
	const struct pmc_class *class = cpu->pmu->class;

	while (counters && class->user_index)
		class->write(cpu, pmc_pop_counter(&counters), 0);
}

static void leave_counter(struct pmc_cpu *cpu, struct perf_event *event)
{
	pmc_stop(event, PERF_EF_UPDATE);
	erase(cpu, BIT_ULL(event->hw.idx));
	cpu->event[event->hw.idx] = NULL;
	cpu->option[event->hw.idx] = NULL;
	event->hw.idx = -1;
	perf_event_update_userpage(event);
}

/* Take off the events that the plan has moved. Returns the slots that were running. */
static u64 vacate(struct pmc_cpu *cpu)
{
	u64 was_running = 0;

	for (unsigned int i = 0; i < cpu->plan.nr_slots; i++) {
		const struct pmc_slot *slot = &cpu->plan.slot[i];
		struct perf_event *event = slot->request->owner;

		if (event->hw.idx < 0 || cpu->option[slot->counter] == slot->option)
			continue;
		if (is_running(cpu, event->hw.idx))
			was_running |= BIT_ULL(i);
		leave_counter(cpu, event);
	}
	return was_running;
}

/* Give each planned event its counter, and start those in the slots @start. */
static void occupy(struct pmc_cpu *cpu, u64 start)
{
	for (unsigned int i = 0; i < cpu->plan.nr_slots; i++) {
		const struct pmc_slot *slot = &cpu->plan.slot[i];
		struct perf_event *event = slot->request->owner;

		cpu->event[slot->counter] = event;
		cpu->option[slot->counter] = slot->option;
		event->hw.idx = slot->counter;
		if (start & BIT_ULL(i))
			pmc_start(event, PERF_EF_RELOAD);
	}
}

/* Perf has frozen the PMU around this and pmc_del(). */
int pmc_add(struct perf_event *event, int flags)
{
	struct pmc_cpu *cpu = pmc_this_cpu(event->pmu);
	u64 start = flags & PERF_EF_START ? BIT_ULL(cpu->plan.nr_slots) : 0;

	if (!pmc_plan_add(&cpu->plan, pmc_request_of(event)))
		return -EAGAIN;

	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	occupy(cpu, vacate(cpu) | start);

	if (cpu->pmu->poll_ms && cpu->plan.nr_slots == 1)
		hrtimer_start(&cpu->poll, ms_to_ktime(cpu->pmu->poll_ms),
			      HRTIMER_MODE_REL_PINNED_HARD);
	return 0;
}

void pmc_del(struct perf_event *event, int flags)
{
	struct pmc_cpu *cpu = pmc_this_cpu(event->pmu);

	leave_counter(cpu, event);
	pmc_plan_remove(&cpu->plan, pmc_request_of(event));

	if (cpu->pmu->poll_ms && !cpu->plan.nr_slots)
		hrtimer_cancel(&cpu->poll);
}

static u64 find_overflows(struct pmc_cpu *cpu)
{
	const struct pmc_class *class = cpu->pmu->class;
	u64 found = 0;

	if (class->overflowed)
		return class->overflowed(cpu);

	for (u64 set = cpu->running; set;) {
		unsigned int counter = pmc_pop_counter(&set);

		if (pmc_has_overflowed(shape_of(cpu, counter), class->read(cpu, counter)))
			found |= BIT_ULL(counter);
	}
	return found;
}

/* Returns true if the event must stop: it is throttled, or has reached its limit. */
static bool take_sample(struct pmc_cpu *cpu, struct perf_event *event, u64 period,
			struct pt_regs *regs)
{
	struct perf_sample_data data;

	perf_sample_data_init(&data, 0, period);
	if (cpu->pmu->class->sample)
		regs = cpu->pmu->class->sample(event, &data, regs);

	return regs ? perf_event_overflow(event, &data, regs) :
		      perf_event_account_interrupt(event);
}

static void serve(struct pmc_cpu *cpu, struct perf_event *event, struct pt_regs *regs)
{
	u64 period = event->hw.last_period;
	bool due;

	update(cpu, event);
	due = period_is_over(event);
	reload(cpu, event);
	if (due && take_sample(cpu, event, period, regs))
		pmc_stop(event, 0);
}

/**
 * pmc_handle_overflow() - serve this CPU's counter interrupt
 * @pmu: the PMU
 * @regs: what was interrupted
 *
 * Context: an interrupt or an NMI.
 * Return: how many overflows explain the interrupt, as an NMI handler must say.
 * That includes one whose counter was stopped while the interrupt was in flight.
 */
int pmc_handle_overflow(struct pmc_pmu *pmu, struct pt_regs *regs)
{
	struct pmc_cpu *cpu = this_cpu_ptr(pmu->cpu);
	u64 began = sched_clock();
	int handled;
	u64 set;

	if (!pmu->cpu || !cpu->plan.usable)
		return 0;

	/* An NMI can land in a freeze that has been counted but not carried out. */
	cpu->frozen++;
	halt_counters(cpu);

	set = find_overflows(cpu);
	handled = hweight64(set) ?: cpu->interrupt_due;
	cpu->interrupt_due = false;
	while (set) {
		unsigned int counter = pmc_pop_counter(&set);

		if (is_running(cpu, counter))
			serve(cpu, cpu->event[counter], regs);
	}
	if (pmu->class->served)
		pmu->class->served(cpu);
	pmc_thaw(cpu);

	if (handled)
		perf_sample_event_took(sched_clock() - began);
	return handled;
}

/* Save the counts before the CPU loses power. */
void pmc_sleep(struct pmc_cpu *cpu)
{
	cpu->asleep = pmc_pause(cpu, U64_MAX);
}

/* Undo pmc_sleep(), whatever the registers hold now. */
void pmc_wake(struct pmc_cpu *cpu)
{
	if (cpu->pmu->class->reset)
		cpu->pmu->class->reset(cpu);

	pmc_freeze(cpu);
	erase(cpu, cpu->plan.usable);
	pmc_resume(cpu, cpu->asleep);
	cpu->asleep = 0;
	pmc_thaw(cpu);
}

/* Start to drive the PMU from this CPU. Events that came early carry on. */
void pmc_attach(struct pmc_cpu *cpu)
{
	struct pmc_pmu *pmu = cpu->pmu;
	const struct pmc_class *class = pmu->class;

	if (cpu->running)
		pmc_sleep(cpu);
	cpu->plan.usable = pmu->counters & (class->usable ? class->usable(cpu) : U64_MAX);
	if (!pmu->group_counters)
		pmu->group_counters = cpu->plan.usable;
	pmc_wake(cpu);
}
