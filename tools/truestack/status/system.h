/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the system says of itself, and of truestack. Paths are relative to its root.
 */
#ifndef _STATUS_SYSTEM_H
#define _STATUS_SYSTEM_H

#include "command.h"

/* The function without which the module is of no use. */
#define MAIN_TARGET	"perf_callchain_user"

void system_enter(const char *root);
char *system_read(const char *path);
bool system_write(const char *path, const char *text);
bool system_says(const char *path, const char *text);
bool system_has(const char *path);
char **system_find(const char *pattern);

/* Something that is amiss: a name for programs, and two sentences for people. */
struct problem {
	const char *id;
	const char *what;
	const char *remedy;
};

enum form { FORM_ABSENT, FORM_MODULE, FORM_BUILT_IN };

/**
 * struct state - whether truestack is at work
 * @kernel: the running kernel's release
 * @form: how it is in that kernel
 * @version: of what is loaded, or NULL if that does not say
 * @enabled: its chains are switched on
 * @scan_percent: the cap on scanning and building, or NULL
 * @table_kb: the limit on the memory of tables, or NULL
 * @only_cgroup: the cgroup to which it is limited, or NULL
 * @except_cgroup: the cgroup that it leaves out, or NULL
 * @pmu_driver: "truestack", "stock", or NULL if the CPU's counters have none
 * @pmu_name: that driver's name for them
 * @problems: the first is the reason, if it is not at work
 * @nr_problems: their number
 */
struct state {
	const char *kernel;
	enum form form;
	const char *version;
	bool enabled;
	const char *scan_percent;
	const char *table_kb;
	const char *only_cgroup;
	const char *except_cgroup;
	const char *pmu_driver;
	const char *pmu_name;
	struct problem *problems;
	size_t nr_problems;
};

void state_read(struct state *state);
void state_add(struct state *state, struct problem problem);
void state_print(const struct state *state);
void state_json(const struct state *state);
void problem_json(const struct problem *problem);
void state_print_problems(const struct state *state);
void print_field(const char *label, const char *format, ...) PRINTF_LIKE(2);

struct problem why_absent(const char *kernel);
const char *live_patch_of(const char *function);
void find_full_maps(struct state *state);
void find_missing_cgroups(struct state *state);
void find_if_left_out(struct state *state);
const char *cgroup_path(uint64_t id);

struct counter {
	const char *name;
	uint64_t count;
};

/*
 * @walks is the sum of all ends, @whole the count of end_root, and @at_depth that of end_depth,
 * which is as its consumer has asked. @cut is the commonest other end.
 */
struct counters {
	struct counter *all;
	size_t nr;
	uint64_t walks;
	uint64_t whole;
	uint64_t at_depth;
	const struct counter *cut;
};

/* A walk that has given all the frames asked of it is neither whole nor cut. */
static inline uint64_t counters_judged(const struct counters *counters)
{
	return counters->walks - counters->at_depth;
}

static inline double counters_whole_percent(const struct counters *counters)
{
	return percent(counters->whole, counters_judged(counters));
}

bool counters_read(struct counters *counters);
void counters_add(struct counters *counters, const char *name);
void counters_sum_up(struct counters *counters);
void chains_json(const struct counters *counters);
const struct counter *counter_named(const struct counters *counters, const char *name);
void counters_json(bool known, const struct counter *all, size_t nr);
bool counter_is_end(const struct counter *counter);
struct problem describe_cut(const struct counter *counter);

#endif /* _STATUS_SYSTEM_H */
