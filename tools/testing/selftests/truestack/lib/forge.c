// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <setjmp.h>

#include "forge.h"
#include "frame.h"
#include "routines.h"
#include "symbols.h"

struct registers forged;
unsigned long signal_trampoline;

static sigjmp_buf escape;

void get_registers(struct registers *registers, ucontext_t *context)
{
	*registers = (struct registers) {
		CONTEXT_PC(context), CONTEXT_SP(context), CONTEXT_FP(context), CONTEXT_LINK(context)
	};
}

/* Through long, since MIPS wants 32-bit values sign-extended. */
void set_registers(ucontext_t *context, const struct registers *registers)
{
	CONTEXT_PC(context) = (long)registers->pc;
	CONTEXT_SP(context) = (long)registers->sp;
	CONTEXT_FP(context) = (long)registers->fp;
	CONTEXT_LINK(context) = (long)registers->link;
}

static FRAME void load_registers(int signal, siginfo_t *info, void *context)
{
	signal_trampoline = RETURN_ADDRESS();
	set_registers(context, &forged);
	CONTEXT_ARGUMENT((ucontext_t *)context) = 0;
}

static void jump_back(int signal, siginfo_t *info, void *context)
{
	siglongjmp(escape, 1);
}

void handle_on_stack(int signal, void (*handler)(int, siginfo_t *, void *))
{
	struct sigaction action = { .sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_ONSTACK };

	sigaction(signal, &action, NULL);
}

void run_forged(void)
{
	if (!sigsetjmp(escape, 1))
		raise(SIGUSR1);
}

void forge_prepare(void)
{
	static char stack[128 * 1024];
	const stack_t alternate = { .ss_sp = stack, .ss_size = sizeof(stack) };

	if (sigaltstack(&alternate, NULL))
		err(1, "sigaltstack");
	handle_on_stack(SIGUSR1, load_registers);
	handle_on_stack(SIGSEGV, jump_back);
	forged = (struct registers) { .pc = (unsigned long)t_load };
	run_forged();
}

void forge_call(struct forged_stack *stack, unsigned long address, unsigned long filler)
{
	REPEAT(i, FORGED_WORDS)
		stack->words[i] = filler;
	if (CALL_PUSHES)
		stack->words[0] = address;
	forged = (struct registers) {
		.pc = (unsigned long)t_load,
		.sp = (unsigned long)stack,
		.link = address,
	};
	symbol_define("forged", forged.pc, 1);
}
