/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A program samples itself, and at its exit goes back into each sample to time
 * the unwinders there.
 */
#ifndef _BENCH_REPLAY_H
#define _BENCH_REPLAY_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <ucontext.h>

#define PERIOD_US	250
#define MAX_SAMPLES	60000
#define MAX_FRAMES	1024

/* Write the chain, in the sample's signal handler. Return: its length. */
typedef unsigned int unwind_fn(const ucontext_t *interrupted, uint64_t *chain);

/**
 * struct timed_walk - what came of one visit to a sample
 * @ticks: how long it took
 * @nr: entries in @chain
 * @chain: the result
 */
struct timed_walk {
	unsigned long ticks;
	unsigned int nr;
	uint64_t chain[MAX_FRAMES];
};

/* record.c */
extern unsigned int nr_samples;
const struct timed_walk *revisit(unsigned int sample, unwind_fn *unwind);

/* replay.c */
void measure(FILE *results);

/**
 * struct our_state - what came of our latest walk
 * @decoded: the budget that it spent
 * @whole: it reached the outermost frame, by no guess
 */
struct our_state {
	unsigned int decoded;
	bool whole;
};

/* ours.c */
extern struct our_state ours;
void ours_start(void);
void grant_wishes(void);
void rebuild_tables(void);
double table_share(void);
unwind_fn by_truestack;

/* peers.c */
unwind_fn by_libdw, by_unw_step, by_unw_backtrace;

#endif /* _BENCH_REPLAY_H */
