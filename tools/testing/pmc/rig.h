/* SPDX-License-Identifier: GPL-2.0 */
/* A stand-in for perf's core that drives one PMU, and a way to report in TAP. */
#ifndef RIG_H
#define RIG_H

#include "internal.h"

/* The PMU that was registered last, and its state. */
extern struct pmc_pmu *rig_pmu;
extern struct pmc_cpu rig_cpu;

/* Called wherever the core allows for an NMI, if set. */
extern void (*rig_nmi)(void);

#define ATTR(...)	((struct perf_event_attr){ __VA_ARGS__ })
#define RAW(code, ...)	ATTR(.type = PERF_TYPE_RAW, .config = (code), __VA_ARGS__)
#define HW(id, ...)	ATTR(.type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_##id, __VA_ARGS__)

/* Events last until the next PMU is registered. Opening fails with NULL and rig_error. */
extern int rig_error;
extern bool rig_for_task;
struct perf_event *rig_open(struct perf_event_attr attr, struct perf_event *leader);
bool rig_add(struct perf_event *event);
void rig_del(struct perf_event *event);

/* Open an event and start it, or return NULL. */
struct perf_event *rig_run(struct perf_event_attr attr);

/* Call the core's handler as an NMI. */
int rig_interrupt(struct pt_regs *regs);

/* Read an event. */
s64 rig_count(struct perf_event *event);

/* The errno with which the last of @count events fails to join their group, or 0. */
int rig_group_error(const struct perf_event_attr *attrs, size_t count);
#define GROUP_ERROR(...)						\
	rig_group_error((struct perf_event_attr[]){ __VA_ARGS__ },	\
			ARRAY_SIZE(((struct perf_event_attr[]){ __VA_ARGS__ })))

/* Take all events off the PMU and close them. */
void rig_clear(void);

/* A seeded generator. */
u64 rig_random(void);

/* A failed check aborts, which ends just its test. */
#define CHECK(condition)	check_equal(!!(condition), true, #condition, __FILE__, __LINE__)
#define CHECK_EQ(seen, expected) check_equal(seen, expected, #seen, __FILE__, __LINE__)
void check_equal(u64 seen, u64 expected, const char *what, const char *file, int line);

/* What the test is about just now, for the message of a failed check. */
void tap_context(const char *format, ...);

struct tap_test {
	const char *name;
	void (*run)(void);
};

#define TEST(function)	{ #function, function }
int tap_run(const char *suite, const struct tap_test *tests, size_t count);

#endif
