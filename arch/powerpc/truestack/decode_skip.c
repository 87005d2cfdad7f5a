// SPDX-License-Identifier: GPL-2.0
/*
 * Passing over the common Power instructions that do not concern the frame.
 */
#include "ppc.h"

/* As a set of registers written, this leaves an instruction to the decoder. */
#define DECODE	U32_MAX

/* A register moved to itself is a hint, and start-up code has idioms made of moves. */
static __always_inline u32 logical(u32 w, u32 next, u32 watched)
{
	if (XO(w) == XO_OR && (RT(w) == RA(w) || BIT(RT(w)) & watched || next == I_BCTRL))
		return DECODE;
	return BIT(RA(w));
}

static __always_inline u32 extended(u32 w, u32 next, u32 watched)
{
	switch (COLUMN(w)) {
	case COL_COMPARE:
		return ROW(w) <= 1 ? 0 : DECODE;
	case COL_SUBTRACT ... COL_MULDIV32:
	case COL_SELECT:
		return BIT(RT(w));
	case COL_SHIFT32:
	case COL_COUNT ... COL_LOGICAL:
		return logical(w, next, watched);
	}
	return DECODE;
}

static __always_inline u32 store(u32 w, u32 watched)
{
	return (BIT(RT(w)) | BIT(RA(w))) & watched ? DECODE : 0;
}

/* Return: the registers that @w writes, or more. */
static __always_inline u32 results(u32 w, u32 next, u32 watched)
{
	switch (OPCD(w)) {
	case OPCD_CMPLI ... OPCD_CMPI:
	case OPCD_STB:
	case OPCD_STH:
	case OPCD_LFS:
	case OPCD_LFD:
	case OPCD_STFD:
		return 0;
	case OPCD_LD:
		return w % 4 == 1 ? DECODE : BIT(RT(w));
	case OPCD_MULLI ... OPCD_SUBFIC:
	case OPCD_ADDIC ... OPCD_ADDIS:
	case OPCD_LWZ:
	case OPCD_LBZ:
	case OPCD_LHZ:
	case OPCD_LHA:
		return BIT(RT(w));
	case OPCD_ORI:
		return (u16)w ? BIT(RA(w)) : DECODE;
	case OPCD_RLWIMI ... OPCD_RLWINM:
	case OPCD_ORIS ... OPCD_ROTATE64:
		return BIT(RA(w));
	case OPCD_STD:
		return w % 4 ? DECODE : store(w, watched);
	case OPCD_STW:
		return store(w, watched);
	case OPCD_X:
		return extended(w, next, watched);
	}
	return DECODE;
}

void ts_arch_skip(const struct ts_abi *abi, struct ts_stretch *stretch)
{
	const u32 watched = stretch->watched;
	const u8 *at = stretch->at;
	u32 writes, clobbers = 0;

	for (; at < stretch->end; at += 4) {
		writes = results(isa_word(abi, at), isa_word(abi, at + 4), watched);
		if (writes & watched)
			break;
		clobbers |= writes;
	}
	stretch->count += (at - stretch->at) / 4;
	stretch->clobbers |= clobbers;
	stretch->at = at;
}
