/* SPDX-License-Identifier: GPL-2.0 */
/* See ../arch.h. */

#define CONTEXT_PC(uc)		((uc)->uc_mcontext.gregs[REG_RIP])
#define CONTEXT_SP(uc)		((uc)->uc_mcontext.gregs[REG_RSP])
#define CONTEXT_FP(uc)		((uc)->uc_mcontext.gregs[REG_RBP])
#define CONTEXT_LINK(uc)	((uc)->uc_mcontext.gregs[REG_RSI]) /* none: any spare register */
#define CONTEXT_ARGUMENT(uc)	((uc)->uc_mcontext.gregs[REG_RDI])

#define USER_LIMIT		(1ULL << 56)
#define SYSCALL_ENTRY		"entry_SYSCALL_64*"
#define HAS_SLOTS		1
#define CALL_PUSHES		1

/* An i386 program that spins two calls deep, in ebp frames, and the calls' ends. */
#define COMPAT_MACHINE		EM_386
#define COMPAT_FLAGS		0
#define COMPAT_RETURNS		{ 0x0f, 0x07 }
#define COMPAT_CODE ((const unsigned char[]) {					\
	0x31, 0xed,		/* 00: xor  %ebp, %ebp */			\
	0xe8, 0, 0, 0, 0,	/* 02: call 07 */				\
	0x55,			/* 07: push %ebp */				\
	0x89, 0xe5,		/* 08: mov  %esp, %ebp */			\
	0xe8, 0, 0, 0, 0,	/* 0a: call 0f */				\
	0x55,			/* 0f: push %ebp */				\
	0x89, 0xe5,		/* 10: mov  %esp, %ebp */			\
	0xeb, 0xfe,		/* 12: jmp  12 */				\
})
#define COMPAT_LOOP		0x12
