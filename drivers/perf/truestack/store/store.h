/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The store layer: the answers of scans, for the whole machine, by key.
 *
 * An answer must not outlive any byte that it rests on. There are two ways:
 *
 * - Sealed: its key names code that cannot change without getting another key.
 *   A hit is then true as it is.
 * - Checked: it comes with the lines of code that the scan read, and a digest
 *   of them. The user of a hit reads those lines, and compares.
 *
 * Any CPU reads and writes at any time, with no lock and no barrier, and a hit
 * writes nothing. Instead each entry has a word made from its key and all its
 * content, so one that is half written matches no key. Keys and digests depend
 * on a secret, so that no process can aim at another's entries.
 */
#ifndef _TRUESTACK_STORE_H
#define _TRUESTACK_STORE_H

#include "scan/scan.h"
#include "store/plain.h"

#define TS_STORE_SHIFT		(IS_ENABLED(CONFIG_TRUESTACK_SMALL) ? 0 : 4)
#define TS_PLAIN_SET_BITS	(10 + TS_STORE_SHIFT)
#define TS_PLAIN_WAYS		4
#define TS_LINE_SET_BITS	(9 + TS_STORE_SHIFT)
#define TS_LINE_WAYS		8
#define TS_CHECKED_SET_BITS	(8 + TS_STORE_SHIFT)
#define TS_CHECKED_WAYS		4
#define TS_MAX_SPANS		4

/* A sealed return address: see plain.h. */
struct ts_plain_entry {
	u64 check;
	u64 plain;
};

/* A sealed answer for those addresses in a line of code that have a bit in @covers. */
struct ts_line_entry {
	u64 check;
	u64 covers;
	struct ts_rule rule;
};

/* What else a digest depends on. */
#define TS_FOR_ADDRESS		BIT(0)	/* where the code is mapped */
#define TS_FOR_NOW		BIT(1)	/* the process, and the time to a few seconds */
#define TS_FOR_A_WHILE		BIT(2)	/* the time, to a minute or two */
#define TS_FOR_SEAL		BIT(3)	/* the seal of the pc's region */

/**
 * struct ts_footprint - the lines of code that an answer rests on
 * @first: the start of each span, in lines from that of the pc
 * @lines: the length of each. Those in use come first.
 * @absent: if not 0, a line that the scan has missed, and that must still be absent
 * @scope: TS_FOR_*
 */
struct ts_footprint {
	s32 first[TS_MAX_SPANS];
	u16 lines[TS_MAX_SPANS];
	s32 absent;
	u32 scope;
};

struct ts_checked_entry {
	u64 check;
	u64 digest;
	struct ts_rule rule;
	struct ts_footprint footprint;
};

/**
 * struct ts_rules - the store, valid when zeroed
 * @plain: return addresses, which most frames need, in the fewest cache lines
 * @lines: all other sealed answers. Interrupted pcs are many and seldom come
 *	again, so they must not evict return addresses.
 * @checked: answers for code that can change
 */
struct ts_rules {
	struct ts_plain_entry plain[1 << TS_PLAIN_SET_BITS][TS_PLAIN_WAYS];
	struct ts_line_entry lines[1 << TS_LINE_SET_BITS][TS_LINE_WAYS];
	struct ts_checked_entry checked[1 << TS_CHECKED_SET_BITS][TS_CHECKED_WAYS];
};

/* Its owner makes this random before the first use of any store. */
extern u64 ts_secret[2];

static __always_inline u64 ts_fold(u64 a, u64 b)
{
#if defined(CONFIG_ARCH_SUPPORTS_INT128) && defined(__SIZEOF_INT128__)
	__uint128_t product = (__uint128_t)a * b;

	return product ^ product >> 64;
#else
	return a * b ^ mul_u64_u64_shr(a, b, 64);
#endif
}

/*
 * A keyed hash of two words. Its results never leave the kernel, so one wide
 * multiplication will do, where siphash would cost more than a whole frame.
 */
static __always_inline u64 ts_mix(u64 a, u64 b)
{
	return ts_fold(a ^ ts_secret[0], b ^ ts_secret[1]);
}

static __always_inline unsigned int ts_set_index(u64 key, unsigned int bits)
{
	return hash_32(key, bits);
}

static __always_inline bool ts_find_plain(const struct ts_rules *rules, u64 key, u64 *plain)
{
	const struct ts_plain_entry *set = rules->plain[ts_set_index(key, TS_PLAIN_SET_BITS)];
	unsigned int way;

#pragma GCC unroll 4
	for (way = 0; way < TS_PLAIN_WAYS; way++) {
		*plain = READ_ONCE(set[way].plain);
		if (likely((READ_ONCE(set[way].check) ^ *plain) == key))
			return true;
	}
	return false;
}

void ts_keep_plain(struct ts_rules *rules, u64 key, u64 plain);
bool ts_find_line(const struct ts_rules *rules, u64 key, u64 wanted, struct ts_rule *rule);
void ts_keep_line(struct ts_rules *rules, u64 key, u64 covers, const struct ts_rule *rule);
bool ts_find_checked(const struct ts_rules *rules, u64 key, struct ts_checked_entry *entry);
void ts_keep_checked(struct ts_rules *rules, u64 key, const struct ts_checked_entry *entry);

int ts_footprint_add(struct ts_footprint *footprint, long line, long *first);
u64 ts_line_digest(long line, const u8 *bytes);

#endif /* _TRUESTACK_STORE_H */
