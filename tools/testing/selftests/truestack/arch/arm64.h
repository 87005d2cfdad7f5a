/* SPDX-License-Identifier: GPL-2.0 */
/* See ../arch.h. */

#define CONTEXT_PC(uc)		((uc)->uc_mcontext.pc)
#define CONTEXT_SP(uc)		((uc)->uc_mcontext.sp)
#define CONTEXT_FP(uc)		((uc)->uc_mcontext.regs[29])
#define CONTEXT_LINK(uc)	((uc)->uc_mcontext.regs[30])
#define CONTEXT_ARGUMENT(uc)	((uc)->uc_mcontext.regs[0])

#define USER_LIMIT		(1ULL << 52)
#define SYSCALL_ENTRY		"el0t_64_sync"
#define HAS_SLOTS		1
#define PMU_HAS_NMI()		file_mentions("/proc/cmdline", "irqchip.gicv3_pseudo_nmi=1")

/* An AArch32 program that spins two calls deep, in APCS frames, and the calls' ends. */
#define COMPAT_MACHINE		EM_ARM
#define COMPAT_FLAGS		EF_ARM_EABI_VER5
#define COMPAT_RETURNS		{ 0x18, 0x08 }
#define COMPAT_CODE ((const unsigned int[]) {					\
	0xe3a0b000,	/* 00: mov  fp, #0 */					\
	0xebffffff,	/* 04: bl   08 */					\
	0xe1a0c00d,	/* 08: mov  ip, sp */					\
	0xe92dd800,	/* 0c: push {fp, ip, lr, pc} */				\
	0xe24cb004,	/* 10: sub  fp, ip, #4 */				\
	0xebffffff,	/* 14: bl   18 */					\
	0xe1a0c00d,	/* 18: mov  ip, sp */					\
	0xe92dd800,	/* 1c: push {fp, ip, lr, pc} */				\
	0xe24cb004,	/* 20: sub  fp, ip, #4 */				\
	0xeafffffe,	/* 24: b    24 */					\
})
#define COMPAT_LOOP		0x24
