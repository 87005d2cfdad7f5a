// SPDX-License-Identifier: GPL-2.0
/*
 * A walk that interrupts another is whole, and leaves the other so. A tracepoint walks in
 * task context, a timer in an interrupt, and a cycle counter in an NMI where the CPU has those.
 * Recent kernels sample a tracepoint with interrupts off, but run its BPF programs with them on.
 */
#include <err.h>

#include "lib/jit.h"
#include "test.h"

#define SLOTS		(JIT_SIZE / JIT_SLOT)
#define SYSTEM_CALL	"raw_syscalls/sys_enter"
#define SAMPLES		100
#define MAX_EVENTS	3
#define MAX_ROUNDS	20

static unsigned int deepest_nesting;

static FRAME void t_system_call(void)
{
	sink += getppid();
}

/* Each call is through code that no walk has seen lately, so that every walk has a scan to do. */
static FRAME void t_next_routine(void)
{
	jit_slot = (jit_slot + 1) % SLOTS;
	t_run_jit();
	NO_TAIL_CALL();
}

/* Under the module kernel chains are the stock ones, which on powerpc can have a frame twice. */
static void note_nesting(const struct sample *sample)
{
	unsigned int walks = 0;
	bool was_walk = false;

	REPEAT(i, sample->nr_kernel) {
		bool is_walk = address_is(sample->entries[i], "get_perf_callchain");

		walks += is_walk && !was_walk;
		was_walk = is_walk;
	}
	if (walks > deepest_nesting)
		deepest_nesting = walks;
}

static bool nested_chains_match(struct perf_event_attr event)
{
	return chains_match(t_next_routine,
			    { "~ ... / ~ ... t_system_call t_jit t_run_jit t_next_routine" DRIVEN },
			    event, .samples = SAMPLES, .never_busy = true, .observe = note_nesting);
}

static bool matches_among_others(const struct perf_event_attr *events, size_t count, size_t judged)
{
	struct sampler others[MAX_EVENTS];
	bool passes;

	REPEAT(i, count)
		if (i != judged && !sampler_start(&others[i], events[i], THIS_TASK))
			err(1, "perf_event_open");
	passes = nested_chains_match(events[judged]);
	REPEAT(i, count)
		if (i != judged)
			sampler_close(&others[i]);
	return passes;
}

/*
 * Judge each event's chains while the others fire too, and then the cache that they leave. The
 * last event's kernel chains must show that it has come within a walk of each of the others.
 */
static bool all_nest(const struct perf_event_attr *events, size_t count)
{
	bool passes = true;

	REPEAT(judged, count)
		passes &= matches_among_others(events, count, judged);
	for (int round = 0; round < MAX_ROUNDS && deepest_nesting < count - 1; round++)
		passes &= matches_among_others(events, count, count - 1);
	printf("# as many as %u walks were in progress\n", 1 + deepest_nesting);

	jit_slot = (jit_slot + SLOTS - SAMPLES) % SLOTS;
	return nested_chains_match(events[0]) && passes && deepest_nesting == count - 1;
}

/* Leave an emulated CPU time for the workload between the walks of several events. */
static struct perf_event_attr seldom(struct perf_event_attr event)
{
	event.sample_period = 3 * event.sample_period + 2;
	return event;
}

static bool have_kallsyms;

FIXTURE(nesting) {};

FIXTURE_SETUP(nesting)
{
	const char *const routines[] = { t_narrow, t_wide, t_lookalike };

	REQUIRE(have_kallsyms && have_tracepoint(SYSTEM_CALL), "root and tracing");
	/* BPF programs and ftrace's trampolines come too late for the list of symbols. */
	symbol_define("generated_code", USER_LIMIT, PERF_CONTEXT_MAX - USER_LIMIT);
	jit_map();
	jit_callee = t_system_call;
	REPEAT(slot, SLOTS)
		jit_install(slot, routines[slot % ARRAY_SIZE(routines)]);
}

FIXTURE_TEARDOWN(nesting) {}

TEST_F(nesting, nmi_in_tracepoint)
{
	const struct perf_event_attr events[] = { tracepoint(SYSTEM_CALL), seldom(cycles()) };

	REQUIRE(have_nmi(), "a PMU that interrupts by NMI");
	EXPECT_TRUE(all_nest(events, ARRAY_SIZE(events)));
}

TEST_F(nesting, interrupt_in_bpf)
{
	const struct perf_event_attr events[] = { bpf_at(SYSTEM_CALL), seldom(any_clock()) };

	REQUIRE(have_bpf(), "BPF");
	EXPECT_TRUE(all_nest(events, ARRAY_SIZE(events)));
}

TEST_F(nesting, nmi_in_interrupt_in_bpf)
{
	const struct perf_event_attr events[] = {
		bpf_at(SYSTEM_CALL), seldom(any_clock()), seldom(cycles())
	};

	REQUIRE(have_bpf() && have_nmi(), "BPF, and a PMU that interrupts by NMI");
	EXPECT_TRUE(all_nest(events, ARRAY_SIZE(events)));
}

int main(int argc, char **argv)
{
	have_kallsyms = !geteuid() && symbols_load_kernel();
	return test_harness_run(argc, argv);
}
