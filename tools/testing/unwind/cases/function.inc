/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Each function in this directory is a test. Its .cfi directives are the
 * expected rule at each instruction, and the scanner never reads them.
 *
 * A file is named ARCH.S or ARCH-TOPIC.S after one of the guests, whose
 * compiler links it into a library. A line "// options: ..." adds to its flags.
 */
.macro function name
	.type	\name, %function
\name:
	.cfi_startproc
.endm

.macro end name
	.cfi_endproc
	.size	\name, . - \name
.endm
