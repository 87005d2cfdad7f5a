// SPDX-License-Identifier: GPL-2.0
/*
 * What must hold for the builder, whatever a file holds: it reads only the file, its
 * work is bounded, and each offset of a part that it makes has a well-formed rule.
 */
#include "build/build.h"
#include "files.h"
#include "lib/tally.h"

/* Each read costs the builder some of its budget, which is in proportion to the part. */
#define READS_PER_BYTE	20
#define SPARE_READS	40000
#define ONE_READ_IN	64

/* @hole: so many bytes that cannot be run come before @bytes. */
struct file {
	struct ts_source source;
	const u8 *bytes;
	unsigned long hole;
	unsigned int flags;
	long reads_left;
	u64 seed;
};

static bool read_file(struct ts_source *source, unsigned long offset, void *to, unsigned int len)
{
	struct file *file = container_of(source, struct file, source);
	bool odd = !(next_random(&file->seed) % ONE_READ_IN);

	assert(len && offset < source->size && len <= source->size - offset);
	assert(offset % 4096 + len <= 4096);
	assert(file->reads_left-- > 0);
	if (offset < file->hole)
		memset(to, 0, len);
	else
		memcpy(to, file->bytes + (offset - file->hole), len);
	if (odd && file->flags & FILE_CHANGES)
		((u8 *)to)[next_random(&file->seed) % len] ^= next_random(&file->seed);
	return !odd || !(file->flags & FILE_REFUSES);
}

static const struct ts_abi *choose_abi(unsigned int choice)
{
	static const u16 machines[] = { EM_X86_64, EM_386, EM_AARCH64, EM_ARM, EM_MIPS, EM_PPC64, EM_PPC };
	const struct ts_abi *abi = NULL;
	unsigned int i;

	for (i = choice; !abi; i++)
		abi = target_abi(machines[i % ARRAY_SIZE(machines)],
				 choice & 1 ? ELFCLASS32 : ELFCLASS64, choice & 2 ? 0x90000000 : 0);
	return abi;
}

static bool is_valid(struct ts_value value)
{
	return value.base < TS_NR_REGS || value.base == TS_BASE_CFA || value.base == TS_BASE_UNKNOWN;
}

static void check_rule(const struct ts_rule *rule, const struct ts_abi *abi)
{
	unsigned int i;

	assert(rule->kind <= TS_RULE_UNSUPPORTED);
	assert(rule->kind != TS_RULE_SIGNAL || (u8)rule->bias < abi->nr_sigframes);
	if (rule->kind != TS_RULE_FRAME && !ts_rule_is_sketch(rule))
		return;
	assert(rule->confidence == TS_LIKELY || rule->confidence == TS_SURE);
	assert(rule->sp.base < TS_NR_REGS && is_valid(rule->ra) && is_valid(rule->fp));
	for (i = 0; i < TS_NR_EXTRAS; i++)
		assert(is_valid(rule->extra[i]));
}

static void check_part(const struct ts_part *part, const struct ts_abi *abi, unsigned long from,
		       unsigned long to)
{
	unsigned long nr_rules = (const struct ts_plain *)part->rules - part->plains, i;

	assert(nr_rules <= TS_MAX_RULES &&
	       (const u8 *)(part->rules + nr_rules) == (const u8 *)part + part->bytes);
	for (i = 0; i < nr_rules; i++)
		check_rule(&part->rules[i], abi);
	for (; from < to; from++)
		assert(ts_part_find(part, from) < nr_rules);
}

static void build_part(struct ts_builder *builder, struct file *file, unsigned long index)
{
	unsigned long from = index * TS_PART_SIZE, to = min(from + TS_PART_SIZE, file->source.size);
	const int first = file->source.size % 4 ? TS_QUICK : TS_SKETCH;
	struct ts_part *old = NULL, *part;
	int err;

	/* A quick build or a sketch is followed by a focused one, as when a sample has failed. */
	for (int effort = file->flags & FILE_QUICK ? first : TS_THOROUGH; ; effort = TS_FOCUSED) {
		file->reads_left = READS_PER_BYTE * (to - from) + SPARE_READS;
		err = ts_build_part(builder, max(from + (to - from) / 2, min(file->hole, to - 1)),
				    effort, old, &part);
		assert(!err || err == -ENOEXEC || (err == -EAGAIN && file->flags & FILE_REFUSES));
		free(old);
		if (err)
			return;
		check_part(part, ts_builder_outline(builder)->abi, max(from, file->hole), to);
		old = part;
		if (effort >= TS_FOCUSED)
			break;
	}
	free(part);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct file file = { { read_file, size - !!size }, data, 0, size ? data[size - 1] : 0 };
	const struct ts_outline *outline;
	struct ts_builder *builder;
	unsigned long index;

	if (!(~file.flags & (FILE_ASTRIDE | FILE_AT_TOP)) && size < TS_PART_SIZE)
		file.hole = TS_PART_SIZE - round_down(size / 2, TS_CODE_LINE);
	file.source.size += file.hole;
	if (file.flags & FILE_AT_TOP)
		file.source.address = -round_up(file.source.size, 4096) - 3 * TS_PART_SIZE;
	file.reads_left = SPARE_READS;
	if (ts_builder_open(&builder, &file.source, choose_abi(file.flags & FILE_ABI)))
		return 0;
	outline = ts_builder_outline(builder);
	assert(outline->abi && outline->code_start < outline->code_end &&
	       outline->code_end <= file.source.size);
	for (index = !!file.hole; index < ts_nr_parts(file.source.size); index++)
		build_part(builder, &file, index);
	ts_builder_close(builder);
	return 0;
}
