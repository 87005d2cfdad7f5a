// SPDX-License-Identifier: GPL-2.0
/*
 * usage: worst ELF TRIES
 *
 * Search for the code on which one walk takes longest. A candidate is a few
 * instructions from the ELF file, repeated over and over, with a stack full of
 * addresses in them. The code has no table, so that it is scanned.
 * Prints lines of "name value".
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "lib/image.h"
#include "lib/tally.h"
#include "lib/walking.h"
#include "timing.h"

#define CODE		0x400000UL
#define CODE_SIZE	(256UL << 10)
#define STACK		0x70000000UL
#define STACK_SIZE	SPACE_PAGE
#define POOL_SIZE	20000
#define TILE_INSNS	8
#define RESTARTS	8

struct piece {
	u8 bytes[TS_CODE_SPAN];
	u8 len;
};

/* An entry of NULL is no instruction. */
struct tile {
	const struct piece *pieces[TILE_INSNS];
};

static struct piece pool[POOL_SIZE];
static struct space space;
static u64 seed = 1;

/* The fast loops read memory directly, so a region's bytes must lie at its own addresses. */
static void map_in_place(unsigned long start, unsigned long size, enum region_kind kind)
{
	void *bytes = mmap((void *)start, size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);

	if (bytes == MAP_FAILED)
		err(2, "mmap");
	space.regions[space.nr_regions++] = (struct region){ start, size, bytes, kind };
}

static void fill_pool(const struct image *image)
{
	struct piece *piece;
	struct ts_insn insn;
	GElf_Ehdr header;
	unsigned long pc;

	pc = gelf_getehdr(image->elf, &header)->e_entry;
	for (piece = pool; piece < pool + POOL_SIZE; piece++, pc += insn.len) {
		if (!space_decode(&image->space, pc, &insn))
			errx(2, "%s has too little code after its entry point", image->path);
		piece->len = insn.len;
		memcpy(piece->bytes, space_at(&image->space, pc, insn.len), insn.len);
	}
}

/* Return: the address of a tile in the middle of the code. */
static unsigned long lay_out(const struct tile *tile)
{
	u8 *code = space_at(&space, CODE, CODE_SIZE), *stack = space_at(&space, STACK, STACK_SIZE);
	unsigned long size = 0, middle, at;
	unsigned int i;

	for (i = 0; i < TILE_INSNS; i++) {
		if (tile->pieces[i]) {
			memcpy(code + size, tile->pieces[i]->bytes, tile->pieces[i]->len);
			size += tile->pieces[i]->len;
		}
	}
	for (at = size; at < CODE_SIZE; at *= 2)
		memcpy(code + at, code, min(at, CODE_SIZE - at));
	middle = CODE + CODE_SIZE / 2 / size * size;
	for (at = 0; at < STACK_SIZE; at += space.abi->word) {
		unsigned long word = middle + at / space.abi->word * size;

		space_copy(stack + at, &word, space.abi->word);
	}
	return middle;
}

/* Each walk is of a new process, so it finds nothing in the cache. */
static unsigned long time_walk(unsigned long pc)
{
	static struct space_walk sw;
	static struct ts_cache cache;
	static u64 process;
	static u64 chain[127];
	struct ts_walk *walk = space_walk(&sw, &space, &cache);
	unsigned long start = ticks();

	walk->process = process_secret(++process);
	walk->out = chain;
	walk->out_end = chain + ARRAY_SIZE(chain);
	walk->regs[TS_REG_SP] = STACK;
	walk->regs[TS_REG_FP] = STACK + STACK_SIZE / 2;
	ts_frame_interrupt(walk, pc, GENMASK_ULL(TS_NR_REGS - 1, 0));
	ts_walk(walk);
	return ticks() - start;
}

/* The least of several times leaves out interrupts. Stop early if it is below @floor. */
static unsigned long cost(const struct tile *tile, unsigned long floor, unsigned int passes)
{
	unsigned long pc = lay_out(tile), least = ULONG_MAX;

	while (passes-- && least >= floor)
		least = min(least, time_walk(pc));
	return least;
}

static struct tile climb(unsigned int tries)
{
	struct tile best = { { &pool[next_random(&seed) % POOL_SIZE] } };
	unsigned long record = 0;

	while (tries--) {
		unsigned int place = next_random(&seed) % TILE_INSNS;
		struct tile next = best;
		unsigned long time;

		next.pieces[place] = &pool[next_random(&seed) % POOL_SIZE];
		if (place && next_random(&seed) % 4 == 0)
			next.pieces[place] = NULL;
		time = cost(&next, record, 5);
		/* The host's speed drifts, so the record is measured anew. */
		if (time >= record || tries % 64 == 0)
			record = cost(&best, 0, 5);
		if (time >= record) {
			best = next;
			record = time;
		}
	}
	return best;
}

static void print_tile(const struct tile *tile)
{
	unsigned int i, at;

	putchar('#');
	for (i = 0; i < TILE_INSNS; i++)
		for (at = 0; tile->pieces[i] && at < tile->pieces[i]->len; at++)
			printf("%s%02x", at ? "" : " ", tile->pieces[i]->bytes[at]);
	putchar('\n');
}

int main(int argc, char **argv)
{
	unsigned long least[RESTARTS];
	struct tile found[RESTARTS];
	struct image image;
	unsigned int worst = 0, pass, i;

	if (argc != 3)
		errx(2, "usage: worst ELF TRIES");
	image_open(&image, argv[1]);
	fill_pool(&image);
	space.abi = image.space.abi;
	map_in_place(CODE, CODE_SIZE, REGION_CODE);
	map_in_place(STACK, STACK_SIZE, REGION_DATA);

	for (i = 0; i < RESTARTS; i++)
		found[i] = climb(atoi(argv[2]) / RESTARTS);
	memset(least, 0xff, sizeof(least));
	for (pass = 0; pass < 30; pass++)
		for (i = 0; i < RESTARTS; i++)
			least[i] = min(least[i], cost(&found[i], 0, 3));
	for (i = 0; i < RESTARTS; i++)
		worst = least[i] > least[worst] ? i : worst;
	printf("worst_ns %f\n", least[worst] * ns_per_tick());
	print_tile(&found[worst]);
	return 0;
}
