// SPDX-License-Identifier: GPL-2.0
/*
 * Our unwinder on this very process, doing what the kernel does for a sample.
 */
#include <err.h>
#include <signal.h>

#include "lib/maps.h"
#include "lib/tables.h"
#include "lib/walking.h"
#include "replay.h"

struct our_state ours;
static struct ts_cache cache;
static struct maps maps;

/**
 * struct code - the file of one of @maps, once a walk has come to it
 * @file: its bytes
 * @table: its table
 * @thorough: for each part, whether it has been built with all effort
 */
static struct code {
	struct table_file file;
	struct ts_table *table;
	bool *thorough;
} codes[MAX_MAPS];

static struct {
	struct code *code;
	unsigned long offset;
} wishes[MAX_FRAMES];
static unsigned int nr_wishes;

/* As in the kernel, a load that faults goes on at a label. */
struct fixup {
	unsigned long load;
	unsigned long fault;
};

static struct fixup fixup;

static void skip_fault(int signal, siginfo_t *info, void *context)
{
	greg_t *pc = &((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];

	assert(*pc == fixup.load);
	*pc = fixup.fault;
}

static __always_inline bool copy_in(void *to, unsigned long addr, unsigned int len)
{
	asm goto("lea 1f(%%rip), %%rax; mov %%rax, (%0); lea %l2(%%rip), %%rax; mov %%rax, 8(%0);"
		 "1: mov (%1), %%rax"
		 : : "r"(&fixup), "r"(addr) : "rax", "memory" : fault);
	memcpy(to, (const void *)addr, len);
	return true;
fault:
	return false;
}

static bool read_code(struct ts_walk *walk, const struct ts_region *region, unsigned long addr,
		      u8 *line)
{
	return copy_in(line, addr, TS_CODE_LINE);
}

static bool read_word(struct ts_walk *walk, unsigned long addr, unsigned int size, u64 *word)
{
	return copy_in(word, addr, sizeof(*word));
}

static void find(struct ts_walk *walk, unsigned long addr, struct ts_region *region)
{
	const struct map *map = maps_find(&maps, addr);
	struct code *code;

	if (!map) {
		*region = (struct ts_region){ addr, 1 };
		return;
	}
	map_region(map, map->executable && !map->path, walk, region);
	if (!map->executable || !map->path)
		return;
	code = &codes[map - maps.maps];
	region->flags |= TS_REGION_CODE;
	region->source = code;
	region->table = code->table;
	region->bias = map->offset - map->start;
	if (code->table)
		region->size = min(region->size, code->table->size - map->offset);
}

static void wish(struct ts_walk *walk, const struct ts_region *region, unsigned long addr,
		 enum ts_wish wish)
{
	if (wish != TS_WISH_PART || nr_wishes == ARRAY_SIZE(wishes))
		return;
	wishes[nr_wishes].code = region->source;
	wishes[nr_wishes++].offset = addr + region->bias;
}

static const struct ts_memory self = { find, read_code, read_word, .wish = wish };

static void build_quickly(struct code *code)
{
	const char *path = maps.maps[code - codes].path;

	if (!code->thorough) {
		if (!table_map_file(&code->file, path, &ts_x86_abi))
			err(2, "%s", path);
		code->thorough = malloc(ts_nr_parts(code->file.size));
	}
	code->table = table_extend(NULL, &code->file, 0, code->file.size, TS_QUICK);
	if (!code->table || !code->thorough)
		errx(2, "%s gets no table", path);
	memset(code->thorough, 0, ts_nr_parts(code->file.size));
}

/* Do a worker's job: a whole table from CFI for a new file, and a thorough part where that fails. */
void grant_wishes(void)
{
	while (nr_wishes--) {
		unsigned long offset = wishes[nr_wishes].offset, part = offset >> TS_PART_SHIFT;
		struct code *code = wishes[nr_wishes].code;
		const struct ts_rule *rule;

		if (!code->table)
			build_quickly(code);
		rule = ts_table_find(code->table, offset);
		if (!rule || !(rule->flags & TS_RULE_UNREAD) || code->thorough[part])
			continue;
		code->thorough[part] = true;
		table_extend(code->table, &code->file, offset, offset + 1, TS_THOROUGH);
	}
	nr_wishes = 0;
}

/* Start afresh, but for the files that walks have come to: the kernel hears when they are mapped. */
void rebuild_tables(void)
{
	memset(&cache, 0, sizeof(cache));
	for (struct code *code = codes; code < codes + maps.nr; code++) {
		if (code->table) {
			table_free(code->table);
			build_quickly(code);
		}
	}
}

/* Return: the size of the tables, in per cent of the code that they cover. */
double table_share(void)
{
	unsigned long tables = 0, text = 0;

	for (unsigned int i = 0; i < maps.nr; i++) {
		if (codes[i].table) {
			tables += table_bytes(codes[i].table);
			text += maps.maps[i].end - maps.maps[i].start;
		}
	}
	return 100.0 * tables / text;
}

void ours_start(void)
{
	struct sigaction action = { .sa_sigaction = skip_fault, .sa_flags = SA_SIGINFO };

	sigaction(SIGSEGV, &action, NULL);
	sigaction(SIGBUS, &action, NULL);
	maps_read(&maps, "/proc/self/maps");
}

unsigned int by_truestack(const ucontext_t *interrupted, uint64_t *chain)
{
	const greg_t *saved = interrupted->uc_mcontext.gregs;
	static struct ts_walk walk;

	ts_walk_begin(&walk);
	walk.memory = &self;
	walk.abi = &ts_x86_abi;
	walk.cache = &cache;
	walk.process = ANY_PROCESS;
	walk.peek_mask = GENMASK(46, 0);
	walk.out = (u64 *)chain;
	walk.out_end = walk.out + MAX_FRAMES;

	walk.regs[X86_RAX] = saved[REG_RAX];
	walk.regs[X86_RCX] = saved[REG_RCX];
	walk.regs[X86_RDX] = saved[REG_RDX];
	walk.regs[X86_RBX] = saved[REG_RBX];
	walk.regs[X86_RSP] = saved[REG_RSP];
	walk.regs[X86_RBP] = saved[REG_RBP];
	walk.regs[X86_RSI] = saved[REG_RSI];
	walk.regs[X86_RDI] = saved[REG_RDI];
	memcpy(&walk.regs[X86_R8], &saved[REG_R8], 8 * sizeof(*saved));
	ts_frame_interrupt(&walk, saved[REG_RIP], X86_ALL_REGS);
	ours.whole = ts_walk(&walk) == TS_END_ROOT;
	ours.decoded = TS_WALK_BUDGET - walk.budget;
	return walk.out - (u64 *)chain;
}
