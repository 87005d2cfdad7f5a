// SPDX-License-Identifier: GPL-2.0
#include "property.h"

static void (* const properties[])(struct input *in) = {
	plan_agrees_with_brute_force, plan_finds_a_planted_matching, counter_overflows_when_due,
	periods_do_not_drift, nothing_is_lost_on_the_counters,
};

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct input in = { data, size };

	properties[below(&in, ARRAY_SIZE(properties))](&in);
	return 0;
}
