// SPDX-License-Identifier: GPL-2.0
/*
 * Placing events on counters.
 *
 * Options are chosen by backtracking. For each choice, counters are assigned by
 * bipartite matching, so the order in which events arrive does not decide
 * whether they fit.
 */
#include <linux/bitops.h>

#include "plan.h"

#define NOBODY	0xff

/**
 * struct search - a plan in the making; its first few slots are placed
 * @plan: gives the requests and the usable counters
 * @taken: the counters of the placed slots
 * @choice: each slot's option
 * @counter: each placed slot's counter
 * @holder: each taken counter's slot
 */
struct search {
	const struct pmc_plan *plan;
	u64 taken;
	u8 choice[PMC_MAX_EVENTS];
	u8 counter[PMC_MAX_EVENTS];
	u8 holder[PMC_MAX_COUNTERS];
};

static bool options_conflict(const struct pmc_option *a,
			     const struct pmc_option *b)
{
	pmc_for_each(reg, a->shares & b->shares) {
		const struct pmc_field *x = &a->shared[reg], *y = &b->shared[reg];

		if ((x->value ^ y->value) & x->mask & y->mask)
			return true;
	}
	return a->exclusive & b->exclusive || a->borrowed & b->borrowed;
}

static const struct pmc_option *chosen(const struct search *s, unsigned int slot)
{
	return &s->plan->slot[slot].request->option[s->choice[slot]];
}

static bool agrees_with_earlier(const struct search *s, unsigned int slot)
{
	for (unsigned int i = 0; i < slot; i++)
		if (options_conflict(chosen(s, i), chosen(s, slot)))
			return false;
	return true;
}

/* @slot takes the free @counter, and its own goes to the slot that wanted it. */
static void shift_along(struct search *s, const u8 *wanted_by, unsigned int slot,
			unsigned int counter)
{
	s->taken |= BIT_ULL(counter);
	for (; slot != NOBODY; slot = wanted_by[slot]) {
		unsigned int vacated = s->counter[slot];

		s->counter[slot] = counter;
		s->holder[counter] = slot;
		counter = vacated;
	}
}

/* Find @slot one of the counters @unseen by the shortest chain of moves. Failure moves nothing. */
static bool match(struct search *s, unsigned int slot, u64 unseen)
{
	u8 queue[PMC_MAX_EVENTS], wanted_by[PMC_MAX_EVENTS];
	unsigned int tail = 0;

	queue[tail++] = slot;
	wanted_by[slot] = NOBODY;
	for (unsigned int head = 0; head < tail; head++) {
		u64 wanted = chosen(s, queue[head])->counters & unseen;

		if (wanted & ~s->taken) {
			shift_along(s, wanted_by, queue[head],
				    __ffs64(wanted & ~s->taken));
			return true;
		}
		for (unseen &= ~wanted; wanted; wanted &= wanted - 1) {
			queue[tail] = s->holder[__ffs64(wanted)];
			wanted_by[queue[tail++]] = queue[head];
		}
	}
	return false;
}

/* Place @slot's chosen option. Failure moves nothing. */
static bool place(struct search *s, unsigned int slot)
{
	u64 borrowed = chosen(s, slot)->borrowed, open = s->plan->usable;
	struct search afresh;

	if (borrowed & ~open || !agrees_with_earlier(s, slot))
		return false;
	for (unsigned int i = 0; i <= slot; i++)
		open &= ~chosen(s, i)->borrowed;
	if (!(borrowed & s->taken))
		return match(s, slot, open);

	afresh = *s;
	afresh.taken = 0;
	for (unsigned int i = 0; i <= slot; i++)
		if (!match(&afresh, i, open))
			return false;
	*s = afresh;
	return true;
}

static bool place_all(struct search *s, unsigned int nr_slots)
{
	unsigned int slot = 0;

	for (int tries = 0; tries < PMC_MAX_TRIES; tries++) {
		if (s->choice[slot] == s->plan->slot[slot].request->nr_options) {
			if (!slot)
				return false;
			s->choice[slot--] = 0;
			s->taken &= ~BIT_ULL(s->counter[slot]);
			s->choice[slot]++;
		} else if (!place(s, slot)) {
			s->choice[slot]++;
		} else if (++slot == nr_slots) {
			return true;
		}
	}
	return false;
}

static unsigned long any_counter_of(const struct pmc_request *request)
{
	unsigned long counters = 0;

	for (unsigned int i = 0; i < request->nr_options; i++)
		counters |= request->option[i].counters;
	return counters;
}

/*
 * A quick test that spares most hopeless searches, which come at every switch of
 * a task that has too many events: the requests outnumber the counters that any can use.
 */
static bool is_crowded(const struct pmc_plan *plan)
{
	unsigned long wanted = 0;

	for (unsigned int i = 0; i <= plan->nr_slots; i++)
		wanted |= any_counter_of(plan->slot[i].request);
	return plan->nr_slots >= hweight_long(wanted & plan->usable);
}

/* Place every request afresh, with the newcomer after the last slot. */
static noinline bool rearrange(struct pmc_plan *plan)
{
	struct search s;

	if (is_crowded(plan))
		return false;
	s = (struct search){ .plan = plan };
	if (!place_all(&s, plan->nr_slots + 1))
		return false;

	plan->taken = s.taken;
	for (unsigned int i = 0; i <= plan->nr_slots; i++) {
		plan->slot[i].option = chosen(&s, i);
		plan->slot[i].counter = s.counter[i];
		plan->taken |= chosen(&s, i)->borrowed;
	}
	return true;
}

static bool agrees_with_plan(const struct pmc_plan *plan, const struct pmc_option *option)
{
	if (!option->shares && !option->exclusive)
		return true;
	for (unsigned int i = 0; i < plan->nr_slots; i++)
		if (options_conflict(plan->slot[i].option, option))
			return false;
	return true;
}

/* Place the newcomer where nothing has to move. */
static bool fit_in(struct pmc_plan *plan, struct pmc_slot *slot)
{
	const struct pmc_option *option = slot->request->option;
	unsigned long free = plan->usable & ~plan->taken;

	for (unsigned int left = slot->request->nr_options; left; left--, option++) {
		unsigned long borrowed = option->borrowed;
		unsigned long room = option->counters & free & ~borrowed;

		if (room && !(borrowed & ~free) && agrees_with_plan(plan, option)) {
			slot->option = option;
			slot->counter = __ffs(room);
			plan->taken |= BIT(slot->counter) | borrowed;
			return true;
		}
	}
	return false;
}

/**
 * pmc_plan_add() - make room for one more request, in a new last slot
 * @plan: the plan; its other slots move only if the request cannot fit otherwise
 * @request: must outlive its slot
 *
 * Return: false, with the slots as they were, if the requests do not fit together.
 */
bool pmc_plan_add(struct pmc_plan *plan, const struct pmc_request *request)
{
	struct pmc_slot *slot = &plan->slot[plan->nr_slots];

	if (plan->nr_slots == PMC_MAX_EVENTS)
		return false;

	slot->request = request;
	plan->moved = !fit_in(plan, slot);
	if (plan->moved && !rearrange(plan))
		return false;

	plan->nr_slots++;
	return true;
}

/**
 * pmc_plan_remove() - free a request's slot; the others keep their counters
 * @plan: the plan
 * @request: one of its requests
 */
void pmc_plan_remove(struct pmc_plan *plan, const struct pmc_request *request)
{
	struct pmc_slot *slot = plan->slot;

	while (slot->request != request)
		slot++;
	plan->taken &= ~(BIT(slot->counter) | slot->option->borrowed);
	*slot = plan->slot[--plan->nr_slots];
}
