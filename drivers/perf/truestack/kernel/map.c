// SPDX-License-Identifier: GPL-2.0
/*
 * Changing a sorted array of mappings.
 */
#include <linux/slab.h>

#include "kernel/kernel.h"

/* With more than this, each change would copy too much. The process then gets the stock chains. */
#define MAX_MAPPINGS	8192

/* Return: an empty map, or NULL. */
struct ts_map *ts_map_new(unsigned int room)
{
	struct ts_map *map = NULL;

	if (room <= MAX_MAPPINGS)
		map = kvmalloc(struct_size(map, mappings, room), GFP_KERNEL | __GFP_NOWARN);
	if (map)
		map->nr = 0;
	return map;
}

static void drop_files(const struct ts_mapping *mapping, const struct ts_mapping *end)
{
	for (; mapping < end; mapping++)
		if (mapping->file)
			ts_file_unmap(mapping->file);
}

void ts_map_free(struct ts_map *map)
{
	drop_files(map->mappings, map->mappings + map->nr);
	kvfree_rcu(map, rcu);
}

/* Add a mapping, with a reference of its own. Neighbours that have no file become one. */
static void append(struct ts_map *map, struct ts_mapping mapping)
{
	struct ts_mapping *last = &map->mappings[map->nr - !!map->nr];

	if (mapping.start >= mapping.end)
		return;
	if (map->nr && last->end == mapping.start && last->flags == mapping.flags && !last->file &&
	    !mapping.file) {
		last->end = mapping.end;
		return;
	}
	if (mapping.file) {
		refcount_inc(&mapping.file->refs);
		atomic_inc(&mapping.file->maps);
	}
	map->mappings[map->nr++] = mapping;
}

/**
 * ts_map_set() - change a range of a process's map
 * @process: the process, whose lock is held
 * @mapping: the range, and what is there
 * @present: otherwise the range is ordinary memory
 *
 * Return: false if there is no room, and the map is as it was.
 */
bool ts_map_set(struct ts_process *process, const struct ts_mapping *mapping, bool present)
{
	struct ts_map *old = rcu_dereference_protected(process->map, true);
	const struct ts_mapping *first = old->mappings + ts_map_search(old, mapping->start);
	const struct ts_mapping *end = old->mappings + old->nr, *after = first;
	struct ts_map *map = ts_map_new(old->nr + 2);
	struct ts_mapping piece;

	if (!map)
		return false;
	while (after < end && after->start <= mapping->end)
		after++;
	map->nr = first - old->mappings;
	memcpy(map->mappings, old->mappings, map->nr * sizeof(piece));
	if (first != after) {
		piece = *first;
		piece.end = mapping->start;
		append(map, piece);
	}
	if (present)
		append(map, *mapping);
	if (first != after) {
		piece = after[-1];
		piece.start = max(piece.start, mapping->end);
		append(map, piece);
	}
	memcpy(map->mappings + map->nr, after, (end - after) * sizeof(piece));
	map->nr += end - after;

	rcu_assign_pointer(process->map, map);
	drop_files(first, after);
	kvfree_rcu(old, rcu);
	return true;
}
