// SPDX-License-Identifier: GPL-2.0
/*
 * Having perf read a recording, and reading the text of "perf script":
 *
 *	COMM PID
 *	<tab>ADDRESS SYMBOL (FILE)
 *
 * ADDRESS is the offset in the file, until perf 6.3. From 6.5 the field dsoff adds
 * that to FILE, as +0xOFFSET.
 */
#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "explain/recording.h"

#define UNKNOWN		"[unknown]"
#define DELETED		" (deleted)"
/* Otherwise perf shows no more of a chain than this machine's limit now allows. */
#define ALL_FRAMES	"--max-stack=8192"

void cannot_run_perf(void)
{
	if (errno == ENOENT)
		errx(EXIT_TROUBLE, "perf is not installed: its package is linux-perf, perf or linux-tools-generic");
	err(EXIT_TROUBLE, "cannot run perf");
}

/* perf has to read a recording more than once. Return: the path of a copy that has no name. */
static const char *spool(int from, const char *name)
{
	char *path = text_of("%s/truestack-XXXXXX", getenv("TMPDIR") ?: "/var/tmp"), bytes[1 << 16];
	int fd = mkstemp(path);
	FILE *copy = fd < 0 ? NULL : fdopen(fd, "w");
	ssize_t len;

	if (!copy)
		err(EXIT_TROUBLE, "cannot make %s for a copy of %s", path, name);
	unlink(path);
	while ((len = read(from, bytes, sizeof(bytes))) > 0 && fwrite(bytes, len, 1, copy))
		continue;
	if (len < 0)
		err(EXIT_TROUBLE, "%s", name);
	if (ferror(copy) || fflush(copy))
		err(EXIT_TROUBLE, "cannot copy %s to %s", name, path);
	return text_of("/proc/self/fd/%d", fd);
}

static const char *readable_path(const char *path, const char *name)
{
	int fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
	char magic[SELFMAG] = {};
	struct stat stat;

	if (fd < 0 && errno == ENOENT)
		errx(EXIT_TROUBLE, "%s does not exist: make a recording with truestack record", name);
	if (fd < 0 || fstat(fd, &stat))
		err(EXIT_TROUBLE, "%s", name);
	if (S_ISCHR(stat.st_mode) || S_ISBLK(stat.st_mode))
		errx(EXIT_TROUBLE, "%s is a terminal or device, and not a recording", name);
	if (pread(fd, magic, SELFMAG, 0) > 0 && !memcmp(magic, ELFMAG, SELFMAG))
		usage_error("%s is a program or library, so give an address in it too", name);
	return strcmp(path, "-") && !S_ISFIFO(stat.st_mode) ? path : spool(fd, name);
}

static void read_events(struct recording *recording)
{
	bool chains = false, user_chains = false;
	char *rest, *line, *limit;
	int status;

	rest = output_of((const char *[]){ "perf", "evlist", "-v", recording->input, NULL }, false, &status);
	if (!rest)
		cannot_run_perf();
	if (status)
		errx(EXIT_TROUBLE, "%s is not a recording that this perf can read", recording->name);
	while ((line = strsep(&rest, "\n"))) {
		if (!strstr(line, "CALLCHAIN"))
			continue;
		chains = true;
		user_chains |= !strstr(line, "exclude_callchain_user: 1");
		limit = strstr(line, "sample_max_stack: ");
		if (limit)
			*APPEND(recording->limits, recording->nr_limits) = atoi(strchr(limit, ' '));
	}
	if (!chains)
		errx(EXIT_TROUBLE, "%s has no call chains: record with perf record -g", recording->name);
	if (!user_chains)
		errx(EXIT_TROUBLE, "%s has no user chains from the kernel: record with plain -g, not dwarf or lbr",
		     recording->name);
}

/* Exits with a message unless it is a recording with user chains from the kernel. "-" is standard input. */
void recording_open(struct recording *recording, const char *path)
{
	*recording = (struct recording){ strcmp(path, "-") ? path : "standard input" };
	recording->input = text_of("--input=%s", readable_path(path, recording->name));
	read_events(recording);
}

bool is_deleted(const char *file)
{
	return ends_with(file, DELETED);
}

/* Whether perf's name for a mapping is that of code made at run time. */
bool is_generated(const char *file)
{
	return file[0] != '/' || file[1] == '/' || starts_with(file, "/memfd:") ||
	       (starts_with(file, "/tmp/perf-") && ends_with(file, ".map"));
}

/* Both a symbol and a path can have " (" in them, but only a runtime's symbol has a path. */
static char *find_file(char *text)
{
	char *last = NULL;

	for (char *at = text; (at = strstr(at, " (")); at++) {
		if (starts_with(at, " (/tmp/perf-"))
			return at;
		if (!last || !strchr("/[", last[2]))
			last = at;
	}
	return last;
}

/* Return: false if @line, which has lost its newline, is no entry of a chain. */
static bool parse_frame(char *line, bool with_offset, struct frame *frame, bool *kernel)
{
	char *symbol, *file, *offset;

	if (*line != '\t' || !ends_with(line, ")"))
		return false;
	frame->offset = strtoull(line, &symbol, 16);
	file = *symbol == ' ' ? find_file(symbol + 1) : NULL;
	if (!file)
		return false;
	line[strlen(line) - 1] = '\0';
	*file = '\0';
	file += strlen(" (");
	*kernel = frame->offset >> 63 || starts_with(file, "[kernel.");
	offset = with_offset ? strrchr(file, '+') : NULL;
	if (offset && starts_with(offset, "+0x")) {
		*offset = '\0';
		frame->offset = strtoull(offset + 1, NULL, 16);
	}
	frame->symbol = strcmp(symbol + 1, UNKNOWN) ? intern_text(symbol + 1) : NULL;
	frame->file = strcmp(file, UNKNOWN) ? intern_text(file) : NULL;
	return true;
}

static char *without_last_spaces(char *text, char *end)
{
	while (end > text && end[-1] == ' ')
		end--;
	*end = '\0';
	return end;
}

static void parse_heading(char *line, struct sample *sample)
{
	char *pid = without_last_spaces(line, line + strlen(line));

	while (pid > line && pid[-1] != ' ')
		pid--;
	sample->pid = atoi(pid);
	without_last_spaces(line, pid);
	sample->comm = intern_text(line);
	sample->nr = 0;
	sample->nr_kernel = 0;
}

/* Return: whether there was any sample with a chain. */
static bool read_samples(FILE *text, bool with_offset, void (*take)(const struct sample *, void *), void *arg)
{
	struct sample sample = { "" };
	bool kernel, any = false;
	struct frame frame;
	char *line = NULL;
	size_t size = 0;

	while (getline(&line, &size, text) > 0) {
		line[strcspn(line, "\n")] = '\0';
		if (parse_frame(line, with_offset, &frame, &kernel)) {
			sample.nr_kernel += kernel && sample.nr_kernel == sample.nr;
			*APPEND(sample.frames, sample.nr) = frame;
			continue;
		}
		any |= sample.nr;
		if (sample.nr)
			take(&sample, arg);
		parse_heading(line, &sample);
	}
	return any;
}

static int by_path(const void *a, const void *b)
{
	return strcmp(((const struct build_id *)a)->path, ((const struct build_id *)b)->path);
}

static void parse_build_ids(struct recording *recording, char *rest)
{
	char *line;

	while ((line = strsep(&rest, "\n"))) {
		const char *hex = strsep(&line, " ");

		if (line && strlen(hex) > 2 && strspn(hex, "0123456789abcdef") == strlen(hex))
			*APPEND(recording->build_ids, recording->nr_build_ids) =
				(struct build_id){ line + strspn(line, " "), hex };
	}
	if (recording->build_ids)
		qsort(recording->build_ids, recording->nr_build_ids, sizeof(struct build_id), by_path);
}

static bool has_offset_field(void)
{
	int status;
	const char *help = output_of((const char *[]){ "perf", "script", "-h", NULL }, true, &status);

	return help && strstr(help, "dsoff");
}

/* Give each sample that has a chain to @take. What precedes any damage still counts. */
void recording_read(struct recording *recording, void (*take)(const struct sample *, void *), void *arg)
{
	bool with_offset = has_offset_field(), any;
	const char *fields = with_offset ? "comm,pid,ip,sym,dso,dsoff" : "comm,pid,ip,sym,dso";
	struct child script, ids;
	int status;

	/* Where the header has no list of files, this too reads the whole recording. */
	if (!child_start(&ids, (const char *[]){ "perf", "buildid-list", recording->input, NULL }, true) ||
	    !child_start(&script, (const char *[]){ "perf", "script", recording->input, "--no-inline",
						    ALL_FRAMES, "-F", fields, NULL }, false))
		cannot_run_perf();
	any = read_samples(script.output, with_offset, take, arg);
	parse_build_ids(recording, child_finish(&ids, &status));
	child_finish(&script, &status);
	if (status && !any)
		errx(EXIT_TROUBLE, "perf cannot read the samples of %s", recording->name);
	if (status)
		warnx("perf has read only a part of %s", recording->name);
}
