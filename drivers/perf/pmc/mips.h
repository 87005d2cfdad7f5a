/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMC_MIPS_H
#define PMC_MIPS_H

#include "pmc.h"

/*
 * On some cores an event number means one thing on the even counters and
 * another on the odd ones. This bit of a raw code then asks for the odd ones.
 */
#define MIPS_ODD	0x80

/**
 * struct mips_model - one core's events
 * @name: the core
 * @events: its table
 * @max_number: the highest event number
 * @reserved: a bit for each number below 64 that must not be used
 * @by_parity: whether %MIPS_ODD applies
 * @either: if so, a bit for each number that means the same on both kinds
 * @twins: and an even and an odd code that mean the same, if there are such
 */
struct mips_model {
	const char *name;
	const struct pmc_event *events;
	unsigned int max_number;
	u64 reserved;
	bool by_parity;
	u64 either;
	u8 twins[2];
};

const struct mips_model *mips_find_model(int cpu_type);

#endif
