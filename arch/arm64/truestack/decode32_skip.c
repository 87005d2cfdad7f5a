// SPDX-License-Identifier: GPL-2.0
/*
 * The registers that ARM and Thumb instructions write, and passing over those
 * that do not concern the frame. Any transfer of control counts as writing the pc.
 */
#include "a32.h"

#define CONTROL		BIT(A32_PC)
/* The high half of a result: registers that are stored whole, or lr if it is copied. */
#define SAVES(regs)	((u32)(regs) << 16)
#define FOR_DECODER	SAVES(BIT(A32_PC))

static __always_inline u32 unless_pc(unsigned int reg)
{
	return BIT(reg) & ~CONTROL;
}

static __always_inline u32 if_link(unsigned int reg)
{
	return SAVES(BIT(reg) & BIT(A32_LR));
}

static __always_inline u32 transfer(bool load, u32 regs)
{
	return load ? regs : SAVES(regs);
}

static __always_inline u32 base_if(u32 w, bool written)
{
	return written ? unless_pc(A32_RN(w)) : 0;
}

static __always_inline u32 multiple(u32 w)
{
	return transfer(w & A32_LOAD, (u16)w) | base_if(w, w & A32_WRITEBACK);
}

/* These two are alike in both encodings. */
static __always_inline u32 elements(u32 w)
{
	return base_if(w, A32_RM(w) != A32_PC);
}

static __always_inline u32 coprocessor(u32 w)
{
	if (w & BIT(25))
		return !(w & BIT(24)) && w & BIT(4) && w & A32_LOAD ? unless_pc(A32_RT(w)) : 0;
	if (A32_BITS(w, 24, 21) == 2)				/* two registers */
		return w & A32_LOAD ? unless_pc(A32_RT(w)) | unless_pc(A32_RN(w)) : 0;
	return base_if(w, w & A32_WRITEBACK);
}

static __always_inline u32 arm_extra(u32 w)
{
	u32 pair = (3 << A32_RT(w)) & (CONTROL - 1);

	if (!A32_BITS(w, 6, 5) && !(w & BIT(24)))		/* multiply */
		return unless_pc(A32_RN(w)) | (A32_BITS(w, 23, 21) > 1 ? unless_pc(A32_RT(w)) : 0);
	if (!A32_BITS(w, 6, 5))					/* exclusive */
		return A32_BITS(w, 22, 20) == 3 ? pair : unless_pc(A32_RT(w));
	return base_if(w, !(w & A32_INDEX) || w & A32_WRITEBACK) |
	       (w & A32_LOAD ? unless_pc(A32_RT(w)) :
		w & BIT(6)   ? transfer(!(w & BIT(5)), pair) :
			       0);
}

static __always_inline u32 arm_data(u32 w)
{
	if (w == ARM_OLD_NOP)
		return FOR_DECODER;
	if (A32_BITS(w, 24, 23) != 2)
		return BIT(A32_RT(w)) | (w & BIT(25) ? 0 : if_link(A32_RM(w)));
	if (w & A32_LOAD)					/* compare */
		return 0;
	if (w & BIT(25))					/* hint; movw, movt */
		return w & BIT(21) ? FOR_DECODER : BIT(A32_RT(w));
	if (w & BIT(7))						/* multiply halves */
		return unless_pc(A32_RN(w)) | (A32_BITS(w, 22, 21) == 2 ? unless_pc(A32_RT(w)) : 0);
	if (A32_BITS(w, 22, 21) == 1 && A32_BITS(w, 6, 4) && A32_BITS(w, 6, 5) != 2)
		return CONTROL;					/* bx, bkpt */
	return unless_pc(A32_RT(w));
}

static __always_inline u32 arm_media(u32 w)
{
	if ((w & 0x01f000f0) == 0x01f000f0)			/* udf */
		return CONTROL;
	if (A32_BITS(w, 24, 23) != 2 && A32_BITS(w, 24, 20) != 0x18)
		return unless_pc(A32_RT(w));
	return unless_pc(A32_RN(w)) | (A32_BITS(w, 24, 20) == 0x14 ? unless_pc(A32_RT(w)) : 0);
}

u32 arm_results(u32 w)
{
	unsigned int class = A32_BITS(w, 27, 25);

	if (A32_COND(w) > A32_ALWAYS && class < 6)
		return class == 5 ? CONTROL : (w & 0x0f100000) == 0x04000000 ? elements(w) : 0;
	switch (class) {
	case 0:
		if ((w & 0x90) == 0x90)
			return arm_extra(w);
		fallthrough;
	case 1:
		return arm_data(w);
	case 3:
		if (w & BIT(4))
			return arm_media(w);
		fallthrough;
	case 2:
		return transfer(w & A32_LOAD, BIT(A32_RT(w))) |
		       base_if(w, !(w & A32_INDEX) || w & A32_WRITEBACK);
	case 4:
		return multiple(w);
	case 5:
		return CONTROL;
	}
	return A32_IS(w, ARM_SVC) ? CONTROL : coprocessor(w);
}

static __always_inline u32 narrow_results(u32 h)
{
	const u32 low = BIT(h & 7), top = BIT(h >> 8 & 7), any = BIT((h >> 4 & 8) | (h & 7));

	switch (h >> 8) {
	case 0x28 ... 0x2f:					/* cmp */
	case 0x45:
	case 0x50 ... 0x55:					/* stores by a register */
	case 0x70 ... 0x77:					/* strb, strh */
	case 0x80 ... 0x87:
	case 0xb6:						/* cps */
		return 0;
	case 0x42:						/* tst, neg, cmp, cmn */
		return (h & 0xc0) == 0x40 ? low : 0;
	case 0x44:						/* add, mov */
	case 0x46:
		return any | if_link(h >> 3 & 15) | (h == T16_OLD_NOP ? FOR_DECODER : 0);
	case 0x20 ... 0x27:
	case 0x30 ... 0x3f:
	case 0x48 ... 0x4f:
	case 0x98 ... 0xaf:
	case 0xc0 ... 0xc7:					/* stm */
		return top;
	case 0xc8 ... 0xcf:					/* ldm */
		return top | (u8)h;
	case 0x60 ... 0x67:
		return SAVES(low);
	case 0x90 ... 0x97:
		return SAVES(top);
	case 0xb0:
	case 0xb4 ... 0xb5:					/* push, pop */
	case 0xbc:
		return BIT(A32_SP);
	case 0xbf:						/* it, nop */
		return FOR_DECODER;
	case 0x47:						/* bx */
	case 0xb1:						/* cbz, cbnz */
	case 0xb3:
	case 0xb9:
	case 0xbb:
	case 0xbd ... 0xbe:					/* pop, bkpt */
	case 0xd0 ... 0xe7:
		return CONTROL;
	}
	return low;
}

u32 t16_results(u32 h)
{
	return narrow_results(h);
}

static __always_inline u32 t32_dual(u32 w)
{
	u32 rt = unless_pc(A32_RT(w)), rs = unless_pc(A32_RS(w));

	if (w & (A32_INDEX | A32_WRITEBACK))
		return transfer(w & A32_LOAD, BIT(A32_RT(w)) | BIT(A32_RS(w))) |
		       base_if(w, w & A32_WRITEBACK);
	if (!(w & A32_UP))					/* ldrex, strex */
		return w & A32_LOAD ? rt : rs;
	if (!(w & A32_LOAD))
		return unless_pc(A32_RM(w));
	return A32_BITS(w, 7, 5) ? rt | rs : CONTROL;		/* tbb, tbh */
}

static __always_inline u32 t32_single(u32 w)
{
	u32 base = base_if(w, !(w & A32_UP) && w & BIT(11) && (w & BIT(8) || !(w & BIT(10))));

	if (A32_BITS(w, 22, 21) == 2)
		return transfer(w & A32_LOAD, BIT(A32_RT(w))) | base;
	return (w & A32_LOAD ? unless_pc(A32_RT(w)) : 0) | base;
}

u32 t32_results(u32 w)
{
	if (A32_IS(w, T32_DATA_IMM))
		return unless_pc(A32_RS(w));
	if (A32_IS(w, T32_CONTROL))
		return w & 0x5000 || A32_BITS(w, 25, 23) != 7 || w & BIT(26) ? CONTROL :
									       FOR_DECODER;
	if (A32_IS(w, T32_ELEMENTS))
		return elements(w);
	if (A32_IS(w, T32_SINGLE))
		return t32_single(w);
	if (A32_IS(w, T32_COPROCESSOR))
		return w >> 24 == 0xff ? FOR_DECODER : coprocessor(w);
	if (A32_IS(w, T32_MULTIPLE))
		return multiple(w);
	if (A32_IS(w, T32_DUAL_OR_EXCLUSIVE))
		return t32_dual(w);
	if (A32_IS(w, T32_DATA_REG))
		return unless_pc(A32_RS(w)) | if_link(A32_RM(w));
	/* A long multiplication has two results. */
	return unless_pc(A32_RS(w)) | (w >> 23 == 0x1f7 ? unless_pc(A32_RT(w)) : 0);
}

/* Return: the first Thumb instruction from @at on that writes sp. Half of a literal is 0xffff. */
static const u8 *find_sp_write(const u8 *at, const u8 *end)
{
	u32 first, w;

	for (; at < end; at += 2) {
		first = get_unaligned_le16(at - 1);
		if (!t32_is_wide(first)) {
			if ((first >> 12 == 0xb || (first & 0xfd87) == 0x4485) &&
			    narrow_results(first) & BIT(A32_SP))
				break;
			continue;
		}
		w = first << 16 | get_unaligned_le16(at + 1);
		if ((A32_RN(w) == A32_SP || A32_RS(w) == A32_SP) && (u16)w != U16_MAX &&
		    t32_results(w) & BIT(A32_SP))
			break;
		if (first != U16_MAX || (u16)w == U16_MAX)
			at += 2;
	}
	return at;
}

void a32_skip(const struct ts_abi *abi, struct ts_stretch *stretch)
{
	const bool thumb = (unsigned long)stretch->at & A32_THUMB;
	u32 watched = (stretch->watched & GENMASK(A32_IP, 0)) | BIT(A32_THUMB_FP) |
		      GENMASK(A32_PC, A32_SP);
	u32 first, results, clobbers = 0;
	const u8 *at = stretch->at;
	unsigned int len = 4;

	if (!thumb && !IS_ALIGNED((unsigned long)at, 4))
		return;
	/* ARM code is rare, and only its jumps show where Thumb code may begin. */
	if (stretch->coarse && thumb) {
		stretch->at = find_sp_write(at, stretch->end);
		return;
	}
	watched |= SAVES(watched);
	for (; at < stretch->end; at += len, stretch->count++) {
		if (thumb) {
			first = get_unaligned_le16(at - 1);
			len = t32_is_wide(first) ? 4 : 2;
			results = len == 2 ? narrow_results(first) :
					     t32_results(first << 16 | get_unaligned_le16(at + 1));
		} else {
			results = arm_results(get_unaligned_le32(at));
		}
		if (results & watched)
			break;
		clobbers |= results;
	}
	stretch->clobbers |= a32_regs((u16)clobbers);
	stretch->at = at;
}
