// SPDX-License-Identifier: GPL-2.0
/*
 * truestack record: running perf record, and saying what has come of it.
 */
#include <libgen.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "explain/cuts.h"
#include "python/python.h"
#include "record/record.h"
#include "status/system.h"

/* The letters of perf record's options that take a value. Those of the second kind must adjoin it. */
#define WITH_VALUE	"cCDeFGjkmoprtu"
#define MAYBE_WITH_VALUE "ISz"
#define DEFAULT_OUTPUT	"perf.data"
#define NEARLY_FULL	(64 << 10)

/* What has to be known of perf's options: the file that it writes, and what it samples. */
struct request {
	const char *output;
	const char *pids;
	const char *threads;
	bool is_wide;
};

/* Return: the letter of a long option of @len characters that matters here, or 0. */
static int letter_of(const char *word, size_t len)
{
	static const char *const options[] = {
		"o--output", "p--pid", "t--tid", "a--all-cpus", "C--cpu", "G--cgroup", "u--uid",
	};

	for (size_t i = 0; i < COUNT_OF(options); i++)
		if (len == strlen(options[i] + 1) && starts_with(word, options[i] + 1))
			return options[i][0];
	return 0;
}

static void note_option(struct request *request, int letter, const char *value)
{
	if (letter == 'o' && value)
		request->output = value;
	else if (letter == 'p')
		request->pids = value;
	else if (letter == 't')
		request->threads = value;
	else if (letter && strchr("aCGu", letter))
		request->is_wide = true;
}

/* perf judges the options, and gets them as they are. They end at "--", or at a word that is no value. */
static struct request read_options(char **words)
{
	struct request request = { DEFAULT_OUTPUT };
	const char *word, *value;

	while ((word = *words++) && word[0] == '-' && strcmp(word, "--")) {
		int letter;

		if (word[1] == '-') {
			size_t len = strcspn(word, "=");

			letter = letter_of(word, len);
			value = word[len] ? word + len + 1 :
				letter != 'a' && *words && (letter || **words != '-') ?
				*words++ : NULL;
		} else {
			size_t flags = strcspn(word, WITH_VALUE MAYBE_WITH_VALUE);

			request.is_wide |= !!memchr(word, 'a', flags);
			word += flags;
			letter = *word;
			if (!letter || strchr(MAYBE_WITH_VALUE, letter))
				continue;
			value = word[1] ? word + 1 : *words ? *words++ : NULL;
		}
		note_option(&request, letter, value);
	}
	/* With no command and no target, perf samples the whole machine. */
	request.is_wide |= !word || (!strcmp(word, "--") && !*words);
	return request;
}

/* Return: perf's wait status. */
static int run_perf(int argc, char **argv, uint64_t max_size)
{
	/* The user's options come later, and so prevail. Without a name perf would write to a pipe. */
	const char *const ours[] = {
		"perf", "record", "-g", "-o", DEFAULT_OUTPUT, text_of("--max-size=%" PRIu64 "B", max_size)
	};
	char **words = must(calloc(COUNT_OF(ours) + argc, sizeof(*words)));

	memcpy(mempcpy(words, ours, sizeof(ours)), argv + 1, (argc - 1) * sizeof(*words));
	return run_to_end(words, SIGINT, cannot_run_perf);
}

/* If Python's frames cannot be had, the summary says so of a recording that needs them. */
static void start_python(const struct request *request)
{
	struct targets targets = { .all = request->is_wide && !request->pids && !request->threads };

	if (request->pids || request->threads)
		targets_add(&targets, request->pids ?: request->threads);
	else
		*APPEND(targets.pids, targets.nr_pids) = getpid();
	python_start(&targets);
}

/* Return: one of a list of processes that does not run, or 0. */
static int find_gone(const char *pids)
{
	for (char *rest = pids ? must(strdup(pids)) : NULL; rest;) {
		int pid = atoi(strsep(&rest, ","));
		const char *status = system_read(text_of("/proc/%d/status", pid));

		if (pid > 0 && (status ? !!strstr(status, "\nState:\tZ") : kill(pid, 0) && errno == ESRCH))
			return pid;
	}
	return 0;
}

/* Return: the bytes that can still be written beside @path. */
static uint64_t room_at(const char *path)
{
	struct statvfs disk;

	if (statvfs(dirname(must(strdup(path))), &disk) || !disk.f_blocks)
		return INT64_MAX;
	return (geteuid() ? disk.f_bavail : disk.f_bfree) * disk.f_frsize;
}

/* Return: the size of what perf has written to @path, which was as @before. */
static uint64_t new_size(const char *path, const struct stat *before)
{
	struct stat now;

	if (stat(path, &now) ||
	    (now.st_ino == before->st_ino && !memcmp(&now.st_mtim, &before->st_mtim, sizeof(now.st_mtim))))
		return 0;
	return now.st_size;
}

/* Return: the processes that have samples, and none if perf cannot read the file. */
static const struct tally *sampled_pids(const char *path, size_t *nr)
{
	const char *input = text_of("--input=%s", path);
	char *line = NULL, pid[16], other;
	struct child script;
	void *tree = NULL;
	size_t size = 0;
	int status;

	if (!child_start(&script, (const char *[]){ "perf", "script", input, "-G", "-F", "pid", NULL }, true))
		cannot_run_perf();
	while (getline(&line, &size, script.output) > 0)
		if (sscanf(line, " %15[-0-9] %c", pid, &other) == 1)
			tally_add(&tree, pid);
	child_finish(&script, &status);
	return tally_list(tree, nr);
}

/* perf has moved the last recording aside. There the next attempt would overwrite it. */
static void put_back(const char *path, const struct stat *before)
{
	const char *old = text_of("%s.old", path);
	struct stat now;

	if (!stat(old, &now) && now.st_ino == before->st_ino && now.st_dev == before->st_dev && !rename(old, path))
		warnx("%s is still the earlier recording", path);
}

static _Noreturn void fail(const struct request *request, const struct stat *before, int status)
{
	const char *paranoid = system_read("/proc/sys/kernel/perf_event_paranoid");
	bool full = room_at(request->output) < NEARLY_FULL;

	put_back(request->output, before);
	if (full)
		errx(EXIT_TROUBLE, "nothing is recorded: the disk that holds %s is full", request->output);
	if (find_gone(request->pids))
		errx(EXIT_TROUBLE, "nothing is recorded: process %d has exited", find_gone(request->pids));
	if (!status || WIFSIGNALED(status))
		errx(EXIT_TROUBLE, "nothing is recorded: %s", status && WTERMSIG(status) == SIGKILL ?
		     "perf has been killed" : "there was no sample, so all was idle or the time too short");
	if (geteuid())
		errx(EXIT_TROUBLE, "nothing is recorded. If perf lacks a permission (kernel.perf_event_paranoid is %s), run sudo truestack record",
		     paranoid ?: "unknown");
	errx(EXIT_TROUBLE, "nothing is recorded, for the reason given above");
}

static void take_sample(const struct sample *sample, void *arg)
{
	struct profile *profile = arg;

	profile->nr_samples++;
	profile->nr_frames += sample->nr;
	fold_sample(profile, sample);
	count_unnamed(profile, sample);
	endings_add(sample, &profile->endings);
}

static void print_chains(const struct recording *recording, const struct profile *profile)
{
	struct cuts cuts;

	cuts_find(&cuts, recording, &profile->endings);
	print_field("Chains:", "%s", cuts.total ? cuts_summary(&cuts) : "no sample has a user chain");
	if (!system_says("/sys/module/truestack/parameters/enable", "Y"))
		print_field("Remedy:", "truestack is not at work, so these are the stock chains: run truestack status.");
	else if (cuts.whole < cuts.total - cuts.total / 100)
		print_field("Remedy:", "truestack explain lists where the others end, and why.");
}

/* Return: whether all files could be written. */
static bool report(struct recording *recording)
{
	const char *name = recording->name;
	int stem = strlen(name) - (ends_with(name, ".data") ? strlen(".data") : 0);
	const char *folded = text_of("%.*s.folded", stem, name), *picture = text_of("%.*s.svg", stem, name);
	struct profile profile = {};
	bool has_folded, has_picture;

	recording_read(recording, take_sample, &profile);
	if (!profile.nr_samples)
		errx(EXIT_TROUBLE, "%s has no sample with a chain", name);
	has_folded = write_folded(&profile, folded);
	has_picture = has_folded && write_picture(folded, picture);

	print_field("Recording:", "%s, with %" PRIu64 " samples", name, profile.nr_samples);
	if (has_folded)
		print_field("Stacks:", "%s", folded);
	if (has_picture)
		print_field("Picture:", "%s", picture);
	print_chains(recording, &profile);
	print_unnamed(&profile);
	return has_picture;
}

int record_main(int argc, char **argv)
{
	const struct request request = read_options(argv + 1);
	const struct tally *pids = NULL;
	struct recording recording;
	size_t nr_pids = 0;
	struct stat before = {};
	unsigned int depth;
	uint64_t max_size;
	int status;

	if (argc == 1)
		usage_error("say what to record: -p PID, -a, or -- and a command");
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h"))
		show_help();
	if (!strcmp(request.output, "-"))
		usage_error("record needs a file to draw from, so give -o a name");
	if (!output_of((const char *[]){ "perf", "version", NULL }, true, &status))
		cannot_run_perf();
	if (find_gone(request.pids))
		errx(EXIT_TROUBLE, "there is no process %d", find_gone(request.pids));
	/* perf cannot read a recording that has filled its disk, so it is to stop before that. */
	max_size = room_at(request.output) / 4 * 3;
	if (max_size < NEARLY_FULL)
		errx(EXIT_TROUBLE, "the disk that holds %s is full: give -o a place on another", request.output);
	stat(request.output, &before);

	depth = depth_raise();
	start_python(&request);
	status = run_perf(argc, argv, max_size);
	python_stop();
	depth_restore();

	if (new_size(request.output, &before))
		pids = sampled_pids(request.output, &nr_pids);
	if (!nr_pids)
		fail(&request, &before, status);
	ask_for_perf_maps(pids, nr_pids);
	if (find_gone(request.pids))
		warnx("process %d has exited during the recording", find_gone(request.pids));
	if (new_size(request.output, &before) >= max_size)
		warnx("the recording has stopped early, as the disk that holds %s is nearly full", request.output);
	else if (WIFEXITED(status) && WEXITSTATUS(status))
		warnx("perf or its command has ended with status %d", WEXITSTATUS(status));
	recording_open(&recording, request.output);
	recording.max_stack = depth;
	return report(&recording) ? 0 : EXIT_TROUBLE;
}
