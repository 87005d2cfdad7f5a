// SPDX-License-Identifier: GPL-2.0
/*
 * truestack check: the trials, and the report of them.
 */
#include <dlfcn.h>
#include <link.h>

#include "check/check.h"
#include "chains.h"
#include "status/system.h"

#define SYSCTL		"proc/sys/kernel/perf_event_"
/* Primes, so that no loop keeps step with them */
#define CLOCK_PERIOD_NS	399989
#define CYCLES_PERIOD	1000003
#define FEWEST_SAMPLES	20
#define ENTRIES_SHOWN	12
#define ROW		"%-15s %-12s"

/* @fault is NULL if there is none. */
struct row {
	const struct trial *trial;
	const char *event;
	const char *fault;
};

/* What a chain adds to a sample. */
struct cost {
	unsigned int frames;
	double us;
};

/**
 * struct report - what the trials have shown
 * @max_stack: the kernel's limit on a chain
 * @rows: one for each trial
 * @nr_rows: their number
 * @nr_faults: how many show a fault
 * @costs: those that could be measured
 * @nr_costs: their number
 * @counted: the kernel's counters can be read
 * @ends: the counters of ends that have grown, and by how much. Other profilers' walks count too.
 * @nr_ends: their number
 * @no_pmu: why the PMU was not used, or NULL
 * @note: about a setting that the kernel has changed meanwhile, or NULL
 */
struct report {
	unsigned int max_stack;
	struct row *rows;
	size_t nr_rows;
	unsigned int nr_faults;
	struct cost *costs;
	size_t nr_costs;
	bool counted;
	struct counter *ends;
	size_t nr_ends;
	const char *no_pmu;
	const char *note;
};

static struct perf_event_attr event(uint32_t type, uint64_t config, uint64_t period)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr), .type = type, .config = config,
		.sample_period = period, .sample_type = PERF_SAMPLE_CALLCHAIN,
		.exclude_kernel = 1, .exclude_hv = 1, .exclude_callchain_kernel = 1,
	};
}

static const struct trial *run(const struct report *report, const struct workload *workload,
			       struct perf_event_attr attr)
{
	struct trial *trial = shared_memory(sizeof(*trial));

	*trial = (struct trial){ workload, attr, report->max_stack };
	fflush(stdout);
	workload->setting(trial);
	return trial;
}

static unsigned int samples(const struct trial *trial)
{
	return trial->verdicts[EXACT] + trial->verdicts[SHORT] + trial->verdicts[WRONG];
}

/* The first walks may come before their tables, so a few chains may be short. */
static void add_row(struct report *report, const char *event_name, const struct trial *trial)
{
	const unsigned int *verdicts = trial->verdicts, nr = samples(trial);
	const char *fault = nr < FEWEST_SAMPLES ? "too few samples" :
			    verdicts[WRONG] ? "wrong frames" :
			    verdicts[SHORT] > 2 + nr / 100 ? "short chains" : NULL;

	if (trial->error)
		errx(EXIT_TROUBLE, "cannot sample by %s: %s", event_name, strerror(trial->error));
	*APPEND(report->rows, report->nr_rows) = (struct row){ trial, event_name, fault };
	report->nr_faults += !!fault;
}

static void by_timer(struct report *report)
{
	struct perf_event_attr attr = event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, CLOCK_PERIOD_NS);
	const struct trial *trial = run(report, busy_workloads, attr);

	if (trial->error == EACCES || trial->error == EPERM)
		errx(EXIT_TROUBLE, "not allowed to sample (kernel.perf_event_paranoid is %s): %s",
		     system_read(SYSCTL "paranoid") ?: "unknown",
		     geteuid() ? "run sudo truestack check" : "is this a container?");
	add_row(report, "timer", trial);
	for (const struct workload *workload = busy_workloads + 1; workload->name; workload++)
		add_row(report, "timer", run(report, workload, attr));

	/* A kernel that has none refuses the event. */
	defer_chains(&attr);
	trial = run(report, busy_workloads, attr);
	if (trial->error != EINVAL)
		add_row(report, "deferred", trial);
}

/* Return: why the PMU was not used, or NULL. */
static const char *by_cycles(struct report *report)
{
	struct perf_event_attr attr = event(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, CYCLES_PERIOD);

	for (const struct workload *workload = busy_workloads; workload->name; workload++) {
		const struct trial *trial = run(report, workload, attr);

		if (workload == busy_workloads && trial->error)
			return trial->error == ENOENT ? "there is no cycle counter" : strerror(trial->error);
		if (workload == busy_workloads && !samples(trial))
			return "the cycle counter gives no samples";
		add_row(report, "cycles", trial);
	}
	return NULL;
}

/* This also finds what a chain costs, as a page fault takes the same time again and again. */
static void by_faults(struct report *report, const struct workload *workload)
{
	struct perf_event_attr attr = event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 1);
	const struct trial *with = run(report, workload, attr), *without;
	double extra_ns;

	add_row(report, "page faults", with);
	if (samples(with) < with->rounds || with->verdicts[EXACT] < samples(with) / 2)
		return;
	attr.sample_type = 0;
	without = run(report, workload, attr);
	extra_ns = with->fastest > without->fastest ? with->fastest - without->fastest : 0;
	/* The workload adds two frames. */
	*APPEND(report->costs, report->nr_costs) =
		(struct cost){ with->outer.nr + 2, extra_ns / 1000 / (samples(with) / with->rounds) };
}

static const char *cpu_model(void)
{
	static const char *const keys[] = { "model name", "cpu", "cpu model", "CPU implementer", "CPU part" };
	char *rest = system_read("proc/cpuinfo"), *line;
	const char *model = "";
	unsigned int seen = 0;

	while ((line = strsep(&rest, "\n"))) {
		const char *key = strsep(&line, "\t:"), *value = line ? strchr(line, ' ') : NULL;

		for (size_t i = 0; value && i < COUNT_OF(keys); i++) {
			if (!(seen & 1 << i) && !strcmp(key, keys[i])) {
				model = text_of("%s%s", model, value);
				seen |= 1 << i;
			}
		}
	}
	return model + !!*model;
}

static const char *machine_model(void)
{
	const char *vendor = system_read("sys/class/dmi/id/sys_vendor");
	const char *product = system_read("sys/class/dmi/id/product_name");

	return vendor && product ? text_of("%s %s", vendor, product) :
				   system_read("sys/firmware/devicetree/base/model");
}

static void count_ends(struct report *report, const struct counters *before)
{
	struct counters after;

	report->counted = counters_read(&after) && after.nr == before->nr;
	for (size_t i = 0; report->counted && i < after.nr; i++)
		if (counter_is_end(&after.all[i]) && after.all[i].count > before->all[i].count)
			*APPEND(report->ends, report->nr_ends) =
				(struct counter){ after.all[i].name, after.all[i].count - before->all[i].count };
}

static void print_example(const struct trial *trial)
{
	printf("\nA %s chain of \"%s\", with addresses as in their files:\n",
	       trial->verdicts[WRONG] ? "wrong" : "short", trial->workload->name);
	for (unsigned int i = 0; i < trial->example.nr && i < ENTRIES_SHOWN; i++) {
		uint64_t entry = trial->example.entries[i];
		const struct function *function = workload_function(entry);
		struct link_map *file;
		Dl_info info;

		if (dladdr1((void *)(uintptr_t)entry, &info, (void **)&file, RTLD_DL_LINKMAP))
			printf("  %16" PRIx64 "  %s  %s\n", entry - file->l_addr, info.dli_fname,
			       function ? function->name : info.dli_sname ?: "");
		else
			printf("  %16" PRIx64 "\n", entry);
	}
	if (trial->example.nr > ENTRIES_SHOWN)
		printf("  and %u more\n", trial->example.nr - ENTRIES_SHOWN);
}

static void run_all(struct report *report)
{
	const char *rate = system_read(SYSCTL "max_sample_rate");
	struct counters before;
	bool counted = counters_read(&before);

	by_timer(report);
	report->no_pmu = by_cycles(report);
	for (const struct workload *workload = faulting_workloads; workload->name; workload++)
		by_faults(report, workload);
	if (counted)
		count_ends(report, &before);
	if (rate && !system_says(SYSCTL "max_sample_rate", rate))
		report->note = text_of("the kernel has lowered kernel.perf_event_max_sample_rate from %s to %s",
				       rate, system_read(SYSCTL "max_sample_rate") ?: "less");
}

/* Return: the first trial that has a chain to show for its fault, or NULL. */
static const struct trial *print_rows(const struct report *report)
{
	const struct trial *example = NULL;

	printf("\n" ROW " %7s %7s %6s %6s\n", "Workload", "Event", "Samples", "Exact", "Short", "Wrong");
	for (const struct row *row = report->rows; row < report->rows + report->nr_rows; row++) {
		const struct trial *trial = row->trial;

		printf(ROW " %7u %6.1f%% %6u %6u%s%s\n", trial->workload->name, row->event, samples(trial),
		       percent(trial->verdicts[EXACT], samples(trial)), trial->verdicts[SHORT],
		       trial->verdicts[WRONG], row->fault ? "  FAULT: " : "", row->fault ?: "");
		if (row->fault && trial->example.nr && !example)
			example = trial;
	}
	putchar('\n');
	return example;
}

static void print_words(const struct report *report, const struct state *state, bool passed)
{
	const struct trial *example = print_rows(report);
	const char *ends = "";

	for (size_t i = 0; i < report->nr_costs; i++)
		print_field("Cost:", "%.2f us for a chain of %u known frames", report->costs[i].us,
			    report->costs[i].frames);
	for (size_t i = 0; i < report->nr_ends; i++)
		ends = text_of("%s%s%s %" PRIu64, ends, i ? ", " : "", report->ends[i].name, report->ends[i].count);
	if (report->counted)
		print_field("Ends:", "%s", *ends ? ends : "truestack has made no walk");
	if (report->no_pmu)
		print_field("Not tried:", "the PMU's interrupt: %s", report->no_pmu);
	if (report->note)
		print_field("Note:", "%s", report->note);
	state_print_problems(state);
	if (example && state->enabled)
		print_example(example);
	if (passed)
		puts("\nPassed.");
	else
		printf("\nFAILED: %u of the trials show a fault.\n", report->nr_faults);
}

static void print_json(const struct report *report, const struct state *state, bool passed)
{
	state_json(state);
	printf(", \"passed\": %s", json_bool(passed));
	json_string(", ", "machine", machine_model());
	json_string(", ", "cpu", cpu_model());
	printf(", \"trials\": [");
	for (const struct row *row = report->rows; row < report->rows + report->nr_rows; row++) {
		const unsigned int *verdicts = row->trial->verdicts;

		json_string(row == report->rows ? "{" : ", {", "workload", row->trial->workload->name);
		json_string(", ", "event", row->event);
		printf(", \"exact\": %u, \"short\": %u, \"wrong\": %u", verdicts[EXACT], verdicts[SHORT],
		       verdicts[WRONG]);
		json_string(", ", "fault", row->fault);
		putchar('}');
	}
	printf("], \"costs\": [");
	for (size_t i = 0; i < report->nr_costs; i++)
		printf("%s{\"frames\": %u, \"us\": %.2f}", i ? ", " : "", report->costs[i].frames,
		       report->costs[i].us);
	printf("], \"ends\": ");
	counters_json(report->counted, report->ends, report->nr_ends);
	json_string(", ", "pmu_not_tried", report->no_pmu);
	json_string(", ", "note", report->note);
	puts("}");
}

int check_main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "help", no_argument, NULL, 'h' },
		{ "json", no_argument, NULL, 'j' },
		{}
	};
	struct report report = {};
	bool json = false, passed;
	const char *max_stack;
	struct state state;

	while (next_option(argc, argv, ":h", options) >= 0)
		json = true;
	if (optind < argc)
		usage_error("check takes no argument, and was given \"%s\"", argv[optind]);
	system_enter("/");
	max_stack = system_read(SYSCTL "max_stack");
	if (!max_stack)
		errx(EXIT_TROUBLE, "this kernel has no perf events");
	report.max_stack = strtoul(max_stack, NULL, 10);

	state_read(&state);
	find_if_left_out(&state);
	if (!json) {
		print_field("Machine:", "%s", machine_model() ?: "unknown");
		print_field("CPU:", "%ld x %s", sysconf(_SC_NPROCESSORS_ONLN), cpu_model());
		state_print(&state);
	}
	run_all(&report);
	passed = !report.nr_faults && state.enabled;
	(json ? print_json : print_words)(&report, &state, passed);
	return passed ? 0 : EXIT_FAULT;
}
