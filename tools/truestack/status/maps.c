// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the BPF maps that have too little room. Whole chains are more varied
 * than cut ones, and those that do not fit are dropped.
 */
#include <linux/bpf.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "status/system.h"

/* What bpftrace tells the kernel for the "@" of a name. */
#define PREFIX	"AT_"
#define CROWDED_PERCENT	10

static int bpf(enum bpf_cmd command, union bpf_attr *attr)
{
	return syscall(SYS_bpf, command, attr, sizeof(*attr));
}

/* A key that is deleted meanwhile sends the kernel back to the first, hence the bound. */
static uint32_t count_keys(int fd, const struct bpf_map_info *map)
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
	return nr;
}

static void look_at_hash(int fd, const struct bpf_map_info *map, struct state *state)
{
	/* A map without keys has room for one. */
	if (!starts_with(map->name, PREFIX) || map->max_entries == 1 ||
	    count_keys(fd, map) < map->max_entries)
		return;
	state_add(state, (struct problem){
		"bpftrace_map_full",
		text_of("bpftrace's map @%s is full at %u keys, so it drops each new stack.",
			map->name + strlen(PREFIX), map->max_entries),
		"Run it with BPFTRACE_MAX_MAP_KEYS=100000, or before 0.20 BPFTRACE_MAP_KEYS_MAX."
	});
}

/* A stack can go only in the one bucket that its hash picks. There is a power of two of those. */
static void look_at_stacks(int fd, const struct bpf_map_info *map, struct state *state)
{
	uint64_t buckets = 1;
	double taken;

	while (buckets < map->max_entries)
		buckets *= 2;
	taken = percent(count_keys(fd, map), buckets);
	if (taken < CROWDED_PERCENT)
		return;
	state_add(state, (struct problem){
		"stack_map_crowded",
		text_of("BPF's stack map %u has room for %u stacks: %.0f%% of new ones collide.",
			map->id, map->max_entries, taken),
		"Give the tool a larger map: in BCC, --stack-storage-size 131072." });
}

static void look_at(int fd, struct state *state)
{
	struct bpf_map_info map = {};
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.info.bpf_fd = fd;
	attr.info.info_len = sizeof(map);
	attr.info.info = (uintptr_t)&map;
	if (bpf(BPF_OBJ_GET_INFO_BY_FD, &attr))
		return;
	if (map.type == BPF_MAP_TYPE_STACK_TRACE)
		look_at_stacks(fd, &map, state);
	else if (map.type == BPF_MAP_TYPE_HASH || map.type == BPF_MAP_TYPE_PERCPU_HASH)
		look_at_hash(fd, &map, state);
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
