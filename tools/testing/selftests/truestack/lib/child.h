/* SPDX-License-Identifier: GPL-2.0 */
/* Doing part of a test in another process. */
#ifndef SELFTESTS_TRUESTACK_CHILD_H
#define SELFTESTS_TRUESTACK_CHILD_H

#include <stdbool.h>
#include <sys/wait.h>
#include <unistd.h>

/* Wait for a child, and return whether it exited with 0. */
static inline bool succeeds(pid_t child)
{
	int status;

	return waitpid(child, &status, 0) == child && !status;
}

/* Whether a condition holds in a forked child. */
#define IN_CHILD(condition) ({		\
	pid_t child_ = fork();		\
					\
	if (!child_)			\
		_exit(!(condition));	\
	succeeds(child_);		\
})

/* Run this program again, with one argument, in place of the process. */
static inline _Noreturn bool become(const char *role)
{
	execl("/proc/self/exe", "test", role, NULL);
	_exit(1);
}

#endif
