// SPDX-License-Identifier: GPL-2.0
/*
 * truestack python: its arguments, and how long it runs.
 */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "python/python.h"

/* As a shell has them. */
enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND, EXIT_SIGNALED };

static char **command;

static struct targets read_targets(int argc, char **argv)
{
	static const struct option options[] = {
		{ "all", no_argument, NULL, 'a' },
		{ "pid", required_argument, NULL, 'p' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	struct targets targets = {};
	int option;

	/* With "-", a word that is no option comes as the value of option 1. */
	while ((option = next_option(argc, argv, "-:hap:", options)) >= 0) {
		if (option == 'a')
			targets.all = true;
		else if (option == 1 && !targets.nr_pids)
			usage_error("put -- before the command \"%s\"", optarg);
		else if (!targets_add(&targets, optarg))
			usage_error("\"%s\" is no pid. A command needs -- before it", optarg);
	}
	if (targets.all == !!targets.nr_pids)
		usage_error("python needs either -p PID or --all");
	return targets;
}

static _Noreturn void explain_device(void)
{
	if (errno == ENOENT || errno == ENODEV)
		errx(EXIT_FAULT, "there is no %s: truestack is not loaded, or is too old, or %s",
		     PYTHON_DEVICE, "this is neither x86-64 nor arm64. Run truestack status");
	if (errno == EACCES || errno == EPERM)
		errx(EXIT_TROUBLE, "python needs root, and the pids of the whole machine: %s",
		     "run it with sudo, outside any container");
	err(EXIT_TROUBLE, "%s", PYTHON_DEVICE);
}

static _Noreturn void cannot_run_command(void)
{
	int status = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;

	warn("cannot run %s", command[0]);
	_exit(status);
}

int python_main(int argc, char **argv)
{
	const struct targets targets = read_targets(argc, argv);
	int status = 0, signal;
	sigset_t stops;

	command = argv + optind;
	for (size_t i = 0; i < targets.nr_pids; i++)
		if (kill(targets.pids[i], 0) && errno == ESRCH)
			errx(EXIT_TROUBLE, "there is no process %d", targets.pids[i]);
	find_stop_signals(&stops);
	if (!*command)
		sigprocmask(SIG_BLOCK, &stops, NULL);
	if (!python_start(&targets))
		explain_device();
	for (size_t i = 0; i < targets.nr_pids; i++)
		if (!python_is_in(targets.pids[i]))
			warnx("process %d does not run CPython, so far", targets.pids[i]);

	if (*command)
		status = run_to_end(command, 0, cannot_run_command);
	else
		sigwait(&stops, &signal);
	python_stop();
	return WIFSIGNALED(status) ? EXIT_SIGNALED + WTERMSIG(status) : WEXITSTATUS(status);
}
