// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the code that ran. A path in a recording may be a container's, and its file
 * may have been replaced since. perf keeps a copy of each file under its build id.
 */
#include <limits.h>
#include <unistd.h>

#include "explain/recording.h"

/* Return: the first build id that the recording has for @file, and in @nr how many. */
static const struct build_id *ids_of(const struct recording *recording, const char *file, size_t *nr)
{
	const struct build_id *first = recording->build_ids, *end = first + recording->nr_build_ids;

	for (size_t left = recording->nr_build_ids; left; left /= 2)
		if (strcmp(first[left / 2].path, file) < 0)
			first += left-- / 2 + 1;
	for (*nr = 0; first + *nr < end && !strcmp(first[*nr].path, file);)
		++*nr;
	return first;
}

/* Whether the recording allows that @file had the build @id. Older ones pad an id with zeros. */
bool is_recorded_build(const struct recording *recording, const char *file, const uint8_t *id, ssize_t size)
{
	size_t nr;
	const struct build_id *ids = ids_of(recording, file, &nr);
	const char *hex = "";

	for (ssize_t i = 0; i < size && i < BUILD_ID_BYTES; i++)
		hex = text_of("%s%02x", hex, id[i]);
	for (size_t i = 0; *hex && i < nr; i++)
		if (starts_with(ids[i].hex, hex))
			return true;
	return !nr;
}

static const char *cache_directory(void)
{
	static const char *directory;
	char *setting;
	int status;

	if (directory)
		return directory;
	setting = output_of((const char *[]){ "perf", "config", "buildid.dir", NULL }, true, &status);
	if (setting && starts_with(setting, "buildid.dir=")) {
		setting[strcspn(setting, "\n")] = '\0';
		directory = strchr(setting, '=') + 1;
	} else {
		directory = text_of("%s/.debug", getenv("HOME") ?: ".");
	}
	return directory;
}

static bool is_link_to(const char *link, const char *file)
{
	char target[PATH_MAX] = {};

	return readlink(link, target, sizeof(target) - 1) > 0 && !strcmp(target, file);
}

/* Return: the files to try for an ending, best first, up to one with no path. */
struct candidate *find_candidates(const struct recording *recording, const struct ending *ending)
{
	const char *file = ending->last.file, *program = text_of("/proc/%d/exe", ending->pid);
	struct candidate *found = NULL;
	size_t nr = 0, nr_ids;
	const struct build_id *ids = ids_of(recording, file, &nr_ids);

	for (size_t i = 0; i < nr_ids; i++)
		*APPEND(found, nr) = (struct candidate){
			text_of("%s/.build-id/%.2s/%s/elf", cache_directory(), ids[i].hex, ids[i].hex + 2),
			nr_ids == 1 };
	if (is_link_to(program, file))
		APPEND(found, nr)->path = program;
	APPEND(found, nr)->path = text_of("/proc/%d/root%s", ending->pid, file);
	APPEND(found, nr)->path = file;
	APPEND(found, nr)->path = NULL;
	return found;
}
