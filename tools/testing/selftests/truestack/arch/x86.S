/* SPDX-License-Identifier: GPL-2.0 */
/* See ../arch.h. */

/* The displacements are forced to 32 bits, so that a routine's layout is the same for any size. */
.macro enter size
	push	%rbx
	{disp32} lea -\size(%rsp), %rsp
.endm

.macro call_argument
	call	*%rdi
.endm

.macro release size
	{disp32} lea \size(%rsp), %rsp
.endm

.macro leave_frame
	pop	%rbx
	ret
.endm

.macro leave_by_fp
	leave
	ret
.endm

.macro leave_leaf
	ret
.endm

.macro load_null
	mov	(%rdi), %eax
.endm

/* As in OpenSSL, the old stack pointer is kept in the frame itself. */
.macro computed_frame
	mov	%rsp, %rax
	sub	%rdi, %rsp
	sub	$64, %rsp
	and	$-64, %rsp
	mov	%rax, 8(%rsp)
	xor	%eax, %eax
1:	dec	%rdi
	jnz	1b
	mov	8(%rsp), %rsp
	ret
.endm

.macro busy
	imul	$77, %rsi, %rax
	mov	(%rsp), %rdx
	add	%rdx, %rax
	lea	3(%rax, %rdx, 2), %rsi
.endm

.macro call_to target
	call	\target
.endm

.macro jump_to target
	jmp	\target
.endm

.macro enter_record size
	push	%rbp
	mov	%rsp, %rbp
	sub	$\size, %rsp
.endm

.macro call_on_stack
	enter_record 0
	mov	%rsp, 16(%rdi)
	mov	8(%rdi), %rsp
	push	%rdi
	push	%rdi
	call	*(%rdi)
	pop	%rdi
	mov	16(%rdi), %rsp
	pop	%rbp
	ret
.endm

.macro call_by_slot slot
	call	*\slot(%rip)
.endm

.macro jump_by_slot slot
	jmp	*\slot(%rip)
.endm
