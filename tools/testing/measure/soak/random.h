/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _SOAK_RANDOM_H
#define _SOAK_RANDOM_H

#include <stdbool.h>
#include <stdlib.h>

#define ARRAY_SIZE(a)	(sizeof(a) / sizeof((a)[0]))
#define pick(array)	((array)[below(ARRAY_SIZE(array))])

static inline unsigned long below(unsigned long limit)
{
	return random() % limit;
}

static inline bool one_in(unsigned long n)
{
	return !below(n);
}

#endif /* _SOAK_RANDOM_H */
