// SPDX-License-Identifier: GPL-2.0
/*
 * One of each kind of frame that C can make, for the stepping oracle.
 *
 * usage: mixed [altstack]
 */
#include <alloca.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define OUTLINE		static __attribute__((noinline))
#define ROUNDS		40

static volatile long sink;
static jmp_buf landing;

OUTLINE long leaf(long n)
{
	sink += n;
	return n * 3 + 1;
}

OUTLINE void fill(char *bytes, long n)
{
	memset(bytes, n, n);
	sink += bytes[n / 2];
}

OUTLINE long tail_call(long n)
{
	return leaf(leaf(n));
}

OUTLINE long shrink_wrapped(long n)
{
	return n & 1 ? n : leaf(n) + leaf(n + 1);
}

OUTLINE long recursive(long n)
{
	return n < 2 ? n : recursive(n - 1) ^ recursive(n - 2);
}

OUTLINE long variable_frame(long n)
{
	if (n & 1)
		fill(alloca(n + 1), n);
	return leaf(n) + 1;
}

OUTLINE long realigned(long n)
{
	char bytes[128] __attribute__((aligned(128)));

	fill(bytes, n);
	return bytes[0];
}

OUTLINE long realigned_and_variable(long n)
{
	char bytes[128] __attribute__((aligned(128)));

	fill(bytes, n);
	fill(alloca(n + 1), n);
	return bytes[0];
}

OUTLINE long huge_frame(long n)
{
	char bytes[100000];

	fill(bytes, n);
	return bytes[0];
}

OUTLINE long add_up(int count, ...)
{
	long sum = 0;
	va_list args;

	va_start(args, count);
	while (count--)
		sum += leaf(va_arg(args, long));
	va_end(args);
	return sum;
}

OUTLINE long stack_arguments(long n)
{
	return add_up(10, n, 1L, 2L, 3L, 4L, 5L, 6L, 7L, 8L, n) + 1;
}

OUTLINE long table_jump(long n)
{
	switch (n % 7) {
	case 0: return leaf(n) + 5;
	case 1: return n << 4;
	case 2: return tail_call(n);
	case 3: return leaf(n) * leaf(3);
	case 4: return sink;
	case 5: return sink - n;
	default: return 9;
	}
}

OUTLINE long interpreter(long n)
{
	static const void *const ops[] = { &&call, &&add, &&shift, &&stop };
	int pc = 0;

	goto *ops[n & 1];
call:
	n = leaf(n);
	goto *ops[++pc & 3];
add:
	n += sink;
	goto *ops[++pc & 3];
shift:
	n >>= 1;
	goto *ops[++pc & 3];
stop:
	return n;
}

OUTLINE __attribute__((noreturn)) void bail_out(long n)
{
	char bytes[64];

	fill(bytes, n);
	longjmp(landing, 1);
}

OUTLINE long nonlocal_exit(long n)
{
	if (!setjmp(landing) && n == 1)
		bail_out(n);
	return leaf(1);
}

static int compare(const void *a, const void *b)
{
	return leaf(*(const char *)a) - leaf(*(const char *)b);
}

OUTLINE long library_calls(long n)
{
	char text[64];

	qsort(text, snprintf(text, sizeof(text), "%ld %g", n, n / 7.0), 1, compare);
	return text[0];
}

static long (*volatile const kinds[])(long) = {
	tail_call, shrink_wrapped, variable_frame, realigned, realigned_and_variable,
	huge_frame, stack_arguments, table_jump, interpreter, nonlocal_exit, library_calls,
};

static void handler(int signal)
{
	sink += shrink_wrapped(sink) + variable_frame(3);
}

static void *thread(void *unused)
{
	return (void *)recursive(10);
}

static void start_others(void)
{
	pthread_t id;

	if (!vfork())
		_exit(0);
	wait(NULL);
	if (pthread_create(&id, NULL, thread, NULL) || pthread_join(id, NULL))
		exit(1);
}

int main(int argc, char **argv)
{
	static char altstack[1 << 18];
	struct sigaction action = { .sa_handler = handler, .sa_flags = SA_NODEFER | SA_ONSTACK };
	unsigned int i, n;

	start_others();
	if (argc > 1)
		sigaltstack(&(stack_t){ .ss_sp = altstack, .ss_size = sizeof(altstack) }, NULL);
	sigaction(SIGUSR1, &action, NULL);
	for (n = 0; n < ROUNDS; n++)
		for (i = 0; i < sizeof(kinds) / sizeof(kinds[0]); i++)
			sink += kinds[i](n);
	return 0;
}
