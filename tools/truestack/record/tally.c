// SPDX-License-Identifier: GPL-2.0
/*
 * Counting strings.
 */
#include <search.h>

#include "record/record.h"

struct list {
	struct tally *all;
	size_t nr;
};

static int by_text(const void *a, const void *b)
{
	return strcmp(((const struct tally *)a)->text, ((const struct tally *)b)->text);
}

void tally_add(void **tree, const char *text)
{
	struct tally *tally = intern(tree, &(struct tally){ text }, sizeof(*tally), by_text);

	if (!tally->count++)
		tally->text = must(strdup(text));
}

static void append(const void *node, VISIT visit, void *arg)
{
	struct list *list = arg;

	if (visit == postorder || visit == leaf)
		*APPEND(list->all, list->nr) = **(struct tally *const *)node;
}

/* Return: the tallies in the order of their strings. */
struct tally *tally_list(const void *tree, size_t *nr)
{
	struct list list = {};

	twalk_r(tree, append, &list);
	*nr = list.nr;
	return list.all;
}
