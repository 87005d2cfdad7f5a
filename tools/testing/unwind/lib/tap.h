/* SPDX-License-Identifier: GPL-2.0 */
/*
 * TAP output, with the plan last.
 */
#ifndef _UNWIND_TAP_H
#define _UNWIND_TAP_H

#include <stdbool.h>
#include <stdio.h>

static unsigned int tap_count, tap_failures;

static inline void tap_result(bool passed, const char *name)
{
	printf("%sok %u %s\n", passed ? "" : "not ", ++tap_count, name);
	fflush(stdout);
	tap_failures += !passed;
}

/* Return: the program's exit status. */
static inline int tap_finish(void)
{
	printf("1..%u\n", tap_count);
	return tap_failures || !tap_count;
}

#endif /* _UNWIND_TAP_H */
