/* SPDX-License-Identifier: GPL-2.0 */
/* As much of the kernel as the PMU core and its classes need, with one CPU. */
#ifndef KERNEL_H
#define KERNEL_H

#include <assert.h>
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
typedef __s32 s32;
typedef __s64 s64;

#define __init
#define __percpu
#define __user
#define noinline
#define likely(x)		(x)
#define unlikely(x)		(x)
#define __ro_after_init

#define U16_MAX			UINT16_MAX
#define U32_MAX			UINT32_MAX
#define S32_MAX			INT32_MAX
#define S64_MAX			INT64_MAX
#define U64_MAX			UINT64_MAX
#define BITS_PER_LONG		64
#define BIT(n)			(1UL << (n))
#define BIT_ULL(n)		(1ULL << (n))
#define GENMASK_ULL(high, low)	(~0ULL >> (63 - (high)) & ~0ULL << (low))
#define GENMASK(high, low)	GENMASK_ULL(high, low)
#define FIELD_GET(mask, word)	(((word) & (mask)) >> __ffs64(mask))
#define FIELD_PREP(mask, value)	((u64)(value) << __ffs64(mask) & (mask))
#define __ffs64(word)		__builtin_ctzll(word)
#define fls(word)		((word) ? 32 - __builtin_clz(word) : 0)
#define sign_extend64(word, bit) ((s64)((u64)(word) << (63 - (bit))) >> (63 - (bit)))
#define __ffs(word)		__ffs64(word)
#define hweight_long(word)	hweight64(word)
#define hweight64(word)		__builtin_popcountll(word)
#define min(a, b)		((a) < (b) ? (a) : (b))
#define max(a, b)		((a) > (b) ? (a) : (b))
#define min_t(type, a, b)	min((type)(a), (type)(b))
#define max_t(type, a, b)	max((type)(a), (type)(b))
#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#define container_of(p, type, member) ((type *)((char *)(p) - offsetof(type, member)))

#define READ_ONCE(x)		(x)
#define rcu_access_pointer(p)	(p)
#define smp_load_acquire(p)	(*(p))
#define smp_store_release(p, x)	(*(p) = (x))
#define guard(lock)		void no_##lock##_here
#define IS_ENABLED(CONFIG_OPTION)	(CONFIG_OPTION)

#define kzalloc(size, ...)	calloc(1, size)
#define kfree(p)		free(p)

/* The core has one of these wherever an NMI matters, so tests can strike there. */
void barrier(void);
#define set_bit(n, word)	(barrier(), *(word) |= BIT(n), barrier())
#define clear_bit(n, word)	(barrier(), *(word) &= ~BIT(n), barrier())

extern bool rig_in_nmi;
#define in_nmi()		rig_in_nmi

struct cpumask { bool set; };
#define nr_cpu_ids			1
#define smp_processor_id()		0
#define for_each_possible_cpu(cpu)	for (cpu = 0; cpu < 1; cpu++)
#define on_each_cpu(function, data, ...) (function)(data)
#define DEFINE_PER_CPU(type, name)	type name
#define DECLARE_PER_CPU(type, name)	extern type name
#define per_cpu(name, ...)		(name)
#define this_cpu_read(name)		(name)
#define this_cpu_write(name, value)	((name) = (value))
#define this_cpu_or(name, value)	((name) |= (value))
#define this_cpu_and(name, value)	((name) &= (value))
#define __this_cpu_read			this_cpu_read
#define __this_cpu_write		this_cpu_write
#define this_cpu_ptr(p)			(p)
#define per_cpu_ptr(p, ...)		(p)
#define cpumask_test_cpu(cpu, mask)	((cpu) == 0 && (mask)->set)
#define cpumask_set_cpu(cpu, mask)	((mask)->set = (cpu) == 0)
#define cpumask_intersects(mask, ...)	((mask)->set)
#define cpumask_any_and(...)	0
#define cpumask_any_but(...)	1
#define cpumask_test_and_clear_cpu(...)	(abort(), false)
#define smp_call_function_single(cpu, function, data, ...)	((void)(cpu), (function)(data))
#define perf_pmu_migrate_context(...)	abort()

/* What the core registers for hotplug and suspend, so that tests can call it */
struct hlist_node {};
struct notifier_block {
	int (*notifier_call)(struct notifier_block *block, unsigned long action, void *data);
};

struct syscore_ops {
	int (*suspend)(void);
	void (*resume)(void);
};

extern struct rig_callbacks {
	int (*online)(unsigned int cpu, struct hlist_node *node);
	int (*offline)(unsigned int cpu, struct hlist_node *node);
	const struct syscore_ops *syscore;
	struct notifier_block *reboot;
	bool cpu_is_late;	/* hotplug has not reached our state yet */
} rig_callbacks;

enum cpuhp_state { CPUHP_AP_ONLINE_DYN };
enum { CPU_PM_ENTER, CPU_PM_ENTER_FAILED, CPU_PM_EXIT };
enum { NOTIFY_DONE, NOTIFY_OK };

#define hlist_entry			container_of
#define cpuhp_setup_state_multi(state, name, up, down) \
	((void)(name), rig_callbacks.online = (up), rig_callbacks.offline = (down), state)
#define cpuhp_state_add_instance(state, node) \
	((void)(state), rig_callbacks.cpu_is_late ? 0 : rig_callbacks.online(0, node))
#define cpuhp_state_remove_instance(...)	abort()
#define cpuhp_state_remove_instance_nocalls(...) abort()
#define register_syscore_ops(ops)	(rig_callbacks.syscore = (ops))
#define register_reboot_notifier(block)	(rig_callbacks.reboot = (block))
#define unregister_reboot_notifier(...)	abort()

/* A chain holds only the last block, as the rig drives only the last PMU. */
#define CONFIG_CPU_PM			0
#define cpu_pm_register_notifier(...)	0
#define cpu_pm_unregister_notifier(...)	abort()
#define RAW_NOTIFIER_HEAD(name)		struct notifier_block *name
#define raw_notifier_chain_register(chain, block)	(*(chain) = (block), 0)
#define raw_notifier_chain_unregister(...)	abort()
#define raw_notifier_call_chain(chain, action, data)	(*(chain))->notifier_call(*(chain), action, data)
#define notifier_to_errno(verdict)	((verdict) > NOTIFY_OK)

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
#define local64_cmpxchg(l, old, new)	__sync_val_compare_and_swap(&(l)->value, old, new)

#define IRQ_NONE	0
#define IRQ_HANDLED	1
#define irqreturn_t	int

/* The named registers are x86's. A selector of 0x33 is user space. */
struct pt_regs {
	bool user;
	unsigned long result;
	u64 ip, cs, flags, sp, ss, orig_ax, ax, bx, cx, dx, bp, si, di;
	u64 r8, r9, r10, r11, r12, r13, r14, r15;
};

#define user_mode(regs)	((regs)->user || (regs)->cs == 0x33)

#define PERF_EF_START		1
#define PERF_EF_RELOAD		2
#define PERF_EF_UPDATE		4
#define PERF_HES_STOPPED	1
#define PERF_HES_UPTODATE	2
#define PERF_ATTACH_TASK	4
#define PERF_ATTACH_SCHED_CB	0x20
#define TASK_SIZE_MAX		BIT_ULL(47)
#define PERF_PMU_CAP_NO_EXCLUDE	0x40
#define PERF_EV_CAP_SIBLING	4
#define PERF_EVENT_FLAG_USER_READ_CNT	0x80000000

struct attribute_group {
	const char *name;
};

struct pmu {
	int type;
	int capabilities;
	int switch_callbacks;
	void *event_mapped, *event_unmapped;
	const struct attribute_group **attr_groups;
};

struct hw_perf_event {
	int idx, state, flags;
	u64 config, config_base, last_tag;
	u64 sample_period, last_period;
	local64_t prev_count, period_left;
};

struct perf_branch_stack {
	u64 nr, hw_idx;
	struct perf_branch_entry entries[];
};

struct perf_sample_data {
	u64 sample_flags, period, ip, addr;
	union perf_mem_data_src data_src;
	union perf_sample_weight weight;
	struct perf_branch_stack *br_stack;
	struct pt_regs *callchain;	/* where it starts */
};

struct perf_event {
	struct perf_event_attr attr;
	struct hw_perf_event hw;
	struct pmu *pmu;
	struct perf_event *group_leader, *next_sibling;
	int cpu, attach_state, event_caps;
	u64 id;
	void *rb;
	local64_t count;
	void *pmu_private;
	void (*destroy)(struct perf_event *event);

	/* What the rig has seen, and whether it throttles at the next sample */
	u64 samples;
	struct perf_sample_data last_sample;
	struct pt_regs *last_regs;
	bool throttle;

	/* The mapped page, with the counter's number for an index, or -1 */
	int page_counter;
	s64 page_offset;
};

#define PERF_MEM_NA (PERF_MEM_S(OP, NA) | PERF_MEM_S(LVL, NA) | PERF_MEM_S(SNOOP, NA) | \
		     PERF_MEM_S(LOCK, NA) | PERF_MEM_S(TLB, NA) | PERF_MEM_S(LVLNUM, NA))

#define for_each_sibling_event(sibling, leader) \
	for (sibling = (leader)->next_sibling; sibling; sibling = sibling->next_sibling)
#define is_sampling_event(event)	((event)->attr.sample_period != 0)
#define is_software_event(event)	((event)->attr.type == PERF_TYPE_SOFTWARE)
#define has_branch_stack(event)		((event)->attr.sample_type & PERF_SAMPLE_BRANCH_STACK)
#define perf_sample_data_init(data, _addr, _period) \
	(*(data) = (struct perf_sample_data){ .addr = _addr, .period = _period })
#define perf_callchain(event, regs)		((void)(event), regs)
#define perf_sched_cb_inc(pmu)			((pmu)->switch_callbacks++)
#define perf_sched_cb_dec(pmu)			((pmu)->switch_callbacks--)
#define perf_event_account_interrupt(event)	((event)->throttle)
#define perf_sample_event_took(time)		((void)(time))

void perf_event_update_userpage(struct perf_event *event);
int perf_event_overflow(struct perf_event *event, struct perf_sample_data *data,
			struct pt_regs *regs);

#endif
