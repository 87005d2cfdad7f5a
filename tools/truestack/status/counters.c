// SPDX-License-Identifier: GPL-2.0
/*
 * truestack's counters, and what each way of ending means.
 */
#include "status/system.h"

#define EXPLAIN	"Record with perf record -g, and run truestack explain to find the place."

static const struct problem cuts[] = {
	{ "end_guess", "They reach the outermost frame, but by a guess that may have skipped a caller.",
	  "None for code made at run time. If capped_walks grows too, raise scan_percent." },
	{ "end_budget", "They meet more code without a table than one sample may read.",
	  "Later samples find its table. If capped_walks grows too, raise scan_percent." },
	{ "end_busy", "They come in execve(), or in another switch of address space.",
	  "None is needed: such a sample belongs to neither process." },
	{ "end_code_unreadable", "They lead to code that is not in memory.",
	  "Give the machine more memory, or read the programs' files into the page cache." },
	{ "end_stack_unreadable", "They lead to a part of the stack that is not in memory.",
	  "Keep the processes from being swapped out." },
	{ "end_no_rule", "They reach code in which no caller can be proved, or a switch of stacks.", EXPLAIN },
	{ "end_bad_return", "They reach an address that no call has left.", EXPLAIN },
	{ "end_no_progress", "They reach a caller that does not lie above its callee.", EXPLAIN },
	{ "end_no_register", "They reach a frame that is based on a register which the event lacks.",
	  "Sample by a timer or a counter, which save all registers." },
	{ "end_unsupported", "They reach an instruction set that truestack does not decode.",
	  "Build that code for another instruction set." },
};

struct problem describe_cut(const struct counter *counter)
{
	for (size_t i = 0; i < COUNT_OF(cuts); i++)
		if (!strcmp(cuts[i].id, counter->name))
			return cuts[i];
	return (struct problem){ counter->name, "They end in a way that this command does not know.",
				 "Install the version of the command that goes with the kernel." };
}

/* Return: the counter of that name, or NULL if the kernel has none. */
const struct counter *counter_named(const struct counters *counters, const char *name)
{
	for (size_t i = 0; i < counters->nr; i++)
		if (!strcmp(counters->all[i].name, name))
			return &counters->all[i];
	return NULL;
}

/* Print an object with a member for each, or null unless they are @known. */
void counters_json(bool known, const struct counter *all, size_t nr)
{
	printf(known ? "{" : "null");
	for (size_t i = 0; known && i < nr; i++)
		printf("%s\"%s\": %" PRIu64, i ? ", " : "", all[i].name, all[i].count);
	fputs(known ? "}" : "", stdout);
}

bool counter_is_end(const struct counter *counter)
{
	return !strncmp(counter->name, "end_", strlen("end_"));
}

/* Print the object that says how many chains are whole. */
void chains_json(const struct counters *counters)
{
	struct problem cut;

	printf("{\"walks\": %" PRIu64 ", \"whole\": %" PRIu64 ", \"at_depth\": %" PRIu64,
	       counters->walks, counters->whole, counters->at_depth);
	printf(", \"whole_percent\": ");
	printf(counters_judged(counters) ? "%.1f" : "null", counters_whole_percent(counters));
	printf(", \"commonest_cut\": ");
	if (counters->cut) {
		cut = describe_cut(counters->cut);
		problem_json(&cut);
	} else {
		printf("null");
	}
	putchar('}');
}

/* Add one to the counter of that name, which is made if there is none. */
void counters_add(struct counters *counters, const char *name)
{
	const struct counter *counter = counter_named(counters, name);

	if (counter)
		counters->all[counter - counters->all].count++;
	else
		*APPEND(counters->all, counters->nr) = (struct counter){ name, 1 };
}

/* Work out the other members from @all, once. */
void counters_sum_up(struct counters *counters)
{
	for (size_t i = 0; i < counters->nr; i++) {
		const struct counter *counter = &counters->all[i];

		if (!counter_is_end(counter))
			continue;
		counters->walks += counter->count;
		if (!strcmp(counter->name, "end_root"))
			counters->whole = counter->count;
		else if (!strcmp(counter->name, "end_depth"))
			counters->at_depth = counter->count;
		else if (counter->count > (counters->cut ? counters->cut->count : 0))
			counters->cut = counter;
	}
}

/* Return: false, with errno set, if they cannot be read. */
bool counters_read(struct counters *counters)
{
	*counters = (struct counters){};
	for (char **path = system_find("sys/kernel/truestack/stats/*"); *path; path++) {
		const char *text = system_read(*path);

		if (!text)
			return false;
		*APPEND(counters->all, counters->nr) =
			(struct counter){ basename(*path), strtoull(text, NULL, 10) };
	}
	counters_sum_up(counters);
	errno = ENOENT;
	return counters->nr;
}
