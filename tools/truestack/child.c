// SPDX-License-Identifier: GPL-2.0
/*
 * Running other programs, and reading what they print.
 */
#include <fcntl.h>
#include <spawn.h>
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
