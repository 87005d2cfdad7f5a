// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <limits.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "events.h"
#include "frame.h"
#include "mappings.h"
#include "shot.h"

void (*shot_action)(void) = t_touch;
struct sample shot;
unsigned int shot_samples;
struct callers shot_callers;

static struct sampler sampler;

/* Leave this process with a stopped event that has room for a sample. */
void shot_prepare(void)
{
	static pid_t owner;
	struct perf_event_attr event;

	if (owner == getpid()) {
		if (sampler_head(&sampler) < SAMPLER_BYTES / 2)
			return;
		sampler_close(&sampler);
	}
	owner = getpid();
	event = page_faults();
	/* It starts at once, and must take no sample before it is stopped. */
	event.sample_period = INT_MAX;
	if (!sampler_start(&sampler, event, THIS_TASK))
		err(1, "perf_event_open");
	sampler_stop(&sampler);
	if (ioctl(sampler.fd, PERF_EVENT_IOC_PERIOD, &(uint64_t) { 1 }))
		err(1, "the event's period");
}

static void collect(void)
{
	static struct sample later;

	sampler_stop(&sampler);
	if (!sampler_read(&sampler, &shot))
		errx(1, "the shot made no sample");
	for (shot_samples = 1; sampler_read(&sampler, &later); shot_samples++)
		if (later.ip != shot.ip)
			errx(1, "a stray page fault was sampled with the shot");
}

/* The first round, with the event off, takes the page faults of the loop itself. */
FRAME void t_shoot(void)
{
	static const unsigned long requests[] = { PERF_EVENT_IOC_DISABLE, PERF_EVENT_IOC_ENABLE };

	KEEP_RECORD();
	shot_prepare();
	for (volatile int round = 0; round < 2; round++) {
		ioctl(sampler.fd, requests[round], 0);
		shot_action();
		ioctl(sampler.fd, PERF_EVENT_IOC_DISABLE, 0);
	}
	collect();
	NO_TAIL_CALL();
}

bool shot_is(enum verdict wanted, const char *text)
{
	struct path *path = path_parse(text);
	enum verdict verdict;

	mappings_read();
	verdict = path_judge(path, &shot, &shot_callers);
	path_free(path);
	if (verdict >= wanted)
		return true;
	printf("# expected: %.300s\n# a %s chain:\n", text, verdict == SHORT ? "short" : "wrong");
	sample_print(&shot);
	return false;
}
