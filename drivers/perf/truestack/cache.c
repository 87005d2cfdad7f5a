// SPDX-License-Identifier: GPL-2.0
/*
 * One CPU's cache of rules.
 */
#include "cache.h"

static void clear_set(struct ts_entry *set)
{
	unsigned int way;

	for (way = 0; way < TS_WAYS; way++)
		WRITE_ONCE(set[way].tag, 0);
}

/* When tags run out, everything that bears an old one goes. */
static u32 new_tag(struct ts_cache *cache)
{
	unsigned int set;

	cache->last_tag += BIT(TS_TAG_REG_BITS);
	if (!cache->last_tag) {
		memset(cache->spaces, 0, sizeof(cache->spaces));
		for (set = 0; set < TS_NR_SETS; set++)
			clear_set(cache->sets[set]);
		cache->last_tag = BIT(TS_TAG_REG_BITS);
	}
	return cache->last_tag;
}

/**
 * ts_cache_tag() - find the tag of an address space
 * @cache: the cache
 * @id: the address space
 * @add: the caller may write, so give a tag to a space that has none
 *
 * Return: the tag, or 0 if there is none.
 */
u32 ts_cache_tag(struct ts_cache *cache, const struct ts_space_id *id, bool add)
{
	struct ts_space *set, *space, *oldest;
	u32 tag;

	set = cache->spaces[hash_64(id->words[0] + id->words[1], TS_SPACE_SET_BITS)];
	oldest = set;
	for (space = set; space < set + TS_WAYS; space++) {
		if (space->tag && space->id.words[0] == id->words[0] &&
		    space->id.words[1] == id->words[1]) {
			space->used = ++cache->ticks;
			return space->tag;
		}
		if (cache->ticks - space->used > cache->ticks - oldest->used)
			oldest = space;
	}
	if (!add)
		return 0;

	tag = new_tag(cache);
	WRITE_ONCE(oldest->tag, 0);
	barrier();
	oldest->id = *id;
	oldest->used = ++cache->ticks;
	barrier();
	WRITE_ONCE(oldest->tag, tag);
	return tag;
}

static struct ts_entry *choose_way(struct ts_cache *cache, struct ts_entry *set,
				   const struct ts_entry *new)
{
	struct ts_entry *entry;

	if (ts_cache_find(set, new->tag, new->pc, &entry))
		return entry;
	for (entry = set; entry < set + TS_WAYS; entry++)
		if (!entry->tag)
			return entry;
	return set + hash_32(++cache->ticks, ilog2(TS_WAYS));
}

void ts_cache_store(struct ts_cache *cache, struct ts_entry *set,
		    const struct ts_entry *new)
{
	struct ts_entry *entry = choose_way(cache, set, new);

	WRITE_ONCE(entry->tag, 0);
	barrier();
	entry->pc = new->pc;
	entry->witness = new->witness;
	entry->rule = new->rule;
	barrier();
	WRITE_ONCE(entry->tag, new->tag);
}

/**
 * ts_cache_age() - drop the entries whose time has come
 * @cache: the cache
 * @now: the time in milliseconds
 *
 * A hand goes round the sets once in %TS_LIFETIME_MS. So a hit need not look
 * at a clock, and the rules of one stack do not all expire together.
 */
void ts_cache_age(struct ts_cache *cache, u64 now)
{
	u32 elapsed = min_t(u64, now - cache->swept, TS_LIFETIME_MS);
	u32 set = cache->hand / TS_LIFETIME_MS;

	if (!elapsed)
		return;
	cache->swept = now;
	cache->hand += elapsed * TS_NR_SETS;
	for (; set < cache->hand / TS_LIFETIME_MS; set++)
		clear_set(cache->sets[set % TS_NR_SETS]);
	cache->hand %= TS_NR_SETS * TS_LIFETIME_MS;
}
