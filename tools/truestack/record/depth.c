// SPDX-License-Identifier: GPL-2.0
/*
 * Raising the kernel's limit on the depth of chains, for one recording.
 *
 * A process of its own puts the limit back, once the command has closed a pipe. So
 * that happens however the command ends.
 */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/record.h"
#include "status/system.h"

#define WANTED_DEPTH	1024
/* The kernel refuses a change while any event has chains, and perf may still be ending. */
#define RETRIES		100
#define RETRY_US	50000

static pid_t keeper;
static int keeper_pipe;

static bool set_depth(unsigned int depth)
{
	return system_write(MAX_STACK_SETTING, text_of("%u", depth));
}

static _Noreturn void keep(int from_command, unsigned int depth)
{
	unsigned int tries = 0;
	char changed;

	if (read(from_command, &changed, 1) != 1)
		_exit(0);
	while (read(from_command, &changed, 1) > 0)
		continue;
	while (!set_depth(depth)) {
		if (errno != EBUSY || ++tries == RETRIES) {
			warnx("%s: put the depth back with sysctl kernel.perf_event_max_stack=%u",
			      errno == EBUSY ? "another profiler has started" : strerror(errno), depth);
			break;
		}
		usleep(RETRY_US);
	}
	_exit(0);
}

/* No signal but SIGKILL reaches the keeper, and not that if it goes to the command's group. */
static void start_keeper(unsigned int depth)
{
	sigset_t all, old;
	int ends[2];

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &old);
	keeper = pipe2(ends, O_CLOEXEC) ? -1 : fork();
	if (keeper < 0)
		err(EXIT_TROUBLE, "cannot start a process");
	if (!keeper) {
		setsid();
		close(ends[1]);
		keep(ends[0], depth);
	}
	sigprocmask(SIG_SETMASK, &old, NULL);
	close(ends[0]);
	keeper_pipe = ends[1];
}

/* Return: the limit that now holds. */
unsigned int depth_raise(void)
{
	const char *setting = system_read(MAX_STACK_SETTING);
	unsigned int depth = setting ? atoi(setting) : PERF_MAX_STACK_DEPTH;

	if (!setting || depth >= WANTED_DEPTH)
		return depth;
	start_keeper(depth);
	if (set_depth(WANTED_DEPTH)) {
		dprintf(keeper_pipe, "!");
		return WANTED_DEPTH;
	}
	warnx("chains stop at %u frames, since kernel.perf_event_max_stack cannot be raised %s", depth,
	      errno == EBUSY ? "while another profiler runs" : geteuid() ? "without root" : "here");
	return depth;
}

void depth_restore(void)
{
	if (!keeper)
		return;
	close(keeper_pipe);
	while (waitpid(keeper, NULL, 0) < 0 && errno == EINTR)
		continue;
}
