/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A path says what a chain must be. It is a list of words, innermost first:
 *
 *   name	one entry in that function. Shell patterns work, a|b is either, and <libc*>
 *		names a mapping
 *   [name]	the same, or nothing
 *   ?		one entry in foreign code: mapped code that is not a workload's (t_*)
 *   ...	any number of those
 *   ~		code was interrupted here, at any of the words that follow
 *   /		the kernel's entries end and the user's begin. With the module, only those count
 *   !		any further entries, so long as they are user addresses
 *   ^		the callers that DWARF found beforehand, address for address, and the
 *		program's start
 */
#ifndef SELFTESTS_TRUESTACK_PATH_H
#define SELFTESTS_TRUESTACK_PATH_H

#include "sampler.h"

#define MAX_CALLERS 32

/* From worst to best. A short chain is right as far as it goes. */
enum verdict { WRONG, SHORT, EXACT, NR_VERDICTS };

struct callers {
	unsigned int nr;
	uint64_t entries[MAX_CALLERS];
};

struct path;

struct path *path_parse(const char *text);
void path_free(struct path *path);

enum verdict path_judge(const struct path *path, const struct sample *sample,
			const struct callers *callers);

/* Whether the chain has an entry in the first function that the path requires by name. */
bool path_reached(const struct path *path, const struct sample *sample);

/* Record the chain that starts with a return address on the present stack. */
void callers_trace(struct callers *callers, unsigned long return_address);

#endif
