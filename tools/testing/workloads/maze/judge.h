/* SPDX-License-Identifier: GPL-2.0 */
/* Compare a thread's user chains with the return addresses that it is known to have. */
#ifndef _MAZE_JUDGE_H
#define _MAZE_JUDGE_H

#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unwind.h>

#include "../../selftests/truestack/lib/ring.h"

#define MAX_CALLERS	64
#define RING_BYTES	(256 * 1024)
/* Holds 8 digits. Whoever turns our chains off or on counts there: it is odd while they are off. */
#define SWITCH_FILE	"/tmp/switches"

/* A cut chain is right as far as it goes. A gapped one has only true frames, but skips some. */
enum verdict { EXACT, CUT, GAPPED, WRONG, NR_VERDICTS };

/**
 * struct truth - the outer part of a chain
 * @callers: as perf has them, each a byte before its return address, and the innermost first
 * @nr: how many
 * @code: the code under test. No frame there is true unless it is in @callers.
 * @code_bytes: its size
 */
struct truth {
	unsigned long callers[MAX_CALLERS];
	unsigned int nr;
	unsigned long code, code_bytes;
};

struct record {
	struct perf_event_header header;
	uint64_t address, nr, entries[];
};

/* The events of one thread, which share a buffer */
struct watch {
	int fd;
	struct ring ring;
};

/* Add an event on this thread. Return false and set errno if there is no such event. */
static inline bool watch_add(struct watch *watch, struct perf_event_attr attr, unsigned long period)
{
	int fd;

	attr.size = sizeof(attr);
	attr.sample_period = period;
	attr.sample_type = PERF_SAMPLE_ADDR | PERF_SAMPLE_CALLCHAIN;
	attr.exclude_callchain_kernel = 1;
	fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		return false;
	if (!watch->ring.page)
		watch->fd = fd;
	if (watch->ring.page ? ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, watch->fd) :
			       !ring_map(&watch->ring, fd, RING_BYTES))
		err(2, "the buffer for samples");
	return true;
}

static inline void watch_discard(struct watch *watch)
{
	watch->ring.next = ring_head(&watch->ring);
	ring_release(&watch->ring);
}

/* Return the next sample before the position @end, or NULL. */
static inline const struct record *watch_next(struct watch *watch, uint64_t end)
{
	while (watch->ring.next < end) {
		const struct record *record = ring_next(&watch->ring);

		if (record->header.type == PERF_RECORD_SAMPLE)
			return record;
	}
	return NULL;
}

static inline _Unwind_Reason_Code add_caller(struct _Unwind_Context *context, void *data)
{
	struct truth *truth = data;

	if (!_Unwind_GetIP(context) || truth->nr == MAX_CALLERS)
		return _URC_END_OF_STACK;
	truth->callers[truth->nr++] = _Unwind_GetIP(context) - 1;
	return _URC_NO_REASON;
}

/* Append the callers of the function that this is part of, as libgcc finds them by DWARF. */
static inline __attribute__((always_inline)) void truth_add_callers(struct truth *truth)
{
	unsigned int own = truth->nr;

	_Unwind_Backtrace(add_caller, truth);
	if (truth->nr < own + 2)
		errx(2, "DWARF finds no caller");
	truth->nr--;
	memmove(&truth->callers[own], &truth->callers[own + 1], (truth->nr - own) * sizeof(long));
}

static inline unsigned int find_caller(const struct truth *truth, unsigned int from, uint64_t entry)
{
	while (from < truth->nr && truth->callers[from] != entry)
		from++;
	return from;
}

/* After the pc, up to @inner frames of other code may come before those of @truth. */
static inline enum verdict judge(const struct record *record, const struct truth *truth,
				 unsigned int inner)
{
	bool seen_pc = false, gapped = false;
	unsigned int next = 0;

	for (const uint64_t *entry = record->entries; entry < record->entries + record->nr; entry++) {
		unsigned int found = find_caller(truth, next, *entry);

		if (*entry >= PERF_CONTEXT_MAX)
			continue;
		if (!seen_pc) {
			seen_pc = true;
		} else if (found < truth->nr) {
			gapped |= found > next;
			next = found + 1;
#ifdef __mips__
		/* The C library has no DWARF, so the truth ends early. */
		} else if (next == truth->nr) {
			break;
#endif
		} else if (next || !inner-- || *entry - truth->code < truth->code_bytes) {
			return WRONG;
		}
	}
	return gapped ? GAPPED : next == truth->nr ? EXACT : CUT;
}

static inline void print_chain(const struct record *record, const struct truth *truth)
{
	printf("# with the code at %lx, a chain was:", truth->code);
	for (unsigned int i = 0; i < record->nr; i++)
		if (record->entries[i] < PERF_CONTEXT_MAX)
			printf(" %llx", (unsigned long long)record->entries[i]);
	printf("\n# and the true callers:");
	for (unsigned int i = 0; i < truth->nr; i++)
		printf(" %lx", truth->callers[i]);
	printf("\n");
	fflush(stdout);
}

static inline void print_verdicts(const unsigned long *verdicts)
{
	printf("%lu exact, %lu cut, %lu gapped, %lu wrong", verdicts[EXACT], verdicts[CUT],
	       verdicts[GAPPED], verdicts[WRONG]);
}

/* Return 0 while our chains are off, and otherwise a value that differs once they have been. */
static inline uint64_t chains_are_on(void)
{
	static const volatile uint64_t *count;
	union { uint64_t all; char digits[8]; } seen;

	if (!count) {
		count = mmap(NULL, sizeof(*count), PROT_READ, MAP_SHARED,
			     open(SWITCH_FILE, O_RDONLY | O_CLOEXEC), 0);
		if (count == MAP_FAILED)
			err(2, SWITCH_FILE);
	}
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	seen.all = *count;
	return seen.digits[7] % 2 ? 0 : seen.all;
}

#endif /* _MAZE_JUDGE_H */
