// SPDX-License-Identifier: GPL-2.0
/*
 * From an address in this process to one in a file.
 */
#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "locate.h"

static unsigned long offset_to_address(const char *path, unsigned long offset)
{
	int fd = open(path, O_RDONLY), i;
	unsigned long addr = offset;
	GElf_Phdr phdr;
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	for (i = 0; gelf_getphdr(elf, i, &phdr); i++)
		if (phdr.p_type == PT_LOAD && offset - phdr.p_offset < phdr.p_filesz)
			addr = offset - phdr.p_offset + phdr.p_vaddr;
	elf_end(elf);
	close(fd);
	return addr;
}

void locate(unsigned long addr, struct location *location)
{
	unsigned long start, end, offset;
	char line[PATH_MAX];
	const char *path;
	FILE *maps;

	*location = (struct location){ addr };
	maps = fopen("/proc/self/maps", "r");
	if (!maps)
		return;
	while (fgets(line, sizeof(line), maps)) {
		line[strcspn(line, "\n")] = 0;
		path = strchr(line, '/');
		if (path && sscanf(line, "%lx-%lx %*s %lx", &start, &end, &offset) == 3 &&
		    start <= addr && addr < end) {
			strcpy(location->path, path);
			location->addr = offset_to_address(path, addr - start + offset);
			break;
		}
	}
	fclose(maps);
}
