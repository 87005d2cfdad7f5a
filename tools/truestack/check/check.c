// SPDX-License-Identifier: GPL-2.0
/*
 * truestack check: the trials, and the report of them.
 */
#include <dlfcn.h>
#include <inttypes.h>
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

struct report {
	unsigned int max_stack;
	unsigned int nr_faults;
	const struct trial *first_fault;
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

/* The first walks through new code may run out of budget, so a few chains may be short. */
static void print_row(struct report *report, const char *event_name, const struct trial *trial)
{
	const unsigned int *verdicts = trial->verdicts, nr = samples(trial);
	const char *fault = nr < FEWEST_SAMPLES ? "too few samples" :
			    verdicts[WRONG] ? "wrong frames" :
			    verdicts[SHORT] > 2 + nr / 100 ? "short chains" : NULL;

	if (trial->error)
		errx(EXIT_TROUBLE, "cannot sample by %s: %s", event_name, strerror(trial->error));
	printf(ROW " %7u %6.1f%% %6u %6u%s%s\n", trial->workload->name, event_name, nr,
	       percent(verdicts[EXACT], nr), verdicts[SHORT], verdicts[WRONG],
	       fault ? "  FAULT: " : "", fault ?: "");
	report->nr_faults += !!fault;
	if (fault && trial->example.nr && !report->first_fault)
		report->first_fault = trial;
}

static void by_timer(struct report *report)
{
	struct perf_event_attr attr = event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, CLOCK_PERIOD_NS);
	const struct trial *trial = run(report, busy_workloads, attr);

	if (trial->error == EACCES || trial->error == EPERM)
		errx(EXIT_TROUBLE, "not allowed to sample (kernel.perf_event_paranoid is %s): %s",
		     system_read(SYSCTL "paranoid") ?: "unknown",
		     geteuid() ? "run sudo truestack check" : "is this a container?");
	printf("\n" ROW " %7s %7s %6s %6s\n", "Workload", "Event", "Samples", "Exact", "Short", "Wrong");
	print_row(report, "timer", trial);
	for (const struct workload *workload = busy_workloads + 1; workload->name; workload++)
		print_row(report, "timer", run(report, workload, attr));

	/* A kernel that has none refuses the event. */
	defer_chains(&attr);
	trial = run(report, busy_workloads, attr);
	if (trial->error != EINVAL)
		print_row(report, "deferred", trial);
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
		print_row(report, "cycles", trial);
	}
	return NULL;
}

/* Return: what a chain adds to a sample, in words. A page fault takes the same time again and again. */
static const char *by_faults(struct report *report, const struct workload *workload)
{
	struct perf_event_attr attr = event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 1);
	const struct trial *with = run(report, workload, attr), *without;
	double extra_ns;

	print_row(report, "page faults", with);
	if (samples(with) < with->rounds || with->verdicts[EXACT] < samples(with) / 2)
		return NULL;
	attr.sample_type = 0;
	without = run(report, workload, attr);
	extra_ns = with->fastest > without->fastest ? with->fastest - without->fastest : 0;
	/* The workload adds two frames. */
	return text_of("%.2f us for a chain of %u known frames",
		       extra_ns / 1000 / (samples(with) / with->rounds), with->outer.nr + 2);
}

static void print_cpu(void)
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
	print_field("CPU:", "%ld x%s", sysconf(_SC_NPROCESSORS_ONLN), model);
}

static void print_machine(void)
{
	const char *vendor = system_read("sys/class/dmi/id/sys_vendor");
	const char *product = system_read("sys/class/dmi/id/product_name");

	print_field("Machine:", "%s", vendor && product ? text_of("%s %s", vendor, product) :
		    system_read("sys/firmware/devicetree/base/model") ?: "unknown");
	print_cpu();
}

/* Other profilers' walks count too. */
static void print_ends(const struct counters *before)
{
	struct counters after;
	const char *text = "";

	if (!counters_read(&after) || after.nr != before->nr)
		return;
	for (size_t i = 0; i < after.nr; i++)
		if (counter_is_end(&after.all[i]) && after.all[i].count > before->all[i].count)
			text = text_of("%s%s%s %" PRIu64, text, *text ? ", " : "", after.all[i].name,
				       after.all[i].count - before->all[i].count);
	print_field("Ends:", "%s", *text ? text : "truestack has made no walk");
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
	const char *rate = system_read(SYSCTL "max_sample_rate"), *no_pmu, *costs[2];
	struct counters before;
	bool counted = counters_read(&before);

	by_timer(report);
	no_pmu = by_cycles(report);
	for (size_t i = 0; i < COUNT_OF(costs); i++)
		costs[i] = by_faults(report, &faulting_workloads[i]);
	putchar('\n');
	for (size_t i = 0; i < COUNT_OF(costs); i++)
		if (costs[i])
			print_field("Cost:", "%s", costs[i]);
	if (counted)
		print_ends(&before);
	if (no_pmu)
		print_field("Not tried:", "the PMU's interrupt: %s", no_pmu);
	if (rate && !system_says(SYSCTL "max_sample_rate", rate))
		print_field("Note:", "the kernel has lowered kernel.perf_event_max_sample_rate from %s to %s",
			    rate, system_read(SYSCTL "max_sample_rate") ?: "less");
}

int check_main(int argc, char **argv)
{
	static const struct option options[] = { { "help", no_argument, NULL, 'h' }, {} };
	struct report report = {};
	const char *max_stack;
	struct state state;

	next_option(argc, argv, ":h", options);
	if (optind < argc)
		usage_error("check takes no argument, and was given \"%s\"", argv[optind]);
	system_enter("/");
	max_stack = system_read(SYSCTL "max_stack");
	if (!max_stack)
		errx(EXIT_TROUBLE, "this kernel has no perf events");
	report.max_stack = strtoul(max_stack, NULL, 10);

	state_read(&state);
	print_machine();
	state_print(&state);
	run_all(&report);
	state_print_problems(&state);
	if (report.first_fault && state.enabled)
		print_example(report.first_fault);
	if (report.nr_faults || !state.enabled) {
		printf("\nFAILED: %u of the trials show a fault.\n", report.nr_faults);
		return EXIT_FAULT;
	}
	puts("\nPassed.");
	return 0;
}
