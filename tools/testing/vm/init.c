// SPDX-License-Identifier: GPL-2.0
/*
 * The guests' init: set the machine up, run one command, report, and reboot.
 *
 * The host describes the job in the initramfs:
 *   /job/argv      the command, each argument ended by a NUL
 *   /job/seed      entropy
 *   /job/time      seconds since the epoch, in decimal
 *   /job/disk      present if the root is the virtio disk, not the initramfs
 *   /modules/      kernel modules, loaded in the order of their names
 *   /opt/          files for the command
 * Output and exit status leave by virtio ports, apart from the kernel's console.
 */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <linux/random.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Numbered as in guests/machine.py */
enum port { PORT_STDOUT = 1, PORT_STDERR, PORT_STATUS };

enum { NR_STREAMS = 2, SEED_BYTES = 64, SIGNAL_STATUS = 128 };

static pid_t command;
static volatile sig_atomic_t status = -1;

static int must(int result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

static void mount_on(const char *dir, const char *type, const char *options)
{
	mkdir(dir, 0755);
	must(mount(type, dir, type, 0, options), dir);
}

/* Devices appear a moment after their drivers. */
static const char *await(const char *pattern)
{
	glob_t found;

	while (glob(pattern, 0, NULL, &found))
		usleep(1000);
	return found.gl_pathv[0];
}

static int open_port(enum port port)
{
	char pattern[32];

	snprintf(pattern, sizeof(pattern), "/dev/vport*p%d", port);
	return must(open(await(pattern), O_WRONLY | O_CLOEXEC), pattern);
}

static void load_modules(void)
{
	glob_t found = {};

	glob("/modules/*", 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *name = found.gl_pathv[i];
		int fd = must(open(name, O_RDONLY), name);

		/* ENODEV: an accelerated variant of something, for another CPU */
		if (syscall(SYS_finit_module, fd, "", 0) && errno != ENODEV)
			err(1, "%s", name);
		close(fd);
	}
}

static void set_clock(void)
{
	FILE *file = fopen("/job/time", "re");
	long long now;

	if (!file || fscanf(file, "%lld", &now) != 1)
		err(1, "time");
	must(clock_settime(CLOCK_REALTIME, &(struct timespec){ .tv_sec = now }), "clock");
}

static void add_entropy(void)
{
	struct {
		struct rand_pool_info info;
		char bytes[SEED_BYTES];
	} seed = { .info = { .entropy_count = 8 * SEED_BYTES, .buf_size = SEED_BYTES } };
	int file = must(open("/job/seed", O_RDONLY | O_CLOEXEC), "seed");
	int pool = must(open("/dev/urandom", O_WRONLY | O_CLOEXEC), "urandom");

	must(read(file, seed.bytes, SEED_BYTES), "seed");
	must(ioctl(pool, RNDADDENTROPY, &seed), "entropy");
}

static char **read_argv(void)
{
	FILE *file = fopen("/job/argv", "re");
	char **argv = NULL;

	for (size_t argc = 0; ; argc++) {
		size_t size = 0;

		argv = reallocarray(argv, argc + 1, sizeof(*argv));
		if (!file || !argv)
			err(1, "argv");
		argv[argc] = NULL;
		if (getdelim(&argv[argc], &size, '\0', file) < 0) {
			argv[argc] = NULL;
			return argv;
		}
	}
}

static void switch_to_disk(void)
{
	mkdir("/disk", 0755);
	must(mount(await("/dev/vda"), "/disk", "ext2", MS_NOATIME, NULL), "root disk");
	must(mount("/dev", "/disk/dev", NULL, MS_MOVE, NULL), "/dev");
	must(mount("/opt", "/disk/opt", NULL, MS_BIND, NULL), "/opt");
	must(chdir("/disk") || mount(".", "/", NULL, MS_MOVE, NULL) || chroot(".") ? -1 : 0, "/");
}

static void mount_file_systems(void)
{
	mount_on("/proc", "proc", NULL);
	mount_on("/sys", "sysfs", NULL);
	mount_on("/sys/kernel/debug", "debugfs", NULL);
	mount_on("/sys/kernel/tracing", "tracefs", NULL);
	mount_on("/dev/pts", "devpts", NULL);
	mount_on("/dev/shm", "tmpfs", NULL);
	mount_on("/tmp", "tmpfs", NULL);
	mkdir("/share", 0755);
	must(mount("share", "/share", "9p", 0, "trans=virtio,cache=loose,msize=512000"), "/share");
	must(symlink("/proc/self/fd", "/dev/fd") || symlink("fd/0", "/dev/stdin") ||
	     symlink("fd/1", "/dev/stdout") || symlink("fd/2", "/dev/stderr") ? -1 : 0, "/dev");
}

/* The kernel would take an emulator's slow interrupts for a reason to sample less. */
static void keep_sample_rate(void)
{
	const char *name = "/proc/sys/kernel/perf_cpu_time_max_percent";
	int fd = must(open(name, O_WRONLY), name);

	must(write(fd, "0", 1), name);
	close(fd);
}

/* Once the command has ended nothing else may run, or hold its output open. */
static void reap(int signal)
{
	int saved_errno = errno, state;
	pid_t pid;

	while ((pid = waitpid(-1, &state, WNOHANG)) > 0) {
		if (pid != command)
			continue;
		status = WIFEXITED(state) ? WEXITSTATUS(state) : SIGNAL_STATUS + WTERMSIG(state);
		kill(-1, SIGKILL);
	}
	errno = saved_errno;
}

static _Noreturn void execute(char **argv, int out, int error)
{
	must(dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO), "stdin");
	must(dup2(out, STDOUT_FILENO), "stdout");
	must(dup2(error, STDERR_FILENO), "stderr");
	must(chdir("/share"), "/share");
	setsid();
	clearenv();
	setenv("PATH", "/usr/sbin:/usr/bin", 1);
	setenv("HOME", "/root", 1);
	execvp(argv[0], argv);
	err(errno == ENOENT ? 127 : 126, "%s", argv[0]);
}

/* Returns false at the end of the input. */
static bool copy_some(int from, int to)
{
	static char buffer[1 << 15];
	ssize_t size = must(read(from, buffer, sizeof(buffer)), "read");

	for (ssize_t done = 0; done < size;)
		done += must(write(to, buffer + done, size - done), "write");
	return size > 0;
}

static void relay(struct pollfd *pipes, const int *ports)
{
	while (status < 0 || pipes[0].fd >= 0 || pipes[1].fd >= 0) {
		sigset_t none;

		sigemptyset(&none);
		if (ppoll(pipes, NR_STREAMS, NULL, &none) < 0)
			continue;
		for (int i = 0; i < NR_STREAMS; i++)
			if (pipes[i].revents && !copy_some(pipes[i].fd, ports[i]))
				pipes[i].fd = -1;
	}
}

static void run(char **argv)
{
	const int ports[NR_STREAMS] = { open_port(PORT_STDOUT), open_port(PORT_STDERR) };
	int out[2], error[2];
	sigset_t child;

	must(pipe2(out, O_CLOEXEC), "pipe");
	must(pipe2(error, O_CLOEXEC), "pipe");
	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	sigprocmask(SIG_BLOCK, &child, NULL);
	signal(SIGCHLD, reap);

	command = must(fork(), "fork");
	if (!command) {
		sigprocmask(SIG_UNBLOCK, &child, NULL);
		execute(argv, out[1], error[1]);
	}
	close(out[1]);
	close(error[1]);
	relay((struct pollfd[]){ { out[0], POLLIN }, { error[0], POLLIN } }, ports);
}

int main(void)
{
	char **argv = read_argv();
	int share, report;

	mount_on("/dev", "devtmpfs", NULL);
	set_clock();
	add_entropy();
	load_modules();
	if (!access("/job/disk", F_OK))
		switch_to_disk();
	mount_file_systems();
	keep_sample_rate();
	share = must(open("/share", O_RDONLY | O_CLOEXEC), "/share");
	report = open_port(PORT_STATUS);

	run(argv);

	must(syncfs(share), "/share");
	dprintf(report, "%d\n", status);
	return reboot(RB_AUTOBOOT);
}
