// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "frame.h"
#include "mappings.h"
#include "symbols.h"

#define MAX_DEFINED 16

#define Elf_Ehdr ElfW(Ehdr)
#define Elf_Shdr ElfW(Shdr)
#define Elf_Sym ElfW(Sym)

/* Sorted by address. Aliases are neighbours. */
static struct symbol *symbols;
static size_t nr_symbols, capacity;

static struct symbol defined[MAX_DEFINED];
static size_t nr_defined;

static void add_symbol(const char *name, uint64_t start, uint64_t size)
{
	if (nr_symbols == capacity) {
		capacity = 2 * capacity + 1024;
		symbols = reallocarray(symbols, capacity, sizeof(*symbols));
		if (!symbols)
			err(1, "symbols");
	}
	symbols[nr_symbols++] = (struct symbol) { start, start + size, name };
}

static int by_start(const void *a, const void *b)
{
	const struct symbol *left = a, *right = b;

	return (left->start > right->start) - (left->start < right->start);
}

/* Sort the symbols from @first on. One without a size extends to the next. */
static void settle_symbols(size_t first)
{
	uint64_t next = 0;

	qsort(symbols + first, nr_symbols - first, sizeof(*symbols), by_start);
	for (size_t i = nr_symbols - 1; i > first; i--) {
		struct symbol *symbol = &symbols[i - 1];

		if (symbols[i].start != symbol->start)
			next = symbols[i].start;
		if (symbol->end == symbol->start && next)
			symbol->end = next;
	}
}

static void add_table(const void *file, const Elf_Shdr *sections, const Elf_Shdr *table,
		      unsigned long bias)
{
	const char *names = file + sections[table->sh_link].sh_offset;
	const Elf_Sym *symbol = file + table->sh_offset;

	for (size_t left = table->sh_size / sizeof(*symbol); left; left--, symbol++) {
		unsigned long address = bias + symbol->st_value;

		if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC || symbol->st_shndx == SHN_UNDEF ||
		    symbol->st_shndx >= SHN_LORESERVE)
			continue;
		/* A function symbol outside the code names a descriptor. */
		if (!(sections[symbol->st_shndx].sh_flags & SHF_EXECINSTR))
			address = CODE_OF(address);
		add_symbol(names + symbol->st_name, address & ~(unsigned long)MODE_BITS,
			   symbol->st_size);
	}
}

/* The file stays mapped, since it holds the names. */
static int add_object(struct dl_phdr_info *object, size_t size, void *is_program)
{
	int fd = open(*(bool *)is_program ? "/proc/self/exe" : object->dlpi_name, O_RDONLY);
	const Elf_Shdr *sections;
	size_t first = nr_symbols;
	const Elf_Ehdr *header;

	*(bool *)is_program = false;
	if (fd < 0)
		return 0;	/* the vDSO */
	header = mmap(NULL, lseek(fd, 0, SEEK_END), PROT_READ, MAP_PRIVATE, fd, 0);
	if (header == MAP_FAILED)
		err(1, "%s", object->dlpi_name);
	close(fd);

	sections = (const void *)header + header->e_shoff;
	REPEAT(i, header->e_shnum)
		if (sections[i].sh_type == SHT_SYMTAB || sections[i].sh_type == SHT_DYNSYM)
			add_table(header, sections, &sections[i], object->dlpi_addr);
	if (nr_symbols > first)
		settle_symbols(first);
	return 0;
}

/* Once, before the harness forks. */
static __attribute__((constructor)) void load_program(void)
{
	bool is_program = true;

	dl_iterate_phdr(add_object, &is_program);
	qsort(symbols, nr_symbols, sizeof(*symbols), by_start);
}

bool kernel_has_dots;

bool symbols_load_kernel(void)
{
	FILE *file = fopen("/proc/kallsyms", "r");
	size_t first = nr_symbols;
	char line[1024], *rest;

	if (!file)
		return false;
	while (fgets(line, sizeof(line), file)) {
		uint64_t address = strtoull(line, &rest, 16);

		/* The line goes on " T name", and ELFv1 puts a dot before the name. */
		if (address < USER_LIMIT || !strchr("tTwW", rest[1]))
			continue;
		kernel_has_dots |= !strcmp(rest + 3, ".schedule\n");
		rest += rest[3] == '.' ? 4 : 3;
		add_symbol(strndup(rest, strcspn(rest, "\t\n")), address, 0);
	}
	fclose(file);
	settle_symbols(first);
	return nr_symbols > first;
}

void symbol_define(const char *name, uint64_t start, uint64_t size)
{
	size_t i = 0;

	while (i < nr_defined && strcmp(defined[i].name, name))
		i++;
	if (i == MAX_DEFINED)
		errx(1, "too many symbols defined");
	defined[i] = (struct symbol) { start, start + size, name };
	nr_defined += i == nr_defined;
}

static bool holds(const struct symbol *symbol, uint64_t address)
{
	return address >= symbol->start && address < symbol->end;
}

/* Return the number of symbols that start at or below the address. */
static size_t rank(uint64_t address)
{
	size_t low = 0, high = nr_symbols;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (symbols[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static bool is_named(const struct symbol *symbol, uint64_t address, const char *pattern)
{
	return holds(symbol, address) && (!pattern || !fnmatch(pattern, symbol->name, 0));
}

static const struct symbol *find(uint64_t address, const char *pattern)
{
	size_t above = rank(address);

	for (size_t i = above; i && symbols[i - 1].start == symbols[above - 1].start; i--)
		if (is_named(&symbols[i - 1], address, pattern))
			return &symbols[i - 1];
	REPEAT(i, nr_defined)
		if (is_named(&defined[i], address, pattern))
			return &defined[i];
	return NULL;
}

const struct symbol *symbol_at(uint64_t address)
{
	return find(address, NULL);
}

bool address_is(uint64_t address, const char *pattern)
{
	const struct mapping *mapping;

	if (*pattern != '<')
		return find(address, pattern);
	mapping = mapping_at(address);
	return mapping && !fnmatch(pattern, mapping->name, 0);
}
