// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the maps of a running bpftrace that are full. Whole chains are far
 * more various than cut ones, and bpftrace drops the keys that do not fit.
 */
#include <linux/bpf.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "status/system.h"

/* What bpftrace tells the kernel for the "@" of a name. */
#define PREFIX	"AT_"

static int bpf(enum bpf_cmd command, union bpf_attr *attr)
{
	return syscall(SYS_bpf, command, attr, sizeof(*attr));
}

/* A key that is deleted meanwhile sends the kernel back to the first, hence the bound. */
static bool is_map_full(int fd, const struct bpf_map_info *map)
{
	void *key = must(malloc(map->key_size));
	union bpf_attr attr;
	uint32_t nr = 0;

	memset(&attr, 0, sizeof(attr));
	attr.map_fd = fd;
	attr.next_key = (uintptr_t)key;
	for (; nr < map->max_entries && !bpf(BPF_MAP_GET_NEXT_KEY, &attr); nr++)
		attr.key = (uintptr_t)key;
	free(key);
	return nr == map->max_entries;
}

static void look_at(int fd, struct state *state)
{
	struct bpf_map_info map = {};
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.info.bpf_fd = fd;
	attr.info.info_len = sizeof(map);
	attr.info.info = (uintptr_t)&map;
	/* A map without keys has room for one. */
	if (bpf(BPF_OBJ_GET_INFO_BY_FD, &attr) || strncmp(map.name, PREFIX, strlen(PREFIX)) ||
	    (map.type != BPF_MAP_TYPE_HASH && map.type != BPF_MAP_TYPE_PERCPU_HASH) ||
	    map.max_entries == 1 || !is_map_full(fd, &map))
		return;
	state_add(state, (struct problem){
		"bpftrace_map_full",
		text_of("bpftrace's map @%s is full at %u keys, so it drops each new stack.",
			map.name + strlen(PREFIX), map.max_entries),
		"Run it with BPFTRACE_MAX_MAP_KEYS=100000, or before 0.20 BPFTRACE_MAP_KEYS_MAX." });
}

/* Only root finds any. */
void find_full_maps(struct state *state)
{
	union bpf_attr next, open;

	memset(&next, 0, sizeof(next));
	for (; !bpf(BPF_MAP_GET_NEXT_ID, &next); next.start_id = next.next_id) {
		int fd;

		memset(&open, 0, sizeof(open));
		open.map_id = next.next_id;
		open.open_flags = BPF_F_RDONLY;
		fd = bpf(BPF_MAP_GET_FD_BY_ID, &open);
		if (fd >= 0) {
			look_at(fd, state);
			close(fd);
		}
	}
}
