// SPDX-License-Identifier: GPL-2.0
/*
 * Workloads whose true call chains are known from their source.
 *
 * usage: cases NAME [MILLISECONDS]
 *
 * Each "edge:" comment lists one path, innermost first, for score.py.
 * "lib" stands for one or more frames outside this program's functions
 * (libc, the vDSO, PLT stubs, signal trampolines), "lib lib" for two or more.
 */
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#ifdef __clang__
#define FRAME __attribute__((noinline))
#else
#define FRAME __attribute__((noipa))
#endif
/* Keeps the call before it from becoming a tail call. */
#define NO_TAIL() __asm__ volatile("" ::: "memory")
#define REPEAT(i, n) for (unsigned long i = 0; i < (n); i++)

static volatile unsigned long sink;
static volatile int running = 1;

/* edge: t_leaf t_leaf_caller t_leaf_case t_drive main lib */
FRAME static unsigned long t_leaf(unsigned long x)
{
	REPEAT(i, 40 + (x & 7))
		x = x * 31 + i;
	return x;
}

FRAME static void t_leaf_caller(void) { sink = t_leaf(sink); }
FRAME static void t_leaf_case(void) { REPEAT(i, 2000) t_leaf_caller(); }

/*
 * Nearly all prologue and epilogue.
 * edge: t_tiny3 t_tiny2 t_tiny1 t_tiny_case t_drive
 */
FRAME static void t_tiny3(void) { sink++; }
FRAME static void t_tiny2(void) { t_tiny3(); NO_TAIL(); }
FRAME static void t_tiny1(void) { t_tiny2(); NO_TAIL(); }
FRAME static void t_tiny_case(void) { REPEAT(i, 20000) t_tiny1(); }

/*
 * The frame exists on the slow path only.
 * edge: t_slow t_shrink t_shrink_case t_drive
 */
FRAME static unsigned long t_slow(unsigned long x) { return x / 3; }

FRAME static unsigned long t_shrink(unsigned long x)
{
	if (x & 15)
		return x * x + (x >> 3);
	return t_slow(x) + t_slow(x + 1) * x;
}

FRAME static void t_shrink_case(void) { REPEAT(i, 20000) sink = t_shrink(i); }

/* edge: t_compare lib lib t_qsort_case t_drive */
FRAME static int t_compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

FRAME static void t_qsort_case(void)
{
	static int v[2000];

	REPEAT(i, 2000)
		v[i] = i * 7919 % 2003;
	qsort(v, 2000, sizeof(*v), t_compare);
	NO_TAIL();
}

/* edge: lib t_libc_case t_drive */
FRAME static void t_libc_case(void)
{
	REPEAT(i, 300) {
		char *s = malloc(64 + i);

		snprintf(s, 64, "%lu %g", i, i / 7.0);
		sink += strlen(s);
		free(s);
	}
}

/* edge: lib t_vdso_case t_drive */
FRAME static void t_vdso_case(void)
{
	struct timespec now;

	REPEAT(i, 2000)
		clock_gettime(CLOCK_MONOTONIC, &now);
}

/* edge: t_fill t_alloca t_big_frame t_frames_case t_drive */
FRAME static void t_fill(volatile char *p, unsigned long n) { REPEAT(i, n) p[i] = i; }

FRAME static void t_alloca(unsigned long n)
{
	t_fill(alloca(n), n);
	NO_TAIL();
}

FRAME static void t_big_frame(unsigned long n)
{
	_Alignas(64) volatile char big[70000];

	big[n] = 1;
	t_alloca(n);
	sink += big[n];
}

FRAME static void t_frames_case(void) { REPEAT(i, 4000) t_big_frame(8 + (i & 31)); }

/* edge: t_op t_switch t_switch_case t_drive */
FRAME static unsigned long t_op(unsigned long x) { return x ^ (x >> 5); }

FRAME static unsigned long t_switch(unsigned long x)
{
	REPEAT(i, 64) {
		switch ((x + i) & 7) {
		case 0:
			x += t_op(x);
			break;
		case 1:
			x *= 5;
			break;
		case 2:
			x -= t_op(i);
			break;
		case 3:
			x ^= 0x55;
			break;
		case 4:
			x += 11;
			break;
		case 5:
			x >>= 1;
			break;
		case 6:
			x |= t_op(x + 2);
			break;
		default:
			x = ~x;
		}
	}
	return x;
}

FRAME static void t_switch_case(void) { REPEAT(i, 500) sink = t_switch(i); }

/* edge: t_in_handler t_handler lib lib lib t_signal_case t_drive */
FRAME static void t_in_handler(void) { REPEAT(i, 30000) sink++; }
FRAME static void t_handler(int sig) { (void)sig; t_in_handler(); NO_TAIL(); }

FRAME static void t_signal_case(void)
{
	signal(SIGUSR1, t_handler);
	raise(SIGUSR1);
	NO_TAIL();
}

/*
 * edge: t_in_thread t_thread lib lib
 * edge: lib t_thread_case t_drive
 */
FRAME static void t_in_thread(void) { REPEAT(i, 200) sink++; }

FRAME static void *t_thread(void *arg)
{
	while (running)
		t_in_thread();
	return arg;
}

FRAME static void t_thread_case(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, t_thread, NULL);
	pthread_join(thread, NULL);
	NO_TAIL();
}

/*
 * Neither function has a return instruction.
 * edge: t_step t_forever t_noreturn_case t_drive
 */
FRAME static void t_step(void) { REPEAT(i, 20) sink++; }

FRAME _Noreturn static void t_forever(void)
{
	for (;;)
		t_step();
}

FRAME static void t_noreturn_case(void) { t_forever(); }

static const struct {
	const char *name;
	void (*run)(void);
} cases[] = {
	{ "leaf", t_leaf_case },     { "tiny", t_tiny_case },
	{ "shrink", t_shrink_case }, { "qsort", t_qsort_case },
	{ "libc", t_libc_case },     { "vdso", t_vdso_case },
	{ "frames", t_frames_case }, { "switch", t_switch_case },
	{ "signal", t_signal_case }, { "thread", t_thread_case },
	{ "noreturn", t_noreturn_case },
};

FRAME static void t_drive(void (*run)(void))
{
	while (running)
		run();
}

/* edge: lib t_stop_after lib */
FRAME static void *t_stop_after(void *milliseconds)
{
	usleep((long)milliseconds * 1000);
	_exit(0);
}

int main(int argc, char **argv)
{
	long milliseconds = argc > 2 ? atol(argv[2]) : 1000;
	pthread_t timer;

	REPEAT(i, sizeof(cases) / sizeof(*cases)) {
		if (argc == 1) {
			puts(cases[i].name);
		} else if (!strcmp(argv[1], cases[i].name)) {
			pthread_create(&timer, NULL, t_stop_after, (void *)milliseconds);
			t_drive(cases[i].run);
		}
	}
	return argc > 1;
}
