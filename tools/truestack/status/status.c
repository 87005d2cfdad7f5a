// SPDX-License-Identifier: GPL-2.0
/*
 * truestack status, in words and as JSON.
 */
#include "status/system.h"

/* A walk that has given all the frames asked of it is neither whole nor cut. */
static uint64_t judged(const struct counters *counters)
{
	return counters->walks - counters->at_depth;
}

static void print_chains(const struct counters *counters)
{
	struct problem cut;

	if (!counters->walks)
		print_field("Chains:", "none yet: run a profiler, such as truestack record");
	if (judged(counters))
		print_field("Chains:", "%.1f%% whole, of %" PRIu64, percent(counters->whole, judged(counters)),
			    judged(counters));
	if (counters->cut) {
		cut = describe_cut(counters->cut);
		print_field("Cut:", "%" PRIu64 ", of which %" PRIu64 " count in %s. %s",
			    judged(counters) - counters->whole, counters->cut->count, cut.id, cut.what);
		print_field("Remedy:", "%s", cut.remedy);
	}
	if (counters->at_depth)
		print_field("At depth:", "%" PRIu64 "%s have all the frames that their profiler allows. %s",
			    counters->at_depth, judged(counters) ? " more" : " chains",
			    "For deeper ones raise its limit, or kernel.perf_event_max_stack.");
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

static void json_counters(const struct counters *counters)
{
	struct problem cut;

	printf(", \"chains\": {\"walks\": %" PRIu64 ", \"whole\": %" PRIu64 ", \"at_depth\": %" PRIu64,
	       counters->walks, counters->whole, counters->at_depth);
	printf(", \"whole_percent\": ");
	printf(judged(counters) ? "%.1f" : "null", percent(counters->whole, judged(counters)));
	printf(", \"commonest_cut\": ");
	if (counters->cut) {
		cut = describe_cut(counters->cut);
		problem_json(&cut);
	} else {
		printf("null");
	}
	printf("}, \"counters\": ");
	counters_json(true, counters->all, counters->nr);
}

static void print_json(const struct state *state, const struct counters *counters)
{
	state_json(state);
	if (counters)
		json_counters(counters);
	else
		printf(", \"chains\": null, \"counters\": null");
	puts("}");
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
