/* SPDX-License-Identifier: GPL-2.0 */
/*
 * From the strings that name a function to its number.
 */
#ifndef _TRUESTACK_NAMES_H
#define _TRUESTACK_NAMES_H

#include "interp/read.h"

/* names.c */
unsigned int ts_learn_name(struct ts_merge *merge, u64 digest);

/* Both factors hold a secret, so a process cannot contrive two names with one digest. */
static __always_inline u64 ts_mix(u64 a, u64 b)
{
	unsigned __int128 product = (unsigned __int128)a * b;

	return (u64)product ^ (u64)(product >> 64);
}

static __always_inline unsigned int ts_memo_index(unsigned long addr)
{
	return addr / TS_MEMO_GRAIN % TS_NR_MEMOS;
}

static __always_inline u64 *ts_names_set(struct ts_names *names, u64 key)
{
	return names->sets[key >> (64 - TS_NAMES_BITS)];
}

/* Return: the number that is kept for @key, or %TS_UNNAMED. */
static __always_inline unsigned int ts_names_find(struct ts_names *names, u64 key)
{
	const u64 *set = ts_names_set(names, key);
	unsigned int way;
	u64 rest;

#pragma GCC unroll 4
	for (way = 0; way < TS_NAMES_WAYS; way++) {
		rest = READ_ONCE(set[way]) ^ key << TS_NUMBER_BITS;
		if (rest < TS_NR_NUMBERS)
			return rest;
	}
	return TS_UNNAMED;
}

/**
 * ts_read_text() - add a string to a digest
 * @merge: the merge
 * @window: where the last string of its kind was
 * @at: the string's address
 * @digest: the digest
 * @copy: if not NULL, it gets the characters
 * @direct: see read.h
 *
 * Return: false if it cannot be read.
 */
static __always_inline bool ts_read_text(struct ts_merge *merge, struct ts_window *window,
					 unsigned long at, u64 *digest,
					 struct truestack_text *copy, const bool direct)
{
	const struct ts_interpreter *it = merge->interpreter;
	unsigned long header = at, size, width, done;
	u64 length, word, factor, sum = *digest;
	const typeof(*it->layout.forms) *stored;
	u8 form;

	if (!ts_view(merge, window, &header, it->text_size, direct))
		return false;
	ts_field(merge, length, header + it->layout.text.length, direct, fault);
	ts_field(merge, form, header + it->layout.text.form, direct, fault);
	stored = it->layout.forms + ts_confine(form >> it->layout.form_shift, TRUESTACK_NR_FORMS);
	width = stored->width;
	size = min_t(u64, length * width, TRUESTACK_MAX_TEXT);
	at += stored->start;
	merge->steps -= TS_STEPS_TEXT + size / 8;
	if (!width || !ts_view(merge, window, &at, round_up(size, 8), direct))
		return false;

	factor = merge->secret + size * 8 + width;
	for (done = 0; done + 8 <= size; done += 8) {
		ts_field(merge, word, at + done, direct, fault);
		if (copy)
			*(copy->words + done / 8) = word;
		sum = ts_mix(sum ^ word, factor);
	}
	word = 0;
	if (size % 8) {
		ts_field(merge, word, at + done, direct, fault);
		word &= ~(~0ULL << size % 8 * 8);
		if (copy)
			*(copy->words + done / 8) = word;
	}
	*digest = ts_mix(sum ^ word, factor);
	if (copy) {
		copy->size = size;
		copy->width = width;
	}
	return true;
fault:
	return ts_fault(merge);
}

/* Return: the number of the function with the strings at @name and @file, or %TS_UNNAMED. */
static __always_inline unsigned int ts_number_of(struct ts_merge *merge, unsigned long name,
						 unsigned long file, const bool direct)
{
	struct ts_text_memo *memo = merge->files + ts_memo_index(file);
	u64 digest = memo->digest;
	unsigned int number;

	if (memo->addr != file) {
		digest = merge->secret;
		if (!ts_read_text(merge, &merge->paths, file, &digest, NULL, direct))
			return TS_UNNAMED;
		*memo = (struct ts_text_memo){ file, digest };
	}
	if (!ts_read_text(merge, &merge->texts, name, &digest, NULL, direct))
		return TS_UNNAMED;
	number = ts_names_find(merge->names, digest ^ merge->lineage->salts[0]);
	if (likely(number != TS_UNNAMED))
		return number;

	/* The digest is made again, so that it is that of the copies. */
	digest = merge->secret;
	if (!ts_read_text(merge, &merge->paths, file, &digest, &merge->found.file, direct) ||
	    !ts_read_text(merge, &merge->texts, name, &digest, &merge->found.name, direct))
		return TS_UNNAMED;
	ts_pause(merge, direct);
	number = ts_learn_name(merge, digest);
	ts_resume(merge, direct);
	return number;
}

#endif /* _TRUESTACK_NAMES_H */
