// SPDX-License-Identifier: GPL-2.0
/*
 * usage: twins SEED SECONDS MAZE [TWIN TWIN]
 *
 * One thread calls paths through a maze, on a stack of huge pages, and judges its own chains. It and
 * a second thread split, move and evict the pages of the code and the stack. Given the twins, the
 * first thread also writes them over the maze in turn, and the second writes what is there already.
 *
 * The code always stays fit to run, so a chain may be cut but never wrong. Nor may it be gapped,
 * unless $MAY_BE_GAPPED is set: for a maze that leaves an outer function's frame record in place,
 * which is all that a walk has to go by once the code has been evicted.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <time.h>

#include "../../workloads/maze/walker.h"
#include "hazards.h"
#include "random.h"

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE	25
#endif
#ifndef MADV_SOFT_OFFLINE
#define MADV_SOFT_OFFLINE 101
#endif

#define STACK_BYTES	(4UL << 20)
#define STACK_ALIGN	(2UL << 20)
/* What the walking thread uses of its stack, and a little more */
#define STACK_IN_USE	(64UL << 10)
#define MAX_PATHS	16
#define FEWEST_JUDGED	100
#define MAX_NAP_US	30000

static char *stack;
static unsigned long seconds;
static volatile bool done;

/* The maze's file, and which twin it holds */
static pthread_mutex_t writing = PTHREAD_MUTEX_INITIALIZER;
static const char *path, *twins[2];
static unsigned int twin;
static size_t twin_size;

/* The file is open only meanwhile, since the kernel may not trust one that has a writer. */
static void write_twin(bool other)
{
	int fd;

	pthread_mutex_lock(&writing);
	twin ^= other;
	fd = open(path, O_WRONLY);
	must(pwrite(fd, twins[twin], twin_size, 0) == twin_size, path);
	must(one_in(2) || !fdatasync(fd), "fdatasync");
	close(fd);
	pthread_mutex_unlock(&writing);
}

/* The kernel may lack the advice, or decline it for these pages. */
static void advise_part(char *start, size_t size, int advice)
{
	size_t page = getpagesize(), skipped = below(size);
	char *first = (char *)((unsigned long)(start + skipped) & -page);

	madvise(first, 1 + below(size - skipped), advice);
}

static void disturb(void)
{
	static const int for_code[] = { MADV_COLD, MADV_PAGEOUT, MADV_DONTNEED, MADV_WILLNEED };
	static const int for_stack[] = { MADV_COLD, MADV_PAGEOUT };

	if (one_in(2))
		advise_part(walker.code, MAZE_BYTES, pick(for_code));
	else if (one_in(4))
		advise_part(stack + STACK_BYTES - STACK_IN_USE, STACK_IN_USE, pick(for_stack));
	else if (one_in(32))
		madvise(stack + STACK_BYTES - STACK_ALIGN, STACK_ALIGN, MADV_COLLAPSE);
}

static void *vandal(void *unused)
{
	/* This moves a page and retires the old one for good, so it is rare. */
	if (one_in(4))
		madvise((void *)((unsigned long)walker.code & -getpagesize()), 1, MADV_SOFT_OFFLINE);
	while (!done) {
		disturb();
		if (twins[0] && one_in(16))
			write_twin(false);
		usleep(below(MAX_NAP_US));
	}
	return unused;
}

static unsigned long judged(void)
{
	unsigned long sum = 0;

	for (int i = 0; i < NR_VERDICTS; i++)
		sum += walker.verdicts[i];
	return sum;
}

static void *walk(void *unused)
{
	time_t end = time(NULL) + seconds;

	watch_faults();
	watch_hazards(&walker.watch);
	walker.at_end = disturb;
	walker.epoch = chains_are_on;
	do {
		walk_paths(1 + below(MAX_PATHS));
		if (twins[0] && one_in(4)) {
			write_twin(true);
			__builtin___clear_cache(walker.code, walker.code + MAZE_BYTES);
		}
		usleep(below(MAX_NAP_US));
	} while (time(NULL) <= end || judged() < FEWEST_JUDGED);
	done = true;
	return unused;
}

int main(int argc, char **argv)
{
	pthread_attr_t attributes;
	pthread_t threads[2];

	if (argc != 4 && argc != 6)
		errx(2, "usage: twins SEED SECONDS MAZE [TWIN TWIN]");
	srandom(strtoul(argv[1], NULL, 0));
	seconds = strtoul(argv[2], NULL, 0);
	path = argv[3];
	for (int i = 4; i < argc; i++)
		twins[i - 4] = read_all(argv[i], &twin_size);
	map_maze(path);
	walker.may_be_gapped = getenv("MAY_BE_GAPPED");

	stack = aligned_alloc(STACK_ALIGN, STACK_BYTES);
	must(stack, "stack");
	pthread_attr_init(&attributes);
	pthread_attr_setstack(&attributes, stack, STACK_BYTES);
	must(!(pthread_create(&threads[0], &attributes, walk, NULL) ?:
	       pthread_create(&threads[1], NULL, vandal, NULL)), "pthread_create");
	pthread_join(threads[0], NULL);
	pthread_join(threads[1], NULL);
	print_verdicts(walker.verdicts);
	printf("\n");
	return walker.verdicts[WRONG] || (walker.verdicts[GAPPED] && !walker.may_be_gapped);
}
