/* SPDX-License-Identifier: GPL-2.0 */
/*
 * All that the tests know about an architecture. Each has two files under arch/.
 *
 * In ARCH_MACROS, for the assembler:
 *   enter size		make a frame that holds the return address and @size more bytes
 *   call_argument	call the C function that the first argument points at
 *   release size	give back @size of those bytes
 *   leave_frame	return, once all of them are given back
 *   leave_by_fp	return through the frame pointer or back chain. Its record has the next
 *			record's address in word 0, and a return address in word 1 or 2
 *   leave_leaf		return from a function with no frame
 *   load_null		one instruction that faults if the first argument is 0
 *   computed_frame	a whole leaf that counts its argument down, in a frame whose size
 *			is known only at run time
 *   busy		four instructions that change only scratch registers, not the argument
 *   call_to target, jump_to target
 * with HAS_RECORDS:
 *   enter_record size	as enter, with a frame record, for leave_by_fp
 *   call_on_stack	a whole function in the manner of Go's systemstack: see routines.h
 * with HAS_SLOTS:
 *   call_by_slot slot, jump_by_slot slot	through a pointer at a fixed distance from the pc
 *
 * In the header, for C:
 *   CONTEXT_PC(), _SP(), _FP(), _LINK(), _ARGUMENT()	registers in a ucontext_t
 *   USER_LIMIT		no user address is as high
 *   SYSCALL_ENTRY	the outermost kernel function of a system call, as a word of a path
 *   LINK_WORD		with a back chain, the word of a frame where its callees save their
 *			return address
 *   and whichever of the defaults below do not fit.
 */
#ifndef SELFTESTS_TRUESTACK_ARCH_H
#define SELFTESTS_TRUESTACK_ARCH_H

#if defined(__aarch64__)
#include "arch/arm64.h"
#define ARCH_MACROS "arch/arm64.S"
#elif defined(__x86_64__)
#include "arch/x86.h"
#define ARCH_MACROS "arch/x86.S"
#elif defined(__mips__)
#include "arch/mips.h"
#define ARCH_MACROS "arch/mips.S"
#elif defined(__powerpc__)
#include "arch/powerpc.h"
#define ARCH_MACROS "arch/powerpc.S"
#else
#error "truestack does not support this architecture"
#endif

/* Bits of a code address that select an instruction set. */
#ifndef MODE_BITS
#define MODE_BITS 0
#endif

/* Whether DWARF describes the C library's frames, out to the program's start. */
#ifndef LIBC_HAS_CFI
#define LIBC_HAS_CFI 1
#endif

/* Whether the kernel has a stock walk, which follows frame records or the back chain. */
#ifndef HAS_RECORDS
#define HAS_RECORDS 1
#endif

/* Whether code alone can say where the pointer is that a call or jump goes through. */
#ifndef HAS_SLOTS
#define HAS_SLOTS 0
#endif

/* Whether a call leaves its return address on the stack, and not in a register. */
#ifndef CALL_PUSHES
#define CALL_PUSHES 0
#endif

/* Whether a PMU, if there is one, interrupts by NMI. */
#ifndef PMU_HAS_NMI
#define PMU_HAS_NMI() true
#endif

/* Whether a hardware sample's own address may be earlier than its chain. */
#ifndef PMU_SKIDS
#define PMU_SKIDS 0
#endif

/* The type of a register on the stack. */
#ifndef SAVED_REGISTER
#define SAVED_REGISTER unsigned long
#endif

/* The length of the instruction after a branch that runs with it. */
#ifndef DELAY_SLOT
#define DELAY_SLOT 0
#endif

/* Whether the dynamic linker honours LD_BIND_NOT. */
#ifndef HAS_BIND_NOT
#define HAS_BIND_NOT 1
#endif

/* The frames that the module's chains lose at the depth limit, to markers. */
#ifndef MODULE_PADDING
#define MODULE_PADDING 0
#endif

/* Routines that compilers call from prologues and epilogues, as a word of a path. */
#ifndef MILLICODE
#define MILLICODE NULL
#endif

/* A pointer through which C can call raw code, valid in the enclosing block. */
#ifndef AS_FUNCTION
#define AS_FUNCTION(code) ((void *)(code))
#endif

/* The first instruction of the function that a C pointer names. */
#ifndef CODE_OF
#define CODE_OF(function) ((unsigned long)(function) & ~(unsigned long)MODE_BITS)
#endif

/* Where a call from the same program enters that function. */
#ifndef ENTRY_OF
#define ENTRY_OF(function) CODE_OF(function)
#endif

#endif
