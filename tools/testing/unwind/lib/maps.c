// SPDX-License-Identifier: GPL-2.0
/*
 * The regions of a live process on the host.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "maps.h"
#include "tables.h"

bool maps_with_cfi = true;
enum ts_effort maps_effort = TS_THOROUGH;

/* Keep the readable ones of the mappings that @path lists. */
void maps_read(struct maps *maps, const char *path)
{
	FILE *file = fopen(path, "r");
	char line[PATH_MAX], mode[5];

	if (!file)
		err(2, "%s", path);
	for (maps->nr = 0; maps->nr < MAX_MAPS && fgets(line, sizeof(line), file);) {
		struct map *map = &maps->maps[maps->nr];

		if (sscanf(line, "%lx-%lx %4s %lx", &map->start, &map->end, mode,
			   &map->offset) != 4 || mode[0] != 'r')
			continue;
		line[strcspn(line, "\n")] = 0;
		free(map->path);
		map->path = strchr(line, '/') ? strdup(strchr(line, '/')) : NULL;
		map->writable = mode[1] == 'w';
		map->executable = mode[2] == 'x';
		map->shared = mode[3] == 's';
		maps->nr++;
	}
	fclose(file);
}

static int compare(const void *key, const void *element)
{
	unsigned long addr = *(const unsigned long *)key;
	const struct map *map = element;

	return (addr >= map->end) - (addr < map->start);
}

const struct map *maps_find(const struct maps *maps, unsigned long addr)
{
	return bsearch(&addr, maps->maps, maps->nr, sizeof(*maps->maps), compare);
}

/* Nothing here rewrites a file that it runs, so all that is mapped read-only has its table. */
void map_region(const struct map *map, bool code, const struct ts_walk *walk,
		struct ts_region *region)
{
	region->start = map->start;
	region->size = map->end - map->start;
	region->flags = TS_REGION_MEMORY;
	if (!code)
		return;
	region->flags |= TS_REGION_CODE;
	if (!map->path || map->writable || map->shared) {
		region->flags |= TS_REGION_GENERATED;
		return;
	}
	region->table = table_of_file(map->path, walk->abi, maps_with_cfi, maps_effort);
	region->bias = map->offset - map->start;
	if (region->table)
		region->size = min(region->size, region->table->size - map->offset);
}
