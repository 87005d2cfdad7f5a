/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A thread's true chain, kept by watching what each instruction does to the
 * pc, the stack pointer and the return address. No decoder is involved.
 */
#ifndef _UNWIND_SHADOW_H
#define _UNWIND_SHADOW_H

#include "emulated.h"

#define SHADOW_DEPTH	65536

enum shadow_kind { CALLER, TRAMPOLINE, INTERRUPTED };

/* A frame that will go on at @pc with the stack pointer @sp. */
struct shadow_frame {
	unsigned long pc;
	unsigned long sp;
	enum shadow_kind kind;
	bool ra_popped;
};

/**
 * struct shadow - the shadow stack
 * @next: the address after the latest instruction
 * @sp: the stack pointer before it
 * @nr_signals: signal handlers that have not yet ended
 * @depth: entries in @frames
 * @frames: outermost first
 */
struct shadow {
	unsigned long next;
	unsigned long sp;
	unsigned int nr_signals;
	unsigned int depth;
	struct shadow_frame frames[SHADOW_DEPTH];
};

void shadow_add_handler(unsigned int signal, unsigned long handler);
void shadow_step(struct shadow *shadow, const struct ts_abi *abi,
		 const struct registers *regs, unsigned int len);
void shadow_chain(const struct shadow *shadow, unsigned long pc, struct chain *chain);

#endif /* _UNWIND_SHADOW_H */
