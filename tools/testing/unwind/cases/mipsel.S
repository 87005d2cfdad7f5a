/* SPDX-License-Identifier: GPL-2.0 */
#include "mips.inc"

function frame_ends_in_delay_slot
	enter
	call	leaf
	leave
end frame_ends_in_delay_slot

function frame_begins_in_delay_slot
	beqz	$a0, 1f
	 grow	32
	push	$31, 24
	call	leaf
	pull	$31, 24
1:	jr	$ra
	 shrink	32
end frame_begins_in_delay_slot

function early_return
	enter
	bnez	$a0, 1f
	 nop
	.cfi_remember_state
	leave
	.cfi_restore_state
1:	call	leaf
	leave
end early_return

/* The slot runs only if the branch is taken. */
function branch_likely
	grow	32
	.cfi_remember_state
	beqzl	$a0, 1f
	 addiu	$sp, $sp, 32
	push	$31, 24
	call	leaf
	leave
	.cfi_restore_state
	.cfi_def_cfa_offset 0
1:	jr	$ra
	 nop
end branch_likely

function frame_in_two_steps
	grow	32752
	push	$31, 32748
	lui	$v1, 1
	ori	$v1, $v1, 0x2000
	subu	$sp, $sp, $v1
	.cfi_adjust_cfa_offset 0x12000
	call	leaf
	lui	$t0, 1
	ori	$t0, $t0, 0x2000
	addu	$sp, $sp, $t0
	.cfi_adjust_cfa_offset -0x12000
	pull	$31, 32748
	jr	$ra
	 shrink	32752
end frame_in_two_steps

function frame_on_s8
	enter
	push	$30, 16
	move	$fp, $sp
	.cfi_def_cfa_register 30
	subu	$sp, $sp, $a0
	call	leaf
	move	$sp, $fp
	.cfi_def_cfa_register 29
	pull	$30, 16
	leave
end frame_on_s8

function tail_call_through_t9
	enter
	call	leaf
	pull	$31, 24
	lw	$t9, -32700($gp)
	jr	$t9
	 shrink	32
end tail_call_through_t9

function jump_table_through_t9
	enter
	lw	$t9, 0($a0)
	addu	$t9, $t9, $gp
	jr	$t9
	 nop
	call	leaf
	leave
end jump_table_through_t9

function lazy_binding_stub
	lw	$t9, -32752($gp)
	move	$t7, $ra
	.cfi_register 31, 15
	jalr	$t9
	 li	$t8, 25
end lazy_binding_stub

function bal_fetches_the_pc
	move	$v1, $ra
	.cfi_register 31, 3
	bal	1f
	 nop
1:	move	$v0, $ra
	move	$ra, $v1
	.cfi_restore 31
	jr	$ra
	 nop
end bal_fetches_the_pc

/* As _mcount returns. */
function slot_overwrites_ra
	jr	$ra
	 move	$ra, $at
end slot_overwrites_ra

function calls_mcount
	enter
	move	$at, $ra
	bal	leaf
	 addiu	$sp, $sp, -8
	leave
end calls_mcount

function floating_point_stub
	move	$s2, $ra
	.cfi_register 31, 18
	jalr	$v0
	 move	$t9, $v0
	mfc1	$v0, $f0
	jr	$s2
	 mfhc1	$v1, $f0
end floating_point_stub

function division_check
	enter
	bnez	$a1, 1f
	 div	$zero, $a0, $a1
	break	7
1:	teq	$a1, $zero, 7
	call	leaf
	leave
end division_check

function ra_as_a_temporary
	enter
	move	$ra, $zero
	addu	$v0, $ra, $a0
	leave
end ra_as_a_temporary

/* From its second thousand instructions, neither end is in reach. */
function very_long
	enter
	.rept	500
	call	leaf
	.rept	15
	addiu	$2, $2, 1
	.endr
	.endr
	leave
end very_long

function call_does_not_return
	grow	48
	push	$31, 44
	call	leaf
end call_does_not_return

function never_returns
	lui	$gp, 2
	addiu	$gp, $gp, -30000
	addu	$gp, $gp, $t9
	enter
1:	call	leaf
	b	1b
	 nop
end never_returns

/* The function jumped to has a smaller frame, which is not the landing pad's. */
function landing_pad_after_tail_call
	grow	48
	push	$31, 44
	call	leaf
	.cfi_remember_state
	pull	$31, 44
	b	frame_ends_in_delay_slot
	 shrink	48
	.cfi_restore_state
	move	$s0, $a0
	call	leaf
end landing_pad_after_tail_call

function alloca_in_endless_loop
	enter
	push	$30, 16
	move	$fp, $sp
	.cfi_def_cfa_register 30
	b	1f
	 nop
1:	subu	$sp, $sp, $a0
	call	leaf
	b	1b
	 nop
end alloca_in_endless_loop
