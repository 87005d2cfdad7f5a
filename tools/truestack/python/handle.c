// SPDX-License-Identifier: GPL-2.0
/*
 * Opening a file that a process has chosen: first looking at it, and only then at its content.
 */
#include <fcntl.h>
#include <unistd.h>

#include "python/python.h"

/* Return: a handle on a plain file, or -1 with errno set. No device or pipe notices this. */
int open_handle(int directory, const char *path, int flags, struct stat *file)
{
	int handle = openat(directory, path, O_PATH | O_CLOEXEC | flags);

	*file = (struct stat){};
	if (handle < 0 || (!fstat(handle, file) && S_ISREG(file->st_mode)))
		return handle;
	close(handle);
	errno = EINVAL;
	return -1;
}

/* Return: that very file, opened with @flags, or -1. This does not wait for a lease to end. */
int reopen(int handle, int flags)
{
	char path[sizeof("/proc/self/fd/") + 10];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", handle);
	return open(path, flags | O_CLOEXEC | O_NONBLOCK);
}
