/* SPDX-License-Identifier: GPL-2.0 */
#include "function.inc"

.macro save reg
	push	\reg
	.cfi_adjust_cfa_offset 4
	.cfi_rel_offset \reg, 0
.endm

.macro restore reg
	pop	\reg
	.cfi_adjust_cfa_offset -4
	.cfi_restore \reg
.endm

.macro pass operand
	pushl	\operand
	.cfi_adjust_cfa_offset 4
.endm

.macro grow bytes
	sub	$\bytes, %esp
	.cfi_adjust_cfa_offset \bytes
.endm

.macro shrink bytes
	add	$\bytes, %esp
	.cfi_adjust_cfa_offset -\bytes
.endm

.macro enter_frame
	save	%ebx
	grow	8
.endm

.macro leave_frame
	shrink	8
	restore	%ebx
	ret
.endm

/* A call with one argument, of which the callee pops @popped bytes */
.macro call_with callee, popped=0
	grow	12
	pass	%eax
	call	\callee
	.cfi_adjust_cfa_offset -\popped
	shrink	(16 - \popped)
.endm

/* With no table, since a walk takes it for part of its caller */
.Lpc_thunk_for_atom:
	.fill	8, 1, 0x90
.Lpc_thunk:
	mov	(%esp), %ebx
	ret

function leaf
.Lleaf:
	mov	4(%esp), %eax
	inc	%eax
	dec	%ebx
	ret
end leaf

function returns_a_structure
.Lreturns_a_structure:
	mov	4(%esp), %eax
	ret	$4
end returns_a_structure

function pops_its_arguments
.Lpops_its_arguments:
	mov	12(%esp), %eax
	ret	$12
end pops_its_arguments

function pushes_arguments
	enter_frame
	call_with .Lleaf
	grow	8
	pass	$1
	pass	24(%esp)
	call	*%ecx
	shrink	16
	leave_frame
end pushes_arguments

function finds_its_own_address
	save	%ebx
	call	.Lpc_thunk
	add	$0x1000, %ebx
	grow	8
	call_with .Lleaf
	leave_frame
end finds_its_own_address

function finds_it_on_atom_and_never_returns
	save	%ebx
	call	.Lpc_thunk_for_atom
	add	$0x1000, %ebx
	save	%esi
	save	%edi
1:	call	.Lleaf
	jmp	1b
end finds_it_on_atom_and_never_returns

function calls_for_structures
	enter_frame
	call_with .Lreturns_a_structure, 4
	call_with .Lreturns_a_structure, 4
	leave_frame
end calls_for_structures

function calls_for_structures_by_pointer
	enter_frame
	call_with *%ecx, 4
	test	%eax, %eax
	je	1f
	call_with *%edx, 4
1:	leave_frame
end calls_for_structures_by_pointer

function calls_one_that_pops_all
	enter_frame
	grow	4
	pass	$3
	pass	$2
	pass	$1
	call	.Lpops_its_arguments
	.cfi_adjust_cfa_offset -12
	shrink	4
	leave_frame
end calls_one_that_pops_all

/* The stack is not aligned at this call, and yet nothing is popped. */
function calls_a_leaf_unaligned
	grow	4
	pass	%eax
	call	.Lleaf
	shrink	8
	ret
end calls_a_leaf_unaligned

	.p2align 4
function falls_from_abort_into_another_block
	enter_frame
	test	%eax, %eax
	jne	2f
	js	1f
3:	.cfi_remember_state
	leave_frame
	.cfi_restore_state
1:	grow	12
	pass	$1
	call	*%ecx
	.cfi_adjust_cfa_offset -16
2:	call_with .Lleaf
	jmp	3b
end falls_from_abort_into_another_block

	.p2align 4
function realigned
	lea	4(%esp), %ecx
	.cfi_def_cfa %ecx, 0
	and	$-16, %esp
	push	-4(%ecx)
	push	%ebp
	.cfi_escape 0x10, 5, 2, 0x74, 0			/* ebp is at [esp] */
	mov	%esp, %ebp
	.cfi_escape 0x10, 5, 2, 0x75, 0			/* ebp is at [ebp] */
	push	%ecx
	.cfi_escape 0x0f, 3, 0x75, 0x7c, 6		/* the CFA is at [ebp - 4] */
	sub	$16, %esp
	push	%ecx
	call	.Lleaf
1:	sub	$12, %esp
	push	%eax
	call	.Lleaf
	add	$16, %esp
	jmp	1b
end realigned

	.p2align 4
function switch_after_popped_arguments
	enter_frame
	call_with .Lleaf
	mov	%ebx, %edx
	add	0x1000(%ebx,%eax,4), %edx
	jmp	*%edx
	leave_frame
end switch_after_popped_arguments

/* Only the alignment at its call shows that this is a whole function. */
	.p2align 4
function passes_constants_and_never_returns
	enter_frame
	grow	12
	pass	$0
	call	*%ecx
	ud2
end passes_constants_and_never_returns

function saves_all_registers
	pusha
	.cfi_adjust_cfa_offset 32
	.cfi_rel_offset %ebp, 8
	xor	%ebp, %ebp
	popa
	.cfi_adjust_cfa_offset -32
	.cfi_restore %ebp
	ret
end saves_all_registers

function kernel_vsyscall
	save	%ecx
	save	%edx
	save	%ebp
	mov	%esp, %ebp
	sysenter
	int	$0x80
	restore	%ebp
	restore	%edx
	restore	%ecx
	ret
end kernel_vsyscall

function system_call
	save	%ebx
	call	*%gs:0x10
	restore	%ebx
	ret
end system_call

function plt_entry
.Lresolver_stub:
	.cfi_def_cfa_offset 8
	pass	0x404(%ebx)
	jmp	*0x408(%ebx)
	.cfi_def_cfa_offset 4
	jmp	*0x40c(%ebx)
	pass	$0x1000
	jmp	.Lresolver_stub
end plt_entry
