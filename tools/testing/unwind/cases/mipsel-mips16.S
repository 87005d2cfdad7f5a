/* SPDX-License-Identifier: GPL-2.0 */
// options: -mips16
#include "function.inc"

	.set	noreorder

.macro enter
	save	32, $31
	.cfi_def_cfa_offset 32
	.cfi_offset 31, -4
.endm

.macro leave
	restore	32, $31
	.cfi_def_cfa_offset 0
	.cfi_restore 31
	jrc	$31
.endm

function leaf_with_locals
	addiu	$sp, -1600
	.cfi_def_cfa_offset 1600
	addiu	$sp, 1592
	.cfi_def_cfa_offset 8
	jr	$31
	 addiu	$sp, 8
end leaf_with_locals

function calls_of_each_length
	enter
	jalrc	$2
	jalr	$2
	 move	$25, $2
	leave
end calls_of_each_length

function saves_every_register
	save	2040, $31, $16-$23, $30
	.cfi_def_cfa_offset 2040
	.cfi_offset 31, -4
	.cfi_offset 30, -8
	move	$30, $4
	jalrc	$2
	restore	2040, $31, $16-$23, $30
	.cfi_def_cfa_offset 0
	.cfi_restore 31
	.cfi_restore 30
	jrc	$31
end saves_every_register

function frame_on_s1
	save	32, $31, $17
	.cfi_def_cfa_offset 32
	.cfi_offset 31, -4
	addiu	$17, $sp, 16
	.cfi_def_cfa 17, 16
	move	$sp, $4
	jalrc	$2
	move	$sp, $17
	.cfi_def_cfa 29, 16
	restore	16, $31, $17
	.cfi_def_cfa_offset 0
	.cfi_restore 31
	jrc	$31
end frame_on_s1

function frame_size_in_a_pool
	enter
	lw	$3, 1f
	move	$2, $sp
	subu	$2, $3
	.cfi_def_cfa 2, 70032
	move	$sp, $2
	.cfi_def_cfa_register 29
	jalrc	$4
	lw	$6, 1f
	move	$7, $sp
	addu	$7, $6
	.cfi_def_cfa 7, 32
	move	$sp, $7
	.cfi_def_cfa_register 29
	leave
end frame_size_in_a_pool
	.align	2
1:	.word	70000

/* Read as code, the table's second entry would be "jrc ra". */
function table_after_the_jump
	enter
	la	$4, 1f
	addu	$2, $4, $2
	lh	$2, 0($2)
	addu	$4, $4, $2
	jrc	$4
end table_after_the_jump
	.align	2
1:	.half	2f - 1b, 0xe8a0
function case_of_that_table
	.cfi_def_cfa_offset 32
	.cfi_offset 31, -4
2:	leave
end case_of_that_table

function never_returns
	enter
1:	jalrc	$2
	b	1b
end never_returns

function ends_in_a_call
	enter
	jalrc	$2
end ends_in_a_call

/* The backward method comes here from the function above, with its frame. */
function never_returns_after_a_call
	li	$3, 2
	sll	$3, 16
	enter
1:	jalrc	$2
	b	1b
end never_returns_after_a_call
