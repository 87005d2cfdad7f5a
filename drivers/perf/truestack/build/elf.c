// SPDX-License-Identifier: GPL-2.0
/*
 * Finding a file's code and its CFI, from its ELF headers if it has any.
 */
#include "build/builder.h"

#define MAX_HEADERS	256
/* Bare code is taken to be linked here. 0 would pass for "no address". */
#define BARE_ADDRESS	TS_PART_SIZE

/* A member of a header of either class, which lies in @bytes. */
#define MEMBER(b, bytes, type, member)							\
	((b)->layout.pointer == 8 ?							\
	 ts_number((bytes) + offsetof(Elf64_##type, member), \
		   sizeof(((Elf64_##type *)0)->member)) : \
	 ts_number((bytes) + offsetof(Elf32_##type, member), sizeof(((Elf32_##type *)0)->member)))
#define SIZE(b, type)	((b)->layout.pointer == 8 ? sizeof(Elf64_##type) : sizeof(Elf32_##type))

static void add_load(struct ts_builder *b, const u8 *header)
{
	u64 start = MEMBER(b, header, Phdr, p_vaddr), size = MEMBER(b, header, Phdr, p_filesz);
	u64 offset = MEMBER(b, header, Phdr, p_offset);
	struct ts_layout *layout = &b->layout;
	struct ts_segment load = { start, start + size, offset };

	if (!size || layout->nr_loads == TS_MAX_SEGMENTS)
		return;
	if (offset > b->source->size || size > b->source->size - offset ||
	    start > ULONG_MAX - 2 * TS_PART_SIZE - size || (start - offset) % TS_CODE_LINE) {
		b->error = -ENOEXEC;
		return;
	}
	layout->loads[layout->nr_loads++] = load;
	/* Rows are added in the order of their offsets. */
	if (MEMBER(b, header, Phdr, p_flags) & PF_X && offset >= b->outline.code_end) {
		layout->texts[layout->nr_texts++] = load;
		b->outline.code_end = offset + size;
	}
}

static void read_segments(struct ts_builder *b, const u8 *elf)
{
	unsigned int i, nr = min_t(u64, MEMBER(b, elf, Ehdr, e_phnum), MAX_HEADERS);
	unsigned long at = MEMBER(b, elf, Ehdr, e_phoff);
	u8 header[sizeof(Elf64_Phdr)];

	for (i = 0; i < nr && ts_read_file(b, at, header, SIZE(b, Phdr));
	     i++, at += SIZE(b, Phdr)) {
		if (MEMBER(b, header, Phdr, p_type) == PT_LOAD)
			add_load(b, header);
		else if (MEMBER(b, header, Phdr, p_type) == PT_GNU_EH_FRAME)
			b->layout.index = MEMBER(b, header, Phdr, p_vaddr);
	}
}

/*
 * An executable segment often holds symbols and constants too. Narrow each to its
 * executable sections. Nothing needs sections to run, so bad ones are no error.
 */
static void trim_texts(struct ts_builder *b, const u8 *elf)
{
	u64 nr = MEMBER(b, elf, Ehdr, e_shnum), first = MEMBER(b, elf, Ehdr, e_shoff), i, from, to;
	struct ts_segment *text = b->layout.texts, code;
	u8 header[sizeof(Elf64_Shdr)];

	if (nr > MAX_HEADERS || first > b->source->size ||
	    nr * SIZE(b, Shdr) > b->source->size - first)
		return;
	for (; text < b->layout.texts + b->layout.nr_texts; text++) {
		code = (struct ts_segment){ text->end, text->start };
		for (i = 0; i < nr; i++) {
			if (!ts_read_file(b, first + i * SIZE(b, Shdr), header, SIZE(b, Shdr)))
				return;
			from = MEMBER(b, header, Shdr, sh_addr);
			to = from + MEMBER(b, header, Shdr, sh_size);
			if (MEMBER(b, header, Shdr, sh_flags) & SHF_EXECINSTR &&
			    from >= text->start && from < to && to <= text->end) {
				code.start = min_t(u64, code.start, from);
				code.end = max_t(u64, code.end, to);
			}
		}
		code.offset = text->offset + (code.start - text->start);
		if (code.start < code.end)
			*text = code;
	}
}

static void read_elf(struct ts_builder *b, const u8 *elf)
{
	int order = IS_ENABLED(CONFIG_CPU_BIG_ENDIAN) ? ELFDATA2MSB : ELFDATA2LSB;
	struct ts_layout *layout = &b->layout;

	layout->pointer = elf[EI_CLASS] == ELFCLASS64 ? 8 : 4;
	b->outline.abi = ts_elf_abi(b->outline.abi, MEMBER(b, elf, Ehdr, e_machine),
				    layout->pointer == 8, MEMBER(b, elf, Ehdr, e_flags));
	if (!b->outline.abi || elf[EI_DATA] != order || layout->pointer > sizeof(long)) {
		b->error = -ENOEXEC;
		return;
	}
	layout->entry = MEMBER(b, elf, Ehdr, e_entry);
	read_segments(b, elf);
	if (b->error)
		return;
	trim_texts(b, elf);
	/* A running program reads its sections no more than its CFI. */
	if (b->source->lacks_cfi)
		b->error = 0;
}

/* Fill in the layout, the outline's ABI and the bounds of its code, or set an error. */
void ts_read_layout(struct ts_builder *b)
{
	const struct ts_source *source = b->source;
	struct ts_layout *layout = &b->layout;
	unsigned long start = source->address ?: BARE_ADDRESS;
	u8 elf[sizeof(Elf64_Ehdr)];
	struct ts_segment *last;

	if (!source->address && source->size >= sizeof(elf) &&
	    ts_read_file(b, 0, elf, sizeof(elf)) && !memcmp(elf, ELFMAG, SELFMAG))
		read_elf(b, elf);
	else if (source->size)
		layout->texts[layout->nr_texts++] =
			(struct ts_segment){ start, start + source->size };
	if (!layout->nr_texts) {
		b->error = b->error ?: -ENOEXEC;
		return;
	}
	last = &layout->texts[layout->nr_texts - 1];
	b->outline.code_start = layout->texts[0].offset;
	b->outline.code_end = last->offset + (last->end - last->start);
}
