/* SPDX-License-Identifier: GPL-2.0 */
/* A loop whose branches are known by their labels. */
#ifndef BRANCH_LOOP_H
#define BRANCH_LOOP_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

struct branch {
	const char *from, *to;
	unsigned int type;
};

/* Each copy of the loop has labels of its own. A turn takes these branches, in this order. */
#define BRANCHES(name) {						\
	{ name##_call, name##_leaf, PERF_BR_CALL },			\
	{ name##_return, name##_called, PERF_BR_RET },			\
	{ name##_indirect, name##_leaf, PERF_BR_IND_CALL },		\
	{ name##_return, name##_jump, PERF_BR_RET },			\
	{ name##_jump, name##_landing, PERF_BR_UNCOND },		\
	{ name##_again, name##_call, PERF_BR_COND },			\
}
#define NR_BRANCHES	6

#if defined(__x86_64__)
#define CODE(name)							\
	#name ": lea " #name "_leaf(%rip), %rax\n"			\
	#name "_call: call " #name "_leaf\n"				\
	#name "_called: nop\n"						\
	#name "_indirect: call *%rax\n"					\
	#name "_jump: jmp " #name "_landing; int3\n"			\
	#name "_landing: dec %rdi\n"					\
	#name "_again: jnz " #name "_call; ret\n"			\
	#name "_leaf: nop\n"						\
	#name "_return: ret\n"
#define RUN(name, turns) \
	asm volatile("sub $128, %%rsp; call " #name "; add $128, %%rsp"	\
		     : "+D"(turns) : : "rax", "cc", "memory")
#elif defined(__powerpc64__)
#define CODE(name)							\
	#name ": mflr 0; bl 1f; 1: mflr 5; addi 5, 5, " #name "_leaf - 1b; mtctr 5\n" \
	#name "_call: bl " #name "_leaf\n"				\
	#name "_called: nop\n"						\
	#name "_indirect: bctrl\n"					\
	#name "_jump: b " #name "_landing; trap\n"			\
	#name "_landing: addic. 4, 4, -1\n"				\
	#name "_again: bne " #name "_call; mtlr 0; blr\n"		\
	#name "_leaf: nop\n"						\
	#name "_return: blr\n"
#define RUN(name, turns) \
	asm volatile("mr 4, %0; bl " #name : : "r"(turns)		\
		     : "r0", "r4", "r5", "lr", "ctr", "xer", "cr0", "memory")
#endif

#define DEFINE_LOOP(name)								\
	asm(".pushsection .text; .balign 4\n" CODE(name) #name "_end:; .popsection");	\
	extern const char name[], name##_call[], name##_called[], name##_indirect[],	\
		name##_jump[], name##_landing[], name##_again[], name##_leaf[],		\
		name##_return[], name##_end[];						\
	static void run_##name(long turns) { RUN(name, turns); }			\
	static bool in_##name(uint64_t address)						\
	{										\
		return address >= (uintptr_t)name && address < (uintptr_t)name##_end;	\
	}

#endif
