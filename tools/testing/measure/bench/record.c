// SPDX-License-Identifier: GPL-2.0
/*
 * Sampling the main thread of the program that has this preloaded.
 *
 * The peers call malloc(), so they cannot run in a signal handler. Instead the
 * handler saves its stack. At exit a copy is put back and the handler resumed,
 * and each unwinder meets the very same live stack.
 */
#include <err.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>

#include "replay.h"
#include "timing.h"

#define COPIES_SIZE	(2UL << 30)
#define OWN_STACK_SIZE	(8UL << 20)
#define RED_ZONE	128

struct sample {
	ucontext_t handler;
	char *low;
	char *copy;
};

unsigned int nr_samples;
static struct sample samples[MAX_SAMPLES];
static char *stack_top, *copies, *copies_end;
static unwind_fn *visitor;
static ucontext_t replay;
static struct timed_walk result;

/* One signal at a time, so that the period is all the program's own. */
static void arm(long microseconds)
{
	setitimer(ITIMER_REAL, &(struct itimerval){ .it_value.tv_usec = microseconds }, NULL);
}

static void take_sample(int signal, siginfo_t *info, void *interrupted)
{
	struct sample *sample = &samples[nr_samples];
	size_t size;

	getcontext(&sample->handler);
	if (visitor) {
		unsigned long start = ticks();

		result.nr = visitor(interrupted, result.chain);
		result.ticks = ticks() - start;
		setcontext(&replay);
	}
	sample->low = (char *)sample->handler.uc_mcontext.gregs[REG_RSP] - RED_ZONE;
	size = stack_top - sample->low;
	if (size > copies_end - copies || nr_samples == MAX_SAMPLES - 1)
		errx(2, "the program runs for too long");
	sample->copy = copies;
	copies = mempcpy(copies, sample->low, size);
	nr_samples++;
	arm(PERIOD_US);
}

const struct timed_walk *revisit(unsigned int index, unwind_fn *unwind)
{
	const struct sample *sample = &samples[index];

	memcpy(sample->low, sample->copy, stack_top - sample->low);
	visitor = unwind;
	swapcontext(&replay, &sample->handler);
	return &result;
}

static void *reserve(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (memory == MAP_FAILED)
		err(2, "mmap");
	return memory;
}

/* The program's own stack is spoilt after this. */
static void replay_and_exit(void)
{
	const char *path = getenv("BENCH_RESULTS");
	FILE *results = path ? fopen(path, "w") : stderr;

	if (!results)
		err(2, "%s", path);
	measure(results);
	_Exit(fclose(results) ? 2 : 0);
}

static void finish(void)
{
	static ucontext_t own;

	signal(SIGALRM, SIG_IGN);
	getcontext(&own);
	own.uc_stack = (stack_t){ .ss_sp = reserve(OWN_STACK_SIZE), .ss_size = OWN_STACK_SIZE };
	makecontext(&own, replay_and_exit, 0);
	setcontext(&own);
}

static void __attribute__((constructor)) start(int argc, char **argv)
{
	struct sigaction action = {
		.sa_sigaction = take_sample,
		.sa_flags = SA_SIGINFO | SA_RESTART,
	};

	stack_top = (char *)argv;
	copies = reserve(COPIES_SIZE);
	copies_end = copies + COPIES_SIZE;
	atexit(finish);
	sigaction(SIGALRM, &action, NULL);
	arm(PERIOD_US);
}
