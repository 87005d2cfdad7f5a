// SPDX-License-Identifier: GPL-2.0
/* What runtimes and servers do every day: patch generated code, fork workers and run fibers. */
#include <err.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "lib/code.h"
#include "lib/place.h"
#include "test.h"

#define ROUNDS		8
#define FIBER_WORDS	(8 * 1024)

static struct code code;

static void protect_code(int protection)
{
	if (mprotect(code.start, code.blob->size, protection))
		err(1, "mprotect");
}

static FRAME void t_patch(void)
{
	KEEP_RECORD();
	protect_code(PROT_READ | PROT_WRITE);
	t_shoot();
	protect_code(PROT_READ | PROT_EXEC);
	NO_TAIL_CALL();
}

/* A JIT that keeps to W^X calls its compiler from generated code, which is writable meanwhile. */
static bool patched_code_is(enum verdict wanted, const struct blob *blob)
{
	code = code_generate(blob);
	protect_code(PROT_READ | PROT_EXEC);
	REPEAT(i, ROUNDS) {
		t_enter(&code, t_patch);
		if (!shot_is(wanted, deep_path(SHOT " t_patch")))
			return false;
	}
	return true;
}

#if HAS_RECORDS
TEST(writable_code_with_records)
{
	EXPECT_TRUE(patched_code_is(EXACT, &deep_calls_with_records));
}
#else
TEST(writable_code)
{
	EXPECT_TRUE(patched_code_is(SHORT, &deep_calls));
}
#endif

FIXTURE(worker) {
	struct place place;
};

/* The kernel function is called with the address space, or one mapping of it, locked. */
FIXTURE_VARIANT(worker) {
	const char *function, *path;
};

FIXTURE_VARIANT_ADD(worker, in_page_fault) {
	"handle_mm_fault", "t_touch t_work t_fork_worker"
};

FIXTURE_VARIANT_ADD(worker, in_mmap) {
	"do_mmap", "? ... t_allocate t_work t_fork_worker"
};

static const char *locked_function, *worker_path;
static bool worker_passed;

FIXTURE_SETUP(worker)
{
	REQUIRE_ROOT();
	symbols_load_kernel();
	REQUIRE(event_opens(kprobe(variant->function, 0)), "kprobes");
	ASSERT_TRUE(place_enter(&self->place, TMPFS));
	locked_function = variant->function;
	worker_path = variant->path;
}

FIXTURE_TEARDOWN_PARENT(worker)
{
	if (*self->place.top)
		place_remove(&self->place);
}

static FRAME void t_allocate(void)
{
	KEEP_RECORD();
	munmap(mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 1);
	NO_TAIL_CALL();
}

/* The child has none of its callers' code in its page tables. Only its second round is sampled. */
static FRAME bool t_work(void)
{
	struct perf_event_attr event = kprobe(locked_function, 0);
	struct sampler sampler = {};
	unsigned int judged = 0;

	KEEP_RECORD();
	page_faults();
	event.exclude_callchain_kernel = 1;
	for (volatile int round = 0; round < 2; round++) {
		if (round && !sampler_start(&sampler, event, THIS_TASK))
			err(1, "perf_event_open");
		sampler.next = round ? sampler_head(&sampler) : 0;
		REPEAT(i, ROUNDS) {
			t_touch();
			t_allocate();
		}
	}
	sampler.end = sampler_head(&sampler);
	for (; sampler_read(&sampler, &shot); judged++)
		if (!shot_is(EXACT, deep_path(worker_path)))
			return false;
	return judged >= ROUNDS;
}

static FRAME void t_fork_worker(void)
{
	KEEP_RECORD();
	worker_passed = IN_CHILD(t_work());
}

TEST_F(worker, reaches_its_parents_callers)
{
#if HAS_RECORDS
	code = code_create(".", &deep_calls_with_records);
#else
	code = code_create(".", &deep_calls);
#endif
	code_map(&code, PROT_READ | PROT_EXEC);
	t_enter(&code, t_fork_worker);
	EXPECT_TRUE(worker_passed);
}

/* The Makefile builds this file with no frame pointers. */
static unsigned long fiber_stack[FIBER_WORDS] __attribute__((aligned(16)));
static ucontext_t scheduler, fiber;

static FRAME void t_task(void)
{
	t_touch();
	t_call_spin();
	NO_TAIL_CALL();
}

static volatile bool fiber_goes_on = true;

/* It returns into the C library, to the first instruction of a routine that may have no symbol. */
static FRAME void t_fiber(void)
{
	symbol_define("fiber_start", RETURN_ADDRESS() - 1, 2);
	while (fiber_goes_on) {
		t_task();
		swapcontext(&fiber, &scheduler);
	}
}

static FRAME void t_resume(void)
{
	swapcontext(&scheduler, &fiber);
	NO_TAIL_CALL();
}

TEST(fiber_ends_in_start_routine)
{
	struct perf_event_attr faults = page_faults();

	REPEAT(i, FIBER_WORDS)
		fiber_stack[i] = bait();
	ASSERT_EQ(0, getcontext(&fiber));
	fiber.uc_stack = (stack_t) { .ss_sp = fiber_stack, .ss_size = sizeof(fiber_stack) / 2 };
	makecontext(&fiber, t_fiber, 0);
	EXPECT_CHAINS(t_resume, { "t_touch t_task t_fiber fiber_start" }, faults, "t_touch");
	EXPECT_CHAINS(t_resume, { "t_spin t_call_spin t_task t_fiber fiber_start" },
		      .only = "t_spin");
}

TEST_HARNESS_MAIN
