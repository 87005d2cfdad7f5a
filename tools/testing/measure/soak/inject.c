// SPDX-License-Identifier: GPL-2.0
/*
 * usage: inject event | cpu | module FILE
 *
 * Tries an action again and again, failing its first allocation, then its
 * second, and so on. The caller has told the kernel which allocations count.
 * Each try must succeed or leave nothing behind, and the last must succeed.
 */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "event.h"

#define ONLINE		"/sys/devices/system/cpu/cpu1/online"
#define COUNTERS	"/sys/kernel/truestack"

static const char *module;

static int must(int result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

static int read_number(int fd)
{
	char text[16] = "";

	must(pread(fd, text, sizeof(text) - 1, 0), "read");
	return atoi(text);
}

/* Each action returns whether it succeeded, and undoes a success. */
static bool open_group(void)
{
	/* Without -icount, QEMU's arm64 counts no instructions. */
	struct perf_event_attr cycles = { .size = sizeof(cycles) };
	int leader, member = -1;

	leader = open_event(&cycles, 0, -1, -1);
	if (leader >= 0)
		member = open_event(&cycles, 0, -1, leader);
	if (member < 0 && errno != ENOMEM)
		err(1, "perf_event_open");
	close(member);
	close(leader);
	return member >= 0;
}

/* Only a CPU's first start allocates. */
static bool start_cpu(void)
{
	int fd = must(open(ONLINE, O_RDWR), ONLINE);
	bool started = write(fd, "1", 1) == 1;

	if (!started && errno != ENOMEM)
		err(1, ONLINE);
	if (read_number(fd) != started)
		errx(1, "the CPU is not in the state that the write reported");
	close(fd);
	return started;
}

static bool load_module(void)
{
	int fd = must(open(module, O_RDONLY), module);
	bool loaded = !syscall(SYS_finit_module, fd, "", 0);

	if (loaded == !!access(COUNTERS "/reset", F_OK) || loaded == !!access(COUNTERS, F_OK))
		errx(1, COUNTERS " is %s", loaded ? "incomplete" : "left behind");
	if (loaded)
		must(syscall(SYS_delete_module, "truestack", 0), "delete_module");
	close(fd);
	return loaded;
}

int main(int argc, char **argv)
{
	int countdown = must(open("/proc/thread-self/fail-nth", O_RDWR), "fail-nth");
	unsigned int nth, refusals = 0;
	bool (*action)(void), done;

	module = argv[argc - 1];
	if (argc == 2 && !strcmp(argv[1], "event"))
		action = open_group;
	else if (argc == 2 && !strcmp(argv[1], "cpu"))
		action = start_cpu;
	else if (argc == 3 && !strcmp(argv[1], "module"))
		action = load_module;
	else
		errx(2, "usage: inject event | cpu | module FILE");

	for (nth = 1; ; nth++) {
		must(dprintf(countdown, "%u", nth), "fail-nth");
		done = action();
		if (read_number(countdown))
			break;
		refusals += !done;
	}
	printf("%u allocations failed in turn, and %u of them stopped it\n", nth - 1, refusals);
	return !done || !refusals;
}
