/* SPDX-License-Identifier: GPL-2.0 */
/* Code whose exact shape matters to a test. routines.h describes it. */
#include "../arch.h"
#include ARCH_MACROS

.macro label name
	.globl	\name
\name:
.endm

.macro begin name
	.type	\name, %function
	label	\name
.endm

.macro finish name
	.size	\name, . - \name
.endm

.macro caller name, first, second
	begin	\name
	enter	(\first+\second)
	call_argument
	release	\first
	release	\second
	leave_frame
	label	\name\()_end
	finish	\name
.endm

	.text
	.balign	16

	caller	t_narrow, 32, 32
	caller	t_wide, 160, 32
	caller	t_lookalike, 32, 288

	begin	t_last_call
	enter	96
	call_argument
	finish	t_last_call
	caller	t_after_last_call, 208, 32

	begin	t_computed_frame
	computed_frame
	finish	t_computed_frame

	begin	t_load
	load_null
	label	t_load_done
	leave_leaf
	finish	t_load

	begin	t_nops
	.rept	16
	nop
	.endr
	label	t_after_nops
	busy
	leave_leaf
	finish	t_nops

#if HAS_RECORDS
	begin	t_on_stack
	call_on_stack
	finish	t_on_stack
#endif

	begin	t_record
	call_argument
	label	t_record_return
	load_null
	leave_by_fp
	finish	t_record

	.section .note.GNU-stack, "", %progbits
