/* SPDX-License-Identifier: GPL-2.0 */
#include "function.inc"

.macro save reg
	push	\reg
	.cfi_adjust_cfa_offset 8
	.cfi_rel_offset \reg, 0
.endm

.macro restore reg
	pop	\reg
	.cfi_adjust_cfa_offset -8
	.cfi_restore \reg
.endm

.macro grow bytes
	sub	$\bytes, %rsp
	.cfi_adjust_cfa_offset \bytes
.endm

.macro shrink bytes
	add	$\bytes, %rsp
	.cfi_adjust_cfa_offset -\bytes
.endm

.macro make_record
	save	%rbp
	mov	%rsp, %rbp
	.cfi_def_cfa_register %rbp
.endm

.macro drop_record
	leave
	.cfi_def_cfa %rsp, 8
	.cfi_restore %rbp
.endm

function leaf
	lea	1(%rdi), %rax
	ret
end leaf

function leaf_in_the_red_zone
	mov	%rbp, -8(%rsp)
	.cfi_offset %rbp, -16
	mov	%rdi, %rbp
	lea	(%rbp, %rbp, 2), %rax
	mov	-8(%rsp), %rbp
	.cfi_restore %rbp
	ret
end leaf_in_the_red_zone

function frame_record
	make_record
	sub	$32, %rsp
	call	leaf
	drop_record
	ret
end frame_record

function rbp_points_at_a_local
	save	%rbp
	save	%rbx
	grow	40
	lea	16(%rsp), %rbp
	call	leaf
	mov	(%rbp), %rax
	shrink	40
	restore	%rbx
	restore	%rbp
	ret
end rbp_points_at_a_local

function shrink_wrapped
	test	%edi, %edi
	jz	1f
	save	%rbx
	call	leaf
	restore	%rbx
1:	ret
end shrink_wrapped

function early_return
	grow	24
	test	%edi, %edi
	jnz	1f
	.cfi_remember_state
	shrink	24
	ret
	.cfi_restore_state
1:	call	leaf
	shrink	24
	ret
end early_return

function pushed_arguments
	grow	8
	push	$1
	.cfi_adjust_cfa_offset 8
	push	8(%rdi)
	.cfi_adjust_cfa_offset 8
	call	leaf
	pop	%rdx
	.cfi_adjust_cfa_offset -8
	pop	%rcx
	.cfi_adjust_cfa_offset -8
	shrink	8
	ret
end pushed_arguments

/* The way through the call that never returns is the shorter one. */
function passes_a_structure_and_exits
	save	%rbx
	call	leaf
	test	%eax, %eax
	jnz	1f
	.rept	4
	call	leaf
	.endr
	.cfi_remember_state
	restore	%rbx
	ret
	.cfi_restore_state
end passes_a_structure_and_exits
1:	sub	$32, %rsp
	call	leaf
	test	%eax, %eax
	jz	2f
2:	add	$16, %rsp
	pop	%rbx
	pop	%rbp
	pop	%r12
	ret

function alloca
	make_record
	sub	%rdi, %rsp
	and	$-16, %rsp
	call	leaf
	drop_record
	ret
end alloca

/*
 * In this prologue a store through rsp meets a load through rbp, which only the
 * live registers show. So the test starts after it, and workloads/mixed.c has it.
 */
	.cfi_startproc
	lea	8(%rsp), %r10
	.cfi_def_cfa %r10, 0
	and	$-64, %rsp
	push	-8(%r10)
	push	%rbp
	mov	%rsp, %rbp
	.cfi_escape 0x10, 6, 2, 0x76, 0		/* rbp is at [rbp] */
	push	%r10
	.cfi_escape 0x0f, 3, 0x76, 0x78, 6	/* the CFA is at [rbp - 8] */
	.type	realigned_with_a_pointer_to_the_arguments, @function
realigned_with_a_pointer_to_the_arguments:
	sub	$40, %rsp
	call	leaf
	mov	-8(%rbp), %r10
	.cfi_def_cfa %r10, 0
	leave
	.cfi_restore %rbp
	lea	-8(%r10), %rsp
	.cfi_def_cfa %rsp, 8
	ret
end realigned_with_a_pointer_to_the_arguments

function realigned_with_alloca
	lea	8(%rsp), %r10
	.cfi_def_cfa %r10, 0
	and	$-64, %rsp
	push	-8(%r10)
	push	%rbp
	.cfi_escape 0x10, 6, 2, 0x77, 0		/* rbp is at [rsp] */
	mov	%rsp, %rbp
	.cfi_escape 0x10, 6, 2, 0x76, 0		/* rbp is at [rbp] */
	push	%r10
	.cfi_escape 0x0f, 3, 0x76, 0x78, 6	/* the CFA is at [rbp - 8] */
	sub	%rdi, %rsp
	call	leaf
	lea	-8(%rbp), %rsp
	pop	%r10
	.cfi_def_cfa %r10, 0
	pop	%rbp
	.cfi_restore %rbp
	lea	-8(%r10), %rsp
	.cfi_def_cfa %rsp, 8
	ret
end realigned_with_alloca

	.balign	16
function ends_with_a_stack_check
	grow	24
	.nops	7
	call	leaf
end ends_with_a_stack_check

/* Only its start shows its frame, and that could pass for the pushing of arguments. */
function threaded_interpreter
	save	%rbx
	jmp	*%rax
	inc	%ebx
	call	leaf
	jmp	*%rax
end threaded_interpreter
	ud2

/* As in OpenSSL's assembly. */
function computed_frame
	mov	%rsp, %rax
	.cfi_def_cfa_register %rax
	sub	%rdi, %rsp
	and	$-64, %rsp
	mov	%rax, 32(%rsp)
	.cfi_escape 0x0f, 5, 0x77, 32, 6, 0x23, 8	/* the CFA is [rsp + 32] + 8 */
1:	xor	%eax, %eax
	dec	%esi
	jnz	1b
	mov	32(%rsp), %rsi
	.cfi_def_cfa %rsi, 8
	lea	(%rsi), %rsp
	.cfi_def_cfa_register %rsp
	ret
end computed_frame

function stack_probe
	lea	-0x8000(%rsp), %r11
	.cfi_def_cfa %r11, 0x8008
1:	sub	$0x1000, %rsp
	orq	$0, (%rsp)
	cmp	%r11, %rsp
	jne	1b
	.cfi_def_cfa_register %rsp
	grow	8
	call	leaf
	shrink	0x8008
	ret
end stack_probe

function direct_tail_call
	save	%rbx
	call	leaf
	restore	%rbx
	jmp	frame_record
end direct_tail_call

function indirect_tail_call
	save	%rbx
	call	leaf
	restore	%rbx
	jmp	*%rax
end indirect_tail_call

/* As OpenSSL's subroutines do, whose callers have saved it. */
function uses_rbp_as_scratch
	imul	%rsi, %rdi
end uses_rbp_as_scratch
	mov	%rdi, %rbp
	ret

/* The directives give the least stack pointer that the caller can get. */
function pops_its_arguments
	test	%edi, %edi
	make_record
	drop_record
	pop	%rcx
	.cfi_def_cfa_offset 0
	.cfi_register %rip, %rcx
	add	%rbx, %rsp
end pops_its_arguments
	push	%rcx
	ret

/* The prologue is out of reach, and the code that is jumped to could pass for a switch. */
	.cfi_startproc
	.cfi_def_cfa %rbp, 16
	.cfi_offset %rbp, -16
	.type	jumps_to_a_shared_tail_call, @function
jumps_to_a_shared_tail_call:
	mov	%rbp, %rsp
	pop	%rbp
	.cfi_def_cfa %rsp, 8
	.cfi_restore %rbp
	jmp	1f
1:	mov	-8(%rbp), %rax
	jmp	*%rcx
end jumps_to_a_shared_tail_call
	ud2

/* V8's callees pop their arguments, which misleads a scan until rbp is set. */
	.cfi_startproc
	make_record
	.type	v8_tail_call, @function
v8_tail_call:
	sub	$32, %rsp
	push	%rdi
	call	leaf
	mov	(%rbp), %rbp
	.cfi_def_cfa %rsp, 48
	.cfi_restore %rbp
	add	$40, %rsp
	.cfi_def_cfa_offset 8
	test	%ecx, %ecx
	jne	1f
	inc	%rcx
1:	jmp	*%rcx
end v8_tail_call

/* Each return pops a varying number of arguments. That does not show that the call has none. */
function v8_builtin
	make_record
	call	leaf
	.rept	3
	push	%rax
	.endr
1:	call	leaf
	test	%eax, %eax
	jz	1b
	drop_record
	pop	%r10
	.cfi_def_cfa_offset 0
	.cfi_register %rip, %r10
	lea	(%rsp, %r8, 8), %rsp
end v8_builtin
	push	%r10
	ret

function table_jump
	grow	56
	movslq	(%rdx, %rdi, 4), %rax
	add	%rdx, %rax
	jmp	*%rax
	call	leaf
	jmp	1f
	mov	$2, %eax
1:	shrink	56
	ret
end table_jump

function vfork
	pop	%rdi
	.cfi_adjust_cfa_offset -8
	.cfi_register %rip, %rdi
	mov	$58, %eax
	syscall
	push	%rdi
	.cfi_adjust_cfa_offset 8
	.cfi_rel_offset %rip, 0
	ret
end vfork

function endless_loop
	save	%rbp
	grow	16
1:	call	leaf
	mov	%eax, %ebp
	jmp	1b
end endless_loop

function exits_after_blocks_that_push_arguments
	save	%rbx
	test	%edi, %edi
	jz	2f
	js	3f
	jp	4f
	.cfi_remember_state
1:	restore	%rbx
	ret
	.cfi_restore_state
	.irp	block, 2, 3
\block:
	.rept	2
	push	$0
	.cfi_adjust_cfa_offset 8
	.endr
	call	leaf
	shrink	16
	jmp	1b
	.endr
4:	call	leaf
	ud2
end exits_after_blocks_that_push_arguments

function ends_with_a_call
	save	%rbp
	grow	48
	mov	%edi, %ebp
	call	endless_loop
end ends_with_a_call

function follows_it_with_another_frame
	grow	104
	call	leaf
	shrink	104
	ret
end follows_it_with_another_frame

function ends_with_a_call_and_padding
	grow	24
	call	endless_loop
end ends_with_a_call_and_padding
	.nops	7

/* Only the next function's return shows that the call has none. */
function falls_into_a_function_with_alloca
	make_record
	call	endless_loop
end falls_into_a_function_with_alloca

function follows_it_with_alloca
	make_record
	sub	%rdi, %rsp
	call	leaf
	drop_record
	ret
end follows_it_with_alloca

/* The block after the call is reached only later, from below. */
function leaves_arguments_before_another_block
	save	%rbx
	call	leaf
	test	%eax, %eax
	jnz	2f
	.rept	2
	push	$0
	.cfi_adjust_cfa_offset 8
	.endr
	call	endless_loop
	.cfi_adjust_cfa_offset -16
1:	test	%ebx, %ebx
	jz	1b
	ud2
2:	jz	1b
	restore	%rbx
	ret
end leaves_arguments_before_another_block

/* A compiler need not align the stack for a function that it can see. */
function calls_without_a_frame
	call	1f
	call	1f
	ret
1:	ret
end calls_without_a_frame

function plt_entry
	endbr64
	jmp	*slot(%rip)
end plt_entry

function lazy_plt_header
	.cfi_def_cfa_offset 16
	push	slot(%rip)
	.cfi_def_cfa_offset 24
	jmp	*slot + 8(%rip)
end lazy_plt_header

function lazy_plt_entry
	jmp	*slot(%rip)
	push	$0
	.cfi_def_cfa_offset 16
	jmp	lazy_plt_header
end lazy_plt_entry

function process_start
	.cfi_undefined %rip
	xor	%ebp, %ebp
	mov	%rdx, %r9
	pop	%rsi
	mov	%rsp, %rdx
	and	$-16, %rsp
	push	%rax
	push	%rsp
	call	*slot(%rip)
	hlt
end process_start

	.data
slot:	.quad	0, 0
	.text

/* A default that cannot be reached is an empty cold part, so another function's is there. */
function unreachable_default
	cmp	$1, %edx
	ja	.Lforeign_cold_part
	mov	%edx, %edx
	jmp	*(%rsi, %rdx, 8)
	mov	$1, %eax
	ret
end unreachable_default

/* With the arguments popped, the jump looks like a tail call. */
function switch_after_popped_arguments
	grow	24
	push	$1
	.cfi_adjust_cfa_offset 8
	push	$2
	.cfi_adjust_cfa_offset 8
	call	leaf
	shrink	16
	movslq	(%rdx, %rax, 4), %rax
	add	%rdx, %rax
	jmp	*%rax
	call	leaf
	shrink	24
	ret
end switch_after_popped_arguments

/* The probe of -fstack-check looks like an epilogue. */
function switch_after_a_stack_check
	grow	4136
	orq	$0, (%rsp)
	shrink	4128
	movslq	(%rdx, %rax, 4), %rax
	add	%rdx, %rax
	jmp	*%rax
	call	leaf
	shrink	8
	ret
end switch_after_a_stack_check

function endless_in_a_realigned_frame
	lea	8(%rsp), %r10
	.cfi_def_cfa %r10, 0
	and	$-64, %rsp
	push	-8(%r10)
1:	pause
	jmp	1b
end endless_in_a_realigned_frame

/* The thunks, below, are in no function: they have no frame that a table could describe. */
function return_thunk
	save	%rbx
	call	leaf
	restore	%rbx
	jmp	.Lreturn_thunk
end return_thunk

function retpoline_tail_call
	save	%rbx
	call	leaf
	restore	%rbx
	jmp	.Lretpoline
end retpoline_tail_call

.Lsafe_return:
	lea	8(%rsp), %rsp
	ret
.Lreturn_thunk:
	call	.Lsafe_return
	ud2
.Lretpoline:
	call	1f
	int3
1:	mov	%rax, (%rsp)
	ret

/* As bytes, for assemblers that do not know APX. */
function apx
	.byte	0xd5, 0x08, 0x55			/* pushp %rbp */
	.cfi_adjust_cfa_offset 8
	.cfi_rel_offset %rbp, 0
	.byte	0x62, 0xd4, 0x04, 0x18, 0xff, 0xf6	/* push2 %r14, %r15 */
	.cfi_adjust_cfa_offset 16
	.byte	0xd5, 0x18, 0x89, 0xc4			/* mov %rax, %r20 */
	.byte	0xd5, 0x18, 0x83, 0xc4, 0x08		/* add $8, %r20 */
	.byte	0x62, 0xf4, 0xe4, 0x18, 0x83, 0xc4, 0x08 /* add $8, %rsp, %rbx */
	.byte	0xd5, 0x90, 0xaf, 0xc0			/* imul %r16d, %eax */
	call	leaf
	.byte	0x62, 0xd4, 0x0c, 0x18, 0x8f, 0xc7	/* pop2 %r15, %r14 */
	.cfi_adjust_cfa_offset -16
	.byte	0xd5, 0x08, 0x5d			/* popp %rbp */
	.cfi_adjust_cfa_offset -8
	.cfi_restore %rbp
	ret
end apx
	.fill	0x10000, 1, 0xcc
.Lforeign_cold_part:
	add	$24, %rsp
	ret
