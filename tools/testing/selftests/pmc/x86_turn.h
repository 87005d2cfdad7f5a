/* SPDX-License-Identifier: GPL-2.0 */
/* Code whose every instruction is known, for precise samples to land in. */
#ifndef X86_TURN_H
#define X86_TURN_H

#include <stdint.h>

#define TURN	10	/* the instructions in a turn of turn() */

/* A turn starts with eight instructions of four bytes, each of which adds one to rbx. */
extern const char turn_begins[], turn_ends[], the_load[], the_store[];

asm(
	"	.pushsection .text\n"
	"turn:\n"
	"	push %rbp\n"
	"	mov %rsp, %rbp\n"
	"	push %rbx\n"
	"	mov 8(%rbp), %rax\n"
	"	xor %ebx, %ebx\n"
	"turn_begins:\n"
	"	.rept 8; lea 1(%rbx), %rbx; .endr\n"
	"turn_ends:\n"
	"	dec %rdi\n"
	"	jnz turn_begins\n"
	"	pop %rbx\n"
	"	pop %rbp\n"
	"	ret\n"
	"touch:\n"
	"the_load:\n"
	"	mov (%rdi), %eax\n"
	"the_store:\n"
	"	mov %eax, (%rsi)\n"
	"	ret\n"
	"	.popsection\n");

/* Returns its return address. */
uint64_t turn(long turns);
void touch(const void *from, void *to);

#endif
