/* SPDX-License-Identifier: GPL-2.0 */
/* Single events. No sample comes before one to warm a cache, and none after to hide a failure. */
#ifndef SELFTESTS_TRUESTACK_SHOT_H
#define SELFTESTS_TRUESTACK_SHOT_H

#include "path.h"

/* How the path of a shot starts, unless the action is another. */
#define SHOT "t_touch t_shoot"

/* What t_shoot() calls to cause a page fault. By default t_touch(). */
extern void (*shot_action)(void);

/* The latest shot, and how many samples it made: some CPUs fault twice on one access. */
extern struct sample shot;
extern unsigned int shot_samples;

/* What "^" stands for in the path of a shot. */
extern struct callers shot_callers;

/* Make the mappings that a shot needs, so that they fill no hole that a test then makes. */
void shot_prepare(void);

/* Take a shot. It works in a forked child too. */
void t_shoot(void);

/* Return whether the chain of the shot is at least so good. If it is not, print it. */
bool shot_is(enum verdict wanted, const char *path);

#endif
