/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What kernel/machine.h needs of powerpc.
 */
#ifndef _TRUESTACK_PORT_H
#define _TRUESTACK_PORT_H

#define ts_pte_user_exec		pte_exec
#define ts_unemulated_insn()		get_cycles()

/* Only livepatch's ftrace path switches to a module's TOC and back. */
#if defined(MODULE) && defined(CONFIG_PPC64) && !defined(CONFIG_LIVEPATCH_64)
#if defined(CONFIG_PPC_FTRACE_OUT_OF_LINE) || defined(CONFIG_PPC_KERNEL_PCREL)
#error "on this powerpc kernel the module needs CONFIG_LIVEPATCH"
#endif
#define TS_REPLACEMENT			ts_ppc_switch_toc
#endif

#endif /* _TRUESTACK_PORT_H */
