/* SPDX-License-Identifier: GPL-2.0 */
/* The few uses of bpf() that the guests' programs make. Each ends the program if it fails. */
#ifndef _GUEST_BPF_H
#define _GUEST_BPF_H

#include <err.h>
#include <linux/bpf.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

static int bpf(enum bpf_cmd command, union bpf_attr *attr)
{
	int result = syscall(SYS_bpf, command, attr, sizeof(*attr));

	if (result < 0)
		err(1, "BPF command %d", command);
	return result;
}

static int bpf_map(enum bpf_map_type type, uint32_t value_size, uint32_t entries)
{
	static union bpf_attr create = { .key_size = sizeof(uint32_t) };

	create.map_type = type;
	create.value_size = value_size;
	create.max_entries = entries;
	return bpf(BPF_MAP_CREATE, &create);
}

static void bpf_first_value(int map, void *value)
{
	static union bpf_attr look_up;
	const uint32_t key = 0;

	look_up.map_fd = map;
	look_up.key = (unsigned long)&key;
	look_up.value = (unsigned long)value;
	bpf(BPF_MAP_LOOKUP_ELEM, &look_up);
}

/* Load a program for perf events. */
static int bpf_program(const struct bpf_insn *program, size_t bytes)
{
	static union bpf_attr load = { .prog_type = BPF_PROG_TYPE_PERF_EVENT };

	load.insns = (unsigned long)program;
	load.insn_cnt = bytes / sizeof(*program);
	load.license = (unsigned long)"GPL";
	return bpf(BPF_PROG_LOAD, &load);
}

#endif /* _GUEST_BPF_H */
