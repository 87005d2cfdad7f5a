// SPDX-License-Identifier: GPL-2.0
/*
 * Listening to the tracepoint truestack_walk, in a tracefs instance of our own.
 *
 * A perf event would not do: it misses the walks that are made for another software event.
 */
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "status/watch.h"

#define TRACING		"sys/kernel/tracing/"
#define EVENT		"events/truestack/truestack_walk/"
#define INSTANCE	TRACING "instances/truestack-watch-"
#define PAUSE_NS	50000000
#define LINES_AT_ONCE	4096

struct listener {
	FILE *pipe;
	void (*take)(const struct walk *walk, void *arg);
	void *arg;
	uint64_t *lost;
};

static const char *instance;
static struct listener listener;

static bool set(const char *file, const char *text)
{
	return system_write(text_of("%s/%s", instance, file), text);
}

static void remove_instance(void)
{
	if (listener.pipe)
		fclose(listener.pipe);
	listener.pipe = NULL;
	rmdir(instance);
}

static void require_tracepoint(void)
{
	if (geteuid())
		errx(EXIT_TROUBLE, "only root can watch: run sudo truestack status --watch");
	if (!system_has(TRACING "instances"))
		errx(EXIT_TROUBLE, "watching needs tracefs: mount -t tracefs nodev /" TRACING);
	if (!system_has(TRACING EVENT))
		errx(EXIT_TROUBLE, "cannot watch: the loaded truestack has no tracepoint, %s",
		     "being 0.2.0 or older, or in a kernel without CONFIG_EVENT_TRACING");
}

/* A watch that was killed has left its own. The kernel keeps any that is being read. */
static void remove_stale_instances(void)
{
	for (char **path = system_find(INSTANCE "*"); *path; path++) {
		pid_t owner = atoi(*path + strlen(INSTANCE));

		if (owner == getpid() || kill(owner, 0))
			rmdir(*path);
	}
}

static void make_instance(void)
{
	/* An instance inherits its options. Not every kernel has each of these. */
	static const char *const options[] = {
		"nocontext-info", "nostacktrace", "nouserstacktrace", "noraw", "nohex", "nobin",
		"nofields", "overwrite"
	};
	int fd;

	remove_stale_instances();
	instance = text_of(INSTANCE "%d", getpid());
	if (mkdir(instance, 0700))
		err(EXIT_TROUBLE, "cannot make /%s", instance);
	atexit(remove_instance);
	fd = open(text_of("%s/trace_pipe", instance), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		err(EXIT_TROUBLE, "cannot read /%s/trace_pipe", instance);
	listener.pipe = must(fdopen(fd, "r"));
	for (size_t i = 0; i < COUNT_OF(options); i++)
		set("trace_options", options[i]);
}

/* A task can put a newline in its name, but that is too short to hold a line of either kind. */
static void take_line(char *line)
{
	char end[32] = "end_";
	int user, guessed, len = 0;
	struct walk walk;
	uint64_t lost;

	line[strcspn(line, "\n")] = '\0';
	if (sscanf(line, "CPU:%*u [LOST %" SCNu64 " EVENTS]%n", &lost, &len) == 1 && len) {
		*listener.lost += lost;
		return;
	}
	if (sscanf(line, "truestack_walk: end=%27[a-z_] user=%d guessed=%d frames=%*u ns=%" SCNu64
		   " cgroup=%" SCNu64 " tgid=%" SCNu64 " comm=%n", end + strlen(end), &user,
		   &guessed, &walk.ns, &walk.cgroup, &walk.pid, &len) != 6 || !len)
		return;
	walk.end = strcmp(end, "end_stock") ? intern_text(end) : NULL;
	walk.user = user;
	walk.guessed = guessed;
	walk.comm = intern_text(line + len);
	listener.take(&walk, listener.arg);
}

/* Return: whether more lines are waiting. */
static bool take_some_lines(void)
{
	static char *line;
	static size_t size;

	clearerr(listener.pipe);
	for (int i = 0; i < LINES_AT_ONCE; i++) {
		if (getline(&line, &size, listener.pipe) < 0)
			return false;
		take_line(line);
	}
	return true;
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

/**
 * listen_to_walks() - give each walk to a function, until the time is up or a signal comes
 * @seconds: the time
 * @take: the function
 * @arg: for that
 * @lost: grows by the walks that have not fitted into the buffer
 *
 * Return: the seconds for which it has listened.
 */
double listen_to_walks(unsigned long seconds, void (*take)(const struct walk *, void *), void *arg,
		       uint64_t *lost)
{
	double start, listened;
	sigset_t stops, old;

	require_tracepoint();
	sigemptyset(&stops);
	sigaddset(&stops, SIGINT);
	sigaddset(&stops, SIGTERM);
	sigaddset(&stops, SIGHUP);
	sigprocmask(SIG_BLOCK, &stops, &old);
	listener = (struct listener){ .take = take, .arg = arg, .lost = lost };
	make_instance();
	if (!set(EVENT "enable", "1"))
		err(EXIT_TROUBLE, "cannot turn the tracepoint on");

	for (start = now(); now() - start < seconds;) {
		struct timespec pause = { .tv_nsec = take_some_lines() ? 0 : PAUSE_NS };

		if (sigtimedwait(&stops, NULL, &pause) > 0)
			break;
	}
	listened = now() - start;
	/* If this fails, the module has gone, and its tracepoint with it. */
	set(EVENT "enable", "0");
	while (take_some_lines())
		continue;
	remove_instance();
	sigprocmask(SIG_SETMASK, &old, NULL);
	return listened;
}
