// SPDX-License-Identifier: GPL-2.0
/*
 * Whole tables, built on the host.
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

/* Return: the table of a file's @bytes, or NULL if it gets none. @address: see &struct ts_source. */
struct ts_table *table_build(const void *bytes, unsigned long size, unsigned long address,
			     const struct ts_abi *abi, enum ts_effort effort)
{
	struct buffer buffer = { { read_buffer, size, address }, bytes };
	struct ts_builder *builder;
	struct ts_table *table;
	unsigned long i;

	if (ts_builder_open(&builder, &buffer.source, abi))
		return NULL;
	table = calloc(1, sizeof(*table) + ts_nr_parts(size) * sizeof(*table->parts));
	if (!table)
		err(2, "calloc");
	table->abi = ts_builder_outline(builder)->abi;
	table->size = size;
	for (i = ts_builder_outline(builder)->code_start >> TS_PART_SHIFT;
	     i < ts_nr_parts(ts_builder_outline(builder)->code_end); i++)
		ts_build_part(builder, i, effort, &table->parts[i]);
	ts_builder_close(builder);
	return table;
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

static void hide_cfi(u8 *bytes, size_t size)
{
	Elf *elf = (elf_version(EV_CURRENT), elf_memory((char *)bytes, size));
	GElf_Ehdr ehdr;
	GElf_Phdr phdr;
	int i;

	for (i = 0; gelf_getehdr(elf, &ehdr) && gelf_getphdr(elf, i, &phdr); i++)
		if (phdr.p_type == PT_GNU_EH_FRAME)
			memset(bytes + ehdr.e_phoff + i * ehdr.e_phentsize, 0, sizeof(phdr.p_type));
	elf_end(elf);
}

/* Return: the table of a file, built once, or NULL. Without CFI it all comes from analysis. */
const struct ts_table *table_of_file(const char *path, const struct ts_abi *abi, bool with_cfi)
{
	static struct known { struct known *next; char *path; struct ts_table *table; } *files;
	struct known *file;
	void *bytes;
	off_t size;
	int fd;

	for (file = files; file; file = file->next)
		if (!strcmp(file->path, path))
			return file->table;
	file = malloc(sizeof(*file));
	if (!file)
		err(2, "malloc");
	*file = (struct known){ files, strdup(path) };
	files = file;

	fd = open(path, O_RDONLY);
	size = lseek(fd, 0, SEEK_END);
	bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
	close(fd);
	if (bytes == MAP_FAILED)
		return NULL;
	if (!with_cfi)
		hide_cfi(bytes, size);
	file->table = table_build(bytes, size, 0, abi, TS_THOROUGH);
	munmap(bytes, size);
	return file->table;
}
