/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The unwinder's values as text.
 */
#ifndef _UNWIND_DESCRIBE_H
#define _UNWIND_DESCRIBE_H

#include "target.h"

/* Returned by value, and so good until the end of the expression. */
struct text {
	char s[128];
};

struct text describe_reg(unsigned int reg);
struct text describe_value(struct ts_value value);
struct text describe_rule(const struct ts_rule *rule);

#endif /* _UNWIND_DESCRIBE_H */
