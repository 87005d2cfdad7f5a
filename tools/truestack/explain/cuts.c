// SPDX-License-Identifier: GPL-2.0
/*
 * Judging each place where chains end, by the code there.
 */
#include <elfutils/libdwelf.h>
#include <sys/wait.h>
#include <unistd.h>

#include "chains.h"
#include "explain/cuts.h"
#include "status/system.h"

/* The start-up code of a program or its loader lies this close to the entry point. */
#define ENTRY_CODE_BYTES	0x100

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

/* Start-up code may look like any other. On powerpc _start leaves no frame. */
static bool is_start(const struct binary *binary, const struct place *place)
{
	return (place->addr - binary->header.e_entry < ENTRY_CODE_BYTES &&
		(place->ending->returned || place->reason != REASON_HAS_RULE)) ||
	       (binary->header.e_machine == EM_PPC64 &&
		starts_with(place->ending->last.symbol ?: "", START_ROUTINE));
}

/*
 * Return: 1 if @place is in Thumb code, which a chain does not say. Where nothing else tells, it
 * is taken to be, as nearly all of a distribution's ARM code is.
 */
static unsigned long mode_of(const struct binary *binary, const struct place *place)
{
	return binary->header.e_machine == EM_ARM &&
	       (place->addr % 4 || !place->ending->returned || !binary->decoder->follows_call(place->addr));
}

/* Return: whether the code is such as could have left that ending. */
static bool look_at(const struct binary *binary, struct place *place)
{
	const struct decoder *decoder = binary->decoder;
	const struct ending *ending = place->ending;
	unsigned long addr;

	place->reason = REASON_NO_CODE;
	if (!address_of(binary, ending->last.offset, &addr))
		return false;
	place->addr = addr + ending->returned;
	place->addr |= mode_of(binary, place);
	place->reason = decoder->look(place->addr, ending->returned, NULL);
	if (!ending->returned || place->reason == REASON_SIGNAL || decoder->follows_call(place->addr)) {
		place->reason = is_start(binary, place) ? REASON_WHOLE : place->reason;
		return true;
	}
	if (decoder->follows_call(addr)) {
		place->addr = addr;
		place->reason = is_start(binary, place) ? REASON_WHOLE : REASON_STOCK;
		return true;
	}
	/* The bottom of a coroutine follows no call. */
	if (place->reason == REASON_BOTTOM)
		return true;
	place->reason = REASON_NO_CALL;
	return false;
}

static void read_file(const struct recording *recording, const struct candidate *candidate,
		      struct place *places, size_t nr)
{
	const void *id = NULL;
	struct binary binary;
	bool recorded;
	ssize_t size;

	if (!binary_open(&binary, candidate->path))
		return;
	size = dwelf_elf_gnu_build_id(binary.elf, &id);
	recorded = is_recorded_build(recording, places->ending->last.file, id, size);
	if (recorded && binary.decoder)
		binary.decoder->open(candidate->path);
	for (struct place *place = places; place < places + nr; place++) {
		struct place seen = *place;

		if (!is_unknown(place->reason))
			continue;
		if (recorded && !binary.decoder)
			place->reason = REASON_FOREIGN;
		else if (recorded && (look_at(&binary, &seen) || candidate->certain))
			*place = seen;
		else
			place->reason = REASON_CHANGED;
	}
}

static bool any_unknown(const struct place *places, size_t nr)
{
	while (nr && !is_unknown(places[nr - 1].reason))
		nr--;
	return nr;
}

/* Each file is read by a process of its own, so that a damaged one costs only its own reasons. */
static void look_at_file(const struct recording *recording, struct place *places, size_t nr)
{
	const char *file = places->ending->last.file;
	enum reason reason = !file ? REASON_UNMAPPED : is_generated(file) ? REASON_NO_FILE : REASON_UNREADABLE;
	const struct candidate *candidate;
	pid_t child;

	for (size_t i = 0; i < nr; i++)
		places[i].reason = reason;
	if (!is_unknown(reason))
		return;
	for (candidate = find_candidates(recording, places->ending);
	     candidate->path && any_unknown(places, nr); candidate++) {
		if (access(candidate->path, R_OK))
			continue;
		fflush(NULL);
		child = fork();
		if (child < 0)
			err(EXIT_TROUBLE, "cannot start a process");
		if (!child) {
			read_file(recording, candidate, places, nr);
			_exit(0);
		}
		waitpid(child, NULL, 0);
	}
}

static int by_file(const void *a, const void *b)
{
	const struct place *left = a, *right = b;

	return strcmp(left->ending->last.file ?: "", right->ending->last.file ?: "");
}

/* One function is one place. So are all the interrupted pcs in a file that have no name. */
static int by_kind(const struct place *left, const struct place *right)
{
	unsigned long a = left->ending->returned ? left->addr : 0, b = right->ending->returned ? right->addr : 0;
	const char *symbol = left->ending->last.symbol;

	return by_file(left, right) ?: order(left->reason, right->reason) ?:
	       strcmp(symbol ?: "", right->ending->last.symbol ?: "") ?: symbol ? 0 : order(a, b);
}

static int by_count(const void *a, const void *b)
{
	const struct place *left = a, *right = b;

	return order(right->count, left->count) ?: by_kind(left, right);
}

static int by_kind_and_count(const void *a, const void *b)
{
	return by_kind(a, b) ?: by_count(a, b);
}

/* Drop the places of whole chains, and merge the rest. */
static void merge(struct cuts *cuts)
{
	struct place *places = cuts->places;
	size_t kept = 0;

	qsort(places, cuts->nr, sizeof(*places), by_kind_and_count);
	for (size_t i = 0; i < cuts->nr; i++) {
		cuts->total += places[i].count;
		cuts->unknown += is_unknown(places[i].reason) ? places[i].count : 0;
		if (places[i].reason == REASON_WHOLE)
			cuts->whole += places[i].count;
		else if (kept && !by_kind(&places[kept - 1], &places[i]))
			places[kept - 1].count += places[i].count;
		else
			places[kept++] = places[i];
	}
	qsort(places, kept, sizeof(*places), by_count);
	cuts->nr = kept;
}

/* A recording does not say what the machine's limit was. A longer chain shows that it was higher. */
static unsigned int machine_limit(const struct recording *recording, const struct endings *endings)
{
	const char *setting = system_read(MAX_STACK_SETTING);
	unsigned int limit = setting ? atoi(setting) : PERF_MAX_STACK_DEPTH;

	for (size_t i = 0; i < endings->nr; i++)
		if (endings->all[i]->nr_frames > limit)
			limit = endings->all[i]->nr_frames;
	return recording->max_stack ?: limit;
}

static bool is_at_limit(const struct recording *recording, unsigned int limit, unsigned int frames)
{
	for (size_t i = 0; i < recording->nr_limits; i++)
		if (frames <= recording->limits[i] && is_full(frames, recording->limits[i]))
			return true;
	return is_full(frames, limit);
}

void cuts_find(struct cuts *cuts, const struct recording *recording, const struct endings *endings)
{
	struct place *places = shared_memory((endings->nr + 1) * sizeof(*places)), *place;
	unsigned int limit = machine_limit(recording, endings);
	size_t nr = endings->nr, end;

	for (size_t i = 0; i < nr; i++)
		places[i] = (struct place){ endings->all[i], endings->all[i]->count };
	qsort(places, nr, sizeof(*places), by_file);
	for (size_t first = 0; first < nr; first = end) {
		for (end = first; end < nr && !by_file(&places[first], &places[end]);)
			end++;
		look_at_file(recording, &places[first], end - first);
	}
	for (place = places; place < places + nr; place++) {
		/* Only the outermost frame calls the start routine, whatever has become of its file. */
		if (place->reason == REASON_BOTTOM || (is_unknown(place->reason) && place->ending->after_start))
			place->reason = REASON_WHOLE;
		if (place->reason != REASON_WHOLE && is_at_limit(recording, limit, place->ending->nr_frames))
			place->reason = REASON_DEPTH;
	}
	*cuts = (struct cuts){ .places = places, .nr = nr };
	merge(cuts);
}

const char *cuts_summary(const struct cuts *cuts)
{
	const char *chains = text_of("%" PRIu64 " user chains", cuts->total);

	if (cuts->unknown == cuts->total)
		return text_of("%s, and it is unknown whether they are whole", chains);
	return text_of("%s, of which %.1f%% are whole%s", chains, percent(cuts->whole, cuts->total),
		       cuts->unknown ? text_of(" and %.1f%% unknown", percent(cuts->unknown, cuts->total)) : "");
}
