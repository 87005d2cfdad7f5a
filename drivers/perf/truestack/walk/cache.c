// SPDX-License-Identifier: GPL-2.0
/*
 * Finding and keeping the answers of scans.
 */
#include "walk/parts.h"

/* Add the code at @addr as the scan has seen it, or sees it now. Return: false if unreadable. */
static bool digest_code(struct ts_walk *walk, const struct ts_region *region, unsigned long addr,
			u64 *digest)
{
	const u8 *bytes;
	unsigned int i;

	addr = ts_checked_at(addr);
	for (i = 0; i < TS_CHECKED_BYTES && ts_region_holds(region, addr + i); i += sizeof(u64)) {
		bytes = ts_code_at(&walk->scan.ex.code, addr + i, sizeof(u64) - 1);
		if (!bytes)
			return false;
		*digest = ts_digest_code(*digest, IS_ENABLED(CONFIG_CPU_BIG_ENDIAN) ?
					 get_unaligned_be64(bytes) : get_unaligned_le64(bytes));
	}
	return true;
}

/*
 * Work out both digests of @walk->entry. A scan that has found nothing may have read far
 * more than is checked, so its answer also expires when the period ends.
 */
static bool digest_entry(struct ts_walk *walk, unsigned long pc, u64 *digest, u32 *rule_digest)
{
	const struct ts_cache_entry *entry = &walk->entry;
	const struct ts_region region = *ts_region(walk, pc - 1);
	u32 words[sizeof(entry->rule) / sizeof(u32)];
	unsigned int i;
	u64 sum;

	*digest = ts_digest(walk->process + entry->key, entry->plain.word);
	if (!digest_code(walk, &region, pc - 1, digest))
		return false;
	for (i = 0; i < min_t(u32, entry->marks.nr, TS_MAX_MARKS); i++)
		if (!digest_code(walk, &region, pc + entry->marks.offsets[i], digest))
			return false;

	sum = *digest + (entry->rule.kind == TS_RULE_NONE ? walk->period : 0);
	memcpy(words, &entry->rule, sizeof(words));
	for (i = 0; i < ARRAY_SIZE(words); i++)
		sum = ts_digest(sum, words[i]);
	*rule_digest = sum ^ sum >> 32;
	return true;
}

/* Return: whether there is an answer that still holds. It is left in @walk->entry. */
bool ts_cache_find(struct ts_walk *walk, unsigned long pc, enum ts_subject subject)
{
	u64 key = ts_cache_key(walk, pc, subject), digest;
	const struct ts_cache_entry *entry = ts_cache_entry(walk, key);
	u32 rule_digest;

	if (!entry)
		return false;
	walk->entry = *entry;
	/* What is checked must be the copy. */
	barrier();
	walk->entry.key = key;
	walk->budget -= TS_COST_CHECK;
	return digest_entry(walk, pc, &digest, &rule_digest) && digest == walk->entry.digest &&
	       rule_digest == walk->entry.rule_digest;
}

/* A new entry takes the first place of its set, and what was there takes the second. */
static void publish(struct ts_walk *walk, unsigned long pc)
{
	struct ts_cache_entry *entry = &walk->entry, *place;

	if (!digest_entry(walk, pc, &entry->digest, &entry->rule_digest))
		return;
	place = ts_cache_entry(walk, entry->key);
	if (!place) {
		place = walk->cache->sets[entry->key >> (64 - TS_CACHE_BITS)];
		/* A return address comes again far sooner than an interrupted pc does. */
		if (entry->plain.flags & TS_PLAIN_CALLER || !(place->plain.flags & TS_PLAIN_CALLER))
			place[1] = place[0];
		else
			place++;
	}
	*place = *entry;
}

/* Keep @rule, which rests on the latest scan, for @pc. That scan began @from_scan before it. */
void ts_cache_keep(struct ts_walk *walk, unsigned long pc, enum ts_subject subject,
		   const struct ts_rule *rule, long from_scan)
{
	const struct ts_region *region = ts_region(walk, pc - 1);
	const struct ts_marks *marks = &walk->scan.marks;
	struct ts_cache_entry *entry = &walk->entry;
	unsigned long mark;
	unsigned int i;

	entry->key = ts_cache_key(walk, pc, subject);
	entry->rule = *rule;
	entry->plain = ts_make_plain(rule, walk->abi);
	if (subject != TS_OF_RETURN)
		entry->plain.flags &= ~TS_PLAIN_CALLER;
	/* Each mark costs every hit some time, so those go that would check nothing more. */
	entry->marks = (struct ts_marks){};
	for (i = 0; i < marks->nr; i++) {
		mark = pc - from_scan + marks->offsets[i];
		if (ts_checked_at(mark) != ts_checked_at(pc - 1) && ts_region_holds(region, mark))
			entry->marks.offsets[entry->marks.nr++] = mark - pc;
	}
	publish(walk, pc);
}

/* Keep @rule, which rests on no more than the code at @pc. */
void ts_cache_note(struct ts_walk *walk, unsigned long pc, enum ts_subject subject,
		   const struct ts_rule *rule)
{
	ts_walk_code(walk);
	walk->scan.marks.nr = 0;
	ts_cache_keep(walk, pc, subject, rule, 0);
}

/* The stack has spoken against an answer. Keep it from the fast loop, which checks less. */
void ts_cache_doubt(struct ts_walk *walk, unsigned long pc, enum ts_subject subject)
{
	ts_walk_code(walk);
	if (!ts_cache_find(walk, pc, subject) || !walk->entry.plain.flags)
		return;
	walk->entry.plain.word = 0;
	publish(walk, pc);
}
