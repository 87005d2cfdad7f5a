// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unwind.h>

#include "frame.h"
#include "knobs.h"
#include "mappings.h"
#include "path.h"
#include "symbols.h"

#define MAX_NAMES 8

enum kind {
	END,
	NAME,
	FOREIGN = '?',
	GAP = '.',
	INTERRUPT = '~',
	BOUNDARY = '/',
	ANYTHING = '!',
	CALLERS = '^',
};

struct word {
	enum kind kind;
	bool optional;
	const char *names[MAX_NAMES + 1];
};

struct path {
	char *text;
	const struct word *first_judged;
	struct word words[];
};

struct trial {
	const struct sample *sample;
	const struct callers *callers;
};

static void parse_word(struct word *word, char *text)
{
	word->optional = *text == '[';
	if (word->optional) {
		text++;
		text[strlen(text) - 1] = '\0';
	}
	word->kind = strchr("?.~/!^", *text) ? *text : NAME;
	REPEAT(i, MAX_NAMES)
		word->names[i] = strsep(&text, "|");
}

struct path *path_parse(const char *text)
{
	size_t nr_words = 1;
	struct path *path;
	char *rest;

	for (const char *at = text; *at; at++)
		nr_words += *at == ' ';
	path = calloc(1, sizeof(*path) + (nr_words + 1) * sizeof(struct word));
	if (!path)
		err(1, "path");
	rest = strdup(text);
	path->text = rest;
	REPEAT(i, nr_words)
		parse_word(&path->words[i], strsep(&rest, " "));

	path->first_judged = path->words;
	REPEAT(i, nr_words)
		if (path->words[i].kind == BOUNDARY && is_module())
			path->first_judged = &path->words[i];
	return path;
}

void path_free(struct path *path)
{
	free(path->text);
	free(path);
}

static bool is_foreign(uint64_t address)
{
	if (address >= USER_LIMIT)
		return symbol_at(address) && !address_is(address, "truestack_test_*");
	return mapping_at(address) && !address_is(address, "t_*");
}

static bool has_name(const struct word *word, uint64_t address)
{
	for (const char *const *name = word->names; *name; name++)
		if (address_is(address, *name))
			return true;
	return false;
}

static bool fits(const struct word *word, const struct sample *sample, unsigned int at)
{
	uint64_t address = sample->entries[at];

	if ((address >= USER_LIMIT) != (at < sample->nr_kernel))
		return false;
	if (word->kind == NAME)
		return has_name(word, address);
	/* The kernel does not recurse, so a doubled entry there is a fault. */
	if (at && at < sample->nr_kernel && address == sample->entries[at - 1])
		return false;
	return is_foreign(address);
}

/* Where DWARF ends early, the rest can only be checked to be foreign and to reach the start. */
static enum verdict judge_libc(const struct sample *sample, unsigned int at)
{
	const struct symbol *start = symbol_at(CODE_OF(getauxval(AT_ENTRY)));

	for (at--; symbol_at(sample->entries[at]) != start; ) {
		if (++at == sample->nr)
			return SHORT;
		if (!is_foreign(sample->entries[at]))
			return WRONG;
	}
	return at + 1 == sample->nr ? EXACT : WRONG;
}

static enum verdict judge_callers(const struct trial *trial, unsigned int at)
{
	const struct sample *sample = trial->sample;

	REPEAT(i, trial->callers->nr) {
		if (at == sample->nr)
			return SHORT;
		if (sample->entries[at++] != trial->callers->entries[i])
			return WRONG;
	}
	if (!LIBC_HAS_CFI)
		return judge_libc(sample, at);
	return at == sample->nr ? EXACT : WRONG;
}

static enum verdict judge(const struct trial *trial, const struct word *word, unsigned int at);

/* Return the better of @best and the verdict on one more way to read the chain. */
static enum verdict or_else(enum verdict best, const struct trial *trial, const struct word *word,
			    unsigned int at)
{
	enum verdict other = best == EXACT ? EXACT : judge(trial, word, at);

	return other > best ? other : best;
}

static enum verdict judge_entry(const struct trial *trial, const struct word *word, unsigned int at)
{
	enum verdict best = WRONG;

	if (at == trial->sample->nr)
		best = SHORT;
	else if (fits(word, trial->sample, at))
		best = judge(trial, word->kind == GAP ? word : word + 1, at + 1);
	if (word->optional || word->kind == GAP)
		best = or_else(best, trial, word + 1, at);
	return best;
}

static enum verdict judge_interrupt(const struct trial *trial, const struct word *word,
				    unsigned int at)
{
	enum verdict best = WRONG;

	while (word++, word->kind != END && word->kind != CALLERS)
		best = or_else(best, trial, word, at);
	return best;
}

/* Compare the entries from @at on with the words from @word on. */
static enum verdict judge(const struct trial *trial, const struct word *word, unsigned int at)
{
	switch (word->kind) {
	case END:
		return at == trial->sample->nr ? EXACT : WRONG;
	case CALLERS:
		return judge_callers(trial, at);
	case ANYTHING:
		return all_user_addresses(trial->sample, at) ? EXACT : WRONG;
	case INTERRUPT:
		return judge_interrupt(trial, word, at);
	case BOUNDARY:
		return at == trial->sample->nr_kernel ? judge(trial, word + 1, at) : WRONG;
	default:
		return judge_entry(trial, word, at);
	}
}

enum verdict path_judge(const struct path *path, const struct sample *sample,
			const struct callers *callers)
{
	return judge(&(struct trial) { sample, callers }, path->first_judged,
		     path->first_judged == path->words ? 0 : sample->nr_kernel);
}

bool path_reached(const struct path *path, const struct sample *sample)
{
	const struct word *word = path->first_judged;

	while (word->kind != END && (word->kind != NAME || word->optional))
		word++;
	REPEAT(i, sample->nr)
		if (has_name(word, sample->entries[i]))
			return true;
	return false;
}

/* entries[0] is known from the start, and frames inside it are passed over. */
static _Unwind_Reason_Code add_caller(struct _Unwind_Context *context, void *data)
{
	unsigned long address = _Unwind_GetIP(context) & ~(unsigned long)MODE_BITS;
	struct callers *callers = data;

	if (!address || callers->nr == MAX_CALLERS)
		return _URC_END_OF_STACK;
	if (callers->nr || address - 1 == callers->entries[0])
		callers->entries[callers->nr++] = address - 1;
	return _URC_NO_REASON;
}

void callers_trace(struct callers *callers, unsigned long return_address)
{
	*callers = (struct callers) { .entries = { return_address - 1 } };
	_Unwind_Backtrace(add_caller, callers);
	if (!callers->nr)
		errx(1, "DWARF does not lead to the return address %#lx", return_address);
}
