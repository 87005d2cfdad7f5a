// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "rig.h"

struct pmc_pmu *rig_pmu;
struct pmc_cpu rig_cpu;
void (*rig_nmi)(void);
bool rig_in_nmi;
int rig_error;
bool rig_for_task;
struct rig_callbacks rig_callbacks;

static struct perf_event events[PMC_MAX_COUNTERS];
static size_t nr_events;
static u64 last_id;
static char context[256];

void barrier(void)
{
	if (rig_nmi)
		rig_nmi();
}

int perf_event_overflow(struct perf_event *event, struct perf_sample_data *data,
			struct pt_regs *regs)
{
	event->samples++;
	event->last_sample = *data;
	event->last_regs = regs;
	return event->throttle;
}

void perf_event_update_userpage(struct perf_event *event)
{
	event->page_counter = event->hw.state & PERF_HES_STOPPED ? -1 : event->hw.idx;
	event->page_offset = event->count.value;
	if (event->page_counter >= 0)
		event->page_offset = event->count.value - event->hw.prev_count.value;
}

static void close_all(void)
{
	for (; nr_events; nr_events--)
		events[nr_events - 1].destroy(&events[nr_events - 1]);
}

int pmc_register(struct pmc_pmu *pmu)
{
	/* The rig's one CPU drives only one of a hybrid's PMUs. */
	if (pmu->class->claims && !rig_callbacks.cpu_is_late && !pmu->class->claims(pmu))
		return 0;

	close_all();
	rig_pmu = pmu;
	rig_cpu = (struct pmc_cpu){ .pmu = pmu, .class = pmu->class };
	pmu->cpu = &rig_cpu;
	pmu->group_counters = 0;
	pmu->cpus.set = false;
	pmu->pmu.type = pmu->kind == PMC_CPU || pmu->takes_raw ? PERF_TYPE_RAW : PERF_TYPE_MAX;
	pmc_suspend_init();
	return pmc_hotplug_init() ?: pmc_hotplug_add(pmu);
}

struct perf_event *rig_open(struct perf_event_attr attr, struct perf_event *leader)
{
	struct perf_event *event = &events[nr_events];

	CHECK(nr_events < ARRAY_SIZE(events));
	*event = (struct perf_event){
		.attr = attr,
		.id = ++last_id,
		.hw = { .sample_period = attr.sample_period, .last_period = attr.sample_period,
			.period_left = { attr.sample_period } },
		.pmu = &rig_pmu->pmu,
		.group_leader = leader ?: event,
		.cpu = rig_for_task ? -1 : 0,
		.attach_state = rig_for_task ? PERF_ATTACH_TASK : 0,
	};
	rig_error = -pmc_event_init(event);
	if (rig_error)
		return NULL;

	while (leader && leader->next_sibling)
		leader = leader->next_sibling;
	if (leader)
		leader->next_sibling = event;
	return &events[nr_events++];
}

bool rig_add(struct perf_event *event)
{
	int err;

	pmc_disable(&rig_pmu->pmu);
	err = pmc_add(event, PERF_EF_START);
	pmc_enable(&rig_pmu->pmu);
	return !err;
}

void rig_del(struct perf_event *event)
{
	pmc_disable(&rig_pmu->pmu);
	pmc_del(event, 0);
	pmc_enable(&rig_pmu->pmu);
}

struct perf_event *rig_run(struct perf_event_attr attr)
{
	struct perf_event *event = rig_open(attr, NULL);

	return event && rig_add(event) ? event : NULL;
}

void rig_clear(void)
{
	for (size_t i = 0; i < nr_events; i++)
		if (events[i].hw.idx >= 0)
			rig_del(&events[i]);
	close_all();
}

int rig_interrupt(struct pt_regs *regs)
{
	int handled;

	rig_in_nmi = true;
	handled = pmc_handle_overflow(rig_pmu, regs);
	rig_in_nmi = false;
	return handled;
}

s64 rig_count(struct perf_event *event)
{
	(rig_pmu->class->update ?: pmc_read)(event);
	return local64_read(&event->count);
}

int rig_group_error(const struct perf_event_attr *attrs, size_t count)
{
	struct perf_event *leader = NULL;

	rig_clear();
	for (size_t i = 0; i < count; i++) {
		struct perf_event *event = rig_open(attrs[i], leader);

		CHECK(event || i == count - 1);
		leader = leader ?: event;
	}
	return rig_error;
}

/* SplitMix64 */
u64 rig_random(void)
{
	static u64 state;
	u64 z = state += 0x9e3779b97f4a7c15;

	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
	z = (z ^ z >> 27) * 0x94d049bb133111eb;
	return z ^ z >> 31;
}

void tap_context(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(context, sizeof(context), format, args);
	va_end(args);
}

void check_equal(u64 seen, u64 expected, const char *what, const char *file, int line)
{
	if (seen == expected)
		return;
	printf("# %s:%d: %s is %#llx, not %#llx. %s\n", file, line, what, seen, expected, context);
	fflush(stdout);
	abort();
}

static bool passes(const struct tap_test *test)
{
	int status;

	fflush(stdout);
	if (!fork()) {
		test->run();
		fflush(stdout);
		_exit(0);
	}
	return wait(&status) > 0 && !status;
}

int tap_run(const char *suite, const struct tap_test *tests, size_t count)
{
	bool failed = false;

	printf("1..%zu\n", count);
	for (size_t i = 0; i < count; i++) {
		bool ok = passes(&tests[i]);

		printf("%s %zu %s.%s\n", ok ? "ok" : "not ok", i + 1, suite, tests[i].name);
		failed |= !ok;
	}
	return failed;
}
