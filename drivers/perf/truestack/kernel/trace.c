// SPDX-License-Identifier: GPL-2.0
/*
 * Telling the tracepoint of each walk. Samples come here only while it has a listener.
 */
#include <linux/cgroup.h>
#include <linux/sched/clock.h>

#define CREATE_TRACE_POINTS
#include "kernel/walk_trace.h"

#define END_NAME(NAME, name) \
	[TS_END_##NAME] = #name,

static const char *const end_names[TS_NR_ENDS] = { TS_ENDS(END_NAME) };

/* When each context's walk began, or 0 if nobody listened then. */
static DEFINE_PER_CPU(u64, began[PERF_NR_CONTEXTS]);

/* The first listener has come. The last one may have left in the middle of a walk. */
int ts_trace_start(void)
{
	unsigned int cpu, level;

	for_each_possible_cpu(cpu)
		for (level = 0; level < PERF_NR_CONTEXTS; level++)
			WRITE_ONCE(per_cpu(began[level], cpu), 0);
	return 0;
}

/* Return: the inode number of the current task's directory in cgroup v2, or 0. */
u64 ts_current_cgroup_id(void)
{
	u64 id = 0;

#ifdef CONFIG_CGROUPS
	rcu_read_lock();
	id = cgroup_id(task_dfl_cgroup(current));
	rcu_read_unlock();
#endif
	return id;
}

void ts_trace_begin(void)
{
	this_cpu_write(began[interrupt_context_level()], local_clock());
}

void ts_trace_end(const struct ts_walk *walk, enum ts_end end, unsigned int frames)
{
	u64 *slot = this_cpu_ptr(&began[interrupt_context_level()]), start = READ_ONCE(*slot);

	WRITE_ONCE(*slot, 0);
	if (start)
		trace_truestack_walk(end_names[end], !walk->memory->trusted, walk->guessed, frames,
				     local_clock() - start);
}
