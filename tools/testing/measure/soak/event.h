/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SOAK_EVENT_H
#define _SOAK_EVENT_H

#include <err.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#define TRACING "/sys/kernel/tracing/events/"

/* Return the number in a file, such as the type of a PMU or the id of a tracepoint. */
static inline unsigned int read_number_in(const char *path)
{
	FILE *text = fopen(path, "r");
	unsigned int value;

	if (!text || fscanf(text, "%u", &value) != 1)
		err(2, "%s", path);
	fclose(text);
	return value;
}

static inline int open_event(struct perf_event_attr *attr, pid_t pid, int cpu, int leader)
{
	return syscall(SYS_perf_event_open, attr, pid, cpu, leader, 0);
}

#endif /* _SOAK_EVENT_H */
