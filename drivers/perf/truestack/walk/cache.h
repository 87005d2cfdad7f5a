/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The cache of what scans have found in code that has no table.
 *
 * An entry is for one address in one process. Such code can change unnoticed, so
 * an entry holds only while the instructions that its rule rests on are the same.
 * Nobody takes a lock: an entry that is half written fails that same check.
 */
#ifndef _TRUESTACK_CACHE_H
#define _TRUESTACK_CACHE_H

#include "scan/scan.h"
#include "table/table.h"

#define TS_CACHE_BITS	(IS_ENABLED(CONFIG_TRUESTACK_SMALL) ? 8 : 13)
#define TS_CACHE_WAYS	2

/**
 * struct ts_cache_entry - an answer
 * @key: a secret hash of the process and the address
 * @plain: the rule, for the fast loop
 * @digest: one of those two, and of the code at the address and at @marks
 * @marks: see &struct ts_marks
 * @rule_digest: one of @digest and @rule
 * @rule: the rule
 */
struct ts_cache_entry {
	u64 key;
	struct ts_plain plain;
	u64 digest;
	struct ts_marks marks;
	u32 rule_digest;
	struct ts_rule rule;
};

struct ts_cache {
	struct ts_cache_entry sets[1 << TS_CACHE_BITS][TS_CACHE_WAYS];
};

#endif /* _TRUESTACK_CACHE_H */
