// SPDX-License-Identifier: GPL-2.0
/*
 * The DWARF unwinders that we are measured against, each used in its fastest way.
 */
#define UNW_LOCAL_ONLY
#include <elfutils/libdwfl.h>
#include <err.h>
#include <errno.h>
#include <libunwind.h>
#include <string.h>
#include <unistd.h>

#include "replay.h"

#define RED_ZONE	128

struct libdw_walk {
	const ucontext_t *interrupted;
	uint64_t *chain;
	unsigned int nr;
};

static struct libdw_walk current;

static pid_t next_thread(Dwfl *dwfl, void *arg, void **thread)
{
	return 0;
}

static bool get_thread(Dwfl *dwfl, pid_t tid, void *arg, void **thread)
{
	return true;
}

/* Where a table is wrong or missing, libdw asks for any address. */
static bool read_word(Dwfl *dwfl, Dwarf_Addr addr, Dwarf_Word *word, void *arg)
{
	Dwarf_Addr sp = current.interrupted->uc_mcontext.gregs[REG_RSP];

	/* The program's name lies above all frames. */
	if (addr < sp - RED_ZONE || addr > (Dwarf_Addr)program_invocation_name)
		return false;
	memcpy(word, (const void *)addr, sizeof(*word));
	return true;
}

static bool first_frame(Dwfl_Thread *thread, void *arg)
{
	static const int dwarf_order[] = {
		REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
		REG_R9, REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP,
	};
	Dwarf_Word regs[sizeof(dwarf_order) / sizeof(*dwarf_order)];
	unsigned int i;

	for (i = 0; i < sizeof(regs) / sizeof(*regs); i++)
		regs[i] = current.interrupted->uc_mcontext.gregs[dwarf_order[i]];
	return dwfl_thread_state_registers(thread, 0, i, regs);
}

static int add_frame(Dwfl_Frame *frame, void *arg)
{
	Dwarf_Addr pc;

	if (!dwfl_frame_pc(frame, &pc, NULL))
		return DWARF_CB_ABORT;
	current.chain[current.nr++] = pc;
	return current.nr < MAX_FRAMES ? DWARF_CB_OK : DWARF_CB_ABORT;
}

static Dwfl *attach_to_self(void)
{
	static const Dwfl_Callbacks files = {
		.find_elf = dwfl_linux_proc_find_elf,
		.find_debuginfo = dwfl_build_id_find_debuginfo,
	};
	static const Dwfl_Thread_Callbacks state = {
		.next_thread = next_thread,
		.get_thread = get_thread,
		.memory_read = read_word,
		.set_initial_registers = first_frame,
	};
	Dwfl *dwfl = dwfl_begin(&files);

	if (!dwfl || dwfl_linux_proc_report(dwfl, getpid()) || dwfl_report_end(dwfl, NULL, NULL) ||
	    !dwfl_attach_state(dwfl, NULL, getpid(), &state, NULL))
		errx(2, "libdw: %s", dwfl_errmsg(-1));
	return dwfl;
}

unsigned int by_libdw(const ucontext_t *interrupted, uint64_t *chain)
{
	static Dwfl *dwfl;

	if (!dwfl)
		dwfl = attach_to_self();
	current = (struct libdw_walk){ interrupted, chain };
	dwfl_getthread_frames(dwfl, dwfl_pid(dwfl), add_frame, NULL);
	return current.nr;
}

unsigned int by_unw_step(const ucontext_t *interrupted, uint64_t *chain)
{
	unw_cursor_t cursor;
	unsigned int nr = 0;

	unw_init_local2(&cursor, (unw_context_t *)interrupted, UNW_INIT_SIGNAL_FRAME);
	do {
		unw_get_reg(&cursor, UNW_REG_IP, &chain[nr++]);
	} while (nr < MAX_FRAMES && unw_step(&cursor) > 0);
	return nr;
}

/* It can only start here, so the handler's frames count among its own. */
unsigned int by_unw_backtrace(const ucontext_t *interrupted, uint64_t *chain)
{
	return unw_backtrace((void **)chain, MAX_FRAMES);
}
