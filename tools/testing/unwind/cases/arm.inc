/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What ARM and Thumb code do alike. The same source gives either.
 */
#include "function.inc"

	.syntax	unified
	.cfi_sections .eh_frame

.macro enter_frame bytes=8
	push	{r4, r5, r7, lr}
	.cfi_def_cfa_offset 16
	.cfi_offset lr, -4
	.cfi_offset r7, -8
	sub	sp, #\bytes
	.cfi_adjust_cfa_offset \bytes
.endm

.macro leave_frame bytes=8
	.cfi_remember_state
	add	sp, #\bytes
	.cfi_adjust_cfa_offset -\bytes
	pop	{r4, r5, r7, pc}
	.cfi_restore_state
.endm

.macro no_frame
	.cfi_def_cfa sp, 0
	.cfi_restore lr
	.cfi_restore r7
.endm

function leaf
.Lleaf:
	adds	r0, #1
	bx	lr
end leaf

function calls_of_each_kind
	enter_frame
	bl	.Lleaf
	blx	r3
	mov	r7, r0
	mov	lr, r1
	leave_frame
end calls_of_each_kind

function one_register
	str	lr, [sp, #-8]!
	.cfi_def_cfa_offset 8
	.cfi_offset lr, -8
	blx	r3
	ldr	pc, [sp], #8
end one_register

function pair_of_registers
	strd	r6, r7, [sp, #-16]!
	.cfi_def_cfa_offset 16
	.cfi_offset r7, -12
	str	lr, [sp, #12]
	.cfi_offset lr, -4
	blx	r3
	ldrd	r6, r7, [sp]
	add	sp, #12
	.cfi_def_cfa_offset 4
	.cfi_restore r7
	pop	{pc}
end pair_of_registers

function large_frame
	enter_frame 0x10000
	vpush	{d8-d11}
	.cfi_adjust_cfa_offset 32
	blx	r3
	vpop	{d8-d11}
	.cfi_adjust_cfa_offset -32
	leave_frame 0x10000
end large_frame

function variadic
	push	{r1-r3}
	.cfi_def_cfa_offset 12
	push	{lr}
	.cfi_def_cfa_offset 16
	.cfi_offset lr, -16
	blx	r3
	pop	{lr}
	.cfi_def_cfa_offset 12
	.cfi_restore lr
	add	sp, #12
	.cfi_def_cfa_offset 0
	bx	lr
end variadic

function frame_on_r7
	enter_frame
	add	r7, sp, #0
	.cfi_def_cfa_register r7
	sub	sp, sp, r0
	blx	r3
	adds	r7, #8
	.cfi_def_cfa_offset 16
	mov	sp, r7
	.cfi_def_cfa_register sp
	pop	{r4, r5, r7, pc}
end frame_on_r7

function conditional_return
	push	{r4, lr}
	.cfi_def_cfa_offset 8
	.cfi_offset lr, -4
	cmp	r0, #0
	it	eq
	popeq	{r4, pc}
1:	it	ne
	blne	.Lleaf
	b	1b
end conditional_return

/* The code that follows is reached only with both steps left out. */
function conditional_epilogue
	enter_frame
	cmp	r0, #0
	itt	eq
	addeq	sp, #8
	.cfi_adjust_cfa_offset -8
	popeq	{r4, r5, r7, pc}
	.cfi_adjust_cfa_offset 8
1:	blx	r3
	b	1b
end conditional_epilogue

function tail_call
	enter_frame
	blx	r3
	add	sp, #8
	.cfi_adjust_cfa_offset -8
	pop	{r4, r5, r7, lr}
	no_frame
	bx	r2
end tail_call

/* Its literal reads as "pop {r0, pc}" in Thumb code. */
	.p2align 2
function pool_after_a_call
	enter_frame
	ldr	r0, 1f
	cmp	r0, #0
	beq	2f
	blx	r3
	blx	r3
	leave_frame
	.p2align 2
2:	bl	.Lleaf
end pool_after_a_call
1:	.word	0x0000bd01
	.word	0xfffff000

function follows_a_pool
	enter_frame
1:	blx	r3
	b	1b
end follows_a_pool
