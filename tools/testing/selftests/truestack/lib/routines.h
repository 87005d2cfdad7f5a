/* SPDX-License-Identifier: GPL-2.0 */
/* The raw code in routines.S. C calls it through CALL_CODE(). */
#ifndef SELFTESTS_TRUESTACK_ROUTINES_H
#define SELFTESTS_TRUESTACK_ROUTINES_H

#include "../arch.h"

#define CALL_CODE(code, argument) \
	((void (*)(unsigned long))AS_FUNCTION(code))((unsigned long)(argument))

/*
 * Three position-independent routines of one length that call their argument, each with a frame
 * of another size. Seen from the return address, the first instruction to move the stack pointer
 * is different in t_wide, and the same in t_narrow and t_lookalike.
 */
extern const char t_narrow[], t_narrow_end[], t_wide[], t_lookalike[];

/* Calls its argument as its last instruction. A function with another frame follows at once. */
extern const char t_last_call[];

/* A leaf that counts its argument down. */
extern const char t_computed_frame[];

/* A leaf whose first instruction loads from its argument. */
extern const char t_load[], t_load_done[];

/* Never called: an instruction after some nops, in the middle of a leaf. */
extern const char t_after_nops[];

/* What t_on_stack takes */
struct stack_switch {
	void (*callee)(void);
	void *stack, *saved;
};

/* Calls a function on another stack. Only its frame record says where the first stack was. */
extern const char t_on_stack[];

/* Never called: a return address at which to load from the argument, then leave by the record. */
extern const char t_record_return[];

#endif
