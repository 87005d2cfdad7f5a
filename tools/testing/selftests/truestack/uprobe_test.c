// SPDX-License-Identifier: GPL-2.0
/* Uprobes replace the code that a walk reads, and return probes its return addresses. */
#include "builds.h"
#include "lib/offsets.h"

static void (*volatile callee)(void);

static PROBED_FRAME void t_nothing(void)
{
	sink++;
}

/* It has no globals: 32-bit powerpc finds them by r30, which the kernel's emulation cannot set. */
static PROBED_FRAME void t_probed(void (*call)(void))
{
	volatile char bytes[40];

	bytes[0] = 0;
	call();
	bytes[1] = bytes[0];
}

static PROBED_FRAME void t_caller(void)
{
	t_probed(callee);
	NO_TAIL_CALL();
}

static FRAME void t_outer(void)
{
	t_caller();
	NO_TAIL_CALL();
}

#define CALLERS " t_caller t_outer" DRIVEN

/* Those of t_probed() */
static unsigned long instructions[MAX_OFFSET];
static unsigned int nr_instructions;

FIXTURE(uprobes) {};

FIXTURE_SETUP(uprobes)
{
	struct profile find_instructions = {
		t_outer, { "t_probed !" }, .only = "t_probed", .samples = 500,
		.observe = offsets_note,
	};

	REQUIRE(!geteuid() && have_pmu("uprobe"), "root and uprobes");
	callee = t_nothing;
	profile_tally(&find_instructions);
	/* The kernel refuses some, such as the compact branches of MIPS. */
	REPEAT(offset, MAX_OFFSET)
		if (offset_was_sampled(offset) && event_opens(uprobe(CODE_OF(t_probed) + offset)))
			instructions[nr_instructions++] = CODE_OF(t_probed) + offset;
	ASSERT_GT(nr_instructions, 1);
}

FIXTURE_TEARDOWN(uprobes) {}

TEST_F(uprobes, on_any_instruction)
{
	REPEAT(i, nr_instructions)
		EXPECT_CHAINS(t_outer, { "t_probed" CALLERS }, uprobe(instructions[i]));
}

/* The breakpoint is ahead of the return address, where the scan of the caller goes. */
TEST_F(uprobes, in_the_way_of_a_scan)
{
	callee = t_touch;
	REPEAT(i, nr_instructions) {
		int probe = event_open(uprobe(instructions[i]), THIS_TASK);

		ASSERT_GE(probe, 0);
		EXPECT_CHAINS(t_outer, { "t_touch t_probed" CALLERS }, page_faults(), "t_touch",
			      .may_be_short = true);
		close(probe);
	}
}

TEST_F(uprobes, return_probes_in_mid_chain)
{
	callee = t_touch;
	ASSERT_GE(event_open(uretprobe(ENTRY_OF(t_probed)), THIS_TASK), 0);
	ASSERT_GE(event_open(uretprobe(ENTRY_OF(t_caller)), THIS_TASK), 0);
	EXPECT_CHAINS(t_outer, { "t_touch t_probed" CALLERS }, page_faults(), "t_touch");
}

TEST_F(uprobes, return_probe_itself)
{
	EXPECT_CHAINS(t_outer, { "t_caller t_outer" DRIVEN }, uretprobe(ENTRY_OF(t_probed)));
}

TEST_F(uprobes, first_instruction)
{
	EXPECT_CHAINS(t_outer, { "t_nothing t_probed" CALLERS }, uprobe(ENTRY_OF(t_nothing)));
	EXPECT_CHAINS(t_outer, { "t_probed" CALLERS }, uprobe(ENTRY_OF(t_probed)));
}

/* Another tracer's traps hide the way to the prologue, and the way to the epilogue. */
TEST_F(build, call_between_two_probes)
{
	const struct shapes *shapes = variant->shapes;

	REQUIRE(!geteuid() && have_pmu("uprobe"), "root and uprobes");
	ASSERT_GE(event_open(uprobe((unsigned long)shapes->request_start), THIS_TASK), 0);
	ASSERT_GE(event_open(uprobe((unsigned long)shapes->request_done), THIS_TASK), 0);
	EXPECT_CHAINS(shapes->request, { "t_spin t_handle t_request" DRIVEN }, .only = "t_spin",
		      .samples = 50);
}

TEST_HARNESS_MAIN
