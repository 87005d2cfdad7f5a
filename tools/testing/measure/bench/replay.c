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

/* The whole run in its order, from no tables. Building them is timed apart from the samples. */
static void cold(FILE *results)
{
	static unsigned long decoded[MAX_SAMPLES], least[MAX_SAMPLES];
	unsigned long least_building = ULONG_MAX, building, start;
	unsigned int whole = 0, pass, i;

	for (pass = 0; pass < PASSES; pass++) {
		start = ticks();
		rebuild_tables();
		building = ticks() - start;
		for (i = 0, whole = 0; i < nr_samples; i++) {
			keep_least(&least[i], pass, revisit(i, by_truestack));
			decoded[i] = ours.decoded;
			whole += ours.whole;
			start = ticks();
			grant_wishes();
			building += ticks() - start;
		}
		least_building = min(least_building, building);
	}
	print_spread(results, "decoded", decoded, 1);
	print_spread(results, "cold_ns", least, tick_ns);
	fprintf(results, "build_ns %f\n", least_building * tick_ns);
	fprintf(results, "whole %f\n", 100.0 * whole / nr_samples);
	fprintf(results, "table_share %f\n", table_share());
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

	for (first = 0; first + BATCH <= nr_samples; first += stride)
		for (each = all; each < all + ARRAY_SIZE(all); each++)
			warm_batch(first, each->unwind, &each->ns, &each->frames);
	for (each = all; each < all + ARRAY_SIZE(all); each++)
		fprintf(results, "%s_ns %f\n", each->name, each->ns / each->frames);
}

/* A fast walk is worth nothing unless it is right. */
static void compare_chains(FILE *results)
{
	unsigned int same = 0, frames = 0, i, at;
	static struct timed_walk expected;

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

static void learn_files(void)
{
	ours_start();
	for (unsigned int i = 0; i < nr_samples; i++) {
		revisit(i, by_truestack);
		grant_wishes();
	}
}

void measure(FILE *results)
{
	if (nr_samples < BATCH)
		errx(2, "only %u samples", nr_samples);
	fprintf(results, "samples %u\n", nr_samples);
	calibrate();
	learn_files();
	compare_chains(results);
	warm(results);
	cold(results);
}
