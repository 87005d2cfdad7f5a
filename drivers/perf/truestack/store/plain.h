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
#define TS_PLAIN_ON_FP		BIT(0)
/* It is the back chain. */
#define TS_PLAIN_LOADED		BIT(1)
#define TS_PLAIN_FP_SAVED	BIT(2)
#define TS_PLAIN_FP_LOST	BIT(3)
/* The function may never return, so what follows the call to it proves little. */
#define TS_PLAIN_NO_RETURN	BIT(4)
/* There is no rule here: the word says only that the address follows a call. */
#define TS_PLAIN_ELSEWHERE	BIT(5)
/* That, and that it is in the outermost frame. */
#define TS_PLAIN_ROOT		(TS_PLAIN_ELSEWHERE | TS_PLAIN_FP_LOST)
/* Never stored: the frame's callee had %TS_PLAIN_NO_RETURN. */
#define TS_PLAIN_DOUBTED	BIT(6)

#define TS_PLAIN_RA_SHIFT	7
#define TS_PLAIN_FP_SHIFT	23
#define TS_PLAIN_CFA_SHIFT	(64 - TS_OFFSET_BITS)

#define ts_plain_ra(plain)	((long)(s16)((plain) >> TS_PLAIN_RA_SHIFT))
#define ts_plain_fp(plain)	((long)(s16)((plain) >> TS_PLAIN_FP_SHIFT))
#define ts_plain_cfa(plain)	((long)((s64)(plain) >> TS_PLAIN_CFA_SHIFT))

u64 ts_plain_pack(const struct ts_rule *rule, const struct ts_abi *abi);
u64 ts_plain_word(const struct ts_rule *rule, const struct ts_abi *abi);
void ts_plain_unpack(u64 plain, struct ts_rule *rule);

#endif /* _TRUESTACK_PLAIN_H */
