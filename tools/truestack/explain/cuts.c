// SPDX-License-Identifier: GPL-2.0
/*
 * The places where most chains of a recording are cut, and why.
 */
#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <inttypes.h>
#include <sys/wait.h>
#include <unistd.h>

#include "explain/explain.h"
#include "explain/recording.h"

/* The start-up code of a program or its loader lies this close to the entry point. */
#define ENTRY_CODE_BYTES	0x100
#define INDENT			17

static const char *const reasons[] = {
	[REASON_HAS_RULE] = "The code gives a rule. The sample met the cap or a page that was not in memory, or truestack was off.",
	[REASON_DOUBTFUL] = "The code gives only a doubtful rule, which the stack did not bear out.",
	[REASON_NO_RULE] = "The code does not show where its caller is.",
	[REASON_SWITCH] = "The code has moved to another stack, on which it has no caller.",
	[REASON_SIGNAL] = "The signal frame here could not be read, or led nowhere.",
	[REASON_NO_CALL] = "No call leaves this address: a signal came here, or the stack is corrupt.",
	[REASON_UNSUPPORTED] = "truestack does not decode this instruction set.",
	[REASON_NO_CODE] = "The file has no code here.",
	[REASON_DEPTH] = "The chain is at the depth limit: raise kernel.perf_event_max_stack.",
	[REASON_STOCK] = "This is a stock chain: truestack was off or not loaded.",
	[REASON_UNMAPPED] = "No code was mapped here. The stock walk writes such entries.",
	[REASON_NO_FILE] = "The code is in no file, so it cannot be read now. Most such code is a JIT's.",
	[REASON_UNREADABLE] = "The file is gone, damaged or not readable, so the reason is unknown.",
	[REASON_CHANGED] = "The file has changed since the recording, so the reason is unknown.",
	[REASON_FOREIGN] = "The file is for an architecture that truestack does not decode.",
};

/**
 * struct place - an ending, and what its file says about it
 * @ending: the ending. Of several that are merged, the commonest.
 * @count: the chains of all those
 * @reason: why they end
 * @addr: as "explain" takes it, or 0 if the file cannot be read
 * @symbol: its function, or empty
 */
struct place {
	const struct ending *ending;
	uint64_t count;
	enum reason reason;
	unsigned long addr;
	char symbol[160];
};

static bool address_of(const struct binary *binary, uint64_t offset, unsigned long *addr)
{
	GElf_Phdr phdr;

	for (int i = 0; gelf_getphdr(binary->elf, i, &phdr); i++) {
		if (phdr.p_type == PT_LOAD && offset - phdr.p_offset < phdr.p_filesz) {
			*addr = offset - phdr.p_offset + phdr.p_vaddr;
			return true;
		}
	}
	return false;
}

static Dwfl_Module *symbols_of(const char *path)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = dwfl_standard_find_debuginfo };
	Dwfl *dwfl = must(dwfl_begin(&callbacks));
	Dwfl_Module *module = dwfl_report_elf(dwfl, path, path, -1, 0, true);

	dwfl_report_end(dwfl, NULL, NULL);
	return module;
}

static bool has_changed(const struct binary *binary, const uint8_t *build_id)
{
	const void *bytes;
	ssize_t size = dwelf_elf_gnu_build_id(binary->elf, &bytes);

	return build_id && size > 0 && memcmp(bytes, build_id, size < BUILD_ID_BYTES ? size : BUILD_ID_BYTES);
}

/* A walk knows some outermost frames only by the live stack. On powerpc _start leaves none. */
static bool is_start(const struct binary *binary, const struct place *place)
{
	return (place->addr - binary->header.e_entry < ENTRY_CODE_BYTES &&
		(place->ending->returned || place->reason != REASON_HAS_RULE)) ||
	       (binary->header.e_machine == EM_PPC64 &&
		!strncmp(place->symbol, "__libc_start_main", strlen("__libc_start_main")));
}

/*
 * Return: 1 if @place is in Thumb code, which a chain does not say. Where nothing else tells, it
 * is taken to be, as nearly all of a distribution's ARM code is.
 */
static unsigned long mode_of(const struct binary *binary, const struct place *place, const GElf_Sym *symbol)
{
	if (binary->header.e_machine != EM_ARM)
		return 0;
	if (*place->symbol)
		return symbol->st_value & 1;
	return place->addr % 4 || !place->ending->returned ||
	       !binary->decoder->follows_call(place->addr);
}

static void look_at(const struct binary *binary, Dwfl_Module *symbols, struct place *place)
{
	const struct ending *ending = place->ending;
	unsigned long addr;
	const char *name;
	GElf_Off within;
	GElf_Sym symbol;

	if (has_changed(binary, ending->build_id)) {
		place->reason = REASON_CHANGED;
		return;
	}
	if (!address_of(binary, ending->offset, &addr)) {
		place->reason = REASON_NO_CODE;
		return;
	}
	name = dwfl_module_addrinfo(symbols, addr, &within, &symbol, NULL, NULL, NULL);
	snprintf(place->symbol, sizeof(place->symbol), "%s", name && within < symbol.st_size ? name : "");
	place->addr = addr + ending->returned;
	place->addr |= mode_of(binary, place, &symbol);
	place->reason = binary->decoder->look(place->addr, ending->returned, NULL);
	if (is_start(binary, place)) {
		place->reason = REASON_WHOLE;
	} else if (ending->returned && !binary->decoder->follows_call(place->addr) &&
		   binary->decoder->follows_call(addr)) {
		place->reason = REASON_STOCK;
		place->addr = addr;
	}
}

static void read_file(const char *path, struct place *places, size_t nr)
{
	struct binary binary;
	Dwfl_Module *symbols;

	if (!binary_open(&binary, path))
		return;
	if (!binary.decoder) {
		while (nr--)
			places[nr].reason = REASON_FOREIGN;
		return;
	}
	binary.decoder->open(path);
	symbols = symbols_of(path);
	while (nr--)
		look_at(&binary, symbols, &places[nr]);
}

/* Each file is read by a process of its own, so that a damaged one costs only its own reasons. */
static void look_at_file(const char *path, struct place *places, size_t nr)
{
	bool anonymous = path && (path[0] != '/' || path[1] == '/' || !strncmp(path, "/memfd:", strlen("/memfd:")));
	pid_t child;

	for (size_t i = 0; i < nr; i++)
		places[i].reason = !path ? REASON_UNMAPPED : anonymous ? REASON_NO_FILE : REASON_UNREADABLE;
	if (!path || anonymous)
		return;
	child = fork();
	if (child < 0)
		err(EXIT_TROUBLE, "cannot start a process");
	if (!child) {
		read_file(path, places, nr);
		_exit(0);
	}
	waitpid(child, NULL, 0);
}

static int by_file(const struct place *left, const struct place *right)
{
	return strcmp(left->ending->file ?: "", right->ending->file ?: "");
}

/* One function is one place. So are all the interrupted pcs in a file that have no name. */
static int by_kind(const struct place *left, const struct place *right)
{
	unsigned long a = left->ending->returned ? left->addr : 0, b = right->ending->returned ? right->addr : 0;

	return by_file(left, right) ?: (int)left->reason - (int)right->reason ?:
	       strcmp(left->symbol, right->symbol) ?: *left->symbol ? 0 : (a > b) - (a < b);
}

static int by_count(const void *a, const void *b)
{
	const struct place *left = a, *right = b;

	return (left->count < right->count) - (left->count > right->count) ?: by_kind(left, right);
}

static int by_kind_and_count(const void *a, const void *b)
{
	return by_kind(a, b) ?: by_count(a, b);
}

/* Drop the places of whole chains, and merge the rest. Return: how many are left. */
static size_t merge(struct place *places, size_t nr)
{
	size_t kept = 0;

	for (size_t i = 0; i < nr; i++)
		if (places[i].reason != REASON_WHOLE && places[i].ending->full)
			places[i].reason = REASON_DEPTH;
	qsort(places, nr, sizeof(*places), by_kind_and_count);
	for (size_t i = 0; i < nr; i++) {
		if (places[i].reason == REASON_WHOLE)
			continue;
		if (kept && !by_kind(&places[kept - 1], &places[i]))
			places[kept - 1].count += places[i].count;
		else
			places[kept++] = places[i];
	}
	qsort(places, kept, sizeof(*places), by_count);
	return kept;
}

static void print_place(const struct place *place, uint64_t total)
{
	printf("\n%8" PRIu64 " %5.1f%%  %s in %s", place->count, percent(place->count, total),
	       *place->symbol ? place->symbol : "[unknown]", place->ending->file ?: "no mapping");
	if (place->addr)
		printf(", at %s%lx", place->ending->returned ? "-r " : "", place->addr);
	printf("\n%*s%s\n", INDENT, "", reasons[place->reason]);
}

void explain_recording(const char *path, unsigned long max_places)
{
	uint64_t total = 0, cut = 0;
	struct ending *endings;
	struct perf_file file;
	struct place *places;
	size_t nr, end;

	perf_file_read(&file, path);
	endings = find_endings(&file, &nr);
	if (!nr)
		errx(EXIT_TROUBLE, "%s has no sample with a user chain", path);
	places = shared_memory(nr * sizeof(*places));
	for (size_t i = 0; i < nr; i++) {
		places[i] = (struct place){ &endings[i], endings[i].count };
		total += endings[i].count;
	}
	for (size_t first = 0; first < nr; first = end) {
		for (end = first; end < nr && !by_file(&places[first], &places[end]);)
			end++;
		look_at_file(endings[first].file, &places[first], end - first);
	}
	nr = merge(places, nr);
	for (size_t i = 0; i < nr; i++)
		cut += places[i].count;

	printf("%s has %" PRIu64 " user chains, of which %.1f%% are whole.%s\n", path, total,
	       percent(total - cut, total), cut ? " The rest are cut at:" : "");
	for (size_t i = 0; i < nr && i < max_places; i++)
		print_place(&places[i], total);
	if (nr > max_places)
		printf("\nRaise --places to see %zu more.\n", nr - max_places);
	if (cut)
		puts("\nTo see the scan at a place: truestack explain FILE [-r] ADDRESS");
}
