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

function process_start
	.cfi_undefined %rip
	xor	%ebp, %ebp
	mov	%edx, %r9d
	mov	(%rsp), %esi
	add	$4, %esp
	and	$-16, %esp
	call	*%rax
	hlt
end process_start

function thread_start
	.cfi_undefined %rip
	xor	%ebp, %ebp
	and	$-16, %esp
	mov	%r8d, %edi
	call	*%rdx
	hlt
end thread_start
