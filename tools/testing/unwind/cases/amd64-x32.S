/* SPDX-License-Identifier: GPL-2.0 */
// options: -mx32
#include "function.inc"

function locals
	sub	$24, %esp
	.cfi_adjust_cfa_offset 24
	call	*%rax
	add	$24, %esp
	.cfi_adjust_cfa_offset -24
	ret
end locals

function frame_pointer
	push	%rbp
	.cfi_adjust_cfa_offset 8
	.cfi_rel_offset %rbp, 0
	mov	%esp, %ebp
	.cfi_def_cfa_register %rbp
	push	%rbx
	sub	%eax, %esp
	call	*%rax
	lea	-8(%rbp), %esp
	pop	%rbx
	pop	%rbp
	.cfi_def_cfa %rsp, 8
	.cfi_restore %rbp
	ret
end frame_pointer
