// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "knobs.h"

long long knob_read(const char *path_format, ...)
{
	char path[PATH_MAX], text[32] = "";
	va_list args;
	ssize_t size;
	int fd;

	va_start(args, path_format);
	vsnprintf(path, sizeof(path), path_format, args);
	va_end(args);

	fd = open(path, O_RDONLY);
	if (fd < 0)
		return -1;
	size = read(fd, text, sizeof(text) - 1);
	close(fd);
	if (size <= 0)
		return -1;
	return text[0] == 'Y' ? 1 : strtoll(text, NULL, 0);
}

bool file_mentions(const char *path, const char *text)
{
	FILE *file = fopen(path, "r");
	bool found = false;
	char line[4096];

	if (!file)
		return false;
	while (!found && fgets(line, sizeof(line), file))
		found = strstr(line, text);
	fclose(file);
	return found;
}

int knob_write(const char *path, const char *format, ...)
{
	int error, fd = open(path, O_WRONLY | O_TRUNC);
	va_list args;

	if (fd < 0)
		return errno;
	va_start(args, format);
	error = vdprintf(fd, format, args) < 0 ? errno : 0;
	va_end(args);
	close(fd);
	return error;
}
