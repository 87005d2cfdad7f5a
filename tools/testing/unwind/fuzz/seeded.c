// SPDX-License-Identifier: GPL-2.0
/*
 * usage: seeded CODE ABI COUNT [DIRECTORY]
 *
 * Tries the properties on COUNT inputs, each a damaged piece of the raw
 * little-endian code in the file CODE. Half have the ABI that the number ABI chooses.
 * With DIRECTORY it saves them instead,
 * to start a fuzzer from. The last inputs have their pc at each address near
 * the ends of memory, where sums wrap.
 */
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "input.h"
#include "lib/tally.h"
#include "lib/tap.h"

#define MAX_PIECE	1024
#define EDGE_BYTES	128
/* An input that takes this long has hung. */
#define HANG_SECONDS	120

static u64 seed;
static u8 own_abi;

static unsigned long below(unsigned long limit)
{
	return next_random(&seed) % limit;
}

static size_t make_input(int file, u8 *data)
{
	struct input_header *header = (void *)data;
	size_t size = 4 + 4 * below(MAX_PIECE / 4), i;
	u8 *code = data + sizeof(*header);

	for (i = 0; i < sizeof(*header) + size; i++)
		data[i] = below(256);
	/* Each oddity is rare, so that most walks get somewhere. */
	header->flags &= below(256) & below(256);
	if (below(2))
		header->abi = own_abi;
	if (below(8) && pread(file, code, size, 4 * below(lseek(file, 0, SEEK_END) / 4)) < 0)
		err(2, "pread");
	for (i = 0; TARGET_BIG_ENDIAN && i < size; i += 4)
		memcpy(code + i, &(u32){ get_unaligned_be32(code + i) }, 4);
	for (i = below(4); i; i--)
		code[below(size)] ^= BIT(below(8));
	return sizeof(*header) + size;
}

static void move_to_edge(struct input_header *header, unsigned long place)
{
	header->subject = INPUT_WALKER;
	header->abi = own_abi;
	header->depth |= 1;
	header->flags = INPUT_WILD_PC;
	header->pc = (struct input_word){ place % 2 ? SMALL : NEAR_THE_TOP, { place / 2 } };
}

static void save(const char *directory, unsigned long number, const u8 *data, size_t size)
{
	char path[PATH_MAX];
	FILE *file;

	snprintf(path, sizeof(path), "%s/seed-%lu", directory, number);
	file = fopen(path, "w");
	if (!file || fwrite(data, size, 1, file) != 1 || fclose(file))
		err(2, "%s", path);
}

int main(int argc, char **argv)
{
	u8 data[sizeof(struct input_header) + MAX_PIECE];
	unsigned long count;
	int file;

	if (argc != 4 && argc != 5)
		errx(2, "usage: seeded CODE ABI COUNT [DIRECTORY]");
	file = open(argv[1], O_RDONLY);
	if (file < 0)
		err(2, "%s", argv[1]);
	own_abi = strtoul(argv[2], NULL, 0);
	for (count = strtoul(argv[3], NULL, 0) + 2 * EDGE_BYTES; count; count--) {
		size_t size = make_input(file, data);

		if (count <= 2 * EDGE_BYTES)
			move_to_edge((void *)data, count - 1);
		alarm(HANG_SECONDS);
		if (argv[4])
			save(argv[4], count, data, size);
		else
			LLVMFuzzerTestOneInput(data, size);
	}
	/* A property that fails has aborted the program. */
	tap_result(true, "properties of the decoder, scanner and walker");
	return tap_finish();
}
