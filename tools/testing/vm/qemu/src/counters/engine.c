// SPDX-License-Identifier: GPL-2.0
/*
 * Per-CPU instruction and cycle counts, with exact overflows.
 *
 * With -icount, a CPU runs until its budget of instructions is spent. For each
 * run of translated code we withhold the part of the budget that lies beyond
 * the next overflow, so that the run ends on the very instruction, and then
 * charge what was spent to the counters. Without -icount only cycles count: they
 * follow the virtual clock, and a timer ends the run at about the right time.
 *
 * The skid of an interrupt is counted down in the same way. A model that must see
 * single instructions gets runs with a budget of one.
 *
 * Progress is measured in steps: instructions with -icount, else nanoseconds.
 */
#include "qemu/osdep.h"
#include "qemu/main-loop.h"
#include "qemu/timer.h"
#include "cpu.h"
#include "hw/boards.h"
#include "sysemu/cpu-timers.h"
#include "counters/engine.h"

#define MAX_CPUS	1024
#define FAR_AWAY	((int64_t)INT32_MAX)

/*
 * With -icount the CPUs take turns, and QEMU lets each run to the next timer,
 * which can starve the one that holds a lock. This bounds a turn.
 */
#define SMP_TURN	20000

struct run {
	struct bank *bank;
	QEMUTimer *timer;	/* ends a run when there is no -icount */
	bool counting;		/* between counters_enter() and counters_leave() */
	unsigned int mode;
	int64_t began;		/* position() at the start of the run */
	int64_t charged;	/* position() up to which the counters are charged */
	int64_t withheld;
	int64_t skid_left;	/* the steps until @raise is called */
	void (*raise)(CPUState *cs);
	bool stepping;		/* this run is of one watched instruction */
	struct step step;
	uint64_t next_pc;	/* where the last instruction led, if it was watched; or 0 */
};

static uint32_t skid;

static struct run runs[MAX_CPUS];

#define for_each_counter(i, set) \
	for (uint32_t rest = (set), i; rest && (i = ctz32(rest), true); rest &= rest - 1)

static int64_t budget(CPUState *cs)
{
	return cpu_neg(cs)->icount_decr.u16.low + cs->icount_extra;
}

/* Change the budget, and leave QEMU's own count of executed instructions as it is. */
static void budget_add(CPUState *cs, int64_t change)
{
	int64_t total = budget(cs) + change;

	cs->icount_budget += change;
	cpu_neg(cs)->icount_decr.u16.low = MIN(total, UINT16_MAX);
	cs->icount_extra = total - MIN(total, UINT16_MAX);
}

/* Lower the budget to @limit at most, and return what was taken. */
static int64_t budget_cap(CPUState *cs, int64_t limit)
{
	int64_t excess = MAX(budget(cs) - limit, 0);

	budget_add(cs, -excess);
	return excess;
}

/* Grows by one with each step of a run. */
static int64_t position(CPUState *cs)
{
	return icount_enabled() ? -budget(cs) : qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
}

static int64_t events_per_step(const struct counter *counter, unsigned int mode)
{
	if (!(counter->modes & mode) || counter->event == COUNT_CHOSEN)
		return 0;
	if (counter->event == COUNT_CYCLES)
		return icount_enabled() ? icount_to_ns(1) : 1;
	return icount_enabled() ? 1 : 0;
}

/* The most events that a counter can take without overflowing. */
static uint64_t headroom(const struct counter *counter)
{
	return (counter->trip - counter->value - 1) & counter->mask;
}

/* The most steps that cause no overflow, in any of @modes. */
static int64_t quiet_steps(const struct run *run, unsigned int modes)
{
	uint64_t steps = FAR_AWAY;

	for_each_counter(i, run->bank->active) {
		const struct counter *counter = &run->bank->counter[i];
		int64_t rate = events_per_step(counter, modes);

		if (rate)
			steps = MIN(steps, headroom(counter) / rate);
	}
	return steps;
}

/* Charge up to @limit of the steps taken. Returns the counters that overflowed. */
static uint32_t charge(CPUState *cs, struct run *run, int64_t limit)
{
	int64_t steps = MIN(position(cs) - run->charged, limit);
	uint32_t overflowed = 0;

	if (steps <= 0)
		return 0;
	run->charged += steps;
	run->skid_left -= steps;
	for_each_counter(i, run->bank->active) {
		struct counter *counter = &run->bank->counter[i];
		uint64_t events = steps * events_per_step(counter, run->mode);

		if (events > headroom(counter))
			overflowed |= BIT(i);
		counter->value = (counter->value + events) & counter->mask;
	}
	return overflowed;
}

/*
 * Shorten a run of @steps so that it ends where the watch begins. A counter that
 * is near its overflow keeps the watch on in modes in which it does not count.
 */
static int64_t plan_watch(CPUState *cs, struct run *run, int64_t steps)
{
	run->stepping = quiet_steps(run, UINT_MAX) < run->bank->watch;
	if (!run->stepping)
		return steps - run->bank->watch;

	run->step.pc = CPU_GET_CLASS(cs)->get_pc(cs);
	run->step.mode = run->mode;
	run->step.expected = run->next_pc ?: run->step.pc;
	return 1;
}

/* Tell the model of an instruction. Returns the counters that overflowed by counting it. */
static uint32_t report_step(CPUState *cs, struct run *run)
{
	uint32_t overflowed = 0;

	run->next_pc = CPU_GET_CLASS(cs)->get_pc(cs);
	for_each_counter(i, run->bank->stepped(cs, &run->step) & run->bank->active) {
		struct counter *counter = &run->bank->counter[i];

		if (!(counter->modes & run->mode))
			continue;
		if (!headroom(counter))
			overflowed |= BIT(i);
		counter->value = (counter->value + 1) & counter->mask;
	}
	return overflowed;
}

static void start_counting(CPUState *cs, struct run *run)
{
	int64_t steps;

	run->counting = true;
	run->stepping = false;
	run->mode = run->bank->mode(cs);
	steps = quiet_steps(run, run->mode) + 1;
	if (run->bank->watch && icount_enabled())
		steps = plan_watch(cs, run, steps);
	if (run->raise)
		steps = MIN(steps, MAX(run->skid_left, 1));
	if (icount_enabled())
		run->withheld = budget_cap(cs, steps);
	run->began = position(cs);
	run->charged = run->began;
	if (!icount_enabled())
		timer_mod_anticipate_ns(run->timer, run->charged + steps);
}

void counters_enter(CPUState *cs)
{
	struct run *run = &runs[cs->cpu_index];

	if (icount_enabled() && CPU_NEXT(first_cpu))
		budget_cap(cs, SMP_TURN);
	if (run->bank && (run->bank->active || run->raise))
		start_counting(cs, run);
	if (!run->counting || !run->stepping)
		run->next_pc = 0;
}

/* A CPU that waits for an interrupt runs no more instructions. */
static void finish_skid(CPUState *cs, struct run *run)
{
	void (*raise)(CPUState *cs) = run->raise;

	if (!raise || (run->skid_left > 0 && !cs->halted))
		return;
	run->raise = NULL;
	qemu_mutex_lock_iothread();
	raise(cs);
	qemu_mutex_unlock_iothread();
}

void counters_leave(CPUState *cs)
{
	struct run *run = &runs[cs->cpu_index];
	uint32_t overflowed;

	if (!run->counting)
		return;
	run->counting = false;
	overflowed = charge(cs, run, INT64_MAX);
	if (run->stepping && run->charged != run->began)
		overflowed |= report_step(cs, run);
	if (icount_enabled())
		budget_add(cs, run->withheld);
	if (overflowed) {
		qemu_mutex_lock_iothread();
		run->bank->overflow(cs, overflowed);
		qemu_mutex_unlock_iothread();
	}
	finish_skid(cs, run);
}

/* Make translated code return to QEMU's loop, and so to us, before its next block. */
static void end_run(void *cpu)
{
	qatomic_set(&cpu_neg(cpu)->icount_decr.u16.high, -1);
}

void bank_attach(CPUState *cs, struct bank *bank)
{
	assert(cs->cpu_index < MAX_CPUS);
	runs[cs->cpu_index].bank = bank;
	runs[cs->cpu_index].timer = timer_new_ns(QEMU_CLOCK_VIRTUAL, end_run, cs);
}

struct bank *bank_of(CPUState *cs)
{
	return runs[cs->cpu_index].bank;
}

struct bank *bank_access(CPUState *cs)
{
	struct run *run = &runs[cs->cpu_index];

	if (cs != current_cpu)
		return run->bank;
	/* A step that overflows is left for counters_leave(). */
	if (run->counting)
		charge(cs, run, quiet_steps(run, run->mode));
	cs->can_do_io = 1;
	end_run(cs);
	return run->bank;
}

void bank_interrupt(CPUState *cs, void (*raise)(CPUState *cs))
{
	struct run *run = &runs[cs->cpu_index];

	if (!skid || !icount_enabled() || (run->raise && run->raise != raise)) {
		raise(cs);
	} else if (!run->raise) {
		run->raise = raise;
		run->skid_left = skid;
	}
}

bool bank_is_skidding(CPUState *cs)
{
	return runs[cs->cpu_index].raise;
}

void counters_add_options(ObjectClass *cpu)
{
	object_class_property_add_uint32_ptr(cpu, "skid", &skid, OBJ_PROP_FLAG_READWRITE);
}

void bank_select(struct bank *bank, unsigned int index, enum counter_event event,
		 unsigned int modes)
{
	bank->counter[index].event = event;
	bank->counter[index].modes = modes;
	bank->active = deposit32(bank->active, index, 1, event != COUNT_NOTHING && modes);
}

bool in_second_half(unsigned int cpu)
{
	return 2 * cpu >= current_machine->smp.cpus;
}
