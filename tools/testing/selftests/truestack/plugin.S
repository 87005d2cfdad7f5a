/* SPDX-License-Identifier: GPL-2.0 */
/* A library with one routine, which calls its argument. Its builds differ only in frame size. */
#include "arch.h"
#include ARCH_MACROS

	.text
	.globl	plugin
plugin:
	enter	FRAME_SIZE
	call_argument
	release	FRAME_SIZE
	leave_frame

	.section .note.GNU-stack, "", %progbits
