/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What kernel/machine.h needs of powerpc.
 */
#ifndef _TRUESTACK_PORT_H
#define _TRUESTACK_PORT_H

#define ts_may_be_kprobe(opcode)	((opcode) == BREAKPOINT_INSTRUCTION)
#define TS_MREMAP			"sys_mremap"
#define ts_unemulated_insn()		get_cycles()

/* Only livepatch's ftrace path switches to a module's TOC and back. */
#if defined(MODULE) && defined(CONFIG_PPC64) && !defined(CONFIG_LIVEPATCH_64)
#if defined(CONFIG_PPC_FTRACE_OUT_OF_LINE) || defined(CONFIG_PPC_KERNEL_PCREL)
#error "on this powerpc kernel the module needs CONFIG_LIVEPATCH"
#endif
/* See toc.S. */
#define TS_ENTRANCE(function)		function##_with_toc
void ts_user_chain_with_toc(void);
void ts_around_mmap_with_toc(void);
void ts_around_mremap_with_toc(void);
void ts_around_fork_with_toc(void);
void ts_around_exit_with_toc(void);
void ts_around_buffers_with_toc(void);
#endif

#endif /* _TRUESTACK_PORT_H */
