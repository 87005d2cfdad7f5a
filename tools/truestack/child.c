// SPDX-License-Identifier: GPL-2.0
/*
 * Running other programs, and reading what they print.
 */
#include <fcntl.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "command.h"

/* Return: false, with errno set, if it cannot run. With @merged, its complaints are read too. */
bool child_start(struct child *child, const char *const *argv, bool merged)
{
	posix_spawn_file_actions_t actions;
	int ends[2], error;

	if (pipe2(ends, O_CLOEXEC))
		err(EXIT_TROUBLE, "cannot run %s", argv[0]);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	if (merged)
		posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
	error = posix_spawnp(&child->pid, argv[0], &actions, NULL, (char *const *)argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	if (error)
		close(ends[0]);
	else
		child->output = must(fdopen(ends[0], "r"));
	errno = error;
	return !error;
}

/* Return: the rest of what it prints. @status gets its wait status. */
char *child_finish(struct child *child, int *status)
{
	char *text = NULL;
	size_t size = 0;

	if (getdelim(&text, &size, '\0', child->output) < 0)
		text = text_of("%s", "");
	fclose(child->output);
	if (waitpid(child->pid, status, 0) < 0)
		err(EXIT_TROUBLE, "cannot wait for a program");
	return text;
}

/* Return: all that a program prints, or NULL with errno set if it cannot run. */
char *output_of(const char *const *argv, bool merged, int *status)
{
	struct child child;

	return child_start(&child, argv, merged) ? child_finish(&child, status) : NULL;
}

static const int stop_signals[] = { SIGINT, SIGTERM, SIGHUP };
static volatile pid_t running;
static int stop_with;

/* The signals that ask the command to stop, but for any that it is to ignore, as under nohup. */
void find_stop_signals(sigset_t *signals)
{
	struct sigaction action;

	sigemptyset(signals);
	for (size_t i = 0; i < COUNT_OF(stop_signals); i++)
		if (!sigaction(stop_signals[i], NULL, &action) && action.sa_handler != SIG_IGN)
			sigaddset(signals, stop_signals[i]);
}

/* A signal from the terminal has reached the program too. */
static void pass_on(int signal, siginfo_t *info, void *context)
{
	if (signal != SIGINT || info->si_code != SI_KERNEL)
		kill(running, stop_with ?: signal);
}

static void handle(const sigset_t *signals, const struct sigaction *action)
{
	for (size_t i = 0; i < COUNT_OF(stop_signals); i++)
		if (sigismember(signals, stop_signals[i]))
			sigaction(stop_signals[i], action, NULL);
}

/**
 * run_to_end() - run a program. Meanwhile a signal to stop ends that, and not the command.
 * @argv: the program
 * @signal: what stops it, or 0 for whichever has come
 * @cannot_run: what the child does if its exec fails
 *
 * Return: its wait status.
 */
int run_to_end(char **argv, int signal, void (*cannot_run)(void))
{
	sigset_t stops, old;
	int status;

	find_stop_signals(&stops);
	sigprocmask(SIG_BLOCK, &stops, &old);
	stop_with = signal;
	running = fork();
	if (running < 0)
		err(EXIT_TROUBLE, "cannot start a process");
	if (!running) {
		prctl(PR_SET_PDEATHSIG, signal ?: SIGTERM);
		sigprocmask(SIG_SETMASK, &old, NULL);
		execvp(argv[0], argv);
		cannot_run();
	}
	handle(&stops, &(struct sigaction){ .sa_sigaction = pass_on,
					    .sa_flags = SA_SIGINFO | SA_RESTART });
	sigprocmask(SIG_SETMASK, &old, NULL);
	if (waitpid(running, &status, 0) < 0)
		err(EXIT_TROUBLE, "cannot wait for %s", argv[0]);
	handle(&stops, &(struct sigaction){ .sa_handler = SIG_DFL });
	return status;
}
