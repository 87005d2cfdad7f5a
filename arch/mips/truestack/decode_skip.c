// SPDX-License-Identifier: GPL-2.0
/*
 * Passing over the common MIPS instructions that do not concern the frame.
 */
#include "mips.h"

/* As a set of registers written, this leaves an instruction to the decoder. */
#define DECODE	U32_MAX

/* Functions of OP_SPECIAL that write at most rd: all but jumps, traps and system calls. */
#define ARITHMETIC	(GENMASK_ULL(0x07, 0x00) | GENMASK_ULL(0x0b, 0x0a) | \
			 GENMASK_ULL(0x2f, 0x10) | GENMASK_ULL(0x3f, 0x38))

/* Return: the registers that @w writes, or more. */
static __always_inline u32 results(u32 w, u32 watched)
{
	switch (OPCODE(w)) {
	case OP_SPECIAL:
		if (!w || RS(w) == R_RA || RT(w) == R_RA || !(ARITHMETIC & BIT_ULL(FUNCTION(w))))
			return DECODE;
		return BIT(RD(w));
	case OP_LW:
	case OP_LD:
		/* That may be the start of a thread. */
		if (RT(w) == R_T9 && RS(w) == R_SP)
			return DECODE;
		fallthrough;
	case OP_ADDIU ... OP_LUI:
	case OP_DADDIU:
	case OP_LB ... OP_LH:
	case OP_LBU ... OP_LHU:
	case OP_LWU:
		return RS(w) == R_RA ? DECODE : BIT(RT(w));
	case OP_SW:
	case OP_SD:
		return (BIT(RS(w)) | BIT(RT(w))) & watched ? DECODE : 0;
	case OP_SB ... OP_SH:
	case OP_LWC1:
	case OP_LDC1:
	case OP_SWC1:
	case OP_SDC1:
		return 0;
	}
	return DECODE;
}

static __always_inline bool may_write_sp(u32 w)
{
	return OPCODE(w) == OP_SPECIAL ? RD(w) == R_SP :
					 RT(w) == R_SP && results(w, 0) == BIT(R_SP);
}

void ts_arch_skip(const struct ts_abi *abi, struct ts_stretch *stretch)
{
	const u32 watched = stretch->watched;
	const u8 *at = stretch->at;
	u32 writes, clobbers = 0;

	if (!IS_ALIGNED((unsigned long)at, 4))
		return;
	while (stretch->coarse && at < stretch->end && !may_write_sp(mips_word(at)))
		at += 4;
	for (; at < stretch->end; at += 4) {
		writes = results(mips_word(at), watched);
		/* A function's first instruction may set gp. Later ones only reload it. */
		if (writes & watched || (writes & BIT(R_GP) && OPCODE(mips_word(at)) == OP_LUI))
			break;
		clobbers |= writes;
	}
	stretch->count += (at - stretch->at) / 4;
	stretch->clobbers |= clobbers & ~BIT(R_ZERO);
	stretch->at = at;
}
