// SPDX-License-Identifier: GPL-2.0
#include "property.h"

/* Few enough that the search cannot run out of tries. */
#define FEW	6

static u64 counters_of(const struct pmc_slot *slot)
{
	return BIT_ULL(slot->counter) | slot->option->borrowed;
}

static bool can_run_together(const struct pmc_slot *a, const struct pmc_slot *b)
{
	for (int reg = 0; reg < PMC_SHARED_REGS; reg++) {
		u64 both = a->option->shared[reg].mask & b->option->shared[reg].mask;

		if ((a->option->shared[reg].value & both) != (b->option->shared[reg].value & both))
			return false;
	}
	return !(counters_of(a) & counters_of(b)) && !(a->option->exclusive & b->option->exclusive);
}

static bool slot_is_legal(const struct pmc_plan *plan, unsigned int n)
{
	const struct pmc_slot *slot = &plan->slot[n];

	for (unsigned int i = 0; i < n; i++)
		if (!can_run_together(&plan->slot[i], slot))
			return false;
	return slot->option->counters >> slot->counter & 1 && !(counters_of(slot) & ~plan->usable);
}

static void check_plan(const struct pmc_plan *plan)
{
	u64 taken = 0;

	for (unsigned int i = 0; i < plan->nr_slots; i++) {
		const struct pmc_slot *slot = &plan->slot[i];

		taken |= counters_of(slot);
		CHECK((size_t)(slot->option - slot->request->option) < slot->request->nr_options);
		CHECK(slot_is_legal(plan, i));
		for (int reg = 0; reg < PMC_SHARED_REGS; reg++)
			CHECK_EQ(pmc_plan_shared(plan, reg) & slot->option->shared[reg].mask,
				 slot->option->shared[reg].value);
	}
	CHECK_EQ(plan->taken, taken);
}

/* Try every option on every counter for the slots from @n on. */
static bool brute_force(struct pmc_plan *plan, unsigned int n)
{
	struct pmc_slot *slot = &plan->slot[n];

	if (n == plan->nr_slots)
		return true;
	for (unsigned int i = 0; i < slot->request->nr_options; i++) {
		slot->option = &slot->request->option[i];
		pmc_for_each(counter, slot->option->counters) {
			slot->counter = counter;
			if (slot_is_legal(plan, n) && brute_force(plan, n + 1))
				return true;
		}
	}
	return false;
}

/* Some of six counters, spread over the whole range of numbers. */
static u64 some_counters(unsigned int bits)
{
	static const int numbers[FEW] = { 0, 1, 2, 31, 32, 63 };
	u64 set = 0;

	for (int i = 0; i < FEW; i++)
		set |= (u64)(bits >> i & 1) << numbers[i];
	return set;
}

static void make_request(struct input *in, struct pmc_request *request)
{
	*request = (struct pmc_request){};
	for (int n = below(in, PMC_MAX_OPTIONS); n >= 0; n--) {
		unsigned int bits = take(in, 1), kind = take(in, 1), field = take(in, 1);
		struct pmc_option *option;

		option = pmc_add_option(request, some_counters(bits & take(in, 1)), 0);
		if (kind & 1)
			option->exclusive = BIT_ULL(60 + (kind >> 1 & 3));
		if (kind >= 0xc0)
			option->borrowed = some_counters(BIT(field % FEW)) & ~option->counters;
		if (kind & 8)
			pmc_share(option, kind >> 4 & 3, (u64)(field & 7) << 61, (u64)field << 58);
	}
}

static bool same_slots(const struct pmc_plan *a, const struct pmc_plan *b, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		if (a->slot[i].option != b->slot[i].option || a->slot[i].counter != b->slot[i].counter)
			return false;
	return true;
}

static void check_add(struct pmc_plan *plan, const struct pmc_request *request)
{
	struct pmc_plan before = *plan, all_free = *plan, others_stay;
	bool added = pmc_plan_add(plan, request);

	all_free.slot[all_free.nr_slots++].request = request;
	others_stay = all_free;

	CHECK_EQ(added, brute_force(&all_free, 0));
	CHECK_EQ(plan->nr_slots, before.nr_slots + added);
	if (!added || !plan->moved)
		CHECK(same_slots(plan, &before, before.nr_slots));
	if (brute_force(&others_stay, before.nr_slots))
		CHECK(same_slots(plan, &others_stay, plan->nr_slots));
}

void plan_agrees_with_brute_force(struct input *in)
{
	struct pmc_plan plan = { .usable = some_counters(take(in, 1) | take(in, 1)) };
	struct pmc_request requests[16];

	for (size_t i = 0; i < ARRAY_SIZE(requests); i++) {
		if (plan.nr_slots == FEW || (plan.nr_slots && !below(in, 6)))
			pmc_plan_remove(&plan, plan.slot[below(in, plan.nr_slots)].request);
		make_request(in, &requests[i]);
		check_add(&plan, &requests[i]);
		check_plan(&plan);
	}
}

/* Each request has a counter of its own among others that tempt it. */
void plan_finds_a_planted_matching(struct input *in)
{
	struct pmc_request requests[PMC_MAX_EVENTS + 1] = {};
	struct pmc_plan plan = { .usable = U64_MAX };
	unsigned int first = take(in, 1), step = take(in, 1) | 1;

	for (unsigned int i = 0; i <= PMC_MAX_EVENTS; i++) {
		u64 counters = BIT_ULL((first + i * step) % 64);

		for (int n = below(in, 4); n; n--)
			counters |= BIT_ULL((first + below(in, PMC_MAX_EVENTS) * step) % 64);
		pmc_add_option(&requests[i], counters, 0);
		CHECK_EQ(pmc_plan_add(&plan, &requests[i]), i < PMC_MAX_EVENTS);
	}
	check_plan(&plan);
}
