/* SPDX-License-Identifier: GPL-2.0 */
/* See ../arch.h. */

/* Code that cannot be read is taken to keep a frame record, as the ABI asks. */
.macro enter size
	stp	x29, x30, [sp, #-16]!
	mov	x29, sp
	sub	sp, sp, #\size
.endm

.macro call_argument
	blr	x0
.endm

.macro release size
	add	sp, sp, #\size
.endm

.macro leave_frame
	ldp	x29, x30, [sp], #16
	ret
.endm

.macro leave_by_fp
	mov	sp, x29
	leave_frame
.endm

.macro leave_leaf
	ret
.endm

.macro load_null
	ldr	x1, [x0]
.endm

.macro computed_frame
	mov	x9, sp
	sub	x10, x9, x0, lsl #4
	and	sp, x10, #-64
1:	subs	x0, x0, #1
	b.ne	1b
	mov	sp, x9
	ret
.endm

.macro busy
	mul	x9, x10, x10
	ldr	x11, [sp]
	add	x9, x9, x11
	eor	x10, x9, x11, lsl #1
.endm

.macro call_to target
	bl	\target
.endm

.macro jump_to target
	b	\target
.endm

.macro enter_record size
	enter	\size
.endm

.macro call_on_stack
	enter_record 0
	mov	x9, sp
	str	x9, [x0, #16]
	ldp	x10, x9, [x0]
	mov	sp, x9
	str	x0, [sp, #-16]!
	blr	x10
	ldr	x0, [sp]
	ldr	x9, [x0, #16]
	mov	sp, x9
	leave_frame
.endm

.macro call_by_slot slot
	ldr	x16, \slot
	blr	x16
.endm

.macro jump_by_slot slot
	ldr	x17, \slot
	br	x17
.endm
