/* SPDX-License-Identifier: GPL-2.0 */
/* Placing events on counters. Plain C: this also builds on the host. */
#ifndef PMC_PLAN_H
#define PMC_PLAN_H

#include <linux/bitops.h>
#include <linux/types.h>

/* Counters are numbered below this, so a set of them fits in a word. */
#define PMC_MAX_COUNTERS	BITS_PER_LONG
#define PMC_MAX_EVENTS		32	/* events on one PMU of one CPU */
#define PMC_MAX_OPTIONS		4
#define PMC_SHARED_REGS		5
#define PMC_BRANCH_FILTER	4	/* the last shared register is the core's */

/*
 * The search runs with interrupts off and is exponential in the number of
 * events that have several options, so it gives up after this many tries.
 */
#define PMC_MAX_TRIES		8192

struct pmc_shape;

/* Declare @n, and give it the number of each bit of @set, lowest first. @set is read once. */
#define pmc_for_each(n, set)						\
	for (unsigned long __rest = (set), n;				\
	     __rest && (n = __ffs(__rest), true); __rest &= __rest - 1)

/**
 * struct pmc_field - bits of a register that all counters share
 * @mask: the bits on which the event depends
 * @value: what they must hold; zero outside @mask
 */
struct pmc_field {
	u64 mask;
	u64 value;
};

/**
 * struct pmc_option - one way to count an event
 * @counters: any one of these counters will do
 * @borrowed: other counters, all of which the event takes as well (AMD's merging)
 * @exclusive: resources that the event must have to itself, a bit each, as the
 *	class numbers them (a Pentium 4's ESCRs)
 * @shared: events run together only if they agree on these (POWER's MMCR
 *	fields, Intel's off-core response registers)
 * @shares: those among @shared on which it depends, a bit each
 * @shape: optional: how the counter counts this event, if not as it does others
 * @config: for the class: what to write to the counter's control register
 * @extra: for the class: a second such value
 */
struct pmc_option {
	u64 counters;
	u64 borrowed;
	u64 exclusive;
	struct pmc_field shared[PMC_SHARED_REGS];
	unsigned int shares;
	const struct pmc_shape *shape;
	u64 config;
	u64 extra;
};

/**
 * struct pmc_request - all the ways to count an event
 * @owner: the event; opaque here
 * @nr_options: how many of @option are filled in
 * @option: best first, so a fixed counter goes before the general ones
 */
struct pmc_request {
	void *owner;
	unsigned int nr_options;
	struct pmc_option option[PMC_MAX_OPTIONS];
};

/**
 * struct pmc_slot - where a request has been placed
 * @request: the request
 * @option: the one of its options that is in force
 * @counter: one of that option's counters
 */
struct pmc_slot {
	const struct pmc_request *request;
	const struct pmc_option *option;
	unsigned int counter;
};

/**
 * struct pmc_plan - requests that fit on the hardware together
 * @usable: the counters that may be handed out
 * @taken: those that the slots hold or borrow
 * @moved: the last request to be added made others move
 * @nr_slots: how many of @slot are filled in
 * @slot: in no order, but that a request is added at the end
 */
struct pmc_plan {
	u64 usable;
	unsigned long taken;
	bool moved;
	unsigned int nr_slots;
	struct pmc_slot slot[PMC_MAX_EVENTS];
};

/* Append an option to a zeroed request. Classes add PMC_MAX_OPTIONS at most. */
static inline struct pmc_option *pmc_add_option(struct pmc_request *request,
						u64 counters, u64 config)
{
	struct pmc_option *option = &request->option[request->nr_options++];

	option->counters = counters;
	option->config = config;
	return option;
}

/* Make @option depend on the bits @mask of shared register @reg being @value. */
static inline void pmc_share(struct pmc_option *option, unsigned int reg,
			     u64 mask, u64 value)
{
	option->shares |= BIT(reg);
	option->shared[reg].mask |= mask;
	option->shared[reg].value |= value & mask;
}

bool pmc_plan_add(struct pmc_plan *plan, const struct pmc_request *request);
void pmc_plan_remove(struct pmc_plan *plan, const struct pmc_request *request);

/**
 * pmc_plan_shared() - the value of a shared register
 * @plan: the plan
 * @reg: the register, as given to pmc_share()
 *
 * Return: what the planned events need in it; bits that none needs are zero.
 */
static inline u64 pmc_plan_shared(const struct pmc_plan *plan, unsigned int reg)
{
	u64 value = 0;

	for (unsigned int i = 0; i < plan->nr_slots; i++)
		value |= plan->slot[i].option->shared[reg].value;
	return value;
}

#endif
