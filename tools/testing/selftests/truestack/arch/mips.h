/* SPDX-License-Identifier: GPL-2.0 */
/* See ../arch.h. */

#define CONTEXT_PC(uc)		((uc)->uc_mcontext.pc)
#define CONTEXT_SP(uc)		((uc)->uc_mcontext.gregs[29])
#define CONTEXT_FP(uc)		((uc)->uc_mcontext.gregs[30])
#define CONTEXT_LINK(uc)	((uc)->uc_mcontext.gregs[31])
#define CONTEXT_ARGUMENT(uc)	((uc)->uc_mcontext.gregs[4])

#define USER_LIMIT		(1ULL << (_MIPS_SZPTR == 64 ? 48 : 31))
#define SYSCALL_ENTRY		"handle_sys*|syscall_common|stack_done|stackargs|loads_done|" \
				"*syscall_trace_entry|trace_a_syscall"
#define MODE_BITS		1
#define DELAY_SLOT		4
#define PMU_HAS_NMI()		false
#define HAS_BIND_NOT		0
#define LIBC_HAS_CFI		0
#define HAS_RECORDS		0

#if _MIPS_SIM == _ABIN32
#define SAVED_REGISTER		unsigned long long
#endif
