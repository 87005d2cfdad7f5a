/* SPDX-License-Identifier: GPL-2.0 */
/* Code made at run time, at the same address in every process. Paths call all of it t_jit. */
#ifndef SELFTESTS_TRUESTACK_JIT_H
#define SELFTESTS_TRUESTACK_JIT_H

#include <stddef.h>

#define JIT_START	((char *)0x30000000)
#define JIT_SIZE	(256 * 1024)
#define JIT_SLOT	64	/* holds any routine of t_narrow's family */

/* Map the area afresh: empty, and open to every kind of access. */
void jit_map(void);

/* Copy code to any address, ready to run. */
void write_code(char *to, const void *code, size_t size);

void jit_write(size_t offset, const void *code, size_t size);

/* Copy one of t_narrow's family into a slot. */
void jit_install(size_t slot, const char *routine);

/* t_run_jit() calls the routine in jit_slot, which calls jit_callee. */
extern size_t jit_slot;
extern void (*jit_callee)(void);
void t_run_jit(void);

#endif
