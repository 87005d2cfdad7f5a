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

	.text
SYM_FUNC_START(ts_ppc_switch_toc)
	mflr	r0
	std	r0, PPC_LR_STKOFF(r1)
	stdu	r1, -STACK_FRAME_MIN_SIZE(r1)
	std	r2, STK_GOT(r1)
	mfctr	r12
	addis	r2, r12, (.TOC. - ts_ppc_switch_toc)@ha
	addi	r2, r2, (.TOC. - ts_ppc_switch_toc)@l
	bl	ts_user_chain
	nop
	ld	r2, STK_GOT(r1)
	addi	r1, r1, STACK_FRAME_MIN_SIZE
	ld	r0, PPC_LR_STKOFF(r1)
	mtlr	r0
	blr
SYM_FUNC_END(ts_ppc_switch_toc)
