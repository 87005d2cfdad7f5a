/* SPDX-License-Identifier: GPL-2.0 */
/* Call random paths through a maze, and judge the samples that are taken at the end of each. */
#ifndef _MAZE_WALKER_H
#define _MAZE_WALKER_H

#include <dlfcn.h>
#include <sys/stat.h>

#include "judge.h"
#include "maze.h"

#define DEPTH		20
/* From the end of a path, the deepest call goes through so many functions. */
#define INNER_FRAMES	6

/**
 * struct walker - the state of the one thread that walks
 * @code: the maze
 * @watch: if it has no event, nothing is judged
 * @at_end: if set, it is called at the end of each path
 * @epoch: if set, a path counts only if this returns the same before and after it, and not 0
 * @may_be_gapped: whether such a chain is no fault, and so is not printed
 * @verdicts: of all samples
 * @in_maze: how many were right to the far side of the maze, whatever came after
 * @site: a return address in the maze
 * @page: the end of each path takes a fault on it
 * @first: where the samples of the path's end start in the buffer
 * @last: and where they end
 */
static struct walker {
	char *code;
	struct watch watch;
	void (*at_end)(void);
	uint64_t (*epoch)(void);
	bool may_be_gapped;
	unsigned long verdicts[NR_VERDICTS], in_maze, site;
	volatile char *page;
	uint64_t first, last;
} walker;

static inline void must(bool succeeded, const char *what)
{
	if (!succeeded)
		err(2, "%s", what);
}

/* Map all that an open file holds, shared. */
static inline void *map_all(int fd, int protection, size_t *size)
{
	struct stat status;
	void *start;

	must(!fstat(fd, &status), "fstat");
	*size = status.st_size;
	start = mmap(NULL, *size, protection, MAP_SHARED, fd, 0);
	must(start != MAP_FAILED, "mmap");
	return start;
}

static inline const void *read_all(const char *path, size_t *size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	must(fd >= 0, path);
	return map_all(fd, PROT_READ, size);
}

/* A file is a library if its name says so, and otherwise nothing but code. */
static inline void map_maze(const char *path)
{
	void *library;
	int fd;

	if (strstr(path, ".so")) {
		library = dlopen(path, RTLD_NOW);
		if (!library)
			errx(2, "%s", dlerror());
		walker.code = dlsym(library, "maze_00");
		return;
	}
	fd = open(path, O_RDONLY);
	walker.code = mmap(NULL, MAZE_BYTES, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
	must(walker.code != MAP_FAILED, path);
	close(fd);
}

static inline void watch_faults(void)
{
	const struct perf_event_attr faults = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_PAGE_FAULTS,
	};

	must(watch_add(&walker.watch, faults, 1), "perf_event_open");
}

static __attribute__((noipa)) void end_of_path(struct step *step)
{
	step->caller = (unsigned long)__builtin_return_address(0);
	if (!walker.watch.ring.page)
		return;
	walker.first = ring_head(&walker.watch.ring);
	*walker.page = 1;
	if (walker.at_end)
		walker.at_end();
	walker.last = ring_head(&walker.watch.ring);
}

static inline void judge_path(const struct truth *truth)
{
	struct truth maze = *truth;
	const struct record *record;

	maze.nr = DEPTH + 1;
	walker.watch.ring.next = walker.first;
	while ((record = watch_next(&walker.watch, walker.last))) {
		bool is_fault = record->address == (unsigned long)walker.page;
		enum verdict verdict = judge(record, truth, is_fault ? 0 : INNER_FRAMES);

		if (!walker.verdicts[verdict]++ && verdict >= (walker.may_be_gapped ? WRONG : GAPPED))
			print_chain(record, truth);
		/* Against the maze alone, a chain that goes further has a frame too many. */
		walker.in_maze += verdict <= CUT && judge(record, &maze, INNER_FRAMES) != CUT;
	}
}

static __attribute__((noipa)) void walk_paths(unsigned int paths)
{
	struct truth truth = { .nr = DEPTH + 1, .code = (unsigned long)walker.code, MAZE_BYTES };
	struct step path[DEPTH + 1] = { [DEPTH] = { end_of_path } };

	truth_add_callers(&truth);
	if (!walker.page)
		walker.page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	must(walker.page != MAP_FAILED, "mmap");
	while (paths--) {
		uint64_t epoch = walker.epoch ? walker.epoch() : 1;

		for (int i = 0; i < DEPTH; i++)
			path[i].call = (void *)(walker.code + random() % MAZE_FUNCTIONS * MAZE_STRIDE);
		must(!madvise((void *)walker.page, 1, MADV_DONTNEED), "madvise");
		if (walker.watch.ring.page)
			watch_discard(&walker.watch);
		path->call(path);
		for (int i = 0; i <= DEPTH; i++)
			truth.callers[i] = path[DEPTH - i].caller - 1;
		walker.site = path[DEPTH].caller;
		if (walker.watch.ring.page && epoch && (!walker.epoch || walker.epoch() == epoch))
			judge_path(&truth);
	}
}

#endif /* _MAZE_WALKER_H */
