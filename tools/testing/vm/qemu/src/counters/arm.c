// SPDX-License-Identifier: GPL-2.0
/*
 * QEMU has the PMUv3 registers and their filters, but feeds them from counts
 * that all CPUs share. This gives each CPU its own, and an alarm on its own
 * cycles to look for overflows.
 */
#include "qemu/osdep.h"
#include "cpu.h"
#include "counters/engine.h"

enum { INSTRUCTIONS, CYCLES };

#define ANY_MODE 1

static unsigned int arm_mode(CPUState *cs)
{
	return ANY_MODE;
}

static void look_for_overflows(CPUState *cs)
{
	arm_pmu_timer_cb(cs);
}

static void arm_overflow(CPUState *cs, uint32_t counters)
{
	bank_interrupt(cs, look_for_overflows);
}

void arm_counters_init(CPUState *cs)
{
	struct bank *bank = g_new0(struct bank, 1);

	bank->mode = arm_mode;
	bank->overflow = arm_overflow;
	bank->counter[INSTRUCTIONS].mask = UINT64_MAX;
	bank->counter[CYCLES].mask = UINT64_MAX;
	bank_select(bank, INSTRUCTIONS, COUNT_INSTRUCTIONS, ANY_MODE);
	bank_select(bank, CYCLES, COUNT_CYCLES, ANY_MODE);
	bank_attach(cs, bank);
}

static uint64_t read_source(CPUState *cs, unsigned int source)
{
	struct bank *bank = bank_access(cs);

	return bank ? bank->counter[source].value : 0;
}

uint64_t arm_counters_instructions(CPUState *cs)
{
	return read_source(cs, INSTRUCTIONS);
}

uint64_t arm_counters_cycles(CPUState *cs)
{
	return read_source(cs, CYCLES);
}

/* An alarm that is already set for an earlier time stays. */
void arm_counters_alarm(CPUState *cs, int64_t cycles)
{
	struct counter *clock = &bank_of(cs)->counter[CYCLES];
	int64_t pending = clock->trip - clock->value;

	if (pending <= 0 || cycles < pending)
		clock->trip = clock->value + cycles;
}
