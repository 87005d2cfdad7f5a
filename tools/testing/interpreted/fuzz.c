// SPDX-License-Identifier: GPL-2.0
/*
 * Fuzz the check of an interpreter's description, and the merge that follows it.
 *
 * An input is a &struct input. The address space is tiny, so that any two bytes can be
 * a pointer: three pages of memory, of which the second is code, and then a device.
 */
#include "interp/interp.h"
#include "walk/parts.h"

#define PAGE		4096
#define MEMORY_END	(4 * PAGE)
#define DEVICE_END	(5 * PAGE)
#define NATIVE		0x100000
#define BASE		0x1000000
#define NR_NATIVE	8
#define MOST_NUMBERS	2048
/* No read takes less than five instructions, and a walk may take 150,000. */
#define MOST_READS	30000

/* fuzzing.py has this too. Each of @words is the low end of a word of memory. */
struct input {
	struct truestack_layout layout;
	u16 room, budget, thread_pointer, queue_room;
	u8 nr_native, lineage, idle_pages, unused[5];
	u16 sps[NR_NATIVE];
	u16 words[(MEMORY_END - PAGE) / 8];
};

struct chain {
	u64 *entries;
	size_t nr;
	bool had_all;
};

static struct input input;
static u64 memory[MEMORY_END / 8];
static unsigned int nr_reads, idle_pages, last_number, queue_room;
static struct truestack_name published[MOST_NUMBERS];
static u8 told[MOST_NUMBERS];

static bool copy(unsigned long addr, void *to, unsigned int len)
{
	assert(addr + len <= MEMORY_END || addr >= DEVICE_END);
	assert(++nr_reads < MOST_READS);
	if (addr < PAGE || addr >= MEMORY_END)
		return false;
	memcpy(to, (char *)memory + addr, len);
	return true;
}

static bool read_word(struct ts_walk *walk, unsigned long addr, unsigned int size, u64 *word)
{
	*word = 0;
	assert(IS_ALIGNED(addr, size));
	return copy(addr, word, size) && !(idle_pages & BIT(addr / PAGE));
}

static unsigned int new_number(struct ts_merge *merge)
{
	if (last_number + 1 == MOST_NUMBERS)
		return TS_UNNAMED;
	told[++last_number] = 0;
	return last_number;
}

static bool is_same_text(const struct truestack_text *a, const struct truestack_text *b)
{
	assert(a->size <= sizeof(a->words) && a->width && !(a->size % a->width));
	return a->size == b->size && a->width == b->width && !memcmp(a->words, b->words, a->size);
}

static bool is_same_name(const struct truestack_name *a, const struct truestack_name *b)
{
	return is_same_text(&a->name, &b->name) && is_same_text(&a->file, &b->file);
}

static bool publish(struct ts_merge *merge, unsigned int member, unsigned int number)
{
	assert(number <= last_number && member < merge->lineage->nr);
	if (!queue_room)
		return false;
	queue_room--;
	if (!told[number])
		published[number] = merge->found;
	assert(is_same_name(&published[number], &merge->found));
	told[number] |= BIT(member);
	return true;
}

/* The walk layer is not linked. These two stand for it, and the native chain is the input's. */
const struct ts_region *ts_find_region(struct ts_walk *walk, unsigned long addr)
{
	struct ts_region *region = &walk->regions[walk->nr_regions++ % TS_NR_REGIONS];

	*region = (struct ts_region){ min(round_down(addr, PAGE), DEVICE_END) };
	region->size = addr < DEVICE_END ? PAGE : walk->peek_mask + 1 - DEVICE_END;
	if (region->start != MEMORY_END)
		region->flags = TS_REGION_MEMORY | (region->start == 2 * PAGE ? TS_REGION_CODE : 0);
	return region;
}

enum ts_end ts_walk(struct ts_walk *walk)
{
	for (unsigned int i = 0; i < input.nr_native; i++) {
		if (walk->out == walk->out_end)
			return TS_END_DEPTH;
		walk->out[walk->sp_distance] = input.sps[i];
		*walk->out++ = NATIVE + i;
	}
	return TS_END_ROOT;
}

/* The native frames are all there and in order, unless it is cut. All others have been published. */
static void check_chain(const struct chain *chain, const struct ts_merge *merge, enum ts_end end)
{
	unsigned int nr_native = 0;

	for (size_t i = 0; i < chain->nr; i++) {
		u64 number = chain->entries[i] - BASE;

		if (chain->entries[i] == NATIVE + nr_native)
			nr_native++;
		else if (number == TS_UNNAMED)
			assert(i && merge->unknown);
		else
			assert(i && number <= last_number && told[number] == BIT(merge->lineage->nr) - 1);
	}
	if (end == TS_END_DEPTH)
		assert(chain->nr == min(input.room, TS_MERGE_DEPTH));
	else
		assert(nr_native == input.nr_native);
}

static struct chain merge_once(struct ts_merge *merge)
{
	static const struct ts_memory access = { .read_word = read_word };
	static struct ts_walk walk = { .memory = &access };
	struct chain chain = { malloc(input.room * sizeof(u64)) };
	enum ts_end end;

	ts_walk_begin(&walk);
	walk.budget -= input.budget % (2 * TS_WALK_BUDGET);
	walk.peek_mask = GENMASK(46, 0);
	walk.out = chain.entries;
	walk.out_end = walk.out + input.room;
	nr_reads = 0;
	end = ts_walk_and_merge(&walk, merge);
	chain.nr = walk.out - chain.entries;
	chain.had_all = merge->steps > merge->last_steps && queue_room &&
			last_number + 1 < MOST_NUMBERS;
	check_chain(&chain, merge, end);
	return chain;
}

/* Whether pages are idle makes no difference, but to the cost. */
static void compare(const struct chain *a, const struct chain *b)
{
	if (!a->had_all || !b->had_all)
		return;
	assert(a->nr == b->nr);
	for (size_t i = 0; i < a->nr; i++)
		assert(a->entries[i] == b->entries[i] ||
		       (a->entries[i] > BASE && b->entries[i] > BASE &&
			is_same_name(&published[a->entries[i] - BASE], &published[b->entries[i] - BASE])));
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static const struct ts_merge_ops ops = { copy, new_number, publish };
	static struct ts_interpreter interpreter;
	static struct ts_lineage lineage;
	static struct ts_names names;
	static struct ts_merge merge = { &ops, &interpreter, &names, 0, &lineage, BASE };
	struct chain direct, copied;

	memset(&input, 0, sizeof(input));
	memcpy(&input, data, min(size, sizeof(input)));
	if (!ts_interpreter_init(&interpreter, &input.layout))
		return 0;
	input.room %= 2 * TS_MERGE_DEPTH;
	input.nr_native %= NR_NATIVE + 1;
	for (size_t i = 0; i < ARRAY_SIZE(input.words); i++)
		memory[PAGE / 8 + i] = input.words[i];
	/* Each input is a new family, in a cache that is full of earlier ones. */
	arc4random_buf(&merge.secret, sizeof(merge.secret));
	lineage = (struct ts_lineage){ 1 + input.lineage % TS_LINEAGE };
	arc4random_buf(lineage.salts, (lineage.nr - 1) * sizeof(*lineage.salts));
	merge.thread_pointer = input.thread_pointer;
	queue_room = input.queue_room;
	last_number = 0;

	idle_pages = 0;
	direct = merge_once(&merge);
	idle_pages = input.idle_pages;
	copied = merge_once(&merge);
	compare(&direct, &copied);
	free(direct.entries);
	free(copied.entries);
	return 0;
}
