// SPDX-License-Identifier: GPL-2.0
/*
 * Loading an ELF file.
 */
#include <err.h>
#include <fcntl.h>

#include "image.h"

#define STO_MIPS16	0xf0

static void load_segments(struct image *image)
{
	const char *file;
	GElf_Phdr phdr;
	size_t size;
	int i;

	file = elf_rawfile(image->elf, &size);
	for (i = 0; gelf_getphdr(image->elf, i, &phdr); i++) {
		unsigned long slack = phdr.p_vaddr % SPACE_PAGE;

		if (phdr.p_type != PT_LOAD || !phdr.p_filesz)
			continue;
		if (phdr.p_offset < slack || phdr.p_offset > size ||
		    phdr.p_filesz > size - phdr.p_offset)
			errx(2, "%s: a segment lies outside the file", image->path);
		memcpy(space_map(&image->space, phdr.p_vaddr, phdr.p_filesz, REGION_CODE) - slack,
		       file + phdr.p_offset - slack, phdr.p_filesz + slack);
		image->space.regions[image->space.nr_regions - 1].offset = phdr.p_offset - slack;
	}
	if (!image->space.nr_regions)
		errx(2, "%s: not a linked program or library", image->path);
}

/* Exits with a message if the file is not one for this target. */
void image_open(struct image *image, const char *path)
{
	int fd = open(path, O_RDONLY);
	GElf_Ehdr ehdr;

	if (fd < 0)
		err(2, "%s", path);
	elf_version(EV_CURRENT);
	*image = (struct image){ path, elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL) };
	if (!gelf_getehdr(image->elf, &ehdr))
		errx(2, "%s: not an ELF file", path);
	image->space.abi = target_abi(ehdr.e_machine, ehdr.e_ident[EI_CLASS],
				      ehdr.e_flags);
	if (!image->space.abi ||
	    (ehdr.e_ident[EI_DATA] == ELFDATA2MSB) != TARGET_BIG_ENDIAN)
		errx(2, "%s: made for another architecture or ABI", path);
	load_segments(image);

	/* libdw lacks MIPS. What it assumes of ARM does no harm. */
	if (ehdr.e_machine == EM_MIPS) {
		ehdr.e_machine = EM_ARM;
		gelf_update_ehdr(image->elf, &ehdr);
	}
}

/* Find the first program header of a type. */
bool image_segment(const struct image *image, unsigned int type, GElf_Phdr *phdr)
{
	int i;

	for (i = 0; gelf_getphdr(image->elf, i, phdr); i++)
		if (phdr->p_type == type)
			return true;
	return false;
}

/* Give the next function in the symbol table. @cursor starts at 0. */
bool image_function(const struct image *image, unsigned int *cursor,
		    struct symbol *symbol)
{
	Elf_Scn *section = NULL;
	GElf_Shdr shdr;
	GElf_Sym sym;

	do
		section = elf_nextscn(image->elf, section);
	while (gelf_getshdr(section, &shdr) && shdr.sh_type != SHT_SYMTAB);

	while (gelf_getsym(elf_getdata(section, NULL), (*cursor)++, &sym)) {
		if (GELF_ST_TYPE(sym.st_info) != STT_FUNC || !sym.st_size)
			continue;
		*symbol = (struct symbol){
			elf_strptr(image->elf, shdr.sh_link, sym.st_name),
			sym.st_value | (sym.st_other >= STO_MIPS16 ? target_mode_bits : 0),
			sym.st_size
		};
		return true;
	}
	return false;
}
