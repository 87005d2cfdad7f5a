// SPDX-License-Identifier: GPL-2.0
/*
 * Code that has no table: what the cache keeps of its scans, for whom and for how long.
 */
#include "fixture.h"
#include "walk/parts.h"

#define OPCODE_NOP	0x90
#define OPCODE_POP_RAX	0x58
#define NR_LONG		8
#define LONG_RA(i)	(AT(long) + (i) * ((AT(end) - AT(long)) / NR_LONG) + 6)
/* The bytes in each round of such a function */
#define ROUND		32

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

TEST_ON(NO_TABLE, a_second_walk_scans_nothing)
{
	for (enum region_kind kind = REGION_CODE; kind < REGION_DATA; kind++) {
		memset(&f.cache, 0, sizeof(f.cache));
		TEXT->kind = kind;
		CHECK(walk_from(AT(leaf)).nr_scans == 2);
		CHECK(!walk_from(AT(leaf)).nr_scans);
	}
}

TEST_ON(NO_TABLE, a_failed_scan_is_not_repeated)
{
	push(AT(lost_ra));
	for (enum region_kind kind = REGION_CODE; kind < REGION_DATA; kind++) {
		TEXT->kind = kind;
		walk_from(AT(leaf));
		CHECK(!walk_from(AT(leaf)).nr_scans);
	}
}

/* It has read more than an entry checks. */
TEST_ON(NO_TABLE, a_failed_scan_is_forgotten_when_the_period_ends)
{
	push(AT(lost_ra));
	walk_from(AT(leaf));
	f.period++;
	CHECK(walk_from(AT(leaf)).nr_scans == 1);
}

/* Another path may join there, one that has not saved it. */
TEST_ON(NO_TABLE, a_rule_does_not_cover_what_follows_a_restore)
{
	walk_from(AT(straight));
	CHECK(walk_from(AT(restored)).nr_scans == 1);
}

TEST_ON(NO_TABLE, a_scan_stops_at_a_known_rule)
{
	call_from(AT(small_ra), 32);
	f.regs[X86_RSP] -= 8;
	scan_at_length(LONG_RA(0) + 10 * ROUND, false);
	CHECK_WALK(ROOT, LONG_RA(0), IN(small), IN(start));
}

TEST_ON(NO_TABLE, a_long_scan_leaves_its_rule_on_the_way)
{
	call_from(AT(small_ra), 32);
	f.regs[X86_RSP] -= 8;
	scan_at_length(LONG_RA(0), true);
	CHECK_WALK(ROOT, LONG_RA(0) + 30 * ROUND, IN(small), IN(start));
}

/* A walk's first wish */
static struct { unsigned long addr; enum ts_wish what; } wished;

static void note_wish(struct ts_walk *walk, const struct ts_region *region, unsigned long addr,
		      enum ts_wish wish)
{
	if (wished.addr)
		return;
	wished.addr = addr;
	wished.what = wish;
}

TEST_ON(NO_TABLE, ends_at_the_budget_until_a_longer_scan_is_made)
{
	struct result result;

	TEXT->kind = REGION_GENERATED;
	f.memory.wish = note_wish;
	for (unsigned int i = 0; i < NR_LONG; i++)
		call_from(LONG_RA(i), 16);
	for (unsigned int i = NR_LONG; i--;) {
		wished.addr = 0;
		result = walk_from(AT(leaf));
		CHECK(result.end == TS_END_BUDGET && result.nr == NR_LONG + 1 - i);
		CHECK(result.spent <= MOST_SPENT);
		CHECK(wished.addr == LONG_RA(i) && wished.what == TS_WISH_SCAN);
		scan_at_length(LONG_RA(i), false);
	}
	result = walk_from(AT(leaf));
	CHECK(result.end == TS_END_ROOT && result.nr == NR_LONG + 2);
}

TEST_ON(NO_TABLE, a_longer_scan_serves_an_interrupted_pc)
{
	TEXT->kind = REGION_GENERATED;
	f.memory.wish = note_wish;
	f.regs[X86_RSP] -= 8;
	wished.addr = 0;
	CHECK_WALK(BUDGET, LONG_RA(0));
	CHECK(wished.addr == LONG_RA(0) && wished.what == TS_WISH_SCAN_INTERRUPTED);
	scan_at_length(LONG_RA(0), true);
	CHECK_WALK(ROOT, LONG_RA(0), IN(start));
}

TEST_ON(NO_TABLE, the_code_of_a_file_asks_for_its_table_unless_capped)
{
	f.memory.wish = note_wish;
	wished.addr = 0;
	walk_from(AT(leaf));
	CHECK(wished.addr - CODE < TEXT->size && wished.what == TS_WISH_PART);
	f.capped = true;
	push(AT(lost_ra));
	wished.addr = 0;
	walk_from(AT(straight));
	CHECK(wished.addr != AT(lost_ra) - 1);
}

TEST_ON(NO_TABLE, an_interrupted_pc_does_not_vouch_for_a_return_address)
{
	call_from(AT(small_epilogue), 32);
	f.regs[X86_RSP] += 8;
	CHECK_WALK(ROOT, AT(small_epilogue), IN(start));
	f.regs[X86_RSP] -= 8;
	CHECK(walk_from(AT(leaf)).nr == 1);
}

static void walk_spread(unsigned int bytes)
{
	call_from(AT(spread_ra), bytes);
	CHECK_WALK(ROOT, AT(leaf), IN(spread), IN(start));
	f.regs[X86_RSP] += bytes;
}

TEST_ON(NO_TABLE, no_rule_outlives_an_instruction_that_it_rests_on)
{
	const unsigned long operands[] = { AT(spread_first) + 3, AT(spread_second) + 3 };

	walk_spread(40);
	for (unsigned int i = 0; i < ARRAY_SIZE(operands); i++) {
		*space_at(&f.space, operands[i], 1) += 16;
		walk_spread(56);
		*space_at(&f.space, operands[i], 1) -= 16;
		walk_spread(40);
	}
	memcpy(space_at(&f.space, AT(spread_return), 2), (u8[]){ OPCODE_POP_RAX, 0xc3 }, 2);
	walk_spread(48);

	memset(space_at(&f.space, AT(spread_call), 2), OPCODE_NOP, 2);
	call_from(AT(spread_ra), 48);
	CHECK_WALK(BAD_RETURN, AT(leaf));
}

TEST_ON(NO_TABLE, unmapped_code)
{
	warm_up(REGION_CODE);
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

TEST_ON(NO_TABLE, a_scan_that_absent_code_cut_short_does_not_last)
{
	jump_to_absent_epilogue();
	TEXT->absent = 0;
	CHECK_WALK(ROOT, AT(lost_ra), IN(start));
}

TEST_ON(NO_TABLE, a_rule_serves_no_other_process)
{
	for (enum region_kind kind = REGION_CODE; kind < REGION_DATA; kind++) {
		TEXT->kind = kind;
		walk_from(AT(leaf));
		f.process++;
		CHECK(walk_from(AT(leaf)).nr_scans == 2);
	}
}

/* Each bit of each entry in turn is as another writer might have left it. */
TEST_ON(NO_TABLE, a_half_written_entry_matches_nothing)
{
	struct ts_cache_entry *first = f.cache.sets[0], *entry, whole;
	unsigned int nr = 0;

	warm_up(REGION_GENERATED);
	for (entry = first; entry < first + sizeof(f.cache) / sizeof(*entry); entry++) {
		whole = *entry;
		nr += !!whole.key;
		for (unsigned int bit = 0; whole.key && bit < 8 * sizeof(whole); bit++) {
			((u8 *)entry)[bit / 8] ^= BIT(bit % 8);
			walk_small();
			memset(entry - (entry - first) % TS_CACHE_WAYS, 0, sizeof(f.cache.sets[0]));
			*entry = whole;
		}
	}
	CHECK(nr >= 3);
}

/* The start of one entry with the rest of another, as when two CPUs write at once. */
TEST_ON(NO_TABLE, an_entry_torn_between_two_rules_matches_nothing)
{
	struct ts_cache_entry *entry, ours, other;
	static struct space_walk sw;
	struct ts_walk *walk = space_walk(&sw, &f.space, &f.cache);

	walk->process = process_secret(f.process);
	call_from(AT(large_ra), 1024);
	walk_from(AT(leaf));
	other = *ts_cache_entry(walk, ts_cache_key(walk, AT(large_ra), TS_OF_RETURN));
	f.regs[X86_RSP] += 1024;
	warm_up(REGION_CODE);
	entry = ts_cache_entry(walk, ts_cache_key(walk, AT(small_ra), TS_OF_RETURN));
	ours = *entry;
	for (unsigned int bytes = sizeof(ours.key); bytes < sizeof(ours); bytes += sizeof(u32)) {
		*entry = other;
		memcpy(entry, &ours, bytes);
		walk_small();
	}
}

static unsigned int nesting, nr_nested;

/* Interrupt each read with another walk, to three levels, as an NMI might. */
static void nest(void)
{
	if (nesting < 2) {
		nesting++;
		CHECK_WALK(ROOT, AT(leaf), IN(small), IN(large), IN(start));
		nesting--;
		nr_nested++;
	}
}

static bool nest_and_read_code(struct ts_walk *walk, const struct ts_region *region,
			       unsigned long addr, u8 *line)
{
	nest();
	return space_memory.read_code(walk, region, addr, line);
}

static bool nest_and_read_word(struct ts_walk *walk, unsigned long addr, unsigned int size,
			       u64 *word)
{
	nest();
	return space_memory.read_word(walk, addr, size, word);
}

TEST(walks_nested_at_every_read_are_whole)
{
	f.memory.read_code = nest_and_read_code;
	f.memory.read_word = nest_and_read_word;
	nr_nested = 0;
	call_from(AT(large_ra), 1024);
	call_from(AT(small_ra), 32);
	CHECK_WALK(ROOT, AT(leaf), IN(small), IN(large), IN(start));
	CHECK(nr_nested > 10);
}
