// SPDX-License-Identifier: GPL-2.0
/* A chain crosses a signal: handler, trampoline, the interrupted pc, and its callers. */
#include <signal.h>
#include <sys/time.h>

#include "shapes.h"
#include "test.h"

#define ALTERNATE_STACK_SIZE (128 * 1024)

FIXTURE(signals) {
	/* The harness keeps this in an outer frame: above the code that is interrupted. */
	char high_stack[ALTERNATE_STACK_SIZE];
};

FIXTURE_VARIANT(signals) {
	int flags;
	bool stack_is_high;
};

/* 32-bit ABIs have one kind of frame with SA_SIGINFO and another without. */
FIXTURE_VARIANT_ADD(signals, plain) { 0 };
FIXTURE_VARIANT_ADD(signals, siginfo) { SA_SIGINFO };
FIXTURE_VARIANT_ADD(signals, low_alternate_stack) { SA_ONSTACK };
FIXTURE_VARIANT_ADD(signals, high_alternate_stack) { SA_ONSTACK | SA_SIGINFO, true };

FIXTURE_SETUP(signals)
{
	static char low_stack[ALTERNATE_STACK_SIZE];
	stack_t stack = {
		.ss_sp = variant->stack_is_high ? self->high_stack : low_stack,
		.ss_size = ALTERNATE_STACK_SIZE,
	};

	ASSERT_EQ(0, sigaltstack(&stack, NULL));
	symbol_define("first_instruction", (unsigned long)t_load, 1);
}

FIXTURE_TEARDOWN(signals) {}

static void handle(int signal, void (*handler)(int, siginfo_t *, void *), int flags)
{
	struct sigaction action = {
		.sa_sigaction = handler,
		.sa_flags = flags | SA_NODEFER | SA_RESTART,
	};

	sigaction(signal, &action, NULL);
}

static char guarded[1 << 16] __attribute__((aligned(1 << 16)));
static unsigned int nesting, depth;

static FRAME void t_fault(void)
{
	mprotect(guarded, sizeof(guarded), PROT_NONE);
	CALL_CODE(t_load, guarded);
	NO_TAIL_CALL();
}

static FRAME void t_on_fault(int signal, siginfo_t *info, void *context)
{
	symbol_define("trampoline", RETURN_ADDRESS(), 1);
	if (++depth < nesting)
		t_fault();
	else
		t_touch();
	depth--;
	mprotect(guarded, sizeof(guarded), PROT_READ);
	NO_TAIL_CALL();
}

#define FAULT " t_on_fault trampoline first_instruction t_fault"

TEST_F(signals, at_first_instruction)
{
	handle(SIGSEGV, t_on_fault, variant->flags);
	EXPECT_CHAINS(t_fault, { "t_touch" FAULT DRIVEN }, page_faults(), "t_touch");
}

TEST_F(signals, nested)
{
	nesting = 3;
	handle(SIGSEGV, t_on_fault, variant->flags);
	EXPECT_CHAINS(t_fault, { "t_touch" FAULT FAULT FAULT DRIVEN }, page_faults(), "t_touch");
}

static volatile bool alarm_rang;

static FRAME void t_until_alarm(void)
{
	struct itimerval once = { .it_value.tv_usec = 20 + sink % 23 };

	alarm_rang = false;
	setitimer(ITIMER_REAL, &once, NULL);
	while (!alarm_rang)
		shapes_O2.tiny();
}

static FRAME void t_on_alarm(int signal, siginfo_t *info, void *context)
{
	t_spin();
	alarm_rang = true;
}

#define IN_TINY		"~ t_tiny3 t_tiny2 t_tiny1 t_tiny t_until_alarm" DRIVEN
#define IN_SETITIMER	"~ [*setitimer*] *setitimer* t_until_alarm" DRIVEN

/* The samples fall anywhere too: in the handler's prologue, or in the trampoline. */
TEST_F(signals, at_any_instruction)
{
	handle(SIGALRM, t_on_alarm, variant->flags);
	EXPECT_CHAINS(t_until_alarm, { "~ t_spin t_on_alarm ? " IN_TINY,
				       "~ t_spin t_on_alarm ? " IN_SETITIMER,
				       "? t_until_alarm" DRIVEN });
}

#define LOG_SIZE 256

static unsigned long interrupted_pcs[LOG_SIZE];
static unsigned int nr_signals, nr_strangers;

static FRAME void t_log_alarm(int signal, siginfo_t *info, void *context)
{
	interrupted_pcs[nr_signals++ % LOG_SIZE] = CONTEXT_PC((ucontext_t *)context) | MODE_BITS;
	t_touch();
	alarm_rang = true;
}

static void find_interrupted_pc(const struct sample *sample)
{
	bool found = false;

	REPEAT(i, LOG_SIZE)
		found |= sample->nr > 3 && (sample->entries[3] | MODE_BITS) == interrupted_pcs[i];
	nr_strangers += !found;
}

TEST(interrupted_pc_is_the_one_in_the_context)
{
	handle(SIGALRM, t_log_alarm, SA_SIGINFO);
	EXPECT_CHAINS(t_until_alarm, { "t_touch t_log_alarm ? " IN_TINY,
				       "t_touch t_log_alarm ? " IN_SETITIMER,
				       "t_touch t_log_alarm ? ? t_until_alarm" DRIVEN },
		      page_faults(), "t_touch", .samples = LOG_SIZE / 2,
		      .observe = find_interrupted_pc);
	EXPECT_EQ(0, nr_strangers);
}

TEST_HARNESS_MAIN
