/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Samples with any registers. A signal handler loads them. The instruction at the new pc faults,
 * which is the sample, and the handler for the fault jumps back. So forged code and frames are
 * walked but never run.
 */
#ifndef SELFTESTS_TRUESTACK_FORGE_H
#define SELFTESTS_TRUESTACK_FORGE_H

#include <signal.h>

#include "../arch.h"

#define FORGED_WORDS 1024

struct registers {
	unsigned long pc, sp, fp, link;
};

struct forged_stack {
	SAVED_REGISTER words[FORGED_WORDS];
} __attribute__((aligned(16)));

/* What run_forged() loads. The pc must be at a load_null, and its argument will be 0. */
extern struct registers forged;

/* Where signal handlers return to, after forge_prepare(). */
extern unsigned long signal_trampoline;

void forge_prepare(void);
void run_forged(void);

/*
 * Forge a call of the leaf t_load, named "forged" in paths, that is to return to @address. The
 * rest of the stack holds @filler, and there is no frame pointer.
 */
void forge_call(struct forged_stack *stack, unsigned long address, unsigned long filler);

void get_registers(struct registers *registers, ucontext_t *context);
void set_registers(ucontext_t *context, const struct registers *registers);

/* Install a handler that runs on the alternate stack, whatever the stack pointer is. */
void handle_on_stack(int signal, void (*handler)(int, siginfo_t *, void *));

#endif
