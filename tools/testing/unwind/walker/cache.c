// SPDX-License-Identifier: GPL-2.0
/*
 * The cache: what it keeps, for whom and for how long, and walks that nest.
 */
#include "fixture.h"

#define OPCODE_POP_RAX	0x58
/* In "add $n, %rsp". */
#define ADD_IMMEDIATE	3

static void walk_small(void)
{
	CHECK_WALK(ROOT, AT(leaf), IN(small), IN(start));
}

/* Give small() a frame of 40 bytes by changing one byte, and call from it. */
static void rewrite(unsigned long addr, u8 byte)
{
	*space_at(&f.space, addr, 1) = byte;
	f.regs[X86_RSP] += 32;
	call_from(AT(small_ra), 40);
}

static void warm_up(void)
{
	call_from(AT(small_ra), 32);
	walk_small();
}

/* No witness covers this: it is neither at the pc nor at the first move of rsp. */
static void rewrite_unseen(void)
{
	memcpy(space_at(&f.space, AT(small_epilogue) + 4, 8),
	       "\xfc\xfc\xfc\xfc\xfc\xc3\xc3\xc3", 8);
	warm_up();
	rewrite(AT(small_epilogue) + 8, OPCODE_POP_RAX);
}

TEST(a_second_walk_decodes_nothing)
{
	struct result result;

	call_from(AT(small_ra), 32);
	CHECK(walk_from(AT(leaf)).nr_scans == 3);
	result = walk_from(AT(leaf));
	CHECK(!result.nr_scans && !result.decoded);
}

TEST(a_failed_scan_is_seldom_repeated)
{
	unsigned int i, nr_scans = 0;

	push(AT(lost_ra));
	walk_from(AT(leaf));
	for (i = 0; i < 1000; i++)
		nr_scans += walk_from(AT(leaf)).nr_scans;
	CHECK(nr_scans > 0 && nr_scans < 50);
}

TEST(an_interrupted_pc_does_not_vouch_for_a_return_address)
{
	call_from(AT(small_epilogue), 32);
	f.regs[X86_RSP] += 8;
	CHECK_WALK(ROOT, AT(small_epilogue), IN(start));
	f.regs[X86_RSP] -= 8;
	CHECK(walk_from(AT(leaf)).nr == 1);
}

TEST(new_code_at_the_pc)
{
	warm_up();
	rewrite(AT(small_ra), OPCODE_POP_RAX);
	walk_small();
}

TEST(new_code_in_the_epilogue)
{
	warm_up();
	rewrite(AT(small_epilogue) + ADD_IMMEDIATE, 32);
	walk_small();
}

TEST(unmapped_code)
{
	warm_up();
	f.space.regions[0].start = UNMAPPED;
	CHECK_WALK(CODE_UNREADABLE, AT(leaf));
}

TEST(a_rewrite_that_keeps_the_witness_ages_out)
{
	rewrite_unseen();
	CHECK(walk_from(AT(leaf)).chain[2] != IN(start));
	f.now += TS_LIFETIME_MS;
	walk_small();
}

TEST(rules_in_constant_use_age_out_too)
{
	rewrite_unseen();
	while (++f.now < TS_LIFETIME_MS)
		walk_from(AT(leaf));
	walk_small();
}

TEST(ageing_scans_each_address_once_a_lifetime)
{
	unsigned int nr_scans = 0;

	warm_up();
	while (++f.now <= 10 * TS_LIFETIME_MS)
		nr_scans += walk_from(AT(leaf)).nr_scans;
	CHECK(nr_scans == 10 * 3);
}

TEST(processes_share_no_rules)
{
	rewrite_unseen();
	for (unsigned int word = 0; word < ARRAY_SIZE(f.id.words); word++) {
		f.id = (struct ts_space_id){};
		f.id.words[word] = 1;
		CHECK(walk_from(AT(leaf)).nr_scans == 3);
		walk_small();
	}
}

TEST(a_forgotten_process_leaves_nothing_to_later_ones)
{
	warm_up();
	while (f.id.words[0]++ < 4 * sizeof(f.unwinder.cache.spaces) / sizeof(struct ts_space))
		CHECK(walk_from(AT(leaf)).nr_scans == 3);
}

TEST(tags_that_come_round_again_bring_no_rules)
{
	rewrite_unseen();
	f.unwinder.cache.last_tag = -(1U << TS_TAG_REG_BITS);
	f.id.words[0]++;
	walk_small();
}

TEST(a_nested_walk_uses_the_cache_and_ends_busy)
{
	warm_up();
	f.unwinder.busy = true;
	walk_small();
	call_from(AT(large_ra), 1024);
	call_from(AT(small_ra), 32);
	CHECK_WALK(BUSY, AT(leaf), IN(small));
	f.id.words[0]++;
	CHECK_WALK(BUSY, AT(leaf));
	CHECK(f.unwinder.busy);
}

static unsigned int nesting, nr_nested;

/* Interrupt each read with another walk, to three levels, as an NMI might. */
static bool read_and_nest(const struct ts_walk *walk, unsigned long addr, void *buf,
			  unsigned int len)
{
	const u64 truth[] = { AT(leaf), IN(small), IN(large), IN(start) };

	if (nesting < 2) {
		struct result result;

		nesting++;
		result = walk_from(AT(leaf));
		nesting--;
		nr_nested++;
		CHECK(!result.nr_scans && result.nr <= ARRAY_SIZE(truth));
		CHECK(!memcmp(result.chain, truth, min(result.nr, 4U) * sizeof(*truth)));
		CHECK(result.end == (result.nr == 4 ? TS_END_ROOT : TS_END_BUSY));
	}
	return space_memory.read_code(walk, addr, buf, len);
}

TEST(walks_nested_at_every_read_disturb_nothing)
{
	f.memory.read_code = read_and_nest;
	call_from(AT(large_ra), 1024);
	call_from(AT(small_ra), 32);
	CHECK_WALK(ROOT, AT(leaf), IN(small), IN(large), IN(start));
	CHECK(nr_nested > 10 && !f.unwinder.busy);
}
