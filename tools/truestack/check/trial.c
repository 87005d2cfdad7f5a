// SPDX-License-Identifier: GPL-2.0
/*
 * Sampling one workload, and judging each chain.
 */
#include <sys/syscall.h>

#include "check/check.h"
#include "chains.h"

/* What a user without privileges may lock. */
#define RING_BYTES	(512 * 1024)

/* @chain from entry @at on must be what called workload_drive(), whose own entry that is. */
static enum verdict judge_outer(const struct trial *trial, const struct chain *chain, unsigned int at)
{
	unsigned int nr = chain->nr - at;

	if (nr > trial->outer.nr || memcmp(&chain->entries[at + 1], &trial->outer.entries[1],
					   (nr - 1) * sizeof(*chain->entries)))
		return WRONG;
	return nr == trial->outer.nr ? EXACT : SHORT;
}

/* Frames of the C library may stand only where the workload has called it. */
static enum verdict judge(const struct trial *trial, const struct chain *chain)
{
	const struct function *callee = NULL, *function;
	bool foreign = false;

	for (unsigned int i = 0; i < chain->nr; i++) {
		function = workload_function(chain->entries[i]);
		if (!function) {
			foreign = true;
			if (callee && !(callee->flags & CALLED_BACK))
				return WRONG;
			continue;
		}
		if (callee ? function->code != callee->caller || (callee->flags & CALLED_BACK && !foreign) :
			     foreign && !(function->flags & CALLS_OUT))
			return WRONG;
		if (!function->caller)
			return judge_outer(trial, chain, i);
		callee = function;
		foreign = false;
	}
	return SHORT;
}

/* @words are a length and its entries. */
static void take_chain(struct trial *trial, const uint64_t *words)
{
	struct chain chain = {};
	enum verdict verdict;

	for (uint64_t i = 1; i <= words[0] && chain.nr < MAX_FRAMES; i++) {
		if (words[i] == CONTEXT_USER_DEFERRED)
			return;
		if (words[i] < PERF_CONTEXT_MAX)
			chain.entries[chain.nr++] = words[i];
	}
	verdict = judge(trial, &chain);
	if (verdict == SHORT && is_full(chain.nr, trial->max_stack))
		verdict = EXACT;
	if (verdict != EXACT && !trial->verdicts[WRONG])
		trial->example = chain;
	trial->verdicts[verdict]++;
}

/* A counter's interrupt can come late, in the kernel, whose entry code has no true registers yet. */
static void take_chains(struct trial *trial)
{
	const struct perf_event_header *header;

	for (uint64_t at = trial->first; at < trial->end; at += header->size) {
		header = ring_record(&trial->ring, at);
		if ((header->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER)
			continue;
		if (header->type == PERF_RECORD_SAMPLE)
			take_chain(trial, (const uint64_t *)(header + 1));
		else if (header->type == RECORD_CALLCHAIN_DEFERRED)
			take_chain(trial, (const uint64_t *)(header + 1) + 1);
	}
}

/* Sample this thread while it runs the workload. */
void trial_sample(struct trial *trial)
{
	int fd = syscall(SYS_perf_event_open, &trial->attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0) {
		trial->error = errno;
		return;
	}
	if (!ring_map(&trial->ring, fd, RING_BYTES))
		err(EXIT_TROUBLE, "cannot lock a buffer for samples (see kernel.perf_event_mlock_kb)");
	workload_drive(trial);
	if (trial->attr.sample_type & PERF_SAMPLE_CALLCHAIN)
		take_chains(trial);
	ring_unmap(&trial->ring);
	close(fd);
}
