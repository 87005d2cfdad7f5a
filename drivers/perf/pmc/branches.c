// SPDX-License-Identifier: GPL-2.0
/*
 * Branch stacks, from any recorder.
 *
 * The hardware's filter only saves room. What a sample shows is decided here,
 * so the filters mean the same on every CPU.
 */
#include <linux/percpu.h>
#include <linux/uaccess.h>

#include "internal.h"

#define LEVELS	(PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_KERNEL)

/* These ask for no more than a sample has anyway. No recorder sees a hypervisor apart. */
#define HARMLESS (PERF_SAMPLE_BRANCH_HV | PERF_SAMPLE_BRANCH_NO_FLAGS |		\
		  PERF_SAMPLE_BRANCH_NO_CYCLES | PERF_SAMPLE_BRANCH_TYPE_SAVE |	\
		  PERF_SAMPLE_BRANCH_HW_INDEX | PERF_SAMPLE_BRANCH_PRIV_SAVE)

static const struct {
	u64 filter;
	u32 types;
} filters[] = {
	{ PERF_SAMPLE_BRANCH_ANY, U32_MAX },
	{ PERF_SAMPLE_BRANCH_ANY_CALL, PMC_BRANCH(CALL) | PMC_BRANCH(IND_CALL) |
	  PMC_BRANCH(COND_CALL) | PMC_BRANCH(SYSCALL) | PMC_BRANCH(IRQ) },
	{ PERF_SAMPLE_BRANCH_ANY_RETURN, PMC_BRANCH(RET) | PMC_BRANCH(COND_RET) |
	  PMC_BRANCH(SYSRET) | PMC_BRANCH(ERET) },
	{ PERF_SAMPLE_BRANCH_CALL, PMC_BRANCH(CALL) },
	{ PERF_SAMPLE_BRANCH_IND_CALL, PMC_BRANCH(IND_CALL) },
	{ PERF_SAMPLE_BRANCH_IND_JUMP, PMC_BRANCH(IND) },
	{ PERF_SAMPLE_BRANCH_COND, PMC_BRANCH(COND) },
};

/* The branches of the sample that is being taken */
struct stack {
	u64 nr, hw_idx;
	struct perf_branch_entry entries[PMC_MAX_BRANCHES];
};

static_assert(offsetof(struct stack, entries) == offsetof(struct perf_branch_stack, entries));

static DEFINE_PER_CPU(struct stack, sample_stack);

/* The types that an event wants, or none if it wants something that we cannot tell. */
static u32 types_of(const struct perf_event *event)
{
	u64 rest = event->attr.branch_sample_type & ~(LEVELS | HARMLESS);
	u32 types = 0;

	for (int i = 0; i < ARRAY_SIZE(filters); i++) {
		if (rest & filters[i].filter)
			types |= filters[i].types;
		rest &= ~filters[i].filter;
	}
	return rest ? 0 : types;
}

/* Events run together only if they need the same of the recorder. */
int pmc_branches_encode(const struct pmc_pmu *pmu, struct perf_event *event)
{
	struct pmc_request *request = pmc_request_of(event);
	u64 levels = event->attr.branch_sample_type & LEVELS, setting;
	u32 types = types_of(event);

	if (!types || !levels || !pmu->recorder->encode(types, levels, &setting))
		return -EOPNOTSUPP;

	for (unsigned int i = 0; i < request->nr_options; i++)
		pmc_share(&request->option[i], PMC_BRANCH_FILTER, U64_MAX, setting);
	event->attach_state |= PERF_ATTACH_SCHED_CB;
	return 0;
}

/* The event has its counter. What the recorder holds is from before, and perhaps another's. */
void pmc_branches_add(struct pmc_cpu *cpu, struct perf_event *event)
{
	cpu->branch_setting = cpu->option[event->hw.idx]->shared[PMC_BRANCH_FILTER].value;
	cpu->branching |= BIT(event->hw.idx);
	cpu->pmu->recorder->clear();
	perf_sched_cb_inc(event->pmu);
}

void pmc_branches_del(struct pmc_cpu *cpu, struct perf_event *event)
{
	cpu->branching &= ~BIT(event->hw.idx);
	perf_sched_cb_dec(event->pmu);
}

/* A CPU's events stay through a switch of tasks, and so do those that both have inherited. */
void pmc_branches_switch(void)
{
	struct pmc_cpu *cpu = this_cpu_read(pmc_own_counters);

	if (cpu && cpu->branching)
		cpu->pmu->recorder->clear();
}

static bool is_kernel_address(u64 address)
{
	return address >= TASK_SIZE_MAX;
}

/* A branch has the privilege of its target. Its source must not give the kernel away either. */
static bool is_wanted(const struct perf_branch_entry *entry, u32 types, u64 levels)
{
	u64 level = is_kernel_address(entry->to) ? PERF_SAMPLE_BRANCH_KERNEL :
						   PERF_SAMPLE_BRANCH_USER;

	return types & BIT(entry->type) && levels & level &&
	       (levels & PERF_SAMPLE_BRANCH_KERNEL || !is_kernel_address(entry->from));
}

void pmc_branches_sample(struct pmc_cpu *cpu, struct perf_event *event,
			 struct perf_sample_data *data)
{
	struct stack *stack = this_cpu_ptr(&sample_stack);
	u32 types = types_of(event);
	unsigned int nr;

	*stack = (struct stack){ .hw_idx = U64_MAX };
	nr = cpu->pmu->recorder->read(stack->entries);
	for (struct perf_branch_entry *entry = stack->entries; nr; nr--, entry++) {
		entry->priv = is_kernel_address(entry->to) ? PERF_BR_PRIV_KERNEL :
			PERF_BR_PRIV_USER;
		if (is_wanted(entry, types, event->attr.branch_sample_type))
			stack->entries[stack->nr++] = *entry;
	}
	pmc_save_branches(data, event, (struct perf_branch_stack *)stack);
}
