/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SOAK_EVENT_H
#define _SOAK_EVENT_H

#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

static inline int open_event(struct perf_event_attr *attr, pid_t pid, int cpu, int leader)
{
	return syscall(SYS_perf_event_open, attr, pid, cpu, leader, 0);
}

#endif /* _SOAK_EVENT_H */
