/* SPDX-License-Identifier: GPL-2.0 */
	.thumb
#include "arm.inc"

/* The tables read as "pop {r1, pc}", and as a branch. */
function switch_by_bytes
	enter_frame
	tbb	[pc, r0]
0:	.byte	(1f - 0b) / 2, 0xbd
	.byte	(1f - 0b) / 2, 0xe0
1:	leave_frame
end switch_by_bytes

function switch_by_halves
	enter_frame
	tbh	[pc, r0, lsl #1]
0:	.hword	0xbd02, (1f - 0b) / 2
1:	leave_frame
end switch_by_halves

function switch_by_words
	enter_frame
	adr	r2, 0f
	ldr	r3, [r2, r3, lsl #2]
	add	r2, r3
	bx	r2
	.p2align 2
0:	.word	1f - 0b + 1, 0xbd01
1:	leave_frame
end switch_by_words

/* Other code lies between the table and its case, and the default is the next function. */
function switch_with_no_default
	enter_frame
	cbz	r1, 2f
	cmp	r0, #1
	bhi	3f
	tbh	[pc, r0, lsl #1]
0:	.hword	(1f - 0b) / 2, (1f - 0b) / 2
2:	bl	switch_by_bytes
1:	leave_frame
3:
end switch_with_no_default

function after_no_default
	push	{r3, r4, r5, lr}
	.cfi_def_cfa_offset 16
	.cfi_offset lr, -4
	bl	switch_by_bytes
	pop	{r3, r4, r5, pc}
end after_no_default

/* No known load points this literal out. It reads as "push {r1, r2, r3, lr}". */
	.p2align 2
	.word	0x0009b50e
function follows_an_unknown_literal
	enter_frame
	blx	r3
	leave_frame
end follows_an_unknown_literal

/* Only one path has moved the stack pointer, and the epilogue adds to r7 first. */
function conditional_alloca
	enter_frame
	add	r7, sp, #0
	.cfi_def_cfa_register r7
	cbnz	r0, 2f
1:	adds	r7, #8
	.cfi_def_cfa_offset 16
	mov	sp, r7
	.cfi_def_cfa_register sp
	pop	{r4, r5, r7, pc}
	.cfi_def_cfa r7, 24
2:	sub	sp, sp, r0
	b	1b
end conditional_alloca

function compare_and_branch
	cbz	r0, 1f
	enter_frame
2:	blx	r3
	b	2b
	no_frame
1:	bx	lr
end compare_and_branch

	.p2align 2
function goes_on_in_arm_code
	bx	pc
end goes_on_in_arm_code
	nop
	.arm
	bx	lr
