// SPDX-License-Identifier: GPL-2.0
/*
 * Rules in one word.
 */
#include "store/plain.h"

/* Whether @value is in a slot no more than @below bytes under the CFA, or in the ABI's above. */
static bool is_slot(struct ts_value value, int below, const struct ts_abi *abi)
{
	return value.loaded && value.base == TS_BASE_CFA && value.offset <= abi->link_slot &&
	       value.offset >= -min_t(int, below, S16_MAX) &&
	       IS_ALIGNED((int)value.offset, abi->word);
}

/* Return: the word, which is %TS_PLAIN_ELSEWHERE if @rule does not fit in one. */
u64 ts_plain_pack(const struct ts_rule *rule, const struct ts_abi *abi)
{
	const bool chained = ts_has_back_chain(abi->isa);
	int size = rule->sp.offset;
	u64 plain = (u64)size << TS_PLAIN_CFA_SHIFT | (u16)rule->ra.offset;

	if (rule->kind != TS_RULE_FRAME || rule->flags & TS_RULE_INEXACT || rule->bias ||
	    !is_slot(rule->ra, size, abi))
		return TS_PLAIN_ELSEWHERE;
	if (chained && ts_same(rule->sp, ts_word_at(TS_REG_SP, 0))) {
		plain |= TS_PLAIN_LOADED;
		size = S16_MAX;
	} else if (rule->sp.loaded || !ts_is_stack(rule->sp) || size <= 0 ||
		   !IS_ALIGNED(size, abi->word)) {
		return TS_PLAIN_ELSEWHERE;
	}

	/* Go on arm64 saves it just below its frame. */
	if (is_slot(rule->fp, size + abi->word, abi) && rule->fp.offset < 0)
		plain |= TS_PLAIN_FP_SAVED | (u64)(u16)rule->fp.offset << TS_PLAIN_FP_SHIFT;
	else if (chained && ts_same(rule->fp, TS_UNKNOWN))
		plain |= TS_PLAIN_FP_LOST;
	else if (!ts_same(rule->fp, ts_sum(TS_REG_FP, 0)))
		return TS_PLAIN_ELSEWHERE;
	return plain | (rule->sp.base == TS_REG_FP ? TS_PLAIN_ON_FP : 0);
}

/* Return: the word for a return address about which %TS_FORWARD has answered @rule. */
u64 ts_plain_word(const struct ts_rule *rule, const struct ts_abi *abi)
{
	if (rule->kind == TS_RULE_ROOT || rule->kind == TS_RULE_BOTTOM)
		return TS_PLAIN_ROOT;
	return rule->confidence == TS_SURE ? ts_plain_pack(rule, abi) : TS_PLAIN_ELSEWHERE;
}

void ts_plain_unpack(u64 plain, struct ts_rule *rule)
{
	*rule = (struct ts_rule){
		.sp = ts_sum(plain & TS_PLAIN_ON_FP ? TS_REG_FP : TS_REG_SP, ts_plain_cfa(plain)),
		.ra = ts_word_at(TS_BASE_CFA, ts_plain_ra(plain)),
		.fp = plain & TS_PLAIN_FP_LOST ? TS_UNKNOWN : ts_sum(TS_REG_FP, 0),
		.kind = TS_RULE_FRAME,
		.confidence = TS_SURE,
	};
	rule->sp.loaded = !!(plain & TS_PLAIN_LOADED);
	if (plain & TS_PLAIN_FP_SAVED)
		rule->fp = ts_word_at(TS_BASE_CFA, ts_plain_fp(plain));
}
