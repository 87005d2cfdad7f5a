// SPDX-License-Identifier: GPL-2.0
/*
 * Telling what is in an AArch32 file's text: ARM code, Thumb code or literals.
 */
#include "a32.h"

#define T16_LOAD_LITERAL	(0xf800, 0x4800)
#define T32_LOAD_LITERAL	(0xff7f0000, 0xf85f0000)
#define T32_LOAD_DUAL_LITERAL	(0xff7f0000, 0xe95f0000)
#define ARM_LOAD_LITERAL	(0x0f7f0000, 0x051f0000)
#define ARM_LOAD_DUAL_LITERAL	(0x0f7f00f0, 0x014f00d0)
/* In either encoding */
#define A32_VFP_LOAD_LITERAL	(0x0f3f0e00, 0x0d1f0a00)
#define A32_VFP_DOUBLE		BIT(8)

#define T16_COMPARE		(0xf800, 0x2800)
#define T32_COMPARE		(0xfff0ff00, 0xf1b00f00)
#define T32_BHI			(0xfbc0d000, 0xf2008000)
#define T16_ADR_THEN_LOAD	(0xf800fff0, 0xa000f850)
/* The second half of a load whose index counts words */
#define T32_BY_WORDS		(0x0ff0, 0x0020)

#define WORDS_TO_GUESS_BY	4

/*
 * A switch checks its bounds, and that tells how long its table is:
 *
 *	cmp	r2, #5			cmp	r2, #5
 *	bhi	default			bhi	default
 *	tbb	[pc, r2]		adr	r3, 1f
 *					ldr	pc, [r3, r2, lsl #2]
 *
 * Return: the table, if such a bhi is at @pc, or 0. @size is 0 if the bound is in a register.
 */
unsigned long t32_checked_table(struct ts_code *code, unsigned long pc, unsigned int *size)
{
	const u32 branch = t32_fetch(code, pc), before = t32_fetch(code, pc - 4);
	const unsigned long next = (pc & ~A32_THUMB) + (t32_is_wide(branch >> 16) ? 4 : 2);
	const u32 w = t32_fetch(code, next);
	unsigned int cases = 0;

	if (branch >> 24 != 0xd8 && !A32_IS(branch, T32_BHI))
		return 0;
	if (A32_IS(before, T32_COMPARE) || A32_IS(before, T16_COMPARE))
		cases = (u8)before + 1;
	if (A32_IS(w, T32_TABLE_BRANCH)) {
		*size = round_up(cases << A32_BITS(w, 4, 4), 2);
		return next + 4;
	}
	*size = 4 * cases;
	if (!A32_IS(w, T16_ADR_THEN_LOAD) || !A32_IS(a32_half(code, next + 4), T32_BY_WORDS))
		return 0;
	return round_down(next, 4) + 4 + 4 * (u8)(w >> 16);
}

unsigned long a32_data_of(struct ts_code *code, unsigned long pc, unsigned int *size)
{
	bool thumb = pc & A32_THUMB;
	unsigned long base = round_down(pc, 4) + (thumb ? 4 : 8);
	u32 w = thumb ? t32_fetch(code, pc) : a32_word(code, pc), distance;

	if (thumb && t32_may_check_bounds(w >> 16))
		return t32_checked_table(code, pc, size);
	*size = 4;
	if (thumb && !t32_is_wide(w >> 16))
		return A32_IS(w >> 16, T16_LOAD_LITERAL) ? base + 4 * (u8)(w >> 16) : 0;

	if (thumb ? A32_IS(w, T32_LOAD_LITERAL) : A32_IS(w, ARM_LOAD_LITERAL)) {
		distance = A32_BITS(w, 11, 0);
	} else if (A32_IS(w, A32_VFP_LOAD_LITERAL) && (!thumb || A32_COND(w) == A32_ALWAYS)) {
		distance = 4 * (u8)w;
		*size = w & A32_VFP_DOUBLE ? 8 : 4;
	} else if (thumb ? A32_IS(w, T32_LOAD_DUAL_LITERAL) : A32_IS(w, ARM_LOAD_DUAL_LITERAL)) {
		distance = thumb ? 4 * (u8)w : A32_RS(w) << 4 | A32_RM(w);
		*size = 8;
	} else {
		return 0;
	}
	return w & A32_UP ? base + distance : base - distance;
}

/* Nearly every ARM instruction has the condition "always", and few pairs of Thumb ones seem to. */
unsigned int a32_guess_mode(struct ts_code *code, unsigned long addr)
{
	unsigned int i, always = 0;

	if (addr % 4)
		return A32_THUMB;
	for (i = 0; i < WORDS_TO_GUESS_BY; i++)
		always += (A32_COND(a32_word(code, addr + 4 * i)) == A32_ALWAYS) << !i;
	return always >= WORDS_TO_GUESS_BY ? 0 : A32_THUMB;
}
