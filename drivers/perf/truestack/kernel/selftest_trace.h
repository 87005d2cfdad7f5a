/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tracepoint at the end of selftest.c's paths.
 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM truestack

#if !defined(_TRUESTACK_SELFTEST_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRUESTACK_SELFTEST_TRACE_H

#include <linux/tracepoint.h>

TRACE_EVENT(truestack_selftest,
	    TP_PROTO(unsigned int level),
	    TP_ARGS(level),
	    TP_STRUCT__entry(__field(unsigned int, level)),
	    TP_fast_assign(__entry->level = level;),
	    TP_printk("level=%u", __entry->level)
);

#endif /* _TRUESTACK_SELFTEST_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH kernel
#define TRACE_INCLUDE_FILE selftest_trace
#include <trace/define_trace.h>
