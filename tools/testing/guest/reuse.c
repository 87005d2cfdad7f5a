// SPDX-License-Identifier: GPL-2.0
/*
 * Sample this program with chains, through a BPF program that asks for the user
 * stack and lets each sample pass. Print the last sample's chain, then BPF's.
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "../selftests/truestack/lib/ring.h"
#include "bpf.h"

#define DEPTH		32
#define SAMPLED_BYTES	4096

static int load_program(int map)
{
	const struct bpf_insn program[] = {
		{ BPF_LD | BPF_DW | BPF_IMM, BPF_REG_2, BPF_PSEUDO_MAP_VALUE, .imm = map }, {},
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_3, .imm = DEPTH * sizeof(uint64_t) },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_4, .imm = BPF_F_USER_STACK },
		{ BPF_JMP | BPF_CALL, .imm = BPF_FUNC_get_stack },
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0, .imm = 1 },
		{ BPF_JMP | BPF_EXIT },
	};

	return bpf_program(program, sizeof(program));
}

static void print_chain(const uint64_t *entries, uint64_t nr)
{
	for (uint64_t i = 0; i < nr && entries[i]; i++)
		printf(entries[i] == PERF_CONTEXT_USER ? "user " : "%" PRIx64 " ", entries[i]);
	putchar('\n');
}

static void print_last_sample(struct ring *ring)
{
	const struct perf_event_header *header;
	const uint64_t *chain = NULL;

	while ((header = ring_next(ring))) {
		if (header->type != PERF_RECORD_SAMPLE)
			continue;
		chain = (const uint64_t *)(header + 1);
		if (header->size != sizeof(*header) + (1 + chain[0]) * sizeof(*chain))
			errx(1, "a sample of %u bytes has %" PRIu64 " entries", header->size, chain[0]);
	}
	if (chain)
		print_chain(chain + 1, chain[0]);
}

int main(void)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr), .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = 1000000, .sample_type = PERF_SAMPLE_CALLCHAIN,
		.disabled = 1, .exclude_kernel = 1,
	};
	static uint64_t stack[DEPTH];
	int map = bpf_map(BPF_MAP_TYPE_ARRAY, sizeof(stack), 1);
	int event = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	struct ring ring;

	if (event < 0 || !ring_map(&ring, event, 16 * getpagesize()) ||
	    ioctl(event, PERF_EVENT_IOC_SET_BPF, load_program(map)) ||
	    ioctl(event, PERF_EVENT_IOC_ENABLE, 0))
		err(1, "the event");
	while (ring_head(&ring) < SAMPLED_BYTES)
		;
	ioctl(event, PERF_EVENT_IOC_DISABLE, 0);

	print_last_sample(&ring);
	bpf_first_value(map, stack);
	print_chain(stack, DEPTH);
	return 0;
}
