/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tracepoint that tells how each walk has ended.
 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM truestack

#if !defined(_TRUESTACK_WALK_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRUESTACK_WALK_TRACE_H

#include <linux/tracepoint.h>

#include "kernel/kernel.h"

int ts_trace_start(void);
void ts_trace_begin(void);
void ts_trace_end(const struct ts_walk *walk, enum ts_end end, unsigned int frames);
u64 ts_current_cgroup_id(void);

/* Documentation/admin-guide/perf/truestack.rst describes the fields. */
TRACE_EVENT_FN(truestack_walk,
	       TP_PROTO(const char *end, bool user, bool guessed, unsigned int frames, u64 ns),
	       TP_ARGS(end, user, guessed, frames, ns),
	       TP_STRUCT__entry(__field(u64, cgroup)
				__field(u64, ns)
				__field(pid_t, tgid)
				__field(unsigned int, frames)
				__field(bool, user)
				__field(bool, guessed)
				__array(char, end, 18)
				__array(char, comm, TASK_COMM_LEN)),
	       TP_fast_assign(__entry->cgroup = ts_current_cgroup_id();
			      __entry->ns = ns;
			      __entry->tgid = current->tgid;
			      __entry->frames = frames;
			      __entry->user = user;
			      __entry->guessed = guessed;
			      strscpy_pad(__entry->end, end, sizeof(__entry->end));
			      strscpy_pad(__entry->comm, current->comm, TASK_COMM_LEN);),
	       TP_printk("end=%s user=%d guessed=%d frames=%u ns=%llu cgroup=%llu tgid=%d comm=%s",
			 __entry->end, __entry->user, __entry->guessed, __entry->frames,
			 __entry->ns, __entry->cgroup, __entry->tgid, __entry->comm),
	       ts_trace_start, NULL
);

#endif /* _TRUESTACK_WALK_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH kernel
#define TRACE_INCLUDE_FILE walk_trace
#include <trace/define_trace.h>
