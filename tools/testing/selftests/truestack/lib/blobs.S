/* SPDX-License-Identifier: GPL-2.0 */
/* blobs.h describes these. */
#include "../arch.h"
#include "blobs.h"
#include ARCH_MACROS

/* Within a blob, the labels 7 and 8 are its site and its edit. Both are 0 by default. */
.macro blob name
	.balign	16
	.globl	\name
	.type	\name, %object
\name:
	.long	9f - 6f, .Lsite_\name, .Ledit_\name, 0
6:
7:
8:
.endm

.macro end_blob name
9:
	.set	.Lsite_\name, 7b - 6b
	.set	.Ledit_\name, 8b - 6b
.endm

.macro work instructions
	.rept	\instructions / 4
	busy
	.endr
.endm

.macro go_on_at offset
	.if	\offset
	jump_to	1f
	.org	6b + \offset
1:
	.endif
.endm

.macro twin name, size, stride
	blob	\name
	enter	(\size+32)
	go_on_at \stride
	work	64
	call_argument
7:	work	64
	release	32
	go_on_at (2*\stride)
	work	32
8:	release	\size
	work	32
	leave_frame
	end_blob \name
.endm

.macro link records, size, last
	.if	\records
	enter_record \size
	.else
	enter	\size
	.endif
	.if	\last
	call_argument
	.else
	call_to	1f
	.endif
	work	200
	.if	\records
	leave_by_fp
	.else
	release	\size
	leave_frame
	.endif
1:
.endm

.macro chain name, records
	blob	\name
	.rept	DEEP_FRAMES / 2 - 1
	link	\records, 32, 0
	link	\records, 80, 0
	.endr
	link	\records, 48, 0
	link	\records, 16, 1
	end_blob \name
.endm

/* A whole function that calls the one after it. */
.macro call_next
	enter	32
	call_to	1f
	release	32
	leave_frame
1:
.endm

.macro transfers name, call, jump
	blob	\name
	\call	(6b+STRIDE)
7:	load_null
	\jump	(6b+STRIDE)
	end_blob \name
.endm

	.section .rodata

	twin	compact_narrow, 32, 0
	twin	compact_wide, 288, 0
	twin	scattered_narrow, 32, STRIDE
	twin	scattered_wide, 288, STRIDE

	chain	deep_calls, 0
#if HAS_RECORDS
	chain	deep_calls_with_records, 1
#endif

	blob	endless_and_impostor
	call_next
	enter	32
2:	call_argument
3:	jump_to	3b
	.org	6b + STRIDE
	call_next
	enter	288
	jump_to	2b
	end_blob endless_and_impostor

	blob	dead_end
	load_null
1:	jump_to	1b
	end_blob dead_end

	transfers direct_transfers, call_to, jump_to
#if HAS_SLOTS
	transfers slot_transfers, call_by_slot, jump_by_slot
#endif

	.section .note.GNU-stack, "", %progbits
