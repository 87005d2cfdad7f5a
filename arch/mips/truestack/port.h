/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What kernel/machine.h needs of MIPS.
 */
#ifndef _TRUESTACK_PORT_H
#define _TRUESTACK_PORT_H

#define ts_pte_user_exec(pte)		(!pte_no_exec(pte))
#define ts_dcache_aliases()		cpu_has_dc_aliases

#endif /* _TRUESTACK_PORT_H */
