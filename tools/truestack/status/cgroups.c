// SPDX-License-Identifier: GPL-2.0
/*
 * The hierarchy of cgroup v2, and what is amiss with the cgroups that truestack's settings name.
 */
#include <ftw.h>
#include <search.h>

#include "status/system.h"

#define PARAMETERS	"/sys/module/truestack/parameters/"

struct cgroup {
	uint64_t id;
	const char *path;
};

static void *cgroups;

/* Return: where the hierarchy is mounted, or NULL. With cgroup v1 it lies further down. */
static const char *hierarchy(void)
{
	return system_has("sys/fs/cgroup/cgroup.controllers") ? "sys/fs/cgroup" :
	       system_has("sys/fs/cgroup/unified/cgroup.controllers") ? "sys/fs/cgroup/unified" :
	       NULL;
}

static int by_id(const void *a, const void *b)
{
	return order(((const struct cgroup *)a)->id, ((const struct cgroup *)b)->id);
}

static int note_cgroup(const char *path, const struct stat *stat, int type, struct FTW *walk)
{
	if (type == FTW_D) {
		struct cgroup cgroup = { stat->st_ino, "/" };

		if (walk->level)
			cgroup.path = intern_text(path + strlen(hierarchy()));
		intern(&cgroups, &cgroup, sizeof(cgroup), by_id);
	}
	return 0;
}

/* Return: the path of the cgroup whose directory has that inode number, or NULL. */
const char *cgroup_path(uint64_t id)
{
	struct cgroup key = { id }, **found;

	if (!cgroups && hierarchy())
		nftw(hierarchy(), note_cgroup, 16, FTW_PHYS | FTW_MOUNT);
	found = tfind(&key, &cgroups, by_id);
	return found ? (*found)->path : NULL;
}

static void check_setting(struct state *state, const char *name, const char *path)
{
	if (!path || (hierarchy() && system_has(text_of("%s%s/", hierarchy(), path))))
		return;
	state_add(state, (struct problem){
		"no_such_cgroup",
		text_of("%s is %s, %s.", name, printable(path), hierarchy() ?
			"and there is no such cgroup now" : "but cgroup v2 is not mounted"),
		text_of("Write the path after \"0::\" in /proc/PID/cgroup to " PARAMETERS "%s.",
			name) });
}

void find_missing_cgroups(struct state *state)
{
	check_setting(state, "only_cgroup", state->only_cgroup);
	check_setting(state, "except_cgroup", state->except_cgroup);
}

static bool is_under(const char *path, const char *top)
{
	return !strcmp(top, "/") || starts_with(text_of("%s/", path), text_of("%s/", top));
}

/* Say so if this process gets the stock chains. */
void find_if_left_out(struct state *state)
{
	char *own = strstr(text_of("\n%s", system_read("proc/self/cgroup") ?: ""), "\n0::");

	if (!own)
		return;
	own += strlen("\n0::");
	own[strcspn(own, "\n")] = '\0';
	if ((state->only_cgroup && !is_under(own, state->only_cgroup)) ||
	    (state->except_cgroup && is_under(own, state->except_cgroup)))
		state_add(state, (struct problem){
			"left_out",
			text_of("This command runs in the cgroup %s, which keeps the stock chains.",
				printable(own)),
			"Run it in a cgroup that only_cgroup and except_cgroup let in." });
}
