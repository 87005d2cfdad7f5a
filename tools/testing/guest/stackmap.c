// SPDX-License-Identifier: GPL-2.0
/*
 * usage: stackmap SAMPLES COMMAND
 *
 * Put the user stacks of so many samples of CPU 0 into BPF stack maps of the sizes that tools
 * have by default. Print each size and the samples that it has refused for a collision, and then
 * run a shell command while the maps still exist.
 */
#include <errno.h>
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include "bpf.h"

/* Those of BCC's offcputime, BCC's profile, and bpftrace */
static const uint32_t sizes[] = { 1024, 16384, 131072 };

#define NR_SIZES	(sizeof(sizes) / sizeof(*sizes))
#define DEPTH		127

static struct counts {
	uint32_t samples;
	uint32_t refused[NR_SIZES];
} counts;

/* Register 6 has the context, and register 7 the counts. */
#define ADD_ONE(offset)								\
	{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_1, .imm = 1 },			\
	{ BPF_STX | BPF_W | BPF_XADD, BPF_REG_7, BPF_REG_1, offset }
#define STORE_IN(i)								\
	{ BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_1, BPF_REG_6 },			\
	{ BPF_LD | BPF_DW | BPF_IMM, BPF_REG_2, BPF_PSEUDO_MAP_FD,		\
	  .imm = bpf_map(BPF_MAP_TYPE_STACK_TRACE, DEPTH * 8, sizes[i]) }, {},	\
	{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_3, .imm = BPF_F_USER_STACK },	\
	{ BPF_JMP | BPF_CALL, .imm = BPF_FUNC_get_stackid },			\
	{ BPF_JMP | BPF_JNE | BPF_K, BPF_REG_0, .off = 2, .imm = -EEXIST },	\
	ADD_ONE(sizeof(uint32_t) * (1 + (i)))

static int load_program(int map, int samples)
{
	const struct bpf_insn program[] = {
		{ BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_6, BPF_REG_1 },
		{ BPF_LD | BPF_DW | BPF_IMM, BPF_REG_7, BPF_PSEUDO_MAP_VALUE, .imm = map }, {},
		{ BPF_LDX | BPF_W | BPF_MEM, BPF_REG_0, BPF_REG_7 },
		{ BPF_JMP | BPF_JLT | BPF_K, BPF_REG_0, .off = 1, .imm = samples },
		{ BPF_JMP | BPF_EXIT },
		STORE_IN(0), STORE_IN(1), STORE_IN(2), ADD_ONE(0),
		{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0 },
		{ BPF_JMP | BPF_EXIT },
	};

	return bpf_program(program, sizeof(program));
}

int main(int argc, char **argv)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr), .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = 1000000, .exclude_kernel = 1,
	};
	int event = syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0);
	int map = bpf_map(BPF_MAP_TYPE_ARRAY, sizeof(counts), 1);

	if (argc != 3)
		errx(2, "usage: stackmap SAMPLES COMMAND");
	if (event < 0 || ioctl(event, PERF_EVENT_IOC_SET_BPF, load_program(map, atoi(argv[1]))))
		err(1, "the event");
	do {
		usleep(200000);
		bpf_first_value(map, &counts);
	} while (counts.samples < atoi(argv[1]));
	ioctl(event, PERF_EVENT_IOC_DISABLE, 0);
	for (size_t i = 0; i < NR_SIZES; i++)
		printf("%u %u\n", sizes[i], counts.refused[i]);
	fflush(stdout);
	return !!system(argv[2]);
}
