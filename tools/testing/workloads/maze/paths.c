// SPDX-License-Identifier: GPL-2.0
/*
 * usage: paths STEP...
 *
 *   open		open the event
 *   map FILE		use the maze in a file, and not the one in this program
 *   run		call paths through the maze, and judge nothing
 *   judge		call paths, and print what their chains were unless all were exact
 *   share FILE		map a file for writing, and make all of its pages dirty
 *   copy FILE		write a file's contents through that mapping
 *   memfd PROGRAM	go on in a copy of a program in a memfd, which "share -" then names
 *   sh COMMAND		run a command, with a return address in the maze as $SITE
 *
 * No chain may be wrong or gapped. With $RECORDS set, even the first must get through the maze.
 * After a warm-up all must be exact, unless $MAY_BE_CUT is set. The exit status is 1 otherwise.
 */
#define _GNU_SOURCE
#include "walker.h"

#define PATHS		40
#define NAP_US		200000
#define WARM_UP_NAPS	10
#define MEMFD		9

static char *shared;
static size_t shared_size;

static bool is_set(const char *name)
{
	return getenv(name) && *getenv(name);
}

/* Return how many of a round's chains were cut. */
static unsigned long walk_round(void)
{
	unsigned long before = walker.verdicts[CUT];

	walk_paths(PATHS);
	return walker.verdicts[CUT] - before;
}

/* There is always a nap, so that whatever the kernel learns of the code in its own time is used. */
static bool chains_pass(void)
{
	unsigned long *verdicts = walker.verdicts, paths = PATHS, cut = walk_round(), late;
	int naps = 0;

	do {
		usleep(NAP_US);
		if (cut) {
			cut = walk_round();
			paths += PATHS;
		}
	} while (cut && !is_set("MAY_BE_CUT") && ++naps < WARM_UP_NAPS);
	late = walk_round();
	paths += PATHS;

	if (verdicts[EXACT] == paths && !verdicts[CUT] && !verdicts[GAPPED] && !verdicts[WRONG])
		return true;
	printf("# %s: ", getenv("NAME") ?: "paths");
	print_verdicts(verdicts);
	printf("; %lu cut after the warm-up, %lu of %lu through the maze\n", late, walker.in_maze,
	       paths);
	fflush(stdout);
	return verdicts[EXACT] + verdicts[CUT] >= paths && !verdicts[GAPPED] && !verdicts[WRONG] &&
	       (!late || is_set("MAY_BE_CUT")) &&
	       (walker.in_maze == verdicts[EXACT] + verdicts[CUT] || !is_set("RECORDS"));
}

static void share(const char *path)
{
	int fd = strcmp(path, "-") ? open(path, O_RDWR) : MEMFD;

	shared = map_all(fd, PROT_READ | PROT_WRITE, &shared_size);
	close(fd);
	for (volatile char *page = shared; page < shared + shared_size; page += getpagesize())
		*page = *page;
}

/* It may be this very code that is written to, so bytes that stay the same are left alone. */
static void copy(const char *path)
{
	size_t size;
	const char *bytes = read_all(path, &size);

	if (size != shared_size)
		errx(2, "%s has another size", path);
	for (size_t i = 0; i < size; i++)
		if (shared[i] != bytes[i])
			shared[i] = bytes[i];
}

static void become(char **argv)
{
	size_t size;
	const char *bytes = read_all(*argv, &size);

	must(dup2(memfd_create("paths", MFD_CLOEXEC), MEMFD) == MEMFD, "memfd_create");
	must(write(MEMFD, bytes, size) == size, "write");
	fexecve(MEMFD, argv, environ);
	err(2, "fexecve");
}

static void shell(const char *command)
{
	char site[32];

	snprintf(site, sizeof(site), "%#lx", walker.site);
	setenv("SITE", site, 1);
	if (system(command))
		errx(2, "'%s' failed", command);
}

static void take_step(char **words)
{
	if (!words[1])
		errx(2, "'%s' is no step, or lacks its argument", *words);
	if (!strcmp(*words, "map"))
		map_maze(words[1]);
	else if (!strcmp(*words, "share"))
		share(words[1]);
	else if (!strcmp(*words, "copy"))
		copy(words[1]);
	else if (!strcmp(*words, "memfd"))
		become(words + 1);
	else if (!strcmp(*words, "sh"))
		shell(words[1]);
	else
		errx(2, "'%s' is no step", *words);
	__builtin___clear_cache(walker.code, walker.code + MAZE_BYTES);
}

int main(int argc, char **argv)
{
	bool passed = true;

	walker.code = (char *)maze_00;
	srandom(getpid());
	for (argv++; *argv; argv++) {
		memset(walker.verdicts, 0, sizeof(walker.verdicts));
		walker.in_maze = 0;
		if (!strcmp(*argv, "open"))
			watch_faults();
		else if (!strcmp(*argv, "run"))
			walk_paths(PATHS);
		else if (!strcmp(*argv, "judge"))
			passed &= chains_pass();
		else
			take_step(argv++);
	}
	/* A library's file may be out of reach by now, so its destructors are not looked for. */
	_exit(!passed);
}
