// SPDX-License-Identifier: GPL-2.0
/*
 * MIPS for the oracles.
 */
#include "lib/chain.h"

/* Linux has no user call chains here. */
void target_stock_walk(const struct ts_abi *abi, const struct registers *regs,
		       read_word_fn *read, struct chain *chain)
{
}
