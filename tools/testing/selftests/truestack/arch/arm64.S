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
