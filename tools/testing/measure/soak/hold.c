// SPDX-License-Identifier: GPL-2.0
/*
 * usage: hold
 *
 * Counts the events of the races until it is killed, and asks for no chains. Without it, each new
 * racer would wait for the kernel to patch its code and for RCU, which takes an emulator seconds.
 */
#include "hazards.h"

static void count(struct perf_event_attr attr)
{
	attr.size = sizeof(attr);
	if (open_event(&attr, 0, -1, -1) < 0)
		err(1, "perf_event_open");
}

int main(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(hazards); i++)
		count(tracepoint(hazards[i]));
	count(tracepoint(CALL));
	count((struct perf_event_attr){ PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS });
	return pause();
}
