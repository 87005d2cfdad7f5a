/* SPDX-License-Identifier: GPL-2.0 */
/* As much of the kernel as the PMU core and its classes need, with one CPU. */
#ifndef KERNEL_H
#define KERNEL_H

#include <errno.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s64 s64;

#define __init
#define __percpu
#define __ro_after_init

#define S64_MAX			INT64_MAX
#define U64_MAX			UINT64_MAX
#define BIT(n)			(1UL << (n))
#define BIT_ULL(n)		(1ULL << (n))
#define GENMASK_ULL(high, low)	(~0ULL >> (63 - (high)) & ~0ULL << (low))
#define GENMASK(high, low)	GENMASK_ULL(high, low)
#define FIELD_GET(mask, word)	(((word) & (mask)) >> __ffs64(mask))
#define FIELD_PREP(mask, value)	((u64)(value) << __ffs64(mask) & (mask))
#define __ffs64(word)		__builtin_ctzll(word)
#define hweight64(word)		__builtin_popcountll(word)
#define min(a, b)		((a) < (b) ? (a) : (b))
#define max(a, b)		((a) > (b) ? (a) : (b))
#define min_t(type, a, b)	min((type)(a), (type)(b))
#define max_t(type, a, b)	max((type)(a), (type)(b))
#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#define container_of(p, type, member) ((type *)((char *)(p) - offsetof(type, member)))

#define kzalloc(size, ...)	calloc(1, size)
#define kfree(p)		free(p)

/* The core has one of these wherever an NMI matters, so tests can strike there. */
void barrier(void);
#define cmpxchg64_local(p, old, new)	(barrier(), __sync_val_compare_and_swap(p, old, new))

struct cpumask {};
#define nr_cpu_ids			1
#define this_cpu_ptr(p)			(p)
#define cpumask_test_cpu(cpu, ...)	((cpu) == 0)
#define cpumask_any_and(...)	0

struct hlist_node {};
struct notifier_block {};
struct hrtimer {};
#define hrtimer_start(...)	((void)0)
#define hrtimer_cancel(...)	((void)0)
#define sched_clock()				0

/* Sums wrap, as the kernel's do. */
typedef struct { u64 value; } local64_t;
#define local64_read(l)		((s64)(l)->value)
#define local64_set(l, n)	((l)->value = (n))
#define local64_add(n, l)	((l)->value += (n))
#define local64_sub(n, l)	((l)->value -= (n))
#define local64_try_cmpxchg(l, old, new) \
	__atomic_compare_exchange_n(&(l)->value, (u64 *)(old), new, false, 0, 0)

#define IRQ_NONE	0
#define IRQ_HANDLED	1
#define irqreturn_t	int

struct pt_regs {
	bool user;
	unsigned long result;
};

#define user_mode(regs)	((regs)->user)

#define PERF_EF_START		1
#define PERF_EF_RELOAD		2
#define PERF_EF_UPDATE		4
#define PERF_HES_STOPPED	1
#define PERF_HES_UPTODATE	2
#define PERF_ATTACH_TASK	4
#define PERF_PMU_CAP_NO_EXCLUDE	0x40

struct pmu {
	int type;
	int capabilities;
};

struct hw_perf_event {
	int idx, state;
	u64 sample_period, last_period;
	local64_t prev_count, period_left;
};

struct perf_sample_data {
	u64 sample_flags, period, ip, addr;
};

struct perf_event {
	struct perf_event_attr attr;
	struct hw_perf_event hw;
	struct pmu *pmu;
	struct perf_event *group_leader, *next_sibling;
	int cpu, attach_state;
	local64_t count;
	void *pmu_private;
	void (*destroy)(struct perf_event *event);

	/* What the rig has seen, and whether it throttles at the next sample */
	u64 samples;
	struct perf_sample_data last_sample;
	struct pt_regs *last_regs;
	bool throttle;
};

#define for_each_sibling_event(sibling, leader) \
	for (sibling = (leader)->next_sibling; sibling; sibling = sibling->next_sibling)
#define is_sampling_event(event)	((event)->attr.sample_period != 0)
#define is_software_event(event)	((event)->attr.type == PERF_TYPE_SOFTWARE)
#define has_branch_stack(event)		((event)->attr.sample_type & PERF_SAMPLE_BRANCH_STACK)
#define perf_sample_data_init(data, _addr, _period) \
	(*(data) = (struct perf_sample_data){ .addr = _addr, .period = _period })
#define perf_event_update_userpage(...)	((void)0)
#define perf_event_account_interrupt(event)	((event)->throttle)
#define perf_sample_event_took(time)		((void)(time))

int perf_event_overflow(struct perf_event *event, struct perf_sample_data *data,
			struct pt_regs *regs);

#endif
