/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How a workload in C knows when to stop, with no call in its loop.
 */
#ifndef DEADLINE_H
#define DEADLINE_H

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

/* A function that keeps its name, its frame and its calling convention */
#define CALLED __attribute__((noipa))

static volatile sig_atomic_t expired;

static void expire(int signal)
{
	expired = 1;
}

static inline void set_deadline(const char *seconds)
{
	signal(SIGALRM, expire);
	alarm(atoi(seconds));
}

#endif
