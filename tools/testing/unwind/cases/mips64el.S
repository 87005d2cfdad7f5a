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
