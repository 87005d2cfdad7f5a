// SPDX-License-Identifier: GPL-2.0
/* Where chains end: in new threads and processes, on other stacks, and at the depth limit. */
#include <pthread.h>
#include <sched.h>
#include <ucontext.h>

#include "test.h"

#define STACK_WORDS	(16 * 1024)
#define DEEP		500
#define LONGEST_CHILD	61

static unsigned long other_stack[STACK_WORDS] __attribute__((aligned(16)));

static FRAME void t_litter_stack(void)
{
	REPEAT(i, STACK_WORDS)
		other_stack[i] = i & 1 ? RETURN_ADDRESS() : (unsigned long)&other_stack[i + 2];
}

/* Fill the other stack with what look like frame records of a function that has returned. */
static FRAME void t_stale(void)
{
	t_litter_stack();
	NO_TAIL_CALL();
}

static FRAME void *t_thread(void *unused)
{
	t_touch();
	return unused;
}

static void run_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, t_thread, NULL);
	pthread_join(thread, NULL);
}

TEST(thread_ends_in_clone)
{
	EXPECT_CHAINS(run_thread, { "t_touch t_thread ? ?" }, page_faults(), "t_touch",
		      .children_only = true);
}

/* The C library starts a child in a few instructions that may have no symbol. */
static FRAME int t_clone_child(void *unused)
{
	symbol_define("child_start", RETURN_ADDRESS() - 64, 96);
	return 0;
}

/* A child takes a part of the period with it, so some must last long enough to end one. */
static FRAME int t_brief_child(void *unused)
{
	static unsigned int children;
	unsigned int spins = children++ % LONGEST_CHILD;

	REPEAT(i, spins)
		t_spin();
	return 0;
}

static int (*child_function)(void *);

static FRAME void t_clone(void)
{
	succeeds(clone(child_function, &other_stack[STACK_WORDS - 64], CLONE_VM | SIGCHLD, NULL));
	NO_TAIL_CALL();
}

/* A child's samples in the kernel show its user state from before its first instruction. */
TEST(new_thread_from_first_instruction)
{
	REQUIRE_ROOT();
	t_stale();
	child_function = t_clone_child;
	t_clone();
	child_function = t_brief_child;
	EXPECT_CHAINS(t_clone, { "~ t_spin t_brief_child *clone|child_start" },
		      any_clock_user_chain(), .samples = 1000, .children_only = true);
}

static FRAME void t_vfork(void)
{
	pid_t child = vfork();

	if (!child)
		_exit(0);
	waitpid(child, NULL, 0);
	NO_TAIL_CALL();
}

/* The child shares the stack, so vfork() cannot keep its return address there. */
TEST(parent_in_vfork)
{
	REQUIRE_ROOT();
	EXPECT_CHAINS(t_vfork, { "*vfork t_vfork" DRIVEN, "~ ... t_vfork" DRIVEN },
		      any_clock_user_chain());
}

static ucontext_t scheduler, coroutine;

static FRAME void t_coroutine(void)
{
	for (;;) {
		t_call_spin();
		swapcontext(&coroutine, &scheduler);
	}
}

static FRAME void t_resume(void)
{
	swapcontext(&scheduler, &coroutine);
	NO_TAIL_CALL();
}

TEST(coroutine_on_littered_stack)
{
	t_stale();
	ASSERT_EQ(0, getcontext(&coroutine));
	coroutine.uc_stack = (stack_t) { .ss_sp = other_stack, .ss_size = sizeof(other_stack) / 2 };
	makecontext(&coroutine, t_coroutine, 0);
	EXPECT_CHAINS(t_resume, { "t_spin t_call_spin t_coroutine [?]",
				  "~ t_call_spin t_coroutine [?]", "~ t_resume" DRIVEN },
		      .only = "t_*");
}

#if HAS_RECORDS
static struct stack_switch hop;

static FRAME void t_switched(void)
{
	KEEP_RECORD();
	t_touch();
	t_call_spin();
	NO_TAIL_CALL();
}

static FRAME void t_switch(void)
{
	KEEP_RECORD();
	CALL_CODE(t_on_stack, &hop);
	NO_TAIL_CALL();
}

static FRAME void t_before_switch(void)
{
	KEEP_RECORD();
	t_switch();
	NO_TAIL_CALL();
}

#define SWITCHED " t_switched t_on_stack t_switch t_before_switch" DRIVEN

static bool records_cross_to(unsigned long *stack)
{
	hop = (struct stack_switch) { t_switched, &stack[STACK_WORDS - 64] };
	return chains_match(t_before_switch, { "t_touch" SWITCHED }, page_faults(), "t_touch") &&
	       chains_match(t_before_switch, { "t_spin t_call_spin" SWITCHED }, .only = "t_spin",
			    .samples = 50);
}

TEST(records_lead_up_to_another_stack)
{
	t_stale();
	ASSERT_LT((unsigned long)other_stack, (unsigned long)__builtin_frame_address(0));
	EXPECT_TRUE(records_cross_to(other_stack));
}

static void *cross_from_thread(void *stack)
{
	return records_cross_to(stack) ? stack : NULL;
}

/* The callers are on a thread's stack, and the callees on a part of the main one. */
TEST(records_lead_down_to_another_stack)
{
	static char thread_stack[512 * 1024] __attribute__((aligned(64)));
	unsigned long high_stack[STACK_WORDS] __attribute__((aligned(16)));
	pthread_attr_t attributes;
	pthread_t thread;
	void *passed;

	ASSERT_LT((unsigned long)thread_stack, (unsigned long)high_stack);
	pthread_attr_init(&attributes);
	ASSERT_EQ(0, pthread_attr_setstack(&attributes, thread_stack, sizeof(thread_stack)));
	ASSERT_EQ(0, pthread_create(&thread, &attributes, cross_from_thread, high_stack));
	ASSERT_EQ(0, pthread_join(thread, &passed));
	EXPECT_TRUE(!!passed);
}
#endif

static FRAME void t_recurse(unsigned int frames)
{
	volatile char kibibyte[1024];

	kibibyte[0] = 0;
	if (frames > 1)
		t_recurse(frames - 1);
	else
		t_touch();
	sink += kibibyte[0];
}

static FRAME void t_deep(void)
{
	t_recurse(DEEP);
	NO_TAIL_CALL();
}

static bool deep_chain_matches(unsigned int limit)
{
	struct perf_event_attr event = page_faults();
	char path[DEEP * sizeof(" t_recurse") + 32];
	char *end = stpcpy(path, "t_touch");

	REPEAT(i, DEEP)
		end = stpcpy(end, " t_recurse");
	strcpy(end, " t_deep" DRIVEN);
	event.sample_max_stack = limit;
	return chains_match(t_deep, { path }, event, "t_touch");
}

TEST(depth_limit_of_event)
{
	static const unsigned int limits[] = { 1, 2, 3, 4, 17 };

	REPEAT(i, ARRAY_SIZE(limits))
		EXPECT_TRUE(deep_chain_matches(limits[i]));
	EXPECT_TRUE(deep_chain_matches(knob_read(MAX_STACK)));
}

FIXTURE(raised_limit) {
	long long before;
};

FIXTURE_SETUP(raised_limit)
{
	self->before = knob_read(MAX_STACK);
	REQUIRE(!knob_write(MAX_STACK, "%d", DEEP + 100), "root, and no other profiler running");
}

FIXTURE_TEARDOWN_PARENT(raised_limit)
{
	knob_write(MAX_STACK, "%lld", self->before);
}

TEST_F(raised_limit, five_hundred_frames)
{
	EXPECT_TRUE(deep_chain_matches(0));
}

TEST_HARNESS_MAIN
