// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "frame.h"
#include "mappings.h"

#define MAX_MAPPINGS 64

static struct mapping mappings[MAX_MAPPINGS];
static unsigned int nr_mappings;

static bool parse_mapping(const char *line, struct mapping *mapping)
{
	char access[5];
	const char *name;
	int name_at;

	if (sscanf(line, "%lx-%lx %4s %lx %*s %*s %n", &mapping->start, &mapping->end, access,
		   &mapping->offset, &name_at) != 4 || access[2] != 'x')
		return false;

	name = line + name_at;
	name = *name == '[' ? name + 1 : basename(name);
	snprintf(mapping->name, sizeof(mapping->name), "<%.*s>", (int)strcspn(name, "]\n"), name);
	return true;
}

void mappings_read(void)
{
	FILE *file = fopen("/proc/self/maps", "r");
	char line[PATH_MAX + 128];

	if (!file)
		err(1, "/proc/self/maps");
	nr_mappings = 0;
	while (nr_mappings < MAX_MAPPINGS && fgets(line, sizeof(line), file))
		nr_mappings += parse_mapping(line, &mappings[nr_mappings]);
	fclose(file);
}

const struct mapping *mapping_at(uint64_t address)
{
	REPEAT(i, nr_mappings)
		if (address >= mappings[i].start && address < mappings[i].end)
			return &mappings[i];
	return NULL;
}

uint64_t page_state(const void *address)
{
	int fd = open("/proc/self/pagemap", O_RDONLY);
	uint64_t entry;

	if (pread(fd, &entry, sizeof(entry),
		  (unsigned long)address / getpagesize() * sizeof(entry)) != sizeof(entry))
		err(1, "/proc/self/pagemap");
	close(fd);
	return entry;
}
