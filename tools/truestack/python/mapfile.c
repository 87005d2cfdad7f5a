// SPDX-License-Identifier: GPL-2.0
/*
 * Adding names to /tmp/perf-PID.map. A line is an address, a size and a name.
 *
 * A process chooses its names, and can put anything in place of its file. Lines are only
 * ever appended, since the process may be writing that file too.
 */
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>
#include <wchar.h>
#include <wctype.h>

#include "python/python.h"

/* A process can make up names without end. */
#define LARGEST_FILE	(256 << 20)
#define NR_WARNED	251

static void put_text(FILE *lines, const struct truestack_text *text)
{
	char bytes[MB_LEN_MAX];

	for (uint32_t at = 0; at < text->size; at += text->width) {
		uint32_t character = 0;
		mbstate_t state = {};
		ssize_t len;

		memcpy(&character, (const char *)text->words + at, text->width);
		len = iswprint(character) ? (ssize_t)wcrtomb(bytes, character, &state) : 0;
		if (len > 0)
			fwrite(bytes, len, 1, lines);
		else
			fputc('?', lines);
	}
}

static void put_line(FILE *lines, const struct truestack_name *name)
{
	fprintf(lines, "%" PRIx64 " 1 " PYTHON_PREFIX, (uint64_t)name->address);
	if (name->name.width) {
		put_text(lines, &name->name);
		fputc(':', lines);
		put_text(lines, &name->file);
	} else {
		fputs("[unknown]", lines);
	}
	fputc('\n', lines);
}

/* Return: a map in @directory that is there and is the process's own, or -1 with errno set. */
static int open_existing(int directory, const char *name, uid_t uid, bool or_roots)
{
	struct stat file;
	int handle = open_handle(directory, name, O_NOFOLLOW, &file), fd = -1;

	if (handle < 0)
		return -1;
	errno = file.st_size > LARGEST_FILE ? EFBIG : EINVAL;
	if (file.st_nlink == 1 && file.st_size <= LARGEST_FILE &&
	    (file.st_uid == uid || (or_roots && !file.st_uid)))
		fd = reopen(handle, O_RDWR | O_APPEND);
	close(handle);
	return fd;
}

/* The process's user gets the file, so that its runtime can add to it and its perf can read it. */
static int open_in_our_tmp(const struct truestack_name *owner)
{
	char *path = text_of("/tmp/perf-%u.map", owner->pid);
	int fd = open(path, O_RDWR | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd >= 0 && fchown(fd, owner->uid, -1))
		warn("%s stays root's", path);
	if (fd < 0 && errno == EEXIST)
		fd = open_existing(AT_FDCWD, path, owner->uid, true);
	free(path);
	return fd;
}

/* perf prefers a map in the process's own /tmp, under its own pid. None is ever made there. */
static int open_in_its_tmp(const struct truestack_name *owner)
{
	char *path = text_of("/proc/%u/root/tmp", owner->pid);
	char *name = text_of("perf-%ld.map", process_status(owner->pid, "NStgid:"));
	int directory = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC), fd = -1;

	if (directory >= 0) {
		fd = open_existing(directory, name, owner->uid, false);
		close(directory);
	}
	free(name);
	free(path);
	return fd;
}

static bool is_same_file(int a, int b)
{
	struct stat one, other;

	return !fstat(a, &one) && !fstat(b, &other) && one.st_dev == other.st_dev &&
	       one.st_ino == other.st_ino;
}

/* One write, so that the runtime's lines cannot come between. @lines start with a spare newline. */
static bool append(int fd, const char *lines)
{
	char last;

	if (pread(fd, &last, 1, lseek(fd, 0, SEEK_END) - 1) != 1 || last == '\n')
		lines++;
	errno = ENOSPC;
	return write(fd, lines, strlen(lines)) == (ssize_t)strlen(lines);
}

static void complain(pid_t pid)
{
	static pid_t warned[NR_WARNED];

	if (warned[pid % NR_WARNED] != pid)
		warnx("process %d gets no names: /tmp/perf-%d.map: %s", pid, pid,
		      errno == EINVAL ? "it is a link, no plain file, or another user's" :
					strerror(errno));
	warned[pid % NR_WARNED] = pid;
}

static void write_lines(const struct truestack_name *owner, const char *lines)
{
	int its = open_in_its_tmp(owner), ours = open_in_our_tmp(owner);

	if (ours < 0 || !append(ours, lines))
		complain(owner->pid);
	if (its >= 0 && !is_same_file(its, ours))
		append(its, lines);
	if (its >= 0)
		close(its);
	if (ours >= 0)
		close(ours);
}

/* Names come in bursts, and those that go to one file are written at once. It spoils @names. */
void write_names(struct truestack_name *names, size_t nr)
{
	for (const struct truestack_name *first = names; first < names + nr; first++) {
		char *text;
		size_t size;
		FILE *lines;

		if (!first->address)
			continue;
		lines = must(open_memstream(&text, &size));
		fputc('\n', lines);
		for (struct truestack_name *name = names; name < names + nr; name++) {
			if (name->pid == first->pid) {
				put_line(lines, name);
				name->address = 0;
			}
		}
		fclose(lines);
		write_lines(first, must(text));
		free(text);
	}
}
