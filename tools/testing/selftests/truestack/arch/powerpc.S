/* SPDX-License-Identifier: GPL-2.0 */
/* See ../arch.h. */

#ifdef __powerpc64__
#define LOAD		ld
#define STORE		std
#define STORE_UPDATE	stdu
#define STORE_UPDATE_X	stdux
#define WORD		8
#define MIN_FRAME	112
#else
#define LOAD		lwz
#define STORE		stw
#define STORE_UPDATE	stwu
#define STORE_UPDATE_X	stwux
#define WORD		4
#define MIN_FRAME	16
#endif
#define LR_SLOT		(LINK_WORD * WORD)

#if _CALL_ELF == 2
	.abiversion 2
#endif

.macro enter size
	mflr	0
	STORE	0, LR_SLOT(1)
	STORE_UPDATE 1, -(MIN_FRAME + \size)(1)
.endm

/* Whoever calls these routines does so through a pointer, and so restores the TOC. */
.macro call_argument
#if defined(__powerpc64__) && _CALL_ELF != 2
	ld	2, 8(3)
	ld	12, 0(3)
#else
	mr	12, 3
#endif
	mtctr	12
	bctrl
.endm

.macro release size
	addi	1, 1, \size
.endm

.macro return_by_slot
	LOAD	0, LR_SLOT(1)
	mtlr	0
	blr
.endm

.macro leave_frame
	addi	1, 1, MIN_FRAME
	return_by_slot
.endm

.macro leave_by_fp
	LOAD	1, 0(1)
	return_by_slot
.endm

.macro leave_leaf
	blr
.endm

.macro load_null
	lwz	4, 0(3)
.endm

.macro computed_frame
	mtctr	3
	mulli	4, 3, -16
	addi	4, 4, -MIN_FRAME
	STORE_UPDATE_X 1, 1, 4
1:	bdnz	1b
	LOAD	1, 0(1)
	blr
.endm

.macro busy
	mulli	9, 10, 77
	lwz	8, 0(1)
	add	9, 9, 8
	xor	10, 9, 8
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

/* The first frame on the other stack is chained to the last one on this. */
.macro call_on_stack
	enter	0
	LOAD	4, WORD(3)
	STORE_UPDATE 1, -MIN_FRAME(4)
	mr	1, 4
	LOAD	3, 0(3)
	call_argument
	LOAD	1, 0(1)
	leave_frame
.endm
