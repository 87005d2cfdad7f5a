/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Going through a file's addresses with what its tables say about each.
 */
#ifndef _UNWIND_COMPARE_H
#define _UNWIND_COMPARE_H

#include "facts.h"
#include "listing.h"

/**
 * struct place - an address to be scanned
 * @space: the code
 * @pc: the address
 * @interrupted: otherwise it is a return address
 * @reaches_return: a return can be reached from it
 * @comparable: the table's row has the form of a rule
 * @expected: that rule
 * @facts: what else is true there
 */
struct place {
	const struct space *space;
	unsigned long pc;
	bool interrupted;
	bool reaches_return;
	bool comparable;
	struct ts_rule expected;
	const struct facts *facts;
};

void visit_places(const struct listing *listing, const struct line *first,
		  const struct line *end, void (*visit)(const struct place *place));
void listing_add_table(struct listing *listing, bool with_cfi);
enum verdict place_judge(const struct place *place, struct ts_rule *rule, int *cost);
void place_print(const struct place *place, enum verdict verdict,
		 const struct ts_rule *rule);

#endif /* _UNWIND_COMPARE_H */
