/* SPDX-License-Identifier: GPL-2.0 */
/* A loop of known length, and where it runs. */
#ifndef LOOP_H
#define LOOP_H

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

#define LOOP_INSNS	125

#define MILLION		1000000ULL

/* Each is LOOP_INSNS instructions. Mostly no-ops, which an emulator runs fast. */
#if defined(__aarch64__)
#define LOOP	"1: .rept 123; nop; .endr; subs %0, %0, #1; b.ne 1b"
#elif defined(__x86_64__)
#define LOOP	"1: .rept 123; nop; .endr; dec %0; jnz 1b"
#elif defined(__powerpc64__)
#define LOOP	"1: .rept 122; nop; .endr; addi %0, %0, -1; cmpdi %0, 0; bne 1b"
#elif defined(__mips__)
#define LOOP	".set push; .set noreorder; 1: .rept 122; nop; .endr; " \
		"addiu %0, %0, -1; bnez %0, 1b; nop; .set pop"
#else
#error "no loop of known length for this architecture"
#endif

#ifdef __powerpc64__
#define LOOP_REGISTER	"+b"
#else
#define LOOP_REGISTER	"+r"
#endif

extern const char __start_loop_text[], __stop_loop_text[];

/* Run @insns instructions: a positive multiple of LOOP_INSNS, give or take a dozen. */
static __attribute__((noinline, unused, section("loop_text"))) void spin(uint64_t insns)
{
	unsigned long turns = insns / LOOP_INSNS;

	asm volatile(LOOP : LOOP_REGISTER(turns) : : "cc");
}

static inline bool move_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	return !sched_setaffinity(0, sizeof(set), &set);
}

static inline int in_spin(uint64_t ip)
{
	return ip >= (uintptr_t)__start_loop_text && ip < (uintptr_t)__stop_loop_text;
}

#endif
