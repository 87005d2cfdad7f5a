/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What an architecture's port.h defines. All but the first have a default.
 *
 * ts_pte_user_exec(pte): whether user code can run from a present page
 */
#ifndef _TRUESTACK_MACHINE_H
#define _TRUESTACK_MACHINE_H

#include "port.h"

/* Whether the kernel's view of a user's page can be stale. */
#ifndef ts_dcache_aliases
#define ts_dcache_aliases()		false
#endif

/* Where the module's ftrace handler leads. */
#ifndef TS_REPLACEMENT
#define TS_REPLACEMENT			ts_user_chain
#endif

/* For the selftests, an instruction that a kprobe must step. */
#ifndef ts_unemulated_insn
#define ts_unemulated_insn()		do { } while (0)
#endif

#endif /* _TRUESTACK_MACHINE_H */
