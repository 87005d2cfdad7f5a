/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What kernel/machine.h needs of x86-64.
 */
#ifndef _TRUESTACK_PORT_H
#define _TRUESTACK_PORT_H

#define ts_may_be_kprobe(opcode)	((opcode) == 0xcc)
#define TS_MREMAP			"__x64_sys_mremap"
#define TS_COMPAT_MREMAP		"__ia32_sys_mremap"

#endif /* _TRUESTACK_PORT_H */
