// SPDX-License-Identifier: GPL-2.0
/*
 * truestack status, in words and as JSON.
 */
#include <inttypes.h>

#include "status/system.h"

static void print_chains(const struct counters *counters)
{
	struct problem cut;

	if (!counters->walks) {
		print_field("Chains:", "none yet: run a profiler, such as perf record -g");
		return;
	}
	print_field("Chains:", "%.1f%% whole, of %" PRIu64, percent(counters->whole, counters->walks),
		    counters->walks);
	if (!counters->cut)
		return;
	cut = describe_cut(counters->cut);
	print_field("Cut:", "%" PRIu64 ", of which %" PRIu64 " count in %s. %s",
		    counters->walks - counters->whole, counters->cut->count, cut.id, cut.what);
	print_field("Remedy:", "%s", cut.remedy);
}

static uint64_t count_of(const struct counters *counters, const char *name)
{
	const struct counter *counter = counter_named(counters, name);

	return counter ? counter->count : 0;
}

/* Version 0.2.0 has no tables. */
static void print_tables(const struct state *state, const struct counters *counters)
{
	if (!counter_named(counters, "tables"))
		return;
	print_field("Tables:", "%" PRIu64 " files of %" PRIu64 " processes, in %" PRIu64 " KiB%s",
		    count_of(counters, "tables"), count_of(counters, "processes"),
		    count_of(counters, "table_kb"), state->table_kb ? text_of(" of %s", state->table_kb) : "");
	print_field("Building:", "%" PRIu64 " parts in %" PRIu64 " ms, %" PRIu64 " dropped, %" PRIu64 " files refused",
		    count_of(counters, "parts_built"), count_of(counters, "build_us") / 1000,
		    count_of(counters, "parts_dropped"), count_of(counters, "files_refused"));
}

static void check_room(struct state *state, const struct counters *counters)
{
	uint64_t limit = state->table_kb ? strtoull(state->table_kb, NULL, 10) : UINT64_MAX;

	if (!limit || (count_of(counters, "parts_dropped") && count_of(counters, "table_kb") >= limit - limit / 10))
		state_add(state, (struct problem){
			"tables_full", "The tables fill the memory that table_kb allows, so some code has none.",
			"Raise /sys/module/truestack/parameters/table_kb." });
}

/* Print @before, then a member whose value is a string or null. */
static void json_string(const char *before, const char *name, const char *text)
{
	printf("%s\"%s\": %s", before, name, text ? "\"" : "null");
	if (!text)
		return;
	for (const unsigned char *c = (const unsigned char *)text; *c; c++)
		printf(*c < ' ' || *c > '~' || *c == '"' || *c == '\\' ? "\\u%04x" : "%c", *c);
	putchar('"');
}

static void json_problem(const struct problem *problem)
{
	json_string("{", "id", problem->id);
	json_string(", ", "what", problem->what);
	json_string(", ", "remedy", problem->remedy);
	putchar('}');
}

static void json_counters(const struct counters *counters)
{
	struct problem cut;

	printf(", \"chains\": {\"walks\": %" PRIu64 ", \"whole\": %" PRIu64 ", \"whole_percent\": ",
	       counters->walks, counters->whole);
	printf(counters->walks ? "%.1f" : "null", percent(counters->whole, counters->walks));
	printf(", \"commonest_cut\": ");
	if (counters->cut) {
		cut = describe_cut(counters->cut);
		json_problem(&cut);
	} else {
		printf("null");
	}
	printf("}, \"counters\": {");
	for (size_t i = 0; i < counters->nr; i++)
		printf("%s\"%s\": %" PRIu64, i ? ", " : "", counters->all[i].name, counters->all[i].count);
	putchar('}');
}

static void print_json(const struct state *state, const struct counters *counters)
{
	static const char *const forms[] = { [FORM_MODULE] = "module", [FORM_BUILT_IN] = "built-in" };

	json_string("{", "kernel", state->kernel);
	printf(", \"loaded\": %s, \"enabled\": %s", state->form ? "true" : "false",
	       state->enabled ? "true" : "false");
	json_string(", ", "form", forms[state->form]);
	json_string(", ", "version", state->version);
	printf(", \"scan_percent\": %s", state->scan_percent ?: "null");
	printf(", \"table_kb\": %s", state->table_kb ?: "null");
	json_string(", ", "pmu_driver", state->pmu_driver);
	json_string(", ", "pmu_name", state->pmu_name);
	if (counters)
		json_counters(counters);
	else
		printf(", \"chains\": null, \"counters\": null");
	printf(", \"problems\": [");
	for (size_t i = 0; i < state->nr_problems; i++) {
		printf(i ? ", " : "");
		json_problem(&state->problems[i]);
	}
	puts("]}");
}

int status_main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "help", no_argument, NULL, 'h' },
		{ "json", no_argument, NULL, 'j' },
		{ "sysroot", required_argument, NULL, 's' },
		{}
	};
	struct counters counters;
	const char *root = NULL;
	bool json = false, counted;
	struct state state;
	int option;

	while ((option = next_option(argc, argv, ":h", options)) >= 0) {
		if (option == 'j')
			json = true;
		else
			root = optarg;
	}
	if (optind < argc)
		usage_error("status takes no argument, and was given \"%s\"", argv[optind]);

	system_enter(root ?: "/");
	state_read(&state);
	counted = state.form && counters_read(&counters);
	if (state.form && !counted)
		state_add(&state, errno == EACCES ?
			(struct problem){ "not_root", "Only root can read how many chains are whole.",
					  "sudo truestack status" } :
			(struct problem){ "no_counters", text_of("The counters cannot be read: %m."),
					  "Try again, in case the module was being replaced." });
	if (counted)
		check_room(&state, &counters);
	if (state.form && !root)
		find_full_maps(&state);

	if (json) {
		print_json(&state, counted ? &counters : NULL);
	} else {
		state_print(&state);
		if (counted) {
			print_chains(&counters);
			print_tables(&state, &counters);
		}
		state_print_problems(&state);
	}
	return state.enabled ? 0 : EXIT_FAULT;
}
