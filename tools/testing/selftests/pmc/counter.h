/* SPDX-License-Identifier: GPL-2.0 */
/* Opening and reading counters. */
#ifndef COUNTER_H
#define COUNTER_H

#include <fcntl.h>
#include <glob.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "../truestack/lib/harness.h"
#include "loop.h"

#define PMUS	"/sys/bus/event_source/devices/"

/* Emulated time can pass much faster than the host's. */
#define LONG_TIMEOUT	500

#define EXPECT_WITHIN(expected, seen, percent) do {				\
	uint64_t _want = (expected), _got = (seen);				\
	uint64_t _slack = _want * (percent) / 100;				\
										\
	EXPECT_GE(_got, _want - _slack);					\
	EXPECT_LE(_got, _want + _slack);					\
} while (0)

struct reading {
	uint64_t count, enabled, running;
};

/* A generic event that counts in user space, and is disabled. */
static inline struct perf_event_attr generic(uint64_t config)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = PERF_TYPE_HARDWARE,
		.config = config,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
}

static inline struct perf_event_attr instructions(void)
{
	return generic(PERF_COUNT_HW_INSTRUCTIONS);
}

static inline struct perf_event_attr in_kernel(struct perf_event_attr attr)
{
	attr.exclude_kernel = 0;
	attr.exclude_user = 1;
	return attr;
}

/* Where there are several core types, the PMU of CPU 0. Perf would choose any for a task. */
static uint64_t home_pmu;

/* These return a descriptor, or minus the errno. */
static inline int open_event(struct perf_event_attr attr, pid_t pid, int cpu, int leader)
{
	int fd;

	if (cpu < 0 && (attr.type == PERF_TYPE_HARDWARE || attr.type == PERF_TYPE_HW_CACHE) &&
	    !(attr.config >> PERF_PMU_TYPE_SHIFT))
		attr.config |= home_pmu << PERF_PMU_TYPE_SHIFT;
	fd = syscall(SYS_perf_event_open, &attr, pid, cpu, leader, 0);
	return fd < 0 ? -errno : fd;
}

static inline int open_self(struct perf_event_attr attr)
{
	return open_event(attr, 0, -1, -1);
}

static inline int open_member(struct perf_event_attr attr, int leader)
{
	attr.disabled = 0;
	return open_event(attr, 0, -1, leader);
}

static inline void must(bool ok, const char *what)
{
	if (!ok) {
		perror(what);
		abort();
	}
}

static inline void enable(int fd)
{
	must(!ioctl(fd, PERF_EVENT_IOC_ENABLE, 0), "enable");
}

static inline void disable(int fd)
{
	must(!ioctl(fd, PERF_EVENT_IOC_DISABLE, 0), "disable");
}

static inline struct reading reading_of(int fd)
{
	struct reading reading;

	must(read(fd, &reading, sizeof(reading)) == sizeof(reading), "read");
	return reading;
}

static inline uint64_t count_of(int fd)
{
	return reading_of(fd).count;
}

static inline void spin_with(int fd, uint64_t insns)
{
	enable(fd);
	spin(insns);
	disable(fd);
}

/* Spend some millions of instructions in the kernel and next to none outside. */
static inline void work_in_kernel(void)
{
	static char buffer[1 << 16];
	int fd = open("/dev/urandom", O_RDONLY);

	for (int i = 0; i < 16; i++)
		must(read(fd, buffer, sizeof(buffer)) > 0, "/dev/urandom");
	close(fd);
}

static inline pid_t spin_in_child(uint64_t insns)
{
	pid_t pid = fork();

	must(pid >= 0, "fork");
	if (!pid) {
		spin(insns);
		_exit(0);
	}
	return pid;
}

static inline void reap(pid_t pid)
{
	must(waitpid(pid, NULL, 0) == pid, "waitpid");
}

/* The first line of a small file, without its newline. */
static inline bool read_line(const char *path, char *line, size_t size)
{
	FILE *file = fopen(path, "r");
	bool ok = file && fgets(line, size, file);

	if (ok)
		line[strcspn(line, "\n")] = 0;
	if (file)
		fclose(file);
	return ok;
}

/* -1 if there is no such file. */
static inline long read_number(const char *path)
{
	char line[32];

	return read_line(path, line, sizeof(line)) ? atol(line) : -1;
}

static inline bool write_number(const char *path, long value)
{
	int fd = open(path, O_WRONLY);
	bool ok = fd >= 0 && dprintf(fd, "%ld\n", value) > 0;

	close(fd);
	return ok;
}

static inline void find_home_pmu(void)
{
	glob_t files;

	if (glob(PMUS "*/cpus", 0, NULL, &files))
		return;
	for (size_t i = 0; files.gl_pathc > 1 && i < files.gl_pathc; i++) {
		char *path = files.gl_pathv[i];

		if (!read_number(path)) {
			strcpy(strrchr(path, '/'), "/type");
			home_pmu = read_number(path);
		}
	}
	globfree(&files);
}

/* Skips the test if it cannot run. Stays on CPU 0, and so on one core type. */
static inline void need_counters(struct __test_metadata *_metadata)
{
	int fd;

	if (geteuid())
		SKIP_NOW("needs root");
	if (!move_to(0))
		SKIP_NOW("cannot run on CPU 0");

	find_home_pmu();
	fd = open_self(instructions());
	if (fd == -ENOENT)
		SKIP_NOW("no PMU counts instructions");
	close(fd);
}

#endif
