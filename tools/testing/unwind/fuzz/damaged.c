// SPDX-License-Identifier: GPL-2.0
/*
 * usage: damaged COUNT FILE...
 *
 * Tries the builder's properties on COUNT damaged copies of each file.
 */
#include <err.h>
#include <stdlib.h>
#include <unistd.h>

#include "files.h"
#include "lib/tables.h"
#include "lib/tally.h"
#include "lib/tap.h"

/* The ELF header and the program headers lie within this. */
#define HEADERS		512UL
#define MOST_DAMAGE	32
/* An input that takes this long has hung. */
#define HANG_SECONDS	120

static u64 seed;

static unsigned long below(unsigned long limit)
{
	return next_random(&seed) % limit;
}

/* Most of a small library is zeros, where damage would show nothing. */
static u8 *choose_byte(u8 *bytes, unsigned long size)
{
	unsigned long at, tries = 64;

	do
		at = below(below(8) ? size : min(size, HEADERS));
	while (!bytes[at] && --tries);
	return bytes + at;
}

static void try_damaged(const struct table_file *file)
{
	static const u8 extremes[] = { 0, 0x7f, 0x80, 0xff };
	unsigned long size = below(8) ? file->size : 1 + below(file->size), left;
	u8 *copy = malloc(size + 1);

	if (!copy)
		err(2, "malloc");
	memcpy(copy, file->bytes, size);
	for (left = below(MOST_DAMAGE); left; left--)
		*choose_byte(copy, size) = below(2) ? below(256) : extremes[below(4)];
	/* Each oddity is rare, so that most builds get somewhere. */
	copy[size] = below(256) & ((below(256) & below(256)) | FILE_ABI);
	alarm(HANG_SECONDS);
	LLVMFuzzerTestOneInput(copy, size + 1);
	free(copy);
}

int main(int argc, char **argv)
{
	struct table_file file;
	unsigned long count;
	int i;

	if (argc < 3)
		errx(2, "usage: damaged COUNT FILE...");
	for (i = 2; i < argc; i++) {
		if (!table_map_file(&file, argv[i], NULL))
			err(2, "%s", argv[i]);
		for (count = strtoul(argv[1], NULL, 0); count; count--)
			try_damaged(&file);
	}
	/* A property that fails has aborted the program. */
	tap_result(true, "properties of the builder");
	return tap_finish();
}
