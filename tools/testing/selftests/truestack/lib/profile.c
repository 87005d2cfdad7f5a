// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "frame.h"
#include "knobs.h"
#include "mappings.h"
#include "profile.h"
#include "symbols.h"

#define TIMER_SAMPLES	250
#define EVENT_SAMPLES	12
#define MIN_REACHED	4
#define MAX_ROUNDS	20
#define MAX_REPORTS	2

struct session {
	const struct profile *profile;
	struct path *paths[MAX_PATHS + 1];
	struct perf_event_attr event;
	struct sampler sampler;
	struct callers callers;
	struct tally tally;
	unsigned int reports_left;
};

/*
 * Run the workload until there are enough samples, however fast the machine is. The samples left
 * to read were all taken in this function or in the workload, so all have a known chain.
 */
static FRAME void t_drive(struct session *session, unsigned int wanted)
{
	struct sampler *sampler = &session->sampler;
	unsigned long at;

	callers_trace(&session->callers, RETURN_ADDRESS());
	at = sampler_head(sampler);
	sampler->next = at;
	while (wanted && at < SAMPLER_BYTES * 3 / 4) {
		session->profile->run();
		for (; wanted && at < sampler_head(sampler); wanted--)
			at += ((const struct perf_event_header *)(sampler->data + at))->size;
	}
	sampler->end = sampler_head(sampler);
}

static bool is_judged(const struct profile *profile, const struct sample *sample, pid_t self)
{
	if (profile->children_only && (sample->tid == self || !sample->nr))
		return false;
	if (profile->whole_cpu && sample->tid != self)
		return false;
	return !profile->only || address_is(sample->ip, profile->only);
}

static bool starts_at_ip(const struct session *session, const struct sample *sample)
{
	if (sample->in_kernel && session->event.exclude_callchain_kernel)
		return true;
	return sample->nr && (sample->entries[0] | MODE_BITS) == (sample->ip | MODE_BITS);
}

static enum verdict judge_sample(const struct session *session, const struct sample *sample)
{
	unsigned int limit = session->event.sample_max_stack;
	enum verdict best = WRONG;

	if (!starts_at_ip(session, sample) || (limit && sample->nr > limit))
		return WRONG;
	for (struct path *const *path = session->paths; *path && best != EXACT; path++) {
		enum verdict verdict = path_judge(*path, sample, &session->callers);

		if (verdict > best)
			best = verdict;
	}
	if (best == SHORT && limit && sample->nr + (is_module() ? MODULE_PADDING : 0) >= limit)
		best = EXACT;
	return best;
}

static void count_sample(struct session *session, const struct sample *sample)
{
	enum verdict verdict = judge_sample(session, sample);

	session->tally.verdicts[verdict]++;
	if (session->profile->observe)
		session->profile->observe(sample);
	if (verdict == EXACT || (verdict == SHORT && session->profile->may_be_short)) {
		if (session->tally.reached < MIN_REACHED)
			session->tally.reached += path_reached(session->paths[0], sample);
	} else if (session->reports_left) {
		session->reports_left--;
		printf("# a %s chain:\n", verdict == SHORT ? "short" : "wrong");
		sample_print(sample);
	}
}

static long long busy_walks(const struct profile *profile)
{
	return profile->never_busy ? counter("end_busy") : 0;
}

static void run_round(struct session *session)
{
	unsigned int usual = session->event.sample_period > 1 ? TIMER_SAMPLES : EVENT_SAMPLES;
	const char *filter = session->profile->filter;
	struct sampler *sampler = &session->sampler;
	static struct sample sample;
	pid_t self = gettid();
	unsigned long end;
	long long busy;

	if (!sampler_start(sampler, session->event,
			   session->profile->whole_cpu ? ALL_TASKS : THIS_TASK))
		err(1, "perf_event_open");
	if (filter && ioctl(sampler->fd, PERF_EVENT_IOC_SET_FILTER, filter))
		err(1, "filter '%s'", filter);
	busy = busy_walks(session->profile);
	t_drive(session, session->profile->samples ?: usual);
	session->tally.busy += busy_walks(session->profile) - busy;
	end = sampler->end;
	sampler_stop(sampler);
	sampler->end = end;

	mappings_read();
	while (sampler_read(sampler, &sample)) {
		if (PMU_SKIDS && session->event.type == PERF_TYPE_HARDWARE && sample.nr)
			sample.ip = sample.entries[0];
		if (is_judged(session->profile, &sample, self))
			count_sample(session, &sample);
	}
	sampler_close(sampler);
}

static struct tally run_session(const struct profile *profile, unsigned int reports)
{
	struct session session = {
		.profile = profile,
		.event = profile->event.size ? profile->event : user_clock(),
		.reports_left = reports,
	};

	session.event.inherit = profile->children_only;
	for (int i = 0; i < MAX_PATHS && profile->paths[i]; i++)
		session.paths[i] = path_parse(profile->paths[i]);
	/* Binds symbols and grows the stack. */
	profile->run();

	REPEAT(round, MAX_ROUNDS) {
		run_round(&session);
		if (session.tally.reached == MIN_REACHED || session.tally.verdicts[WRONG] ||
		    (session.tally.verdicts[SHORT] && !profile->may_be_short))
			break;
	}
	for (struct path **path = session.paths; *path; path++)
		path_free(*path);
	return session.tally;
}

struct tally profile_tally(const struct profile *profile)
{
	return run_session(profile, 0);
}

bool profile_passes(const struct profile *profile)
{
	struct tally tally = run_session(profile, MAX_REPORTS);
	bool passes = tally.reached == MIN_REACHED && !tally.verdicts[WRONG] && !tally.busy &&
		      (profile->may_be_short || !tally.verdicts[SHORT]);

	printf("# %u exact, %u short, %u wrong\n", tally.verdicts[EXACT], tally.verdicts[SHORT],
	       tally.verdicts[WRONG]);
	if (tally.busy)
		printf("# %u walks ended as busy\n", tally.busy);
	if (!passes)
		printf("# expected%s: %.300s\n",
		       tally.reached < MIN_REACHED ? ", and too seldom seen" : "",
		       profile->paths[0]);
	fflush(stdout);
	return passes;
}
