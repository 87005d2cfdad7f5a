// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel's cap on scans and building, on one CPU whose clock the tests move.
 */
#include "host_env.h"
#include "lib/tap.h"
#include "kernel/share.h"

#define NSEC_PER_MSEC	1000000LL
#define NSEC_PER_SEC	1000000000LL
#define S64_MIN		INT64_MIN

/* What share.c takes from the kernel */
#define _TRUESTACK_KERNEL_H
#define __read_mostly
#define DEFINE_PER_CPU(type, name)	type name
#define per_cpu(variable, ...)		(variable)
#define this_cpu_read(variable)		(variable)
#define this_cpu_ptr(pointer)		(pointer)
#define for_each_possible_cpu(cpu)	for (cpu = 0; cpu < 1; cpu++)
#define preempt_disable()
#define preempt_enable()
#define div_u64(a, b)			((a) / (b))
#define local_clock()			clock_ns
#define ts_context_of(...)		(&sample)
#define current				(&task)
#define param_get_uint			NULL
#define param_set_uint_minmax(text, ...) (scan_percent = atoi(text), 0)
#define module_param_cb(name, ops, ...)	static const struct kernel_param_ops *name##_ops = ops
#define MODULE_PARM_DESC(...)

struct kernel_param;

struct kernel_param_ops {
	int (*set)(const char *text, const struct kernel_param *param);
	void *get;
};

static struct ts_context {
	unsigned int percent;
	u64 scanning_since;
} sample;

static struct {
	struct { u64 sum_exec_runtime; } se;
	unsigned long nvcsw, nivcsw;
} task;

static u64 clock_ns;

#include "kernel/share.c"

/* Each of these takes @ns if the cap lets it begin. Return: whether it did. */
static bool scan(u64 ns)
{
	if (!ts_may_scan(NULL))
		return false;
	clock_ns += ns;
	ts_charge_scans(&sample);
	return true;
}

static bool build(u64 ns)
{
	if (!ts_may_build(TS_LACKED))
		return false;
	clock_ns += ns;
	ts_charge_build(ns, TS_LACKED);
	return true;
}

/* Ask for all the time there is, for an hour. Return: whether each kind of work got its due. */
static bool shares_are(const char *cap, bool scanning, bool building, double due)
{
	const u64 step = 10 * NSEC_PER_MSEC, hour = 3600 * NSEC_PER_SEC, end = clock_ns + hour;
	double scans = 0, builds = 0;

	scan_percent_ops->set(cap, NULL);
	for (; clock_ns < end; clock_ns += step / 10) {
		scans += scanning && scan(step) ? 100.0 * step / hour : 0;
		builds += building && build(step) ? 100.0 * step / hour : 0;
	}
	return __builtin_fabs(scans - scanning * due) < due / 20 &&
	       __builtin_fabs(builds - building * due) < due / 20;
}

static bool survives_pauses(bool (*work)(u64 ns))
{
	for (u64 pause = NSEC_PER_SEC / 8; pause < 1000 * NSEC_PER_SEC; pause *= 2) {
		scan_percent_ops->set("25", NULL);
		if (!work(pause) || !ts_may_scan(NULL) || !ts_may_build(TS_USEFUL))
			return false;
	}
	return true;
}

static u64 lap_around_preemption(u64 running, u64 waiting)
{
	struct ts_stopwatch watch = {};

	ts_lap(&watch);
	clock_ns += running + waiting;
	task.se.sum_exec_runtime += running;
	task.nivcsw++;
	return ts_lap(&watch);
}

int main(void)
{
	tap_result(shares_are("25", true, false, 25), "scans alone get the share");
	tap_result(shares_are("5", false, true, 5), "building alone gets the share");
	tap_result(shares_are("25", true, true, 12.5), "together they get half each");
	tap_result(survives_pauses(scan), "a pause of the machine in a scan stops no later work");
	tap_result(survives_pauses(build), "nor does one in a build");
	tap_result(lap_around_preemption(NSEC_PER_MSEC, NSEC_PER_SEC) == NSEC_PER_MSEC,
		   "a worker pays nothing for the time that others run");
	return tap_finish();
}
