/* SPDX-License-Identifier: GPL-2.0 */
/* A directive after a delay slot's instruction holds at the branch's destination. */
#include "function.inc"

#if _MIPS_SIM == _ABI64
#define ADDIU	daddiu
#else
#define ADDIU	addiu
#endif

#if _MIPS_SIM == _ABIO32
#define STORE	sw
#define LOAD	lw
#else
#define STORE	sd
#define LOAD	ld
#endif

	.set	noreorder
	.set	noat

.macro grow bytes
	ADDIU	$sp, $sp, -\bytes
	.cfi_adjust_cfa_offset \bytes
.endm

.macro shrink bytes
	ADDIU	$sp, $sp, \bytes
	.cfi_adjust_cfa_offset -\bytes
.endm

.macro push reg, offset
	STORE	\reg, \offset($sp)
	.cfi_rel_offset \reg, \offset
.endm

.macro pull reg, offset
	LOAD	\reg, \offset($sp)
	.cfi_restore \reg
.endm

.macro enter
	grow	32
	push	$31, 24
.endm

.macro leave
	pull	$31, 24
	jr	$31
	 shrink	32
.endm

.macro call function
	bal	\function
	 nop
.endm

function leaf
	jr	$31
	 addiu	$2, $4, 1
end leaf
