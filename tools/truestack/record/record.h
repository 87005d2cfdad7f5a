/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From a running program to a flame graph, by the stock perf and an existing renderer.
 */
#ifndef _RECORD_H
#define _RECORD_H

#include "explain/recording.h"

/* depth.c */
unsigned int depth_raise(void);
void depth_restore(void);

/* A string, and how often it has come. */
struct tally {
	const char *text;
	uint64_t count;
};

/**
 * struct profile - what is gathered from the samples of a recording
 * @nr_samples: those with a chain
 * @nr_frames: the entries of all those chains
 * @has_interpreter: some frame is of CPython's own code
 * @has_python: some frame is of a Python function
 * @stacks: a tree with a &struct tally for each chain, as a line of folded stacks has it
 * @unnamed: likewise for each file, of its frames that have no name
 * @endings: where the user chains end
 */
struct profile {
	uint64_t nr_samples;
	uint64_t nr_frames;
	bool has_interpreter;
	bool has_python;
	void *stacks;
	void *unnamed;
	struct endings endings;
};

/* tally.c */
void tally_add(void **tree, const char *text);
struct tally *tally_list(const void *tree, size_t *nr);

/* picture.c */
void fold_sample(struct profile *profile, const struct sample *sample);
bool write_folded(const struct profile *profile, const char *path);
bool write_picture(const char *folded, const char *path);

/* names.c */
void ask_for_perf_maps(const struct tally *pids, size_t nr);
void count_unnamed(struct profile *profile, const struct sample *sample);
void print_unnamed(const struct profile *profile);

#endif /* _RECORD_H */
