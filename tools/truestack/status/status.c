// SPDX-License-Identifier: GPL-2.0
/*
 * truestack status, in words and as JSON.
 */
#include "status/watch.h"

static void print_chains(const struct counters *counters)
{
	uint64_t judged = counters_judged(counters);
	struct problem cut;

	if (!counters->walks)
		print_field("Chains:", "none yet: run a profiler, such as truestack record");
	if (judged)
		print_field("Chains:", "%.1f%% whole, of %" PRIu64,
			    counters_whole_percent(counters), judged);
	if (counters->cut) {
		cut = describe_cut(counters->cut);
		print_field("Cut:", "%" PRIu64 ", of which %" PRIu64 " count in %s. %s",
			    judged - counters->whole, counters->cut->count, cut.id, cut.what);
		print_field("Remedy:", "%s", cut.remedy);
	}
	if (counters->at_depth)
		print_field("At depth:", "%" PRIu64 "%s have all the frames that their profiler allows. %s",
			    counters->at_depth, judged ? " more" : " chains",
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

static void print_json(const struct state *state, const struct counters *counters,
		       const struct watch *watch)
{
	state_json(state);
	printf(", \"chains\": ");
	if (counters)
		chains_json(counters);
	else
		printf("null");
	printf(", \"counters\": ");
	counters_json(counters, counters ? counters->all : NULL, counters ? counters->nr : 0);
	printf(", \"watch\": ");
	if (watch)
		watch_json(watch);
	else
		printf("null");
	puts("}");
}

static unsigned long parse_seconds(const char *text)
{
	unsigned long seconds = parse_number(text, 10, "--watch");

	if (!seconds)
		usage_error("--watch needs at least 1 second");
	return seconds;
}

int status_main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "help", no_argument, NULL, 'h' },
		{ "json", no_argument, NULL, 'j' },
		{ "sysroot", required_argument, NULL, 's' },
		{ "watch", required_argument, NULL, 'w' },
		{}
	};
	struct counters counters;
	const char *root = NULL;
	bool json = false, counted, watched;
	unsigned long seconds = 0;
	struct state state;
	struct watch watch;
	int option;

	while ((option = next_option(argc, argv, ":hw:", options)) >= 0) {
		if (option == 'j')
			json = true;
		else if (option == 's')
			root = optarg;
		else
			seconds = parse_seconds(optarg);
	}
	if (optind < argc)
		usage_error("status takes no argument, and was given \"%s\"", argv[optind]);

	system_enter(root ?: "/");
	state_read(&state);
	watched = state.form && seconds;
	if (watched)
		watch_for(&watch, seconds);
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
		print_json(&state, counted ? &counters : NULL, watched ? &watch : NULL);
	} else {
		state_print(&state);
		if (counted) {
			print_chains(&counters);
			print_tables(&state, &counters);
		}
		state_print_problems(&state);
		if (watched)
			watch_print(&watch);
	}
	return state.enabled ? 0 : EXIT_FAULT;
}
