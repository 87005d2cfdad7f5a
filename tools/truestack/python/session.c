// SPDX-License-Identifier: GPL-2.0
/*
 * A session with the kernel, and the thread that serves it while the command does other things.
 */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "python/python.h"

/* The pause after each round, in which work gathers. */
#define ROUND_MS	5
#define NAMES_AT_ONCE	64
/* A process that forks without end must not keep the thread from its other work. */
#define READS_A_ROUND	64
#define MOST_ANCESTORS	256

enum { FD_STOP, FD_DEVICE };

static struct targets wanted;
static struct pollfd *fds;
static size_t nr_fds;
static pthread_t server;
/* The processes to look at in the next round. */
static struct targets pending;
/* Those of the given ones that were attached from the start. */
static struct targets attached;

static bool is_among(const struct targets *targets, pid_t pid)
{
	for (size_t i = 0; i < targets->nr_pids; i++)
		if (targets->pids[i] == pid)
			return true;
	return false;
}

static void add_pid(struct targets *targets, pid_t pid)
{
	if (!is_among(targets, pid))
		*APPEND(targets->pids, targets->nr_pids) = pid;
}

/* Add the pids of a @list with commas. Return: false if it has something else too. */
bool targets_add(struct targets *targets, const char *list)
{
	char *end;

	do {
		long pid = strtol(list, &end, 10);

		if (pid <= 0 || pid > INT_MAX)
			return false;
		add_pid(targets, pid);
		list = end + 1;
	} while (*end == ',');
	return !*end;
}

static bool is_wanted(pid_t pid)
{
	for (int left = MOST_ANCESTORS; pid && left; left--) {
		if (wanted.all || is_among(&wanted, pid))
			return true;
		pid = process_status(pid, "PPid:");
	}
	return false;
}

static void look_later(pid_t pid)
{
	add_pid(&pending, pid);
}

static enum outcome look_at(pid_t pid)
{
	enum outcome outcome = process_attach(fds[FD_DEVICE].fd, pid);

	if (outcome == TRY_AGAIN)
		look_later(pid);
	return outcome;
}

static void look_at_all(void)
{
	DIR *proc = opendir("/proc");
	const struct dirent *entry;

	if (!proc) {
		warn("/proc");
		return;
	}
	while ((entry = readdir(proc)))
		if (is_wanted(atoi(entry->d_name)))
			look_at(atoi(entry->d_name));
	closedir(proc);
}

static void look_at_pending(void)
{
	const struct targets now = pending;

	pending = (struct targets){};
	for (size_t i = 0; i < now.nr_pids; i++)
		if (is_wanted(now.pids[i]))
			look_at(now.pids[i]);
	free(now.pids);
}

static void take_names(void)
{
	static struct truestack_name names[NAMES_AT_ONCE];
	ssize_t size;

	for (int left = READS_A_ROUND; left; left--) {
		size = read(fds[FD_DEVICE].fd, names, sizeof(names));
		if (size <= 0)
			break;
		write_names(names, size / sizeof(*names));
	}
}

static void *serve(void *unused)
{
	do {
		poll(fds, nr_fds, pending.nr_pids ? 0 : -1);
		if (!watch_read(look_later))
			look_at_all();
		look_at_pending();
		take_names();
	} while (poll(&fds[FD_STOP], 1, ROUND_MS) <= 0);
	return NULL;
}

/* Signals are for the command's first thread. */
static void start_server(void)
{
	sigset_t all, old;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &old);
	errno = fds[FD_STOP].fd < 0 ? EMFILE : pthread_create(&server, NULL, serve, NULL);
	if (errno)
		err(EXIT_TROUBLE, "cannot start a thread");
	pthread_sigmask(SIG_SETMASK, &old, NULL);
}

/*
 * Attach the targets that run now, and from here on those that start.
 *
 * Return: false, with errno set, if the kernel cannot be asked.
 */
bool python_start(const struct targets *targets)
{
	int device = open(PYTHON_DEVICE, O_RDONLY | O_CLOEXEC);

	if (device < 0)
		return false;
	wanted = *targets;
	*APPEND(fds, nr_fds) = (struct pollfd){ eventfd(0, EFD_CLOEXEC), POLLIN };
	*APPEND(fds, nr_fds) = (struct pollfd){ device, POLLIN };
	nr_fds = watch_start(&fds, nr_fds);
	if (wanted.all)
		look_at_all();
	for (size_t i = 0; i < wanted.nr_pids; i++)
		if (look_at(wanted.pids[i]) != NO_PYTHON)
			add_pid(&attached, wanted.pids[i]);
	start_server();
	return true;
}

/* Whether python_start() has found an interpreter in one of the pids that it was given. */
bool python_is_in(pid_t pid)
{
	return is_among(&attached, pid);
}

static void report(const struct truestack_counts *counts)
{
	if (counts->cut)
		warnx("%llu of %llu chains of Python processes were cut at the limit on depth. %s",
		      counts->cut, counts->chains, "See DEPTH in \"man truestack-python\".");
	if (percent(counts->unknown, counts->chains))
		warnx("%llu of %llu chains of Python processes have frames that could not be read",
		      counts->unknown, counts->chains);
}

/* Write the last names, and leave the processes as they were. Nothing need have started. */
void python_stop(void)
{
	struct truestack_counts counts;

	if (!nr_fds)
		return;
	eventfd_write(fds[FD_STOP].fd, 1);
	pthread_join(server, NULL);
	take_names();
	if (!ioctl(fds[FD_DEVICE].fd, TRUESTACK_COUNTS, &counts))
		report(&counts);
	while (nr_fds)
		close(fds[--nr_fds].fd);
}
