// SPDX-License-Identifier: GPL-2.0
/*
 * What each operation on perf events adds, in nanoseconds and in accesses to the
 * counters' registers. It runs in a guest whose QEMU keeps its tally of those in
 * the file "accesses".
 *
 * Prints lines of "operation/events/unit value".
 */
#define _GNU_SOURCE
#include <endian.h>
#include <err.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define ROUNDS		200
#define SLOW_ROUNDS	4
#define BATCHES		5
#define CROWD		16	/* more than any PMU has counters */
#define PERIOD		100003
#define SPIN_TURNS	100000
#define RING_PAGES	512
#define SAMPLE_BYTES	(sizeof(struct perf_event_header) + sizeof(uint64_t))

struct cost {
	double ns, accesses;
};

static const struct set {
	const char *name;
	int size;
	bool grouped;
} sets[] = { { "one", 1 }, { "group", 3, true }, { "crowd", CROWD } }, *set;

static int fds[CROWD], there[2], back[2], tally, rounds = ROUNDS;
static clockid_t timer = CLOCK_MONOTONIC;

static struct cost now(bool time_first)
{
	static uint64_t page[512] __attribute__((aligned(4096)));
	struct timespec times[2];

	clock_gettime(timer, &times[true]);
	if (pread(tally, page, sizeof(page), 0) <= 0)
		err(1, "accesses");
	clock_gettime(timer, &times[false]);
	return (struct cost){ times[time_first].tv_sec * 1e9 + times[time_first].tv_nsec,
			      le64toh(page[0]) };
}

static struct cost less(struct cost a, struct cost b)
{
	return (struct cost){ a.ns - b.ns, a.accesses - b.accesses };
}

/* Reading the tally sleeps, and so switches the events. That is measured apart, and taken off. */
static struct cost batch(void (*operation)(void))
{
	struct cost first = now(false), began = now(false), total;

	for (int i = 0; i < rounds; i++)
		operation();
	total = less(now(true), began);
	total.accesses -= began.accesses - first.accesses;
	return total;
}

static int by_value(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double values[BATCHES])
{
	qsort(values, BATCHES, sizeof(*values), by_value);
	return values[BATCHES / 2];
}

/* The kernel's own chores fall into some batches. */
static struct cost repeat(void (*operation)(void))
{
	double ns[BATCHES], accesses[BATCHES];

	for (int i = 0; i < BATCHES; i++) {
		struct cost cost = batch(operation);

		ns[i] = cost.ns;
		accesses[i] = cost.accesses;
	}
	return (struct cost){ median(ns), median(accesses) };
}

static void report(const char *operation, struct cost total, double times)
{
	printf("%s/%s/ns %f\n", operation, set->name, total.ns / times);
	printf("%s/%s/accesses %.1f\n", operation, set->name, total.accesses / times);
}

static void open_set(long period, bool user_only)
{
	for (int i = 0; i < set->size; i++) {
		struct perf_event_attr attr = {
			.size = sizeof(attr),
			.config = set->grouped && !i ? PERF_COUNT_HW_CPU_CYCLES :
						       PERF_COUNT_HW_INSTRUCTIONS,
			.sample_period = period,
			.sample_type = PERF_SAMPLE_IP,
			.read_format = set->grouped ? PERF_FORMAT_GROUP : 0,
			.exclude_kernel = user_only,
		};

		fds[i] = syscall(SYS_perf_event_open, &attr, 0, -1,
				 set->grouped && i ? fds[0] : -1, 0);
		if (fds[i] < 0)
			err(1, "perf_event_open");
	}
}

static void close_set(void)
{
	for (int i = set->size; i--;)
		close(fds[i]);
}

static int leaders(void)
{
	return set->grouped ? 1 : set->size;
}

static void open_and_close(void)
{
	open_set(0, false);
	close_set();
}

/*
 * On a CPU that cannot interrupt itself, as on MIPS, perf waits for RCU whenever it closes an
 * event. That takes several ticks under either driver, and only the time on the CPU counts.
 */
static void measure_opening(void)
{
	struct cost began = now(false);

	open_and_close();
	if (now(true).ns - began.ns > set->size * 1e6) {
		timer = CLOCK_THREAD_CPUTIME_ID;
		rounds = SLOW_ROUNDS;
	}
	report("open", repeat(open_and_close), rounds);
	timer = CLOCK_MONOTONIC;
	rounds = ROUNDS;

	/* RCU frees the closed events, which must not fall into the next measurement. */
	usleep(200000);
}

/* Switches to a process without events, and back. */
static void trip(void)
{
	char byte = 0;

	if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1)
		err(1, "pipe");
}

static void set_policy(int policy)
{
	if (sched_setscheduler(0, policy, &(struct sched_param){ policy == SCHED_FIFO }))
		err(1, "sched_setscheduler");
}

/* The fair scheduler's own cost varies by hundreds of instructions, with who preempts whom. */
static struct cost repeat_trips(void)
{
	struct cost total;

	set_policy(SCHED_FIFO);
	total = repeat(trip);
	set_policy(SCHED_OTHER);
	return total;
}

static void read_set(void)
{
	uint64_t values[CROWD];

	for (int i = 0; i < leaders(); i++)
		if (read(fds[i], values, sizeof(values)) <= 0)
			err(1, "read");
}

static void toggle(void)
{
	ioctl(fds[0], PERF_EVENT_IOC_DISABLE, 0);
	ioctl(fds[0], PERF_EVENT_IOC_ENABLE, 0);
}

static void spin(void)
{
#pragma GCC unroll 1
	for (int i = 0; i < SPIN_TURNS; i++)
		__asm__ volatile("");
}

/* A batch of these spans enough turns of multiplexing that one more or less hardly matters. */
static void long_spin(void)
{
	for (int i = 0; i < 4; i++)
		spin();
}

static void measure_samples(struct cost bare_spin, bool user_only)
{
	size_t size = (1 + RING_PAGES) * getpagesize();
	struct perf_event_mmap_page *page;
	struct cost total;
	uint64_t head;

	open_set(PERIOD, user_only);
	page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fds[0], 0);
	if (page == MAP_FAILED)
		err(1, "mmap");
	for (int i = 1; i < set->size; i++)
		if (ioctl(fds[i], PERF_EVENT_IOC_SET_OUTPUT, fds[0]))
			err(1, "PERF_EVENT_IOC_SET_OUTPUT");

	head = page->data_head;
	total = less(repeat(spin), bare_spin);
	if (page->data_head == head || page->data_head >= size - 2 * getpagesize())
		errx(1, "no samples, or too many");
	report(user_only ? "sample" : "sample:uk", total,
	       (page->data_head - head) / (double)(SAMPLE_BYTES * BATCHES));
	munmap(page, size);
	close_set();
}

static void start_partner(void)
{
	char byte;

	if (pipe(there) || pipe(back))
		err(1, "pipe");
	if (fork())
		return;
	set_policy(SCHED_FIFO);
	close(there[1]);
	while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1)
		continue;
	_exit(0);
}

int main(void)
{
	struct cost bare_trip, bare_spin, bare_long_spin;

	tally = open("accesses", O_RDONLY | O_DIRECT);
	if (tally < 0)
		err(1, "accesses");
	start_partner();

	/* The first event patches the scheduler, which is then left so for a second. */
	set = sets;
	open_and_close();
	trip();
	bare_trip = repeat_trips();
	bare_spin = repeat(spin);
	bare_long_spin = repeat(long_spin);

	for (; set < sets + sizeof(sets) / sizeof(*sets); set++) {
		measure_opening();
		open_set(0, false);
		report("switch", less(repeat_trips(), bare_trip), ROUNDS);
		report("read", repeat(read_set), ROUNDS);
		report("toggle", repeat(toggle), ROUNDS);
		if (set->size == CROWD)
			report("multiplex", less(repeat(long_spin), bare_long_spin),
			       bare_long_spin.ns / 1e7);
		close_set();
		if (!set->grouped)
			measure_samples(bare_spin, true);
		if (set->size == 1)
			measure_samples(bare_spin, false);
	}
	return 0;
}
