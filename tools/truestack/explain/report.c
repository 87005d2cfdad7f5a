// SPDX-License-Identifier: GPL-2.0
/*
 * The places where most chains of a recording are cut, in words and as JSON.
 */
#include "explain/cuts.h"

#define INDENT	17

static const struct {
	const char *id;
	const char *what;
} reasons[] = {
	[REASON_HAS_RULE] = { "has_rule",
		"The code gives a rule. Its table was not built yet, the stack was not in memory, or truestack was off." },
	[REASON_DOUBTFUL] = { "doubtful", "The code gives only a doubtful rule, which the stack did not bear out." },
	[REASON_NO_RULE] = { "no_rule", "The code does not show where its caller is." },
	[REASON_SWITCH] = { "stack_switch", "The code has moved to another stack, on which it has no caller." },
	[REASON_SIGNAL] = { "signal", "The signal frame here could not be read, or led nowhere." },
	[REASON_NO_CALL] = { "no_call", "No call leaves this address: a signal came here, or the stack is corrupt." },
	[REASON_UNSUPPORTED] = { "unsupported", "truestack does not decode this instruction set." },
	[REASON_NO_CODE] = { "no_code", "The file has no code here." },
	[REASON_DEPTH] = { "depth", "The chain is at the depth limit: raise kernel.perf_event_max_stack." },
	[REASON_STOCK] = { "stock",
		"This is a stock chain: truestack was off for the process, or had not seen it." },
	[REASON_UNMAPPED] = { "unmapped",
		"No code was mapped here: this is a stock chain, or the task was in execve()." },
	[REASON_NO_FILE] = { "generated",
		"The code is in no file, so it cannot be read now. Most such code is a JIT's." },
	[REASON_UNREADABLE] = { "file_unreadable",
		"Unknown: the file is gone, damaged or not readable, and perf has kept no copy." },
	[REASON_CHANGED] = { "file_changed",
		"Unknown: the file here is not the one that ran, and perf has kept no copy." },
	[REASON_FOREIGN] = { "file_foreign",
		"Unknown: the file is for an architecture that truestack does not decode." },
};

static void print_place(const struct place *place, uint64_t total)
{
	const struct frame *last = &place->ending->last;

	printf("\n%8" PRIu64 " %5.1f%%  %s in %s", place->count, percent(place->count, total),
	       printable(last->symbol ?: "[unknown]"), printable(last->file ?: "no mapping"));
	if (place->addr)
		printf(", at %s%lx", place->ending->returned ? "-r " : "", place->addr);
	printf("\n%*s%s\n", INDENT, "", reasons[place->reason].what);
}

static void print_words(const char *name, const struct cuts *cuts, unsigned long max_places)
{
	printf("%s has %s.%s\n", name, cuts_summary(cuts),
	       !cuts->nr ? "" : cuts->unknown ? " Those not known to be whole end at:" : " The rest are cut at:");
	for (size_t i = 0; i < cuts->nr && i < max_places; i++)
		print_place(&cuts->places[i], cuts->total);
	if (cuts->nr > max_places)
		printf("\nRaise --places to see %zu more.\n", cuts->nr - max_places);
	if (cuts->whole + cuts->unknown < cuts->total)
		puts("\nTo see the rules at a place: truestack explain FILE [-r] ADDRESS");
}

static void print_json(const char *name, const struct cuts *cuts, unsigned long max_places)
{
	json_string("{", "recording", name);
	printf(", \"chains\": %" PRIu64 ", \"whole\": %" PRIu64 ", \"unknown\": %" PRIu64 ", \"places\": [",
	       cuts->total, cuts->whole, cuts->unknown);
	for (size_t i = 0; i < cuts->nr && i < max_places; i++) {
		const struct place *place = &cuts->places[i];

		printf("%s{\"count\": %" PRIu64, i ? ", " : "", place->count);
		json_string(", ", "function", place->ending->last.symbol);
		json_string(", ", "file", place->ending->last.file);
		json_string(", ", "address", place->addr ? text_of("%lx", place->addr) : NULL);
		printf(", \"return\": %s", json_bool(place->ending->returned));
		json_string(", ", "reason", reasons[place->reason].id);
		json_string(", ", "what", reasons[place->reason].what);
		putchar('}');
	}
	puts("]}");
}

void explain_recording(const char *path, unsigned long max_places, bool json)
{
	struct endings endings = {};
	struct recording recording;
	struct cuts cuts;

	recording_open(&recording, path);
	recording_read(&recording, endings_add, &endings);
	if (!endings.nr)
		errx(EXIT_TROUBLE, "%s has no sample with a user chain", recording.name);
	cuts_find(&cuts, &recording, &endings);
	(json ? print_json : print_words)(recording.name, &cuts, max_places);
}
