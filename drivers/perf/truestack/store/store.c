// SPDX-License-Identifier: GPL-2.0
/*
 * The store's three tables. A full set loses its oldest entry, since a hit
 * leaves no trace.
 */
#include "store/store.h"

/* These bits of a check word are the key's own, so that most misses need no hash. */
#define KEY_BITS	GENMASK_ULL(15, 0)

u64 ts_secret[2];

/* An entry of any table is so many words, and its check is the first. */
#define WORDS(entry)	(sizeof(entry) / sizeof(u64))

static __always_inline u64 check_of(u64 key, const u64 *words, unsigned int nr)
{
	u64 hash = words[1];
	unsigned int i;

	for (i = 2; i < nr; i += 2)
		hash = ts_mix(words[i] ^ hash, words[i + 1] + hash);
	return key ^ (hash & ~KEY_BITS);
}

/* Copy an entry that may be changing. Return: whether the copy is whole, and has @key. */
static __always_inline bool fetch(u64 *copy, const u64 *entry, unsigned int nr, u64 key)
{
	unsigned int i;

	copy[0] = READ_ONCE(entry[0]);
	if ((copy[0] ^ key) & KEY_BITS)
		return false;
	for (i = 1; i < nr; i++)
		copy[i] = READ_ONCE(entry[i]);
	return copy[0] == check_of(key, copy, nr);
}

static __always_inline void put(u64 *entry, const u64 *new, unsigned int nr, u64 key)
{
	unsigned int i;

	WRITE_ONCE(entry[0], check_of(key, new, nr));
	for (i = 1; i < nr; i++)
		WRITE_ONCE(entry[i], new[i]);
}

/* Return: the first of the @ways entries of @nr words at @set, once all have moved down. */
static __always_inline u64 *make_room(u64 *set, unsigned int ways, unsigned int nr)
{
	unsigned int used = 0, i;

	while (used < ways - 1 && READ_ONCE(set[used * nr]))
		used++;
	for (i = used * nr; i--;)
		WRITE_ONCE(set[i + nr], READ_ONCE(set[i]));
	return set;
}

void ts_keep_plain(struct ts_rules *rules, u64 key, u64 plain)
{
	struct ts_plain_entry *set = rules->plain[ts_set_index(key, TS_PLAIN_SET_BITS)], *entry;

	for (entry = set; (READ_ONCE(entry->check) ^ READ_ONCE(entry->plain)) != key;) {
		if (++entry == set + TS_PLAIN_WAYS) {
			entry = (void *)make_room(&set->check, TS_PLAIN_WAYS, WORDS(*set));
			break;
		}
	}
	WRITE_ONCE(entry->check, key ^ plain);
	WRITE_ONCE(entry->plain, plain);
}

/* @wanted: the bit of an address in the line */
bool ts_find_line(const struct ts_rules *rules, u64 key, u64 wanted, struct ts_rule *rule)
{
	const struct ts_line_entry *entry = rules->lines[ts_set_index(key, TS_LINE_SET_BITS)];
	struct ts_line_entry copy;
	unsigned int way;

	for (way = 0; way < TS_LINE_WAYS; way++, entry++) {
		if (READ_ONCE(entry->covers) & wanted &&
		    fetch(&copy.check, &entry->check, WORDS(copy), key) && copy.covers & wanted) {
			*rule = copy.rule;
			return true;
		}
	}
	return false;
}

/* The addresses of a line that have one rule share an entry. */
void ts_keep_line(struct ts_rules *rules, u64 key, u64 covers, const struct ts_rule *rule)
{
	struct ts_line_entry *set = rules->lines[ts_set_index(key, TS_LINE_SET_BITS)], *entry;
	struct ts_line_entry new;

	for (entry = set; entry < set + TS_LINE_WAYS; entry++) {
		if (fetch(&new.check, &entry->check, WORDS(new), key) &&
		    !memcmp(&new.rule, rule, sizeof(*rule))) {
			new.covers |= covers;
			put(&entry->check, &new.check, WORDS(new), key);
			return;
		}
	}
	new = (struct ts_line_entry){ .covers = covers, .rule = *rule };
	put(make_room(&set->check, TS_LINE_WAYS, WORDS(new)), &new.check, WORDS(new), key);
}

bool ts_find_checked(const struct ts_rules *rules, u64 key, struct ts_checked_entry *entry)
{
	const struct ts_checked_entry *set = rules->checked[ts_set_index(key, TS_CHECKED_SET_BITS)];
	unsigned int way;

	for (way = 0; way < TS_CHECKED_WAYS; way++)
		if (fetch(&entry->check, &set[way].check, WORDS(*entry), key))
			return true;
	return false;
}

void ts_keep_checked(struct ts_rules *rules, u64 key, const struct ts_checked_entry *entry)
{
	struct ts_checked_entry *set = rules->checked[ts_set_index(key, TS_CHECKED_SET_BITS)];
	u64 *place = NULL;
	unsigned int way;

	for (way = 0; way < TS_CHECKED_WAYS; way++)
		if (!((READ_ONCE(set[way].check) ^ key) & KEY_BITS))
			place = &set[way].check;
	if (!place)
		place = make_room(&set->check, TS_CHECKED_WAYS, WORDS(*set));
	put(place, &entry->check, WORDS(*entry), key);
}
