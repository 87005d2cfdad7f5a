// SPDX-License-Identifier: GPL-2.0
/* The hard lockup detector, which takes its NMIs from a cycle counter. */
#include <time.h>

#include "counter.h"

#define LENGTH		(50 * MILLION)
#define WATCHDOG	"/proc/sys/kernel/nmi_watchdog"
#define THRESHOLD	"/proc/sys/kernel/watchdog_thresh"

/* At a threshold of one second. With no cpufreq, arm64 takes a CPU of 1 GHz for one of 5. */
#ifdef __aarch64__
#define SECONDS_PER_NMI	5
#else
#define SECONDS_PER_NMI	1
#endif

FIXTURE(watchdog) {
	long was_on, threshold;
};

FIXTURE_SETUP(watchdog)
{
	self->was_on = -1;
	need_counters(_metadata);
	/* The file is read-only if the detector found no NMI. */
	if (!write_number(WATCHDOG, read_number(WATCHDOG)))
		SKIP_NOW("no NMI watchdog");
	self->was_on = read_number(WATCHDOG);
	self->threshold = read_number(THRESHOLD);
	ASSERT_TRUE(write_number(THRESHOLD, 1));
	ASSERT_TRUE(write_number(WATCHDOG, 1));
}

FIXTURE_TEARDOWN(watchdog)
{
	EXPECT_TRUE(self->was_on < 0 || (write_number(WATCHDOG, self->was_on) &&
					 write_number(THRESHOLD, self->threshold)));
}

/* The counter interrupts that a CPU has served, if all before it are online. */
static long nmis_served(int cpu)
{
	FILE *file = fopen("/proc/interrupts", "r");
	char line[4096];
	long total = 0;

	must(file, "/proc/interrupts");
	while (fgets(line, sizeof(line), file)) {
		char *column = strchr(line, ':');

		if (!strstr(line, "PMI:") && !strstr(line, " pmc\n") && !strstr(line, " arm-pmu\n"))
			continue;
		column++;
		for (int i = 0; i < cpu; i++)
			strtol(column, &column, 10);
		total += atol(column);
	}
	fclose(file);
	return total;
}

/* The NMIs of a CPU that is busy for long enough to get two. */
static long nmis_while_busy(int cpu)
{
	long before = nmis_served(cpu);

	must(move_to(cpu), "sched_setaffinity");
	for (time_t end = time(NULL) + 2 * SECONDS_PER_NMI + 1; time(NULL) <= end;)
		spin(MILLION);
	return nmis_served(cpu) - before;
}

TEST_F_TIMEOUT(watchdog, barks_beside_a_counting_event, LONG_TIMEOUT)
{
	int fd = open_self(instructions());

	EXPECT_GE(nmis_while_busy(0), 2);
	spin_with(fd, LENGTH);
	EXPECT_WITHIN(LENGTH, count_of(fd), 0.1);
}

/* Its event is back before the driver has heard of the CPU. The last may be a small core. */
TEST_F_TIMEOUT(watchdog, barks_on_a_cpu_that_has_come_back, LONG_TIMEOUT)
{
	int last = sysconf(_SC_NPROCESSORS_ONLN) - 1;
	char online[64];

	snprintf(online, sizeof(online), "/sys/devices/system/cpu/cpu%d/online", last);
	if (!write_number(online, 0))
		SKIP_NOW("no CPU that can go offline");
	ASSERT_TRUE(write_number(online, 1));
	EXPECT_GE(nmis_while_busy(last), 2);
}

TEST_HARNESS_MAIN
