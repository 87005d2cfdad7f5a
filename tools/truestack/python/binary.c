// SPDX-License-Identifier: GPL-2.0
/*
 * Looking for CPython in an executable file, by its symbols. The file is untrusted.
 */
#include <fcntl.h>
#include <gelf.h>
#include <sys/stat.h>
#include <unistd.h>

#include "python/python.h"

#define NR_REMEMBERED	2039
/* A table of symbols or of names is read whole, so a larger one is passed over. */
#define LARGEST_TABLE	(32 << 20)

/* The addresses of the symbols that matter. */
struct symbols {
	uint64_t eval, old_eval, runtime, code_type, version;
};

static bool is_small(Elf *elf, size_t index)
{
	GElf_Shdr header;

	return gelf_getshdr(elf_getscn(elf, index), &header) && header.sh_size <= LARGEST_TABLE;
}

static void note_symbol(struct symbols *symbols, const char *name, uint64_t address)
{
	if (!strcmp(name, "_PyEval_EvalFrameDefault"))
		symbols->eval = address;
	else if (!strcmp(name, "PyEval_EvalFrameEx"))
		symbols->old_eval = address;
	else if (!strcmp(name, "_PyRuntime"))
		symbols->runtime = address;
	else if (!strcmp(name, "PyCode_Type"))
		symbols->code_type = address;
	else if (!strcmp(name, "Py_Version"))
		symbols->version = address;
}

/* Return: the first section of a @type, with @name unless that is NULL; or NULL. */
static Elf_Scn *find_section(Elf *elf, uint32_t type, const char *name, GElf_Shdr *header)
{
	Elf_Scn *section = NULL;
	size_t names;

	if (elf_getshdrstrndx(elf, &names) || !is_small(elf, names))
		return NULL;
	while ((section = elf_nextscn(elf, section)))
		if (gelf_getshdr(section, header) && header->sh_type == type &&
		    (!name || !strcmp(name, elf_strptr(elf, names, header->sh_name) ?: "")))
			break;
	return section;
}

static void read_symbols(Elf *elf, uint32_t type, struct symbols *symbols)
{
	GElf_Shdr header;
	Elf_Scn *section = find_section(elf, type, NULL, &header);
	Elf_Data *data;
	GElf_Sym symbol;

	if (!section || header.sh_size > LARGEST_TABLE || !is_small(elf, header.sh_link))
		return;
	data = elf_getdata(section, NULL);
	for (int i = 0; gelf_getsym(data, i, &symbol); i++)
		if (symbol.st_shndx != SHN_UNDEF)
			note_symbol(symbols, elf_strptr(elf, header.sh_link, symbol.st_name) ?: "",
				    symbol.st_value);
}

/* Return: whether the file has @size bytes for @address. */
static bool read_at(Elf *elf, int fd, uint64_t address, void *to, size_t size)
{
	GElf_Phdr segment;

	for (int i = 0; address && gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
			return pread(fd, to, size, address - segment.p_vaddr + segment.p_offset) ==
			       (ssize_t)size;
	return false;
}

static void find_text(Elf *elf, struct python_file *binary)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X) {
			binary->text_offset = segment.p_offset;
			binary->text_address = segment.p_vaddr;
			return;
		}
	}
}

static const char *describe(Elf *elf, int fd, const struct symbols *symbols,
			    struct python_file *binary)
{
	uint64_t runtime[NR_FIRST_WORDS], code_type[NR_FIRST_WORDS];

	if (gelf_getclass(elf) != ELFCLASS64)
		return "it is a 32-bit build";
	if (!symbols->eval && !symbols->old_eval)
		return "it has been stripped even of its dynamic symbols";
	if (!read_at(elf, fd, symbols->version, &binary->version, sizeof(binary->version)))
		return "it is older than 3.11";
	if (!read_at(elf, fd, symbols->runtime, runtime, sizeof(runtime)) ||
	    !read_at(elf, fd, symbols->code_type, code_type, sizeof(code_type)))
		return "it lacks _PyRuntime or PyCode_Type";
	return describe_version(binary->version, runtime, code_type, &binary->layout);
}

static void examine(int fd, struct python_file *binary)
{
	struct symbols symbols = {};
	GElf_Shdr header;
	bool has_section;
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	has_section = find_section(elf, SHT_PROGBITS, ".PyRuntime", &header);
	read_symbols(elf, SHT_DYNSYM, &symbols);
	if (has_section && !symbols.eval)
		read_symbols(elf, SHT_SYMTAB, &symbols);
	*binary = (struct python_file){
		.is_interpreter = has_section || symbols.eval || symbols.old_eval,
		.runtime = symbols.runtime,
		.code_type = symbols.code_type,
	};
	find_text(elf, binary);
	if (binary->is_interpreter)
		binary->obstacle = describe(elf, fd, &symbols, binary);
	elf_end(elf);
}

/*
 * Return: the file of a process's mapping, valid until the next call; or NULL if that is
 * gone or no plain file. It is found even if it has been deleted, or is in a container.
 */
struct python_file *binary_mapped_at(pid_t pid, uint64_t start, uint64_t end)
{
	static struct {
		struct identity { uint64_t device, inode, seconds, nanoseconds; } identity;
		struct python_file binary;
	} remembered[NR_REMEMBERED], *slot;
	char *path = text_of("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, start, end);
	struct stat file;
	int handle = open_handle(AT_FDCWD, path, 0, &file), fd = -1;
	const struct identity identity = {
		file.st_dev, file.st_ino, file.st_ctim.tv_sec, file.st_ctim.tv_nsec
	};

	free(path);
	if (handle < 0)
		return NULL;
	slot = &remembered[(identity.inode + identity.device * 31) % NR_REMEMBERED];
	if (memcmp(&slot->identity, &identity, sizeof(identity)))
		fd = reopen(handle, O_RDONLY);
	close(handle);
	if (fd >= 0) {
		examine(fd, &slot->binary);
		slot->identity = identity;
		close(fd);
	}
	return memcmp(&slot->identity, &identity, sizeof(identity)) ? NULL : &slot->binary;
}
