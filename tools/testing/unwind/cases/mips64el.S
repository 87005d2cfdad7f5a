/* SPDX-License-Identifier: GPL-2.0 */
// options: -march=octeon
#include "mips.inc"

/* The first words of the frame hold arguments, so ra is not at its top. */
function variadic
	grow	112
	push	$31, 72
	sd	$a7, 104($sp)
	call	leaf
	pull	$31, 72
	jr	$ra
	 shrink	112
end variadic

function tail_call_of_variadic
	enter
	call	leaf
	pull	$31, 24
	b	variadic
	 shrink	32
end tail_call_of_variadic

/* Only the branch shows the loop's frame. Elsewhere its opcode is a store. */
function octeon_bit_branch
	grow	16
	.cfi_remember_state
	bbit1	$a0, 3, 1f
	 nop
	enter
	call	leaf
	break
	.cfi_restore_state
1:	b	1b
	 nop
end octeon_bit_branch

/* clang reaches the top of a frame over 32 KiB through a scratch register. */
function huge_frame_by_clang
	lui	$1, 1
	daddiu	$1, $1, 32
	dsubu	$sp, $sp, $1
	.cfi_adjust_cfa_offset 65568
	lui	$1, 1
	daddu	$1, $sp, $1
	sd	$31, 24($1)
	.cfi_offset $31, -8
	call	leaf
	lui	$1, 1
	daddu	$1, $sp, $1
	ld	$31, 24($1)
	.cfi_restore $31
	lui	$1, 1
	daddiu	$1, $1, 32
	daddu	$sp, $sp, $1
	.cfi_adjust_cfa_offset -65568
	jr	$31
	 nop
end huge_frame_by_clang
