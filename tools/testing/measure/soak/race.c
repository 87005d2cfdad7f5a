// SPDX-License-Identifier: GPL-2.0
/*
 * usage: race SEED SECONDS LIBRARY
 *
 * For so long, starts one process after another, each with a new copy of the library in the
 * working directory. Its two threads call down through the library and never return, so its code is
 * on their stacks but need not be there. One thread only makes walks. The other takes the code away
 * in every way that it can, and is sampled while the kernel does that.
 *
 * It goes on until every way has been taken, and fails if a process does or if a chain is wrong.
 * With no code to read, a walk can only go on by a frame record. The library keeps none, so a chain
 * may be gapped here.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>

#include "hazards.h"
#include "random.h"

#define COPY		"./callers.so"
/* So many walks at each system call spread the cost of getting into the kernel. */
#define WALKS_PER_CALL	8
#define CALLS_PER_TURN	4
#define MAX_NAP_US	20000
/* No call from the library's callee goes through more functions. */
#define INNER_FRAMES	12

static const char *image;
static size_t image_size;

/* The copy, and the mapping of its code */
static int file;
static char *text;
static size_t text_size;
static off_t text_offset;

static void (*descend)(void (*callee)(void));
static pthread_barrier_t descended;

static void must(bool succeeded, const char *what)
{
	if (!succeeded)
		err(1, "%s", what);
}

/* In shared memory */
static unsigned long *verdicts;

static __thread struct watch watch;
static __thread struct truth truth;
static __thread uint64_t epoch;

/* For the function that the library calls */
static inline __attribute__((always_inline)) void start_judging(void)
{
	truth = (struct truth){ .code = (unsigned long)text, text_size };
	truth_add_callers(&truth);
	must(watch_add(&watch, tracepoint(CALL), 1), CALL);
	watch_hazards(&watch);
	epoch = chains_are_on();
	watch_discard(&watch);
}

/* Judge this thread's samples since the last time, unless our chains have been off meanwhile. */
static void judge_samples(void)
{
	uint64_t end = ring_head(&watch.ring);
	const struct record *record;

	if (!epoch || epoch != chains_are_on()) {
		epoch = chains_are_on();
		watch_discard(&watch);
		return;
	}
	while ((record = watch_next(&watch, end))) {
		enum verdict verdict = judge(record, &truth, INNER_FRAMES);

		if (!__atomic_fetch_add(&verdicts[verdict], 1, __ATOMIC_RELAXED) && verdict == WRONG)
			print_chain(record, &truth);
	}
	ring_release(&watch.ring);
}

static void walk(void)
{
	for (int i = 0; i < CALLS_PER_TURN; i++)
		getppid();
	if (watch.ring.page)
		judge_samples();
}

/* Some pages of the code, up to its end. */
static size_t any_page(void)
{
	return below(text_size / getpagesize()) * getpagesize();
}

static void map_text(size_t at)
{
	must(mmap(text + at, text_size - at, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED, file,
		  text_offset + at) != MAP_FAILED, "mmap");
}

static void fill_file(void)
{
	must(pwrite(file, image, image_size, 0) == image_size, "write");
}

static void unmap(void)
{
	size_t at = any_page();

	must(!munmap(text + at, text_size - at), "munmap");
	walk();
	map_text(at);
}

/* mremap() takes one mapping at a time, and a private copy may have split this one. */
static void move(void)
{
	void *away = mmap(NULL, text_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const int flags = MREMAP_MAYMOVE | MREMAP_FIXED;

	map_text(0);
	must(mremap(text, text_size, text_size, flags, away) == away, "mremap");
	walk();
	must(mremap(away, text_size, text_size, flags, text) == text, "mremap back");
}

static void protect(void)
{
	size_t at = any_page();

	must(!mprotect(text + at, text_size - at, one_in(2) ? PROT_NONE : PROT_READ), "mprotect");
	walk();
	must(!mprotect(text, text_size, PROT_READ | PROT_EXEC), "mprotect back");
}

static void copy_page(void)
{
	char *page = text + any_page();

	must(!mprotect(page, 1, PROT_READ | PROT_WRITE | PROT_EXEC), "mprotect");
	/* This is the padding before the next function. */
	page[4095 - below(64)] = random();
	must(!mprotect(page, 1, PROT_READ | PROT_EXEC), "mprotect back");
}

static void truncate_file(void)
{
	must(!ftruncate(file, text_offset + any_page()), "ftruncate");
	walk();
	fill_file();
}

static void advise(int advice)
{
	must(!madvise(text, text_size, advice), "madvise");
}

static void page_out(void)
{
	advise(MADV_POPULATE_READ);
	must(!fdatasync(file), "fdatasync");
	advise(MADV_PAGEOUT);
	walk();
	fill_file();
}

static void drop_pages(void)
{
	advise(MADV_POPULATE_READ);
	advise(MADV_DONTNEED);
}

static void empty_page_cache(void)
{
	int fd = open("/proc/sys/vm/drop_caches", O_WRONLY);

	advise(MADV_DONTNEED);
	must(!fdatasync(file) && write(fd, "1", 1) == 1, "drop_caches");
	close(fd);
	walk();
	must(!readahead(file, 0, image_size) || errno == EINVAL, "readahead");
}

static void await(pid_t child)
{
	int status;

	must(child > 0, "fork");
	while (waitpid(child, &status, 0) < 0)
		must(errno == EINTR, "waitpid");
	if (status)
		errx(1, "a process ended with status %#x", status);
}

/* The child inherits the events, and has none of the code in its page tables. */
static void fork_child(void)
{
	pid_t child = fork();

	if (!child) {
		/* It does not inherit the buffer. */
		watch.ring.page = NULL;
		walk();
		_exit(0);
	}
	await(child);
}

/* These two end the walker wherever it is. */
static void execute(void)
{
	execl("/proc/self/exe", "race", NULL);
	err(1, "exec");
}

static void leave(void)
{
	_exit(0);
}

/* Each is tried in turn: surely the first time, and then at one chance in @rarity. */
static const struct way {
	const char *name;
	void (*take)(void);
	unsigned int rarity;
} ways[] = {
	{ "munmap", unmap, 1 },
	{ "mremap", move, 1 },
	{ "mprotect", protect, 1 },
	{ "private copies", copy_page, 2 },
	{ "truncations", truncate_file, 1 },
	{ "MADV_PAGEOUT", page_out, 2 },
	{ "MADV_DONTNEED", drop_pages, 1 },
	{ "drop_caches", empty_page_cache, 8 },
	{ "forks", fork_child, 2 },
	{ "execs", execute, 8 },
	{ "exits", leave, 8 },
};

/* In shared memory */
static unsigned long *taken;

static void vandalise(void)
{
	start_judging();
	pthread_barrier_wait(&descended);
	for (;;) {
		for (size_t i = 0; i < ARRAY_SIZE(ways); i++) {
			if (taken[i] && !one_in(ways[i].rarity))
				continue;
			taken[i]++;
			ways[i].take();
			walk();
		}
	}
}

static int sample(struct perf_event_attr attr, unsigned long period)
{
	attr.size = sizeof(attr);
	attr.sample_period = period;
	attr.sample_type = PERF_SAMPLE_CALLCHAIN;
	attr.exclude_callchain_kernel = 1;
	attr.inherit = 1;
	/* The kernel makes a sample's chain before it finds that there is no buffer. */
	return open_event(&attr, 0, -1, -1);
}

/* Every process inherits these, so it is also sampled as it starts and ends. */
static void start_sampling(void)
{
	const struct perf_event_attr cycles = { .config = PERF_COUNT_HW_CPU_CYCLES };
	const struct perf_event_attr clock = { .type = PERF_TYPE_SOFTWARE };

	for (int i = 0; i < WALKS_PER_CALL; i++)
		must(sample(tracepoint(CALL), 1) >= 0, CALL);
	must(sample(tracepoint("kmem/mm_page_free_batched"), 1) >= 0, "the freeing of pages");
	must(sample(tracepoint("sched/sched_switch"), 1) >= 0, "the switch of tasks");
	must(sample(clock, CLOCK_PERIOD_NS) >= 0, "the clock");
	must(sample(cycles, CYCLES_PERIOD) >= 0 || errno == ENOENT, "the cycle counter");
}

static void keep_walking(void)
{
	start_judging();
	pthread_barrier_wait(&descended);
	/* A thread that wakes preempts the other, wherever that is. */
	for (;;) {
		walk();
		usleep(below(MAX_NAP_US));
	}
}

static void *walker(void *unused)
{
	descend(keep_walking);
	return unused;
}

static int find_text(struct dl_phdr_info *object, size_t size, void *unused)
{
	size_t page = getpagesize();

	for (int i = 0; !strcmp(object->dlpi_name, COPY) && i < object->dlpi_phnum; i++) {
		typeof(object->dlpi_phdr) segment = &object->dlpi_phdr[i];

		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
			continue;
		text = (char *)object->dlpi_addr + (segment->p_vaddr & -page);
		text_offset = segment->p_offset & -page;
		text_size = (segment->p_vaddr % page + segment->p_filesz + page - 1) & -page;
	}
	return 0;
}

static void load_copy(void)
{
	void *library;

	unlink(COPY);
	file = open(COPY, O_RDWR | O_CREAT | O_CLOEXEC, 0755);
	fill_file();
	library = dlopen(COPY, RTLD_NOW);
	if (!library)
		errx(1, "%s", dlerror());
	descend = dlsym(library, "descend");
	dl_iterate_phdr(find_text, NULL);
}

static void keep_to_one_cpu(void)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	must(!sched_setaffinity(0, sizeof(cpus), &cpus), "sched_setaffinity");
}

static void run_process(void)
{
	pthread_t thread;

	/* Where QEMU runs the CPUs in turn, each flush of another's TLB can take a whole turn. */
	if (!getenv("PARALLEL") && !one_in(4))
		keep_to_one_cpu();
	load_copy();
	pthread_barrier_init(&descended, NULL, 2);
	errno = pthread_create(&thread, NULL, walker, NULL);
	must(!errno, "pthread_create");
	descend(vandalise);
}

static void read_image(const char *path)
{
	int fd = open(path, O_RDONLY);
	struct stat status;

	must(!fstat(fd, &status), path);
	image_size = status.st_size;
	image = mmap(NULL, image_size, PROT_READ, MAP_PRIVATE, fd, 0);
	must(image != MAP_FAILED, path);
}

int main(int argc, char **argv)
{
	time_t end;

	/* From execute() */
	if (argc == 1 && !strcmp(argv[0], "race"))
		return 0;
	if (argc != 4)
		errx(2, "usage: race SEED SECONDS LIBRARY");
	srandom(strtoul(argv[1], NULL, 0));
	end = time(NULL) + atoi(argv[2]);
	read_image(argv[3]);
	taken = mmap(NULL, (ARRAY_SIZE(ways) + NR_VERDICTS) * sizeof(*taken),
		     PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	must(taken != MAP_FAILED, "mmap");
	verdicts = taken + ARRAY_SIZE(ways);
	start_sampling();

	while (time(NULL) <= end || !taken[ARRAY_SIZE(ways) - 1]) {
		pid_t child = fork();

		if (!child)
			run_process();
		await(child);
		srandom(random());
	}
	print_verdicts(verdicts);
	for (size_t i = 0; i < ARRAY_SIZE(ways); i++)
		printf(", %lu %s", taken[i], ways[i].name);
	printf("\n");
	return !!verdicts[WRONG];
}
