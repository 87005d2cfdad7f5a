// SPDX-License-Identifier: GPL-2.0
/*
 * Giving a function its number.
 *
 * The cache has a function under its digest and the salt of each process that has been
 * told of it. One that has fallen out of the cache may get a new number, but no number is
 * ever given twice.
 */
#include "interp/names.h"

static void keep(struct ts_names *names, u64 key, unsigned int number)
{
	u64 *set = ts_names_set(names, key);
	unsigned int way;
	u64 word;

	for (way = 0; way < TS_NAMES_WAYS; way++) {
		word = READ_ONCE(set[way]);
		if (!word || (word ^ key << TS_NUMBER_BITS) < TS_NR_NUMBERS)
			break;
	}
	if (way == TS_NAMES_WAYS)
		way = (key + number) % TS_NAMES_WAYS;
	WRITE_ONCE(set[way], key << TS_NUMBER_BITS | number);
}

/* Return: a number for @merge->found, which has @digest, or %TS_UNNAMED. */
unsigned int ts_learn_name(struct ts_merge *merge, u64 digest)
{
	unsigned int number = ts_names_find(merge->names, digest), member = merge->lineage->nr;
	u64 key;

	if (number == TS_UNNAMED)
		number = merge->ops->new_number(merge);
	while (number != TS_UNNAMED && member--) {
		key = digest ^ merge->lineage->salts[member];
		merge->steps -= TS_STEPS_LEARN;
		if (ts_names_find(merge->names, key) == number)
			continue;
		merge->steps -= (merge->found.name.size + merge->found.file.size) / 16;
		if (!merge->ops->publish(merge, member, number))
			return TS_UNNAMED;
		keep(merge->names, key, number);
	}
	return number;
}
