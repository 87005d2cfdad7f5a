/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The rule of nearly every return address fits in one word: the CFA is a sum on
 * the stack or frame pointer or is the back chain, the return address is in a
 * slot by the CFA, and so is the frame pointer unless it is unchanged or lost.
 * The slots lie between that base and the CFA, or in the ABI's place above it.
 */
#ifndef _TRUESTACK_PLAIN_H
#define _TRUESTACK_PLAIN_H

#include "scan/rule.h"

/* The CFA is based on the frame pointer. */
#define TS_PLAIN_ON_FP		BIT_ULL(32)
/* It is the back chain. */
#define TS_PLAIN_LOADED		BIT_ULL(33)
#define TS_PLAIN_FP_SAVED	BIT_ULL(34)
#define TS_PLAIN_FP_LOST	BIT_ULL(35)
/* The function may never return, so what follows the call to it proves little. */
#define TS_PLAIN_NO_RETURN	BIT_ULL(36)
/* There is no rule here: the word says only that the address follows a call. */
#define TS_PLAIN_ELSEWHERE	BIT_ULL(37)
/* That, and that it is in the outermost frame. */
#define TS_PLAIN_ROOT		(TS_PLAIN_ELSEWHERE | TS_PLAIN_FP_LOST)

/* Each offset lies where one or two instructions can extract it. */
#define TS_PLAIN_FP_SHIFT	16
#define TS_PLAIN_CFA_SHIFT	(64 - TS_OFFSET_BITS)

#define ts_plain_ra(plain)	((long)(s16)(plain))
#define ts_plain_fp(plain)	((long)(s32)(plain) >> TS_PLAIN_FP_SHIFT)
#define ts_plain_cfa(plain)	((long)((s64)(plain) >> TS_PLAIN_CFA_SHIFT))

u64 ts_plain_pack(const struct ts_rule *rule, const struct ts_abi *abi);
u64 ts_plain_word(const struct ts_rule *rule, const struct ts_abi *abi);
void ts_plain_unpack(u64 plain, struct ts_rule *rule);

#endif /* _TRUESTACK_PLAIN_H */
