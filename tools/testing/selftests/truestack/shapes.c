// SPDX-License-Identifier: GPL-2.0
/* Functions of the shapes that compilers make. Built once for each set of options. */
#include <alloca.h>
#include <setjmp.h>
#include <unistd.h>

#include "lib/frame.h"
#include "shapes.h"

static FRAME unsigned long t_leaf(unsigned long x)
{
	REPEAT(i, 10 + (x & 7))
		x = x * 31 + i;
	return x;
}

static FRAME void t_leaf_caller(void)
{
	sink = t_leaf(sink);
}

/* These are nearly all prologue and epilogue. */
static FRAME void t_tiny3(void)
{
	sink++;
}

static FRAME void t_tiny2(void)
{
	t_tiny3();
	NO_TAIL_CALL();
}

static FRAME void t_tiny1(void)
{
	t_tiny2();
	NO_TAIL_CALL();
}

static FRAME void t_tiny(void)
{
	REPEAT(i, 8 + (sink & 3))
		t_tiny1();
}

/* An optimiser makes the frame on the slow path only. */
static FRAME unsigned long t_shrink_wrapped(unsigned long x)
{
	if (x & 7)
		return x * x + (x >> 3);
	return t_leaf(x) + t_leaf(x + 1) * x;
}

static FRAME void t_early_return(void)
{
	REPEAT(i, 33)
		sink += t_shrink_wrapped(i);
}

static FRAME void t_many_registers(void)
{
	unsigned long a = sink, b = sink, c = sink, d = sink, e = sink, f = sink;
	unsigned long g = sink, h = sink, i = sink, j = sink, k = sink, l = sink;

	t_tiny3();
	sink = a;
	sink = b + c * sink + d * sink + e * sink + f * sink;
	sink = g * sink + h * sink + i * sink + j * sink + k * sink + l * sink;
}

static FRAME void t_fill(volatile char *bytes, unsigned long size)
{
	REPEAT(i, size)
		bytes[i] = i;
}

static FRAME void t_alloca(unsigned long size)
{
	t_fill(alloca(size), size);
	NO_TAIL_CALL();
}

/* Too large for one immediate operand, and more aligned than the stack. */
static FRAME void t_large_frame(void)
{
	_Alignas(64) volatile char large[70000];
	unsigned long size = 1 + (sink & 7);

	large[size] = 1;
	t_alloca(size);
	sink += large[size];
}

static FRAME void t_jump_table(void)
{
	unsigned long x = sink;

	REPEAT(i, 64) {
		switch ((x + i) & 7) {
		case 0:
			t_tiny3();
			break;
		case 1:
			x *= 5;
			break;
		case 2:
			x ^= 0x55;
			break;
		case 3:
			x += 11;
			break;
		case 4:
			x >>= 1;
			break;
		case 5:
			t_tiny3();
			x--;
			break;
		default:
			x = ~x;
		}
	}
	sink = x;
}

static void (*volatile tail_target)(void) = t_tiny3;

static FRAME void t_tail_caller(void)
{
	t_tiny3();
	tail_target();
}

static FRAME void t_tail_call(void)
{
	REPEAT(i, 8 + (sink & 3))
		t_tail_caller();
}

static jmp_buf escape;

/* Neither this nor its caller has a return instruction. */
static FRAME _Noreturn void t_never_returns(void)
{
	REPEAT(i, 500)
		t_tiny3();
	_longjmp(escape, 1);
}

static FRAME void t_calls_never_returns(void)
{
	t_never_returns();
}

static FRAME void t_no_return(void)
{
	if (!_setjmp(escape))
		t_calls_never_returns();
	NO_TAIL_CALL();
}

static FRAME void t_sleep_in_alloca(unsigned long size)
{
	t_fill(alloca(size), size);
	usleep(500);
	NO_TAIL_CALL();
}

static FRAME void t_sleep(void)
{
	t_sleep_in_alloca(1 + (sink++ & 63));
	NO_TAIL_CALL();
}

/*
 * As a static probe is written, after a spacer: on MIPS r6, Linux loops for ever
 * at a uprobe that follows a compact branch.
 */
#define PROBE_POINT(name) asm volatile("nop\n" #name ": nop" ::: "memory")

static PROBED_FRAME unsigned long t_handle(unsigned long request)
{
	PROBE_POINT(request_start);
	t_spin();
	sink += request;
	REPEAT(i, 20)
		t_spin();
	PROBE_POINT(request_done);
	return request * sink;
}

static FRAME void t_request(void)
{
	sink = t_handle(sink);
}

const struct shapes SHAPES = {
	.leaf = t_leaf_caller,
	.tiny = t_tiny,
	.early_return = t_early_return,
	.many_registers = t_many_registers,
	.large_frames = t_large_frame,
	.jump_table = t_jump_table,
	.tail_call = t_tail_call,
	.no_return = t_no_return,
	.sleep = t_sleep,
	.request = t_request,
	.request_start = request_start,
	.request_done = request_done,
};
