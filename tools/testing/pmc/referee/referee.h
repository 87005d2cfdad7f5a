/* SPDX-License-Identifier: GPL-2.0 */
#ifndef REFEREE_H
#define REFEREE_H

#include <stdio.h>

#include "rig.h"

#define C(x)	PERF_COUNT_HW_CACHE_##x

/* Perf's cache events, numbered as in the stock drivers' three-dimensional tables */
#define NR_CACHE_EVENTS	(C(MAX) * C(OP_MAX) * C(RESULT_MAX))
#define CACHE_OF(n)	((n) / C(RESULT_MAX) / C(OP_MAX))
#define OP_OF(n)	((n) / C(RESULT_MAX) % C(OP_MAX))
#define RESULT_OF(n)	((n) % C(RESULT_MAX))
#define CACHE_ENTRY(table, n)	((table)[CACHE_OF(n)][OP_OF(n)][RESULT_OF(n)])

#define GENERIC_ATTR(id)	ATTR(.type = PERF_TYPE_HARDWARE, .config = (id))
#define CACHE_ATTR(n) \
	ATTR(.type = PERF_TYPE_HW_CACHE, .config = CACHE_OF(n) | OP_OF(n) << 8 | RESULT_OF(n) << 16)

#endif
