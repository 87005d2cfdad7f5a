// SPDX-License-Identifier: GPL-2.0
/*
 * Whether truestack is loaded and on, and which driver has the counters.
 */
#include <libgen.h>

#include "status/system.h"

#define MODULE		"sys/module/truestack/"
#define PMUS		"sys/bus/event_source/devices/"
#define LABEL_WIDTH	11

void state_add(struct state *state, struct problem problem)
{
	*APPEND(state->problems, state->nr_problems) = problem;
}

/* A PMU of the CPU's own is named "cpu", or lists the CPUs that have it. */
static void find_pmu(struct state *state)
{
	char *cpus = *system_find(PMUS "*/cpus");
	const char *pmu = system_has(PMUS "cpu") ? "cpu" : cpus ? basename(dirname(cpus)) : NULL;

	if (!pmu)
		return;
	state->pmu_name = system_read(text_of(PMUS "%s/caps/pmc_class", pmu));
	state->pmu_driver = state->pmu_name ? "truestack" : "stock";
	if (!state->pmu_name)
		state->pmu_name = system_read(text_of(PMUS "%s/caps/pmu_name", pmu)) ?: pmu;
}

static void find_problems(struct state *state)
{
	static const char *const others[][2] = {
		{ "stack_trace_save_user", "tracefs's user stacks" },
		{ "unwind_user", "deferred chains" },
	};

	if (!state->enabled)
		state_add(state, (struct problem){
			"off", "It is switched off, so all chains are the stock ones.",
			"echo Y | sudo tee /" MODULE "parameters/enable" });
	if (state->scan_percent && !strcmp(state->scan_percent, "0"))
		state_add(state, (struct problem){
			"no_scanning", "scan_percent is 0, so new code is walked by frame pointers alone.",
			"echo 25 | sudo tee /" MODULE "parameters/scan_percent" });
	find_missing_cgroups(state);
	if (state->form != FORM_MODULE)
		return;
	if (!state->version || strcmp(state->version, TRUESTACK_VERSION))
		state_add(state, (struct problem){
			"other_version", "The loaded module is not of this command's version, " TRUESTACK_VERSION ".",
			"sudo rmmod truestack && sudo modprobe truestack" });
	for (size_t i = 0; i < COUNT_OF(others); i++) {
		const char *patch = live_patch_of(others[i][0]);

		if (patch)
			state_add(state, (struct problem){
				"live_patch",
				text_of("The live patch %s has replaced %s, so %s are the stock ones.",
					patch, others[i][0], others[i][1]),
				"Boot a kernel that has the fix." });
	}
}

/* Return: NULL if it is not set, or the kernel has no such parameter. */
static const char *cgroup_setting(const char *path)
{
	const char *text = system_read(path);

	return text && *text ? text : NULL;
}

void state_read(struct state *state)
{
	*state = (struct state){ .kernel = system_read("proc/sys/kernel/osrelease") };
	if (!state->kernel)
		err(EXIT_TROUBLE, "cannot read /proc/sys/kernel/osrelease");
	find_pmu(state);
	if (!system_has("sys/kernel/truestack")) {
		state_add(state, why_absent(state->kernel));
		return;
	}
	state->form = system_has(MODULE "initstate") ? FORM_MODULE : FORM_BUILT_IN;
	state->version = system_read(MODULE "version");
	state->enabled = system_says(MODULE "parameters/enable", "Y");
	state->scan_percent = system_read(MODULE "parameters/scan_percent");
	state->table_kb = system_read(MODULE "parameters/table_kb");
	state->only_cgroup = cgroup_setting(MODULE "parameters/only_cgroup");
	state->except_cgroup = cgroup_setting(MODULE "parameters/except_cgroup");
	find_problems(state);
}

void print_field(const char *label, const char *format, ...)
{
	va_list args;

	printf("%-*s", LABEL_WIDTH, label);
	va_start(args, format);
	vprintf(format, args);
	va_end(args);
	putchar('\n');
}

void state_print(const struct state *state)
{
	print_field("Kernel:", "%s", state->kernel);
	if (state->form == FORM_ABSENT)
		print_field("truestack:", "not loaded");
	else
		print_field("truestack:", "%s%s%s, and %s", state->version ?: "", state->version ? ", " : "",
			    state->form == FORM_MODULE ? "loaded as a module" : "built in",
			    state->enabled ? "on" : "off");
	if (state->only_cgroup)
		print_field("Only for:", "the cgroup %s", printable(state->only_cgroup));
	if (state->except_cgroup)
		print_field("Not for:", "the cgroup %s", printable(state->except_cgroup));
	if (state->pmu_driver)
		print_field("Counters:", "%s driver (%s)",
			    strcmp(state->pmu_driver, "stock") ? "truestack's" : "the stock", state->pmu_name);
	else
		print_field("Counters:", "no driver has any, so perf samples by a timer");
}

void problem_json(const struct problem *problem)
{
	json_string("{", "id", problem->id);
	json_string(", ", "what", problem->what);
	json_string(", ", "remedy", problem->remedy);
	putchar('}');
}

/* Begin an object, with the members that tell the state. */
void state_json(const struct state *state)
{
	static const char *const forms[] = { [FORM_MODULE] = "module", [FORM_BUILT_IN] = "built-in" };

	json_string("{", "kernel", state->kernel);
	printf(", \"loaded\": %s, \"enabled\": %s", json_bool(state->form), json_bool(state->enabled));
	json_string(", ", "form", forms[state->form]);
	json_string(", ", "version", state->version);
	printf(", \"scan_percent\": %s", state->scan_percent ?: "null");
	printf(", \"table_kb\": %s", state->table_kb ?: "null");
	json_string(", ", "only_cgroup", state->only_cgroup);
	json_string(", ", "except_cgroup", state->except_cgroup);
	json_string(", ", "pmu_driver", state->pmu_driver);
	json_string(", ", "pmu_name", state->pmu_name);
	printf(", \"problems\": [");
	for (size_t i = 0; i < state->nr_problems; i++) {
		printf(i ? ", " : "");
		problem_json(&state->problems[i]);
	}
	putchar(']');
}

void state_print_problems(const struct state *state)
{
	for (size_t i = 0; i < state->nr_problems; i++) {
		print_field("Problem:", "%s", state->problems[i].what);
		print_field("Remedy:", "%s", state->problems[i].remedy);
	}
}
