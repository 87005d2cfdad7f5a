// SPDX-License-Identifier: GPL-2.0
/*
 * Passing over the common A64 instructions that do not concern the frame.
 */
#include "a64.h"

/* As a set of registers written, this leaves an instruction to the decoder. */
#define DECODE	U32_MAX

static __always_inline u32 unless_zero(unsigned int reg)
{
	return BIT(reg) & ~BIT(ZR);
}

static __always_inline u32 transfer(u32 w, u32 regs, bool load, bool word, u32 watched)
{
	if (w & VECTOR)
		return 0;
	if (load)
		return regs;
	return word && (regs | BIT(RN(w))) & watched ? DECODE : 0;
}

/* Return: the registers that @w writes, or more. */
static __always_inline u32 results(u32 w, u32 watched)
{
	if (IS(w, DATA_IMMEDIATE))
		return IS(w, ADD_SUB_IMM) && w & SETS_FLAGS ? unless_zero(RD(w)) : BIT(RD(w));
	if (IS(w, DATA_REGISTER)) {
		if (IS(w, MOV_REG) && (RM(w) == RD(w) || RM(w) == TS_REG_LR))
			return DECODE;
		return IS(w, ADD_SUB_EXTENDED) ? BIT(RD(w)) : unless_zero(RD(w));
	}
	if (IS(w, LOAD_STORE_UNSIGNED) || IS(w, LOAD_STORE_REG) || IS(w, LOAD_STORE_UNSCALED))
		return transfer(w, unless_zero(RD(w)), w & GENMASK(23, 22), SIZE(w) == 3, watched);
	if (IS(w, LOAD_STORE_PAIR_OFFSET))
		return transfer(w, unless_zero(RD(w)) | unless_zero(RT2(w)), w & LOAD,
				SIZE(w) == 2, watched);
	return IS(w, DATA_VECTOR) ? unless_zero(RD(w)) : DECODE;
}

void ts_arch_skip(const struct ts_abi *abi, struct ts_stretch *stretch)
{
	const u32 watched = stretch->watched;
	const u8 *at = stretch->at;
	u32 writes, clobbers = 0;

	for (; at < stretch->end; at += 4) {
		writes = results(get_unaligned_le32(at), watched);
		if (writes & watched)
			break;
		clobbers |= writes;
	}
	stretch->count += (at - stretch->at) / 4;
	stretch->clobbers |= clobbers;
	stretch->at = at;
}
