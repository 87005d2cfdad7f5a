/* SPDX-License-Identifier: GPL-2.0 */
/* See ../arch.h. */

#ifdef __powerpc64__
#define CONTEXT_REG(uc, n)	((uc)->uc_mcontext.gp_regs[n])
#define USER_LIMIT		(1ULL << 52)
#define LINK_WORD		2
#else
#define CONTEXT_REG(uc, n)	((uc)->uc_mcontext.uc_regs->gregs[n])
#define USER_LIMIT		(1ULL << 32)
#define LINK_WORD		1
#endif

#define CONTEXT_PC(uc)		CONTEXT_REG(uc, 32)
#define CONTEXT_SP(uc)		CONTEXT_REG(uc, 1)
#define CONTEXT_FP(uc)		CONTEXT_REG(uc, 31)
#define CONTEXT_LINK(uc)	CONTEXT_REG(uc, 36)
#define CONTEXT_ARGUMENT(uc)	CONTEXT_REG(uc, 3)

#define SYSCALL_ENTRY		"system_call*common*"
#define MODULE_PADDING		2
#define PMU_SKIDS		1
#define MILLICODE		"_savegpr*|_restgpr*"

#if defined(__powerpc64__) && _CALL_ELF != 2
#define AS_FUNCTION(code)	((void *)(volatile unsigned long[3]) { (unsigned long)(code) })
#define CODE_OF(function)	(*(const unsigned long *)(function))
#endif

/* Local callers skip the two instructions that find the TOC, if the function starts with them. */
#if _CALL_ELF == 2
#define ADDIS_R2_R12		0x3c4c
#define ENTRY_OF(function)   \
	(CODE_OF(function) + \
	 (*(const unsigned int *)CODE_OF(function) >> 16 == ADDIS_R2_R12 ? 8 : 0))
#endif
