/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What kernel/machine.h needs of x86-64.
 */
#ifndef _TRUESTACK_PORT_H
#define _TRUESTACK_PORT_H

#define ts_pte_user_exec		pte_exec

#endif /* _TRUESTACK_PORT_H */
