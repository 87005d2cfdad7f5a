/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What is true of the kernel's chains, and is not in the headers of most systems.
 */
#ifndef _CHAINS_H
#define _CHAINS_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* On powerpc, two markers can take the place of a full chain's last frames. */
static inline bool is_full(uint64_t frames, unsigned int max_stack)
{
	return frames + 2 >= max_stack;
}

/*
 * A sample whose chain is deferred ends with this marker and a cookie. A later
 * record has the cookie, a length, and the user's entries.
 */
#define CONTEXT_USER_DEFERRED		((uint64_t)-640)
#define RECORD_CALLCHAIN_DEFERRED	22
/* The kernel keeps one in a page, so it has at least this much room. */
#define DEFERRED_MAX_STACK		500

/* Set defer_callchain and defer_output, in the word of flags that follows read_format. */
static inline void defer_chains(struct perf_event_attr *attr)
{
	unsigned char *flags = (unsigned char *)attr + offsetof(struct perf_event_attr, read_format) +
			       sizeof(attr->read_format);

	flags[38 / 8] |= 3 << 38 % 8;
}

#endif /* _CHAINS_H */
