/* SPDX-License-Identifier: GPL-2.0 */
/* See ../arch.h. */

#if _MIPS_SZPTR == 64
#define PTR_ADDIU	daddiu
#define PTR_SUBU	dsubu
#else
#define PTR_ADDIU	addiu
#define PTR_SUBU	subu
#endif

#if _MIPS_SIM == _ABIO32
#define REG_S		sw
#define REG_L		lw
#define REG_SIZE	4
#else
#define REG_S		sd
#define REG_L		ld
#define REG_SIZE	8
#endif

	.set	nomips16
	.set	noreorder

/* o32 callees overwrite gp, and its callers reload it; in n32 and n64 the callee keeps it. */
.macro enter size
	PTR_ADDIU $sp, $sp, -16
	REG_S	$ra, 8($sp)
	PTR_ADDIU $sp, $sp, -\size
.endm

.macro call_argument
	move	$t9, $a0
	jalr	$t9
	 nop
.endm

.macro release size
	PTR_ADDIU $sp, $sp, \size
.endm

.macro leave_frame
	REG_L	$ra, 8($sp)
	jr	$ra
	 PTR_ADDIU $sp, $sp, 16
.endm

.macro leave_by_fp
	move	$sp, $fp
	REG_L	$ra, REG_SIZE($sp)
	REG_L	$fp, 0($sp)
	jr	$ra
	 PTR_ADDIU $sp, $sp, 16
.endm

.macro leave_leaf
	jr	$ra
	 nop
.endm

.macro load_null
	lw	$v0, 0($a0)
.endm

.macro computed_frame
	move	$v1, $sp
	sll	$v0, $a0, 4
	PTR_SUBU $sp, $sp, $v0
1:	addiu	$a0, $a0, -1
	bnez	$a0, 1b
	 nop
	jr	$ra
	 move	$sp, $v1
.endm

.macro busy
	sll	$v0, $a1, 3
	lw	$v1, 0($sp)
	addu	$v0, $v0, $v1
	xor	$a1, $v0, $v1
.endm

.macro call_to target
	bal	\target
	 nop
.endm

.macro jump_to target
	b	\target
	 nop
.endm
