// SPDX-License-Identifier: GPL-2.0
/*
 * Tables, built in user space.
 */
#include <err.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tables.h"

struct buffer {
	struct ts_source source;
	const u8 *bytes;
};

static bool read_buffer(struct ts_source *source, unsigned long offset, void *to, unsigned int len)
{
	assert(offset < source->size && len <= source->size - offset);
	assert(offset % 4096 + len <= 4096);
	return memcpy(to, container_of(source, struct buffer, source)->bytes + offset, len);
}

/**
 * table_extend() - build the parts for a range of a file, in place of any that are there
 * @table: the table so far, or NULL
 * @file: the file
 * @from: the first offset
 * @to: the end of the range
 * @effort: how much to do
 *
 * Return: the table, or NULL if the file gets none.
 */
struct ts_table *table_extend(struct ts_table *table, const struct table_file *file,
			      unsigned long from, unsigned long to, enum ts_effort effort)
{
	struct buffer buffer = { { read_buffer, file->size, file->address }, file->bytes };
	const struct ts_outline *outline;
	struct ts_builder *builder;
	unsigned long i;

	if (ts_builder_open(&builder, &buffer.source, file->abi))
		return table;
	outline = ts_builder_outline(builder);
	table = table ?: calloc(1, sizeof(*table) + ts_nr_parts(file->size) * sizeof(*table->parts));
	if (!table)
		err(2, "calloc");
	table->abi = outline->abi;
	table->size = file->size;
	to = min(to, outline->code_end);
	for (i = max(from, outline->code_start) >> TS_PART_SHIFT; i < ts_nr_parts(to); i++) {
		free(table->parts[i]);
		table->parts[i] = NULL;
		ts_build_part(builder, i << TS_PART_SHIFT, effort, NULL, &table->parts[i]);
	}
	ts_builder_close(builder);
	return table;
}

/* Return: the whole table of a file's @bytes, or NULL. */
struct ts_table *table_build(const void *bytes, unsigned long size, unsigned long address,
			     const struct ts_abi *abi, enum ts_effort effort)
{
	return table_extend(NULL, &(struct table_file){ bytes, size, address, abi }, 0, size, effort);
}

/* Return: false if the file cannot be read. What is written to its bytes stays private. */
bool table_map_file(struct table_file *file, const char *path, const struct ts_abi *abi)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	*file = (struct table_file){ .size = lseek(fd, 0, SEEK_END), .abi = abi };
	file->bytes = mmap(NULL, file->size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
	close(fd);
	return file->bytes != MAP_FAILED;
}

void table_free(struct ts_table *table)
{
	unsigned long i;

	for (i = 0; table && i < ts_nr_parts(table->size); i++)
		free(table->parts[i]);
	free(table);
}

unsigned long table_bytes(const struct ts_table *table)
{
	unsigned long i, bytes = 0;

	for (i = 0; i < ts_nr_parts(table->size); i++)
		bytes += table->parts[i] ? table->parts[i]->bytes : 0;
	return bytes;
}

/* Make a file from table_map_file() one that has no CFI. */
void table_hide_cfi(struct table_file *file)
{
	u8 *bytes = (u8 *)file->bytes;
	Elf *elf = (elf_version(EV_CURRENT), elf_memory((char *)bytes, file->size));
	GElf_Ehdr ehdr;
	GElf_Phdr phdr;
	int i;

	for (i = 0; gelf_getehdr(elf, &ehdr) && gelf_getphdr(elf, i, &phdr); i++)
		if (phdr.p_type == PT_GNU_EH_FRAME)
			memset(bytes + ehdr.e_phoff + i * ehdr.e_phentsize, 0, sizeof(phdr.p_type));
	elf_end(elf);
}

/* Return: the table of a file, built once, or NULL. Without CFI it all comes from analysis. */
const struct ts_table *table_of_file(const char *path, const struct ts_abi *abi, bool with_cfi,
				     enum ts_effort effort)
{
	static struct known { struct known *next; char *path; struct ts_table *table; } *files;
	struct table_file mapped;
	struct known *file;

	for (file = files; file; file = file->next)
		if (!strcmp(file->path, path))
			return file->table;
	file = malloc(sizeof(*file));
	if (!file)
		err(2, "malloc");
	*file = (struct known){ files, strdup(path) };
	files = file;

	if (!table_map_file(&mapped, path, abi))
		return NULL;
	if (!with_cfi)
		table_hide_cfi(&mapped);
	file->table = table_extend(NULL, &mapped, 0, mapped.size, effort);
	munmap((void *)mapped.bytes, mapped.size);
	return file->table;
}
