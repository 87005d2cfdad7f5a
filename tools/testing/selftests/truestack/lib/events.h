/* SPDX-License-Identifier: GPL-2.0 */
/* Sources of samples. Only cycles() needs a PMU. */
#ifndef SELFTESTS_TRUESTACK_EVENTS_H
#define SELFTESTS_TRUESTACK_EVENTS_H

#include <linux/perf_event.h>
#include <stdbool.h>

/* A timer, which samples any instruction of user code. */
struct perf_event_attr user_clock(void);

/* The timer in kernel code too. */
struct perf_event_attr any_clock(void);

/* The timer in kernel code too, with only the user part of each chain. */
struct perf_event_attr any_clock_user_chain(void);

/* The cycle counter, in kernel code too. Its interrupt is an NMI on most CPUs. */
struct perf_event_attr cycles(void);

/* Each user page fault, and so each call of t_touch(). */
struct perf_event_attr page_faults(void);

/* Each switch to another task. */
struct perf_event_attr context_switches(void);

/* Each hit of a tracepoint such as "sched/sched_switch". */
struct perf_event_attr tracepoint(const char *name);

/* The same, with the stacks that a BPF program gets there in place of perf's chains. */
struct perf_event_attr bpf_at(const char *name);

/* Each hit of a probe: at an offset in a kernel function, or on its return. */
struct perf_event_attr kprobe(const char *function, unsigned long offset);
struct perf_event_attr kretprobe(const char *function);

/* The same, for an address in this program. */
struct perf_event_attr uprobe(unsigned long address);
struct perf_event_attr uretprobe(unsigned long address);

/* Each hit of a probe at an offset in a file. */
struct perf_event_attr uprobe_in(const char *path, unsigned long offset);

bool have_tracepoint(const char *name);
bool have_bpf(void);
bool have_pmu(const char *name);

/* Whether cycles() can sample code that runs with interrupts off. */
bool have_nmi(void);

#endif
