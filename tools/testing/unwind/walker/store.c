// SPDX-License-Identifier: GPL-2.0
/*
 * The store: what it keeps, for whom and for how long, and walks that nest.
 */
#include "fixture.h"
#include "lib/tally.h"

#define OPCODE_POP_RAX	0x58

static void walk_small(void)
{
	CHECK_WALK(ROOT, AT(leaf), IN(small), IN(start));
}

static void warm_up(enum region_kind kind)
{
	TEXT->kind = kind;
	call_from(AT(small_ra), 32);
	walk_small();
}

/* Give small() a frame of 40 bytes by changing one byte, and call from it. */
static void rewrite(unsigned long addr)
{
	*space_at(&f.space, addr, 1) = OPCODE_POP_RAX;
	f.regs[X86_RSP] += 32;
	call_from(AT(small_ra), 40);
}

TEST(a_second_walk_scans_nothing)
{
	for (enum region_kind kind = REGION_CODE; kind < REGION_DATA; kind++) {
		memset(&f.rules, 0, sizeof(f.rules));
		TEXT->kind = kind;
		CHECK(walk_from(AT(leaf)).nr_scans == 2);
		CHECK(!walk_from(AT(leaf)).nr_scans);
	}
}

TEST(a_failed_scan_is_not_repeated)
{
	push(AT(lost_ra));
	for (enum region_kind kind = REGION_CODE; kind < REGION_DATA; kind++) {
		TEXT->kind = kind;
		walk_from(AT(leaf));
		CHECK(!walk_from(AT(leaf)).nr_scans);
	}
}

TEST(a_rule_covers_the_instructions_that_it_skipped)
{
	call_from(AT(small_ra), 32);
	walk_from(AT(straight));
	CHECK(!walk_from(AT(straight) + 3).nr_scans && !walk_from(AT(straight) + 6).nr_scans);
	CHECK(walk_from(AT(straight) + 1).nr_scans);
}

/* Another path may join there, one that has not saved it. */
TEST(a_rule_does_not_cover_what_follows_a_restore)
{
	walk_from(AT(straight));
	CHECK(walk_from(AT(restored)).nr_scans == 1);
}

TEST(a_long_scan_stops_at_a_known_rule)
{
	int whole;

	call_from(AT(small_ra), 32);
	f.regs[X86_RSP] -= 8;
	whole = walk_from(AT(long) + 6 + 30 * 31).spent;
	CHECK(walk_from(AT(long) + 6).spent < whole / 10);
	CHECK_WALK(ROOT, AT(long) + 6, IN(small), IN(start));
}

TEST(a_long_scan_leaves_its_rule_on_the_way)
{
	int whole;

	call_from(AT(small_ra), 32);
	f.regs[X86_RSP] -= 8;
	whole = walk_from(AT(long) + 6).spent;
	CHECK(walk_from(AT(long) + 6 + 30 * 31).spent < whole / 10);
	CHECK_WALK(ROOT, AT(long) + 6 + 30 * 31, IN(small), IN(start));
}

TEST(an_interrupted_pc_does_not_vouch_for_a_return_address)
{
	call_from(AT(small_epilogue), 32);
	f.regs[X86_RSP] += 8;
	CHECK_WALK(ROOT, AT(small_epilogue), IN(start));
	f.regs[X86_RSP] -= 8;
	CHECK(walk_from(AT(leaf)).nr == 1);
}

TEST(no_rule_outlives_any_byte_that_it_rests_on)
{
	unsigned long ra = AT(spread_ra), addr;
	u8 *byte;

	TEXT->kind = REGION_GENERATED;
	for (addr = ra; addr < AT(spread_end); addr++) {
		byte = space_at(&f.space, addr, 1);
		if (*byte != 0xfc)
			continue;
		for (unsigned int bytes = 16; bytes <= 24; bytes += 8) {
			*byte = bytes == 16 ? 0xfc : OPCODE_POP_RAX;
			call_from(ra, bytes);
			CHECK_WALK(ROOT, AT(leaf), IN(spread), IN(start));
			f.regs[X86_RSP] += bytes;
		}
		*byte = 0xfc;
	}
}

TEST(unmapped_code)
{
	warm_up(REGION_SEALED);
	TEXT->start = UNMAPPED;
	CHECK_WALK(CODE_UNREADABLE, AT(leaf));
}

static void jump_to_absent_epilogue(void)
{
	u8 *jump = space_at(&f.space, AT(lost_ra), 5);
	s32 distance = AT(small_epilogue) - AT(lost_ra) - 5;

	*jump = 0xe9;
	memcpy(jump + 1, &distance, sizeof(distance));
	call_from(AT(lost_ra), 32);
	f.regs[X86_RSP] += 8;
	TEXT->absent = SPACE_PAGE;
	CHECK(walk_from(AT(lost_ra)).nr == 1);
}

TEST(a_scan_that_absent_code_cut_short_is_not_repeated)
{
	jump_to_absent_epilogue();
	f.process++;
	CHECK(!walk_from(AT(lost_ra)).nr_scans);
}

TEST(a_scan_that_absent_code_cut_short_does_not_last)
{
	jump_to_absent_epilogue();
	TEXT->absent = 0;
	f.process++;
	CHECK_WALK(ROOT, AT(lost_ra), IN(start));
}

TEST(processes_share_the_rules_of_a_file_wherever_it_is_mapped)
{
	for (enum region_kind kind = REGION_CODE; kind <= REGION_SEALED; kind++) {
		TEXT->kind = kind;
		walk_from(AT(leaf));
		f.process++;
		TEXT->start += UNMAPPED;
		poke(f.regs[X86_RSP], AT(start_ra) + UNMAPPED);
		CHECK(!walk_from(AT(leaf) + UNMAPPED).nr_scans);
		CHECK_WALK(ROOT, AT(leaf) + UNMAPPED, IN(start) + UNMAPPED);
		TEXT->start -= UNMAPPED;
		poke(f.regs[X86_RSP], AT(start_ra));
	}
}

TEST(another_file_at_the_same_address)
{
	warm_up(REGION_SEALED);
	rewrite(AT(small_ra) + 8);
	TEXT->file++;
	walk_small();
}

TEST(processes_share_no_rules_of_their_own_code)
{
	TEXT->file = 0;
	warm_up(REGION_GENERATED);
	f.process++;
	CHECK(walk_from(AT(leaf)).nr_scans == 3);
}

TEST(what_a_stack_has_shown_is_not_shared)
{
	call_from(AT(calls_very_long_ra), 16);
	call_from(AT(very_long_ra), 64);
	CHECK_WALK(ROOT, AT(leaf), IN(very_long), IN(calls_very_long), IN(start));
	f.process++;
	poke(f.regs[X86_RSP] + 64, AT(small_ra));
	CHECK(walk_from(AT(leaf)).nr == 2);
}

TEST(new_rules_do_not_evict_each_other_from_a_full_store)
{
	const u64 key = 1, same_set = BIT_ULL(32);
	u64 plain, i;

	for (i = 0; i < 3 * TS_PLAIN_WAYS; i++)
		ts_keep_plain(&f.rules, key + i * same_set, i);
	while (i-- > 2 * TS_PLAIN_WAYS)
		CHECK(ts_find_plain(&f.rules, key + i * same_set, &plain) && plain == i);
}

/* Each word of each entry in turn is as another writer might have left it. */
TEST(a_half_written_entry_matches_nothing)
{
	u64 *word = (u64 *)&f.rules, *end = word + sizeof(f.rules) / sizeof(*word), seed = 1;
	static struct ts_rules whole;

	warm_up(REGION_CODE);
	f.regs[X86_RSP] += 32;
	warm_up(REGION_SEALED);
	whole = f.rules;
	for (; word < end; word++) {
		for (enum region_kind kind = REGION_CODE; *word && kind <= REGION_SEALED; kind++) {
			*word ^= BIT_ULL(next_random(&seed) % 64);
			TEXT->kind = kind;
			walk_small();
			f.rules = whole;
		}
	}
}

static unsigned int nesting, nr_nested;

/* Interrupt each read with another walk, to three levels, as an NMI might. */
static bool read_and_nest(struct ts_walk *walk, const struct ts_region *region,
			  unsigned long addr, u8 *line)
{
	if (nesting < 2) {
		nesting++;
		CHECK_WALK(ROOT, AT(leaf), IN(small), IN(large), IN(start));
		nesting--;
		nr_nested++;
	}
	return space_memory.read_code(walk, region, addr, line);
}

TEST(walks_nested_at_every_read_are_whole)
{
	TEXT->kind = REGION_CODE;
	f.memory.read_code = read_and_nest;
	call_from(AT(large_ra), 1024);
	call_from(AT(small_ra), 32);
	CHECK_WALK(ROOT, AT(leaf), IN(small), IN(large), IN(start));
	CHECK(nr_nested > 10);
}
