// SPDX-License-Identifier: GPL-2.0
/*
 * usage: churn SEED
 *
 * Until SIGTERM, opens, groups, controls and closes random perf events, valid
 * and invalid, and works under them. Fails if the kernel gives an error that
 * perf_event_open() does not have, or if it took all events, or none.
 */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <glob.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#include "../../selftests/truestack/lib/ring.h"
#include "event.h"
#include "random.h"

#define GUEST_CPUS	2
#define NR_SLOTS	16
#define RING_BYTES	(2 * getpagesize())
/* The kernel does not slow a clock event down, so a fast one leaves an emulator no time. */
#define MIN_CLOCK_NS	2000000

struct numbers {
	unsigned int count;
	uint64_t values[32];
};

struct slot {
	int fd;
	pid_t pid;
	int cpu;
	bool clock;
	struct ring ring;
};

static struct numbers pmus, tracepoints;
static struct slot slots[NR_SLOTS];
static unsigned long opened, refused, sampled;
static volatile sig_atomic_t stopping;

/* A number of any order of magnitude alike. */
static uint64_t any_number(void)
{
	return ((uint64_t)random() << 33 ^ (uint64_t)random() << 16 ^ random()) >> below(64);
}

/* Read the number in @file of each directory that matches @pattern. */
static void collect(struct numbers *numbers, const char *pattern, const char *file)
{
	glob_t found;

	if (glob(pattern, GLOB_BRACE, NULL, &found))
		errx(2, "nothing matches %s", pattern);
	for (size_t i = 0; i < found.gl_pathc && i < ARRAY_SIZE(numbers->values); i++) {
		char path[256];

		snprintf(path, sizeof(path), "%s/%s", found.gl_pathv[i], file);
		numbers->values[numbers->count++] = read_number_in(path);
	}
	globfree(&found);
}

static void choose_event(struct perf_event_attr *attr)
{
	switch (below(8)) {
	case 0 ... 1:
		attr->config = PERF_COUNT_HW_CPU_CYCLES;
		break;
	case 2:
		attr->config = below(PERF_COUNT_HW_MAX + 1);
		break;
	case 3:
		attr->type = PERF_TYPE_HW_CACHE;
		attr->config = below(PERF_COUNT_HW_CACHE_MAX + 1) | below(4) << 8 | below(3) << 16;
		break;
	case 4:
		attr->type = PERF_TYPE_SOFTWARE;
		attr->config = below(PERF_COUNT_SW_MAX + 1);
		break;
	case 5:
		attr->type = PERF_TYPE_TRACEPOINT;
		attr->config = tracepoints.values[below(tracepoints.count)];
		break;
	default:
		attr->type = pmus.values[below(pmus.count)];
		attr->config = any_number();
		attr->config1 = one_in(4) ? any_number() : 0;
	}
}

static uint64_t any_period(bool clock)
{
	return any_number() + (clock ? MIN_CLOCK_NS : 0);
}

static struct perf_event_attr random_attr(void)
{
	static const uint64_t fields[] = {
		PERF_SAMPLE_IP, PERF_SAMPLE_TID, PERF_SAMPLE_READ, PERF_SAMPLE_PERIOD,
		PERF_SAMPLE_ADDR, PERF_SAMPLE_RAW,
	};
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.sample_type = PERF_SAMPLE_CALLCHAIN | pick(fields) | pick(fields),
		.read_format = below(PERF_FORMAT_MAX),
		.sample_max_stack = one_in(2) ? below(PERF_MAX_STACK_DEPTH + 8) : 0,
		.disabled = one_in(4),
		.inherit = one_in(4),
		.pinned = one_in(16),
		.exclusive = one_in(16),
		.exclude_user = one_in(8),
		.exclude_kernel = one_in(8),
		.exclude_hv = one_in(8),
		.exclude_idle = one_in(16),
		.exclude_guest = one_in(16),
		.exclude_callchain_kernel = one_in(8),
		.exclude_callchain_user = one_in(8),
		.precise_ip = one_in(16),
		.write_backward = one_in(8),
	};

	choose_event(&attr);
	if (one_in(8))
		((uint8_t *)&attr)[sizeof(attr.type) + below(sizeof(attr) - sizeof(attr.type))] ^=
			1 << below(8);
	return attr;
}

static bool is_documented(int error)
{
	static const int errors[] = {
		E2BIG, EACCES, EBADF, EBUSY, EFAULT, EINVAL, ENODEV, ENOENT, ENOSPC, EOPNOTSUPP,
		EOVERFLOW, EPERM, ESRCH,
	};

	for (size_t i = 0; i < ARRAY_SIZE(errors); i++)
		if (errors[i] == error)
			return true;
	return false;
}

static void close_slot(struct slot *slot)
{
	if (slot->ring.page) {
		sampled += ring_head(&slot->ring) != 0;
		ring_unmap(&slot->ring);
	}
	if (slot->fd)
		close(slot->fd);
	*slot = (struct slot){};
}

static void open_slot(struct slot *slot)
{
	struct perf_event_attr attr = random_attr();
	const struct slot *leader = &pick(slots);
	int fd;

	close_slot(slot);
	slot->clock = attr.type == PERF_TYPE_SOFTWARE && attr.config <= PERF_COUNT_SW_TASK_CLOCK;
	attr.freq = !slot->clock && one_in(4);
	attr.sample_period = attr.freq ? below(1000) : one_in(4) ? 0 : any_period(slot->clock);
	if (leader->fd && one_in(2)) {
		slot->pid = leader->pid;
		slot->cpu = leader->cpu;
	} else {
		leader = NULL;
		slot->pid = -one_in(3);
		slot->cpu = (int)below(GUEST_CPUS + 1) - 1;
	}

	fd = open_event(&attr, slot->pid, slot->cpu, leader ? leader->fd : -1);
	if (fd < 0) {
		if (!is_documented(errno))
			err(1, "type %u, config %#llx", attr.type, (unsigned long long)attr.config);
		refused++;
		return;
	}
	opened++;
	slot->fd = fd;
	/* Some events can have no ring, such as an inherited one that is on every CPU. */
	ring_map(&slot->ring, fd, RING_BYTES);
}

/* Any of these may fail. */
static void control(struct slot *slot)
{
	static const unsigned long requests[] = {
		PERF_EVENT_IOC_ENABLE, PERF_EVENT_IOC_DISABLE, PERF_EVENT_IOC_RESET,
		PERF_EVENT_IOC_REFRESH,
	};
	uint64_t period = any_period(slot->clock), counts[8 * NR_SLOTS];

	if (one_in(4))
		ioctl(slot->fd, PERF_EVENT_IOC_PERIOD, &period);
	else
		ioctl(slot->fd, pick(requests), one_in(2));
	if (read(slot->fd, counts, sizeof(counts)) < 0 && errno != ECHILD)
		err(1, "read");
	if (slot->ring.page) {
		slot->ring.next = ring_head(&slot->ring);
		ring_release(&slot->ring);
	}
}

static jmp_buf escape;

/* The soak puts a return probe here. A jump leaves the kernel with stale notes to free. */
__attribute__((noipa)) unsigned long descend(unsigned int depth)
{
	if (depth)
		return descend(depth - 1) % (depth + 1);
	if (one_in(2))
		longjmp(escape, 1);
	return sched_yield();
}

static void work(void)
{
	cpu_set_t cpus;
	pid_t child;

	CPU_ZERO(&cpus);
	CPU_SET(below(GUEST_CPUS), &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);

	if (!setjmp(escape))
		descend(below(8));
	if (one_in(4)) {
		child = fork();
		if (!child)
			_exit(0);
		waitpid(child, NULL, 0);
	}
}

static void stop(int signal)
{
	stopping = true;
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: churn SEED");
	srandom(strtoul(argv[1], NULL, 0));
	signal(SIGTERM, stop);
	signal(SIGTRAP, SIG_IGN);
	collect(&pmus, "/sys/bus/event_source/devices/{software,cpu,armv*,tsc,uncore}", "type");
	collect(&tracepoints, TRACING "{sched/sched_{switch,process_e*},irq/*_entry}", "id");

	while (!stopping) {
		struct slot *slot = &pick(slots);

		if (!slot->fd || one_in(2))
			open_slot(slot);
		else
			control(slot);
		if (one_in(4))
			work();
	}
	printf("%lu random events opened, %lu of them with samples, and %lu refused\n",
	       opened, sampled, refused);
	return !sampled || !refused;
}
