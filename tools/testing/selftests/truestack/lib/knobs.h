/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's settings and counters. */
#ifndef SELFTESTS_TRUESTACK_KNOBS_H
#define SELFTESTS_TRUESTACK_KNOBS_H

#include <stdbool.h>

#define ENABLE		"/sys/module/truestack/parameters/enable"
#define SCAN_PERCENT	"/sys/module/truestack/parameters/scan_percent"
#define RESET		"/sys/kernel/truestack/reset"
#define STATS		"/sys/kernel/truestack/stats/"
#define TRACING		"/sys/kernel/tracing/"
#define MAX_STACK	"/proc/sys/kernel/perf_event_max_stack"

#define DEFAULT_SCAN_PERCENT 25

/* Return the number in a file, with Y as 1 and N as 0, or -1 if there is none. */
__attribute__((format(printf, 1, 2))) long long knob_read(const char *path_format, ...);

/* Whether a line of a file has this text in it. */
bool file_mentions(const char *path, const char *text);

/* Return 0 or an errno. */
__attribute__((format(printf, 2, 3))) int knob_write(const char *path, const char *format, ...);

/* The module leaves kernel chains to the kernel. */
static inline bool is_module(void)
{
	return knob_read("/sys/module/truestack/coresize") > 0;
}

static inline long long counter(const char *name)
{
	return knob_read(STATS "%s", name);
}

#endif
