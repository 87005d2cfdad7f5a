/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The counting that all models share. A model decodes its registers into
 * struct counter; the engine advances the counters and reports overflows.
 */
#ifndef COUNTERS_ENGINE_H
#define COUNTERS_ENGINE_H

#include "qemu/bitops.h"
#include "counters/hooks.h"

#define BANK_MAX_COUNTERS 19

enum counter_event {
	COUNT_NOTHING,
	COUNT_INSTRUCTIONS,	/* needs -icount */
	COUNT_CYCLES,		/* virtual nanoseconds for which the CPU ran */
	COUNT_CHOSEN,		/* the instructions that &bank.stepped chooses */
};

/**
 * struct counter - one hardware counter
 * @value: the count; a model may read and write it after bank_access()
 * @mask: the bits that @value has
 * @trip: the counter overflows on reaching this value
 * @event: what it counts; see bank_select()
 * @modes: the processor modes in which it counts; see bank_select()
 */
struct counter {
	uint64_t value;
	uint64_t mask;
	uint64_t trip;
	enum counter_event event;
	unsigned int modes;
};

/**
 * struct step - an instruction that has just run by itself
 * @pc: its address
 * @mode: the mode in which it ran
 * @expected: where the instruction before it led. This is not @pc if an interrupt came
 *	between them, and is @pc if that one was not watched
 */
struct step {
	uint64_t pc;
	unsigned int mode;
	uint64_t expected;
};

/* A &bank.watch that fills a record of branches, unless a filter leaves few */
#define WATCH_BRANCHES 8192

/* A &bank.watch that takes in every instruction */
#define WATCH_ALWAYS UINT64_MAX

/**
 * struct bank - the counters of one CPU, or of sibling threads that share them
 * @mode: returns the one bit, of the model's choosing, for the CPU's present
 *	mode. It is asked only between runs of translated code, which QEMU
 *	ends at every change of privilege.
 * @overflow: told the set of counters that have just overflowed. It
 *	runs between two instructions, with the iothread lock held.
 * @stepped: optional: told of each instruction that is watched, before any
 *	overflow that it causes. Returns the counters of %COUNT_CHOSEN that count it
 * @watch: how many of the instructions that lead up to each overflow to run one at
 *	a time, which is slow and needs -icount
 * @active: the set of counters that count in some mode
 * @counter: the counters
 */
struct bank {
	unsigned int (*mode)(CPUState *cs);
	void (*overflow)(CPUState *cs, uint32_t counters);
	uint32_t (*stepped)(CPUState *cs, const struct step *step);
	uint64_t watch;
	uint32_t active;
	struct counter counter[BANK_MAX_COUNTERS];
};

/**
 * bank_attach() - make a bank count a CPU's work from now on
 * @cs: the CPU
 * @bank: the bank, which must never be freed
 */
void bank_attach(CPUState *cs, struct bank *bank);

/**
 * bank_of() - find a CPU's bank
 * @cs: the CPU
 *
 * Return: the bank, or NULL if the CPU has no model.
 */
struct bank *bank_of(CPUState *cs);

/**
 * bank_access() - bring the counters up to date for a register access
 * @cs: the CPU
 *
 * The accessing instruction must be the last of its translation block. No
 * overflow is reported from here, and the model may raise interrupts afterwards.
 *
 * Return: as bank_of().
 */
struct bank *bank_access(CPUState *cs);

/**
 * bank_interrupt() - raise an interrupt once the CPU's skid has passed
 * @cs: the CPU to interrupt
 * @raise: raises it, with the iothread lock held
 *
 * The skid is a number of instructions, and so needs -icount. A second request
 * within the skid of the first is raised together with it, or if it is of another
 * kind, at once.
 */
void bank_interrupt(CPUState *cs, void (*raise)(CPUState *cs));

/**
 * bank_is_skidding() - whether bank_interrupt() has yet to raise an interrupt
 * @cs: the CPU
 *
 * Return: true if so.
 */
bool bank_is_skidding(CPUState *cs);

/**
 * bank_select() - choose what a counter counts
 * @bank: the bank
 * @index: the counter
 * @event: the event
 * @modes: a set of the bits that &bank.mode returns; none stops the counter
 */
void bank_select(struct bank *bank, unsigned int index, enum counter_event event,
		 unsigned int modes);

/**
 * in_second_half() - whether a CPU is a small one, on a machine with two types of core
 * @cpu: its index
 *
 * Return: true for the second half of the CPUs, rounded down.
 */
bool in_second_half(unsigned int cpu);

#endif
