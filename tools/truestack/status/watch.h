/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Watching the kernel's walks for a while, to tell whose chains are whole and what they cost.
 */
#ifndef _STATUS_WATCH_H
#define _STATUS_WATCH_H

#include "status/system.h"

/* One hit of the tracepoint. @end is the name of a counter, or NULL for a stock chain. */
struct walk {
	const char *end;
	bool user;
	bool guessed;
	uint64_t ns;
	uint64_t cgroup;
	uint64_t pid;
	const char *comm;
};

/**
 * struct account - the walks of one process, of one cgroup, or of all
 * @id: the pid, or the inode number of the cgroup
 * @listed: it is in a &struct accounts
 * @name: its name or path, or NULL if that is not known
 * @ends: how its user chains have ended
 * @stock: its user chains that the stock walker has written
 * @guessed: those of @ends that rest on a guess, however they have ended
 * @ns: the time of its walks, of kernel chains too
 */
struct account {
	uint64_t id;
	bool listed;
	const char *name;
	struct counters ends;
	uint64_t stock;
	uint64_t guessed;
	uint64_t ns;
};

struct accounts {
	void *by_id;
	struct account **all;
	size_t nr;
};

/* @lost walks have not fitted into the kernel's buffer. */
struct watch {
	double seconds;
	uint64_t lost;
	struct account total;
	struct accounts processes;
	struct accounts cgroups;
};

double listen_to_walks(unsigned long seconds, void (*take)(const struct walk *, void *), void *arg,
		       uint64_t *lost);

void watch_for(struct watch *watch, unsigned long seconds);
void watch_print(const struct watch *watch);
void watch_json(const struct watch *watch);

#endif /* _STATUS_WATCH_H */
