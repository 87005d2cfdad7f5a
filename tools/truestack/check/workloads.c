// SPDX-License-Identifier: GPL-2.0
/*
 * The workloads, and the table of who calls whom in them.
 */
#include <alloca.h>
#include <pthread.h>
#include <search.h>
#include <signal.h>
#include <sys/wait.h>
#include <time.h>
#include <unwind.h>

#include "check/check.h"

#if __has_attribute(noipa)
#define FRAME		__attribute__((noipa))
#else
#define FRAME		__attribute__((noinline, used))
#endif

#define TRIAL_NS	300000000
#define DEPTH		90
#define PAGES		16

static volatile unsigned long sink;

static FRAME void spin(void)
{
	for (int i = 0; i < 16; i++)
		sink++;
}

static FRAME unsigned long tiny(unsigned long n)
{
	return n * 3 + 1;
}

/* It is mostly prologue and epilogue. */
static FRAME void saver(void)
{
	unsigned long a = sink, b = sink, c = sink, d = sink, e = sink, f = sink;

	sink = (((((tiny(a) ^ a) + b) ^ c) + d) ^ e) + f;
}

static FRAME void fill(volatile char *bytes)
{
	*bytes = sink;
}

static FRAME void sized_at_run_time(void)
{
	fill(alloca(16 + sink % 256));
}

static FRAME void fill_large(volatile char *bytes)
{
	bytes[1] = sink;
}

static FRAME void large_frame(void)
{
	char bytes[20000];

	fill_large(bytes);
}

static FRAME void calls(void)
{
	for (int i = 0; i < 200; i++) {
		spin();
		saver();
		sized_at_run_time();
		large_frame();
	}
}

static FRAME int compare(const void *key, const void *item)
{
	return *(const int *)key != *(const int *)item;
}

static FRAME void library(void)
{
	static const int items[64], key = 1;
	size_t nr = COUNT_OF(items);
	char text[64];

	for (int i = 0; i < 20; i++) {
		sink += !lfind(&key, items, &nr, sizeof(*items), compare);
		sink += snprintf(text, sizeof(text), "%lu %g", sink, sink / 7.0);
	}
}

static FRAME void touch(const volatile char *page)
{
	sink += *page;
}

static FRAME void faults(void)
{
	static char *pages;
	size_t size = getpagesize();

	if (!pages) {
		pages = must(aligned_alloc(size, PAGES * size));
		madvise(pages, PAGES * size, MADV_NOHUGEPAGE);
	}
	madvise(pages, PAGES * size, MADV_DONTNEED);
	for (int i = 0; i < PAGES; i++)
		touch(pages + i * size);
}

static FRAME uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
}

/* A caller's entry is its return address minus one. An interrupted pc and its trampoline are as they are. */
static _Unwind_Reason_Code note_frame(struct _Unwind_Context *context, void *data)
{
	struct chain *chain = data;
	int interrupted;
	uintptr_t pc = _Unwind_GetIPInfo(context, &interrupted);

	if (!pc || chain->nr == MAX_FRAMES)
		return _URC_END_OF_STACK;
	if (interrupted && chain->nr)
		chain->entries[chain->nr - 1]++;
	chain->entries[chain->nr++] = pc - !interrupted;
	return _URC_NO_REASON;
}

/* Run the body until the time is up or the buffer is nearly full. */
FRAME void workload_drive(struct trial *trial)
{
	uint64_t start, before, after;

	_Unwind_Backtrace(note_frame, &trial->outer);
	trial->fastest = UINT64_MAX;
	trial->first = ring_head(&trial->ring);
	start = now();
	after = start;
	do {
		before = after;
		trial->workload->body();
		after = now();
		if (after - before < trial->fastest)
			trial->fastest = after - before;
		trial->rounds++;
	} while (after - start < TRIAL_NS && ring_head(&trial->ring) < trial->ring.bytes / 8 * 7);
	trial->end = ring_head(&trial->ring);
}

#define FUNCTION(code, ...)	{ #code, code, __VA_ARGS__ }

static const struct function functions[] = {
	FUNCTION(workload_drive, NULL),
	FUNCTION(now, workload_drive, CALLS_OUT),
	FUNCTION(calls, workload_drive),
	FUNCTION(spin, calls),
	FUNCTION(saver, calls),
	FUNCTION(tiny, saver),
	FUNCTION(sized_at_run_time, calls),
	FUNCTION(fill, sized_at_run_time),
	FUNCTION(large_frame, calls),
	FUNCTION(fill_large, large_frame),
	FUNCTION(library, workload_drive, CALLS_OUT),
	FUNCTION(compare, library, CALLED_BACK),
	FUNCTION(faults, workload_drive, CALLS_OUT),
	FUNCTION(touch, faults),
};

/* Return: the workloads' function that holds @addr, or NULL. */
const struct function *workload_function(uint64_t addr)
{
	/* It expects a return address. */
	const void *code = _Unwind_FindEnclosingFunction((void *)(uintptr_t)(addr + 1));

	for (size_t i = 0; i < COUNT_OF(functions); i++)
		if (functions[i].code == code)
			return &functions[i];
	return NULL;
}

static FRAME void descend(struct trial *trial, unsigned int left)
{
	if (left)
		descend(trial, left - 1);
	else
		trial_sample(trial);
	sink++;
}

static void deep(struct trial *trial)
{
	descend(trial, DEPTH);
}

static struct trial *signalled;

static void on_signal(int signal)
{
	trial_sample(signalled);
}

static void in_handler(struct trial *trial)
{
	sigset_t set;

	signalled = trial;
	signal(SIGUSR1, on_signal);
	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	raise(SIGUSR1);
}

static void *thread_main(void *trial)
{
	trial_sample(trial);
	return NULL;
}

static void in_thread(struct trial *trial)
{
	pthread_t thread;

	errno = pthread_create(&thread, NULL, thread_main, trial);
	if (errno)
		err(EXIT_TROUBLE, "cannot start a thread");
	pthread_join(thread, NULL);
}

static void in_child(struct trial *trial)
{
	pid_t child = fork();

	if (child < 0)
		err(EXIT_TROUBLE, "cannot start a process");
	if (!child) {
		trial_sample(trial);
		_exit(0);
	}
	waitpid(child, NULL, 0);
}

const struct workload busy_workloads[] = {
	{ "calls", trial_sample, calls },
	{ "C library", trial_sample, library },
	{ "deep stack", deep, calls },
	{ "signal handler", in_handler, calls },
	{ "thread", in_thread, calls },
	{ "forked child", in_child, library },
	{}
};

const struct workload faulting_workloads[] = {
	{ "shallow stack", trial_sample, faults },
	{ "deep stack", deep, faults },
	{}
};
