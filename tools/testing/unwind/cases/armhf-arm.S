/* SPDX-License-Identifier: GPL-2.0 */
	.arm
#include "arm.inc"

function frame_on_r11
	push	{r11, lr}
	.cfi_def_cfa_offset 8
	.cfi_offset lr, -4
	add	r11, sp, #4
	.cfi_def_cfa r11, 4
	sub	sp, sp, r0
	blx	r3
	sub	sp, r11, #4
	.cfi_def_cfa sp, 8
	pop	{r11, pc}
end frame_on_r11

/* The path with alloca() joins the other straight after a call. */
function conditional_alloca
	push	{r11, lr}
	.cfi_def_cfa_offset 8
	.cfi_offset lr, -4
	add	r11, sp, #4
	.cfi_def_cfa r11, 4
	beq	1f
	sub	sp, sp, r0
	blx	r3
1:	blx	r3
	sub	sp, r11, #4
	.cfi_def_cfa sp, 8
	pop	{r11, pc}
end conditional_alloca

/* The return loads the stack pointer, so the CFA is the word at sp + @at. */
.macro apcs_record at
	.cfi_escape 0x0f, 3, 0x7d, \at, 6
	.cfi_escape 0x10, 14, 2, 0x7d, \at + 4	/* lr is in the next */
.endm

function apcs_frame
	mov	ip, sp
	tst	r0, #1
	push	{r11, ip, lr, pc}
	apcs_record 4
	mov	r1, r0
	sub	sp, sp, #32
	apcs_record 36
	sub	r11, ip, #4
	blx	r3
	add	sp, sp, #32
	apcs_record 4
	ldm	sp, {r11, sp, pc}
end apcs_frame

function switch_by_branches
	enter_frame
	cmp	r0, #1
	addls	pc, pc, r0, lsl #2
	b	1f
	b	1f
	b	1f
1:	leave_frame
end switch_by_branches

function computed_jump
	enter_frame
	add	pc, pc, r0
	nop
	leave_frame
end computed_jump

function plt_entry
	add	ip, pc, #0
	add	ip, ip, #0x1000
	ldr	pc, [ip, #8]!
end plt_entry

function goes_on_in_thumb_code
	enter_frame
	blx	.Lthumb
	leave_frame
end goes_on_in_thumb_code

	.thumb
	.thumb_func
.Lthumb:
	bx	lr
