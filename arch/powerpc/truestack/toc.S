/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The module's way in from ftrace. Without livepatch, ftrace jumps through CTR
 * to the function that we name with the kernel's TOC still in r2, and that
 * function's caller expects to find it there afterwards.
 */
#include <linux/linkage.h>
#include <asm/asm-compat.h>
#include <asm/ppc_asm.h>
#include <asm/ptrace.h>

.macro entrance function
SYM_FUNC_START(\function\()_with_toc)
	mflr	r0
	std	r0, PPC_LR_STKOFF(r1)
	stdu	r1, -STACK_FRAME_MIN_SIZE(r1)
	std	r2, STK_GOT(r1)
	mfctr	r12
	addis	r2, r12, (.TOC. - \function\()_with_toc)@ha
	addi	r2, r2, (.TOC. - \function\()_with_toc)@l
	bl	\function
	nop
	ld	r2, STK_GOT(r1)
	addi	r1, r1, STACK_FRAME_MIN_SIZE
	ld	r0, PPC_LR_STKOFF(r1)
	mtlr	r0
	blr
SYM_FUNC_END(\function\()_with_toc)
.endm

	.text
	entrance ts_user_chain
	entrance ts_around_mmap
	entrance ts_around_mremap
	entrance ts_around_fork
	entrance ts_around_exit
	entrance ts_around_buffers
