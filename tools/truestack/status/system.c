// SPDX-License-Identifier: GPL-2.0
/*
 * Reading /sys, /proc and the like.
 */
#include <fcntl.h>
#include <glob.h>
#include <unistd.h>

#include "status/system.h"

void system_enter(const char *root)
{
	if (chdir(root))
		err(EXIT_TROUBLE, "%s", root);
	if (!system_has("sys/kernel") || !system_has("proc/sys/kernel"))
		errx(EXIT_TROUBLE, "sysfs and proc are not both mounted under %s", root);
}

/* Return: a file's text without its last newline, or NULL with errno set. */
char *system_read(const char *path)
{
	FILE *file = fopen(path, "re");
	char *text = NULL;
	size_t size = 0;
	ssize_t len;

	if (!file)
		return NULL;
	errno = ENODATA;
	len = getdelim(&text, &size, '\0', file);
	fclose(file);
	if (len <= 0)
		return NULL;
	if (text[len - 1] == '\n')
		text[len - 1] = '\0';
	return text;
}

/* Return: false, with errno set, if the file is not there or refuses @text. */
bool system_write(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC), error;
	bool done = fd >= 0 && dprintf(fd, "%s\n", text) > 0;

	error = errno;
	close(fd);
	errno = error;
	return done;
}

bool system_says(const char *path, const char *text)
{
	const char *found = system_read(path);

	return found && !strcmp(found, text);
}

bool system_has(const char *path)
{
	return !access(path, F_OK);
}

/* Return: the paths that match, in order, and then NULL. */
char **system_find(const char *pattern)
{
	static char *none;
	glob_t found;

	return glob(pattern, 0, NULL, &found) ? &none : found.gl_pathv;
}
