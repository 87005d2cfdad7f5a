// SPDX-License-Identifier: GPL-2.0
/*
 * The measurements on a program's samples, printed as lines of "name value".
 *
 * Each time is the least of several passes, which leaves out what other
 * processes and interrupts add.
 */
#include <err.h>
#include <stdlib.h>

#include "isa/env.h"
#include "replay.h"
#include "timing.h"

#define PASSES		5
/* So many consecutive samples fit in every unwinder's cache together. */
#define BATCH		200
#define WARM_SAMPLES	(20 * BATCH)
#define CROWD		50
#define CROWD_SAMPLES	(100 * SLICE)
/* Samples in a time slice of 3 ms */
#define SLICE		(3000 / PERIOD_US)

static unsigned long overhead;
static double tick_ns;

static unsigned int by_nothing(const ucontext_t *interrupted, uint64_t *chain)
{
	return 0;
}

static void calibrate(void)
{
	unsigned int i;

	tick_ns = ns_per_tick();
	overhead = ULONG_MAX;
	for (i = 0; i < nr_samples; i++)
		overhead = min(overhead, revisit(i, by_nothing)->ticks);
}

static void keep_least(unsigned long *least, unsigned int pass, const struct timed_walk *walk)
{
	if (!pass || walk->ticks - overhead < *least)
		*least = walk->ticks - overhead;
}

static int by_value(const void *a, const void *b)
{
	const unsigned long *x = a, *y = b;

	return (*x > *y) - (*x < *y);
}

static void print_spread(FILE *results, const char *name, unsigned long *values, double scale)
{
	unsigned long sum = 0;
	unsigned int i;

	qsort(values, nr_samples, sizeof(*values), by_value);
	for (i = 0; i < nr_samples; i++)
		sum += values[i];
	fprintf(results, "%s_mean %f\n", name, scale * sum / nr_samples);
	fprintf(results, "%s_p99 %f\n", name, scale * values[nr_samples * 99 / 100]);
	fprintf(results, "%s_max %f\n", name, scale * values[nr_samples - 1]);
}

/* The whole run in its order, from an empty store. */
static void cold(FILE *results)
{
	static unsigned long decoded[MAX_SAMPLES], least[MAX_SAMPLES];
	unsigned int pass, i;

	for (pass = 0; pass < PASSES; pass++) {
		forget_rules();
		for (i = 0; i < nr_samples; i++) {
			keep_least(&least[i], pass, revisit(i, by_truestack));
			decoded[i] = ours.decoded;
		}
	}
	print_spread(results, "decoded", decoded, 1);
	print_spread(results, "cold_ns", least, tick_ns);
}

/* Each process goes through its own part of the run, @turn samples at a time. */
static void share_cpu(FILE *results, const char *name, unsigned int turn)
{
	unsigned int step, steps = CROWD * CROWD_SAMPLES;
	unsigned long frames = 0, scans = 0, decoded = 0;

	forget_rules();
	for (step = 0; step < steps; step++) {
		unsigned int done = step / turn / CROWD * turn + step % turn;

		ours.process = step / turn % CROWD;
		frames += revisit((done + ours.process * nr_samples / CROWD) % nr_samples,
				  by_truestack)->nr;
		scans += ours.nr_scans;
		decoded += ours.decoded;
	}
	fprintf(results, "%s_hits %f\n", name, 100 - 100.0 * scans / frames);
	fprintf(results, "%s_decoded %f\n", name, (double)decoded / steps);
}

static void warm_batch(unsigned int first, unwind_fn *unwind, double *ns, double *frames)
{
	unsigned long least[BATCH];
	unsigned int pass, i;

	for (i = 0; i < BATCH; i++)
		*frames += revisit(first + i, unwind)->nr;
	for (pass = 0; pass < PASSES; pass++)
		for (i = 0; i < BATCH; i++)
			keep_least(&least[i], pass, revisit(first + i, unwind));
	for (i = 0; i < BATCH; i++)
		*ns += least[i] * tick_ns;
}

/* The unwinders take turns at each batch, so that they meet the same load. */
static void warm(FILE *results)
{
	struct {
		const char *name;
		unwind_fn *unwind;
		double ns, frames;
	} *each, all[] = {
		{ "truestack", by_truestack }, { "unw_backtrace", by_unw_backtrace },
		{ "unw_step", by_unw_step }, { "libdw", by_libdw },
	};
	unsigned int stride = max(nr_samples / WARM_SAMPLES, 1U) * BATCH, first;

	for (first = 0; first + BATCH <= nr_samples; first += stride) {
		forget_rules();
		for (each = all; each < all + ARRAY_SIZE(all); each++)
			warm_batch(first, each->unwind, &each->ns, &each->frames);
	}
	for (each = all; each < all + ARRAY_SIZE(all); each++)
		fprintf(results, "%s_ns %f\n", each->name, each->ns / each->frames);
}

/* A fast walk is worth nothing unless it is right. */
static void compare_chains(FILE *results)
{
	unsigned int same = 0, frames = 0, i, at;
	static struct timed_walk expected;

	forget_rules();
	for (i = 0; i < nr_samples; i++) {
		const struct timed_walk *walk;

		expected = *revisit(i, by_libdw);
		walk = revisit(i, by_truestack);
		for (at = 1; at < walk->nr && walk->chain[at] + 1 == expected.chain[at]; at++)
			continue;
		same += at == walk->nr && at == expected.nr;
		frames += expected.nr;
	}
	fprintf(results, "exact %f\n", 100.0 * same / nr_samples);
	fprintf(results, "depth %f\n", (double)frames / nr_samples);
}

void measure(FILE *results)
{
	if (nr_samples < BATCH)
		errx(2, "only %u samples", nr_samples);
	fprintf(results, "samples %u\n", nr_samples);
	calibrate();
	compare_chains(results);
	warm(results);
	cold(results);
	share_cpu(results, "alone", CROWD_SAMPLES);
	share_cpu(results, "crowd", SLICE);
}
