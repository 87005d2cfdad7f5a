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
