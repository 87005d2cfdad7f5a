// SPDX-License-Identifier: GPL-2.0
/*
 * usage: server DIRECTORY MOUNT_POINT
 *
 * A FUSE server that shows the files of a directory, read-only and with fixed times. It prints the
 * id of the process that stays to serve. While the directory has a file named "hang", it takes
 * requests and answers none, and adds a line to that file for each.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/fuse.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define MAX_NODES	64
#define MAX_READ	(128 * 1024)
#define VALID_SECONDS	86400
/* Of the protocol. Linux 5.10 knows it. */
#define MINOR_VERSION	31

static const char *names[MAX_NODES] = { [FUSE_ROOT_ID] = "." };
static int device;

static void reply(const struct fuse_in_header *request, int error, void *data, size_t size)
{
	struct fuse_out_header header = { sizeof(header) + (error ? 0 : size), -error,
					  request->unique };
	struct iovec parts[] = { { &header, sizeof(header) }, { data, size } };

	/* ENOENT: nobody waits for the answer any more. */
	if (writev(device, parts, error ? 1 : 2) < 0 && errno != ENOENT && errno != ENODEV)
		err(1, "reply");
}

static int describe(uint64_t node, struct fuse_attr *attr)
{
	struct stat status;

	if (stat(names[node], &status))
		return errno;
	*attr = (struct fuse_attr){ .ino = node, .size = status.st_size, .mode = status.st_mode,
				    .nlink = 1 };
	return 0;
}

static int look_up(const char *name, struct fuse_entry_out *entry)
{
	uint64_t node = FUSE_ROOT_ID;

	if (access(name, F_OK))
		return errno;
	while (names[node] && strcmp(names[node], name))
		if (++node == MAX_NODES)
			errx(1, "too many files");
	names[node] = names[node] ?: strdup(name);
	*entry = (struct fuse_entry_out){ .nodeid = node, .entry_valid = VALID_SECONDS,
					  .attr_valid = VALID_SECONDS };
	return describe(node, &entry->attr);
}

static void read_file(const struct fuse_in_header *request, const struct fuse_read_in *wanted)
{
	static char bytes[MAX_READ];
	ssize_t size = pread(wanted->fh, bytes, wanted->size < MAX_READ ? wanted->size : MAX_READ,
			     wanted->offset);

	reply(request, size < 0 ? errno : 0, bytes, size);
}

/* Each open empties the file's page cache, since the reply does not ask to keep it. */
static void serve(const struct fuse_in_header *request, const void *argument)
{
	struct fuse_init_out init = { FUSE_KERNEL_VERSION, MINOR_VERSION, .max_write = 4096 };
	struct fuse_attr_out attr = { .attr_valid = VALID_SECONDS };
	struct fuse_entry_out entry;
	struct fuse_open_out opened = {};
	int fd;

	switch (request->opcode) {
	case FUSE_INIT:
		return reply(request, 0, &init, sizeof(init));
	case FUSE_LOOKUP:
		return reply(request, look_up(argument, &entry), &entry, sizeof(entry));
	case FUSE_GETATTR:
		return reply(request, describe(request->nodeid, &attr.attr), &attr, sizeof(attr));
	case FUSE_OPEN:
		fd = open(names[request->nodeid], O_RDONLY);
		opened.fh = fd;
		return reply(request, fd < 0 ? errno : 0, &opened, sizeof(opened));
	case FUSE_READ:
		return read_file(request, argument);
	case FUSE_RELEASE:
		close(((const struct fuse_release_in *)argument)->fh);
		return reply(request, 0, NULL, 0);
	case FUSE_ACCESS:
	case FUSE_FLUSH:
		return reply(request, 0, NULL, 0);
	case FUSE_FORGET:
	case FUSE_BATCH_FORGET:
	case FUSE_INTERRUPT:
		return;
	default:
		return reply(request, EOPNOTSUPP, NULL, 0);
	}
}

static void serve_until_unmounted(void)
{
	static uint64_t buffer[2 * FUSE_MIN_READ_BUFFER / sizeof(uint64_t)];
	const struct fuse_in_header *request = (const void *)buffer;

	while (read(device, buffer, sizeof(buffer)) > 0) {
		int log = open("hang", O_WRONLY | O_APPEND);

		if (log < 0) {
			serve(request, request + 1);
			continue;
		}
		dprintf(log, "%s\n", request->opcode == FUSE_READ ? "read" : "other");
		close(log);
	}
}

int main(int argc, char **argv)
{
	char options[128];
	pid_t child;

	if (argc != 3)
		errx(2, "usage: server DIRECTORY MOUNT_POINT");
	device = open("/dev/fuse", O_RDWR);
	snprintf(options, sizeof(options), "fd=%d,rootmode=%o,user_id=0,group_id=0,max_read=%d",
		 device, S_IFDIR, MAX_READ);
	if (device < 0 || mount("server", argv[2], "fuse", MS_RDONLY, options) || chdir(argv[1]))
		err(1, "%s", argv[2]);
	child = fork();
	if (child < 0)
		err(1, "fork");
	if (child) {
		printf("%d\n", child);
		return 0;
	}
	close(STDOUT_FILENO);
	close(STDERR_FILENO);
	serve_until_unmounted();
	return 0;
}
