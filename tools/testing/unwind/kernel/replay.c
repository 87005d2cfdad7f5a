// SPDX-License-Identifier: GPL-2.0
/*
 * usage: replay RECORDING ROOT
 *
 * Unwinds each sample's copy of the stack with libdw, and scores the kernel's
 * chain against that. ROOT holds the guest's files. A sample counts only if
 * tables cover each of its frames and lead to the outermost.
 */
#include <elfutils/libdwfl.h>
#include <err.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/score.h"
#include "lib/tables.h"
#include "recording.h"

#define MAX_MAPPINGS	64
/* How far from its file's entry point the outermost frame can be. */
#define ENTRY_REACH	128
#define ANY_PID		1

struct mapping {
	unsigned long addr;
	unsigned long len;
	const u8 *bytes;
	const struct ts_table *table;
	unsigned long offset;
};

static struct mapping mappings[MAX_MAPPINGS], stack;
static unsigned int nr_mappings;
static struct registers regs;
static Dwfl *dwfl;

static bool read_from(const struct mapping *mapping, unsigned long addr, void *buf,
		      unsigned int len)
{
	unsigned long offset = addr - mapping->addr;

	return offset < mapping->len && len <= mapping->len - offset &&
	       memcpy(buf, mapping->bytes + offset, len);
}

static bool read_any(unsigned long addr, void *buf, unsigned int len)
{
	unsigned int i;

	for (i = 0; i < nr_mappings; i++)
		if (read_from(&mappings[i], addr, buf, len))
			return true;
	return read_from(&stack, addr, buf, len);
}

static void find(struct ts_walk *walk, unsigned long addr, struct ts_region *region)
{
	const struct mapping *mapping = mappings;

	while (mapping < mappings + nr_mappings && addr - mapping->addr >= mapping->len)
		mapping++;
	if (mapping < mappings + nr_mappings)
		*region = (struct ts_region){
			mapping->addr, mapping->len, mapping->offset - mapping->addr, mapping->table,
			.flags = TS_REGION_MEMORY | TS_REGION_CODE
		};
	else
		*region = (struct ts_region){ addr, 1, .flags = TS_REGION_MEMORY };
}

static bool read_line(struct ts_walk *walk, const struct ts_region *region, unsigned long addr,
		      u8 *line)
{
	return read_any(addr, line, TS_CODE_LINE);
}

static bool read_slot(struct ts_walk *walk, unsigned long addr, unsigned int size, u64 *word)
{
	*word = 0;
	return read_any(addr, word, size);
}

static const struct ts_memory memory = { find, read_line, read_slot };

static void locate_in_module(unsigned long addr, struct location *location)
{
	Dwfl_Module *module = dwfl_addrmodule(dwfl, addr);
	Dwarf_Addr bias;

	*location = (struct location){ addr };
	if (module && dwfl_module_getelf(module, &bias)) {
		location->addr -= bias;
		strcpy(location->path,
		       dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, NULL));
	}
}

static struct process process = { .memory = &memory, .locate = locate_in_module };

static const u8 *map_file(const char *path, size_t *size)
{
	int fd = open(path, O_RDONLY);
	void *bytes;

	*size = lseek(fd, 0, SEEK_END);
	bytes = fd < 0 ? MAP_FAILED : mmap(NULL, *size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (bytes == MAP_FAILED)
		err(2, "%s", path);
	close(fd);
	return bytes;
}

/* Code lies as far from the start of its module as from the start of its file. */
static void add_mapping(const struct item *item, const char *root)
{
	unsigned long offset = item->mapping.offset;
	char path[PATH_MAX];
	const Elf64_Ehdr *file;
	size_t size;

	snprintf(path, sizeof(path), "%s%s", root, (const char *)(item + 1));
	file = (const void *)map_file(path, &size);
	if (nr_mappings == MAX_MAPPINGS || offset > size)
		errx(2, "%s: cannot be mapped", path);
	process.abi = target_abi(file->e_machine, ELFCLASS64, file->e_flags);
	mappings[nr_mappings++] = (struct mapping){
		item->mapping.addr, min(item->mapping.len, size - offset), (const u8 *)file + offset,
		table_of_file(path, process.abi, true, TS_THOROUGH), offset
	};
	if (!dwfl_addrmodule(dwfl, item->mapping.addr)) {
		dwfl_report_begin_add(dwfl);
		dwfl_report_elf(dwfl, path, path, -1, item->mapping.addr - offset, false);
		dwfl_report_end(dwfl, NULL, NULL);
	}
}

static int find_nothing(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			const char *file, const char *link, GElf_Word crc, char **found)
{
	return -1;
}

static pid_t next_thread(Dwfl *dwfl, void *arg, void **thread_arg)
{
	return ANY_PID;
}

static bool read_word(Dwfl *dwfl, Dwarf_Addr addr, Dwarf_Word *word, void *arg)
{
	return read_any(addr, word, sizeof(*word));
}

static bool set_registers(Dwfl_Thread *thread, void *arg)
{
	unsigned int reg;

	for (reg = 0; reg < TS_NR_REGS; reg++)
		dwfl_thread_state_registers(thread, target_dwarf_number(process.abi, reg), 1,
					    &regs.r[reg]);
	dwfl_thread_state_register_pc(thread, regs.pc);
	return true;
}

static bool covers(Dwarf_CFI *cfi, Dwarf_Addr addr)
{
	Dwarf_Frame *frame;

	if (dwarf_cfi_addrframe(cfi, addr, &frame))
		return false;
	free(frame);
	return true;
}

/* Where there is no table libdw guesses. */
static bool has_table(Dwfl_Module *module, Dwarf_Addr addr)
{
	Dwarf_Addr bias;
	Dwarf_CFI *cfi = dwfl_module_eh_cfi(module, &bias);

	if (covers(cfi, addr - bias))
		return true;
	cfi = dwfl_module_dwarf_cfi(module, &bias);
	return covers(cfi, addr - bias);
}

static bool is_in(Dwfl_Module *module, Dwarf_Addr addr, const char *function)
{
	return !strcmp(dwfl_module_addrname(module, addr) ?: "", function);
}

static bool is_outermost(Dwfl_Module *module, Dwarf_Addr addr)
{
	const Elf64_Ehdr *file;
	Dwarf_Addr bias;

	/* Of the programs measured, only Go's has debugging information. */
	if (dwfl_module_getdwarf(module, &bias))
		return is_in(module, addr, "runtime.goexit.abi0");
	file = elf64_getehdr(dwfl_module_getelf(module, &bias));
	/* powerpc's entry point jumps there, and so leaves no frame. */
	if (file->e_machine == EM_PPC64 && is_in(module, addr, "__libc_start_main"))
		return true;
	return addr - bias - file->e_entry < ENTRY_REACH;
}

enum { KEEP_GOING = DWARF_CB_OK, COMPLETE = 2, INCOMPLETE };

static int add_frame(Dwfl_Frame *frame, void *arg)
{
	struct chain *truth = arg;
	Dwfl_Module *module;
	bool interrupted;
	Dwarf_Addr pc;

	if (!dwfl_frame_pc(frame, &pc, &interrupted) || truth->nr == MAX_DEPTH)
		return INCOMPLETE;
	chain_add(truth, pc, !interrupted);
	pc -= !interrupted;
	module = dwfl_addrmodule(dwfl, pc);
	if (module && is_outermost(module, pc))
		return COMPLETE;
	return module && has_table(module, pc) ? KEEP_GOING : INCOMPLETE;
}

/* Return: false if libdw cannot say what the chain should be. */
static bool add_sample(const struct item *item)
{
	const u64 *entries = (const u64 *)(item + 1);
	static struct chain truth, recorded;
	unsigned int i;

	target_perf_registers(item->sample.regs, &regs);
	stack = (struct mapping){
		regs.r[TS_REG_SP], item->payload - item->sample.nr * sizeof(u64),
		(const u8 *)(entries + item->sample.nr)
	};
	truth.nr = 0;
	if (dwfl_getthread_frames(dwfl, ANY_PID, add_frame, &truth) != COMPLETE)
		return false;

	recorded.nr = 0;
	for (i = 0; i < item->sample.nr; i++) {
		if (entries[i] >= PERF_CONTEXT_MAX)
			continue;
		chain_add(&recorded, entries[i], false);
		/* A caller's entry is odd, and that is no mode bit. */
		recorded.entries[recorded.nr - 1] = entries[i];
	}
	score_sample(&process, &regs, &truth, &recorded);
	return true;
}

static const struct item *next_item(const struct item *item)
{
	return (const void *)(item + 1) + item->payload;
}

static const Dwfl_Callbacks finder = { .find_debuginfo = find_nothing };
static const Dwfl_Thread_Callbacks reader = {
	.next_thread = next_thread,
	.memory_read = read_word,
	.set_initial_registers = set_registers,
};

int main(int argc, char **argv)
{
	const struct item *first, *end, *item;
	unsigned long unverified = 0;
	size_t size;

	if (argc != 3)
		errx(2, "usage: replay RECORDING ROOT");
	first = (const void *)map_file(argv[1], &size);
	end = (const void *)first + size;
	dwfl = dwfl_begin(&finder);
	for (item = first; item < end; item = next_item(item))
		if (item->kind == ITEM_MAPPING)
			add_mapping(item, argv[2]);
	if (!dwfl_attach_state(dwfl, NULL, ANY_PID, &reader, NULL))
		errx(2, "%s: %s", argv[1], dwfl_errmsg(-1));

	for (item = first; item < end; item = next_item(item))
		if (item->kind == ITEM_SAMPLE)
			unverified += !add_sample(item);
	printf("unverified %lu\n", unverified);
	score_report(stdout);
	return 0;
}
