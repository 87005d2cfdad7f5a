// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <sys/mman.h>

#include "frame.h"
#include "jit.h"
#include "routines.h"
#include "symbols.h"

size_t jit_slot;
void (*jit_callee)(void) = t_spin;

void jit_map(void)
{
	static int replace = MAP_FIXED_NOREPLACE;

	if (mmap(JIT_START, JIT_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
		 MAP_PRIVATE | MAP_ANONYMOUS | replace, -1, 0) != JIT_START)
		err(1, "mmap at %p", JIT_START);
	replace = MAP_FIXED;
	symbol_define("t_jit", (unsigned long)JIT_START, JIT_SIZE);
}

void write_code(char *to, const void *code, size_t size)
{
	/* Not memcpy(): QEMU 7.2 keeps stale translations after an SVE store. */
	REPEAT(i, size)
		((volatile char *)to)[i] = ((const char *)code)[i];
	__builtin___clear_cache(to, to + size);
}

void jit_write(size_t offset, const void *code, size_t size)
{
	write_code(JIT_START + offset, code, size);
}

void jit_install(size_t slot, const char *routine)
{
	jit_write(slot * JIT_SLOT, routine, t_narrow_end - t_narrow);
}

FRAME void t_run_jit(void)
{
	CALL_CODE(JIT_START + jit_slot * JIT_SLOT, jit_callee);
	NO_TAIL_CALL();
}
