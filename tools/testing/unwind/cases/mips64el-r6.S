/* SPDX-License-Identifier: GPL-2.0 */
// options: -mips64r6 -mabi=n32
#include "mips.inc"

function compact_calls
	enter
	balc	leaf
	jalrc	$t9
	beqzalc	$a0, leaf
	nop
	pull	$31, 24
	shrink	32
	jrc	$ra
end compact_calls

/* Before release 6 these were additions, and loads and stores of a coprocessor. */
function compact_branches
	beqc	$a0, $a1, 1f
	nop
	sigrie	0
1:	bnezc	$a0, 2f
	nop
	sigrie	0
2:	bltuc	$a0, $a1, 3f
	enter
	balc	leaf
	pull	$31, 24
	shrink	32
	bc	3f
3:	jrc	$ra
end compact_branches

function compact_tail_call
	enter
	balc	leaf
	pull	$31, 24
	shrink	32
	jrc	$t9
end compact_tail_call
