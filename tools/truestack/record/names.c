// SPDX-License-Identifier: GPL-2.0
/*
 * The names of frames: asking runtimes for theirs, and saying what would give the rest.
 */
#include <signal.h>

#include "python/python.h"
#include "record/record.h"
#include "status/system.h"

#define FILES_SHOWN	3
#define KERNEL		"the kernel"
#define GENERATED	"code made at run time"
#define UNMAPPED	"no mapping"

/* jcmd knocks with SIGQUIT, which kills a process that does not catch it. */
static bool is_ready_jvm(pid_t pid)
{
	char *maps = system_read(text_of("/proc/%d/maps", pid));
	const char *caught = strstr(system_read(text_of("/proc/%d/status", pid)) ?: "", "\nSigCgt:");
	bool jvm = maps && strstr(maps, "/libjvm.so");

	free(maps);
	return jvm && caught && strtoull(strchr(caught, ':') + 1, NULL, 16) & 1 << (SIGQUIT - 1);
}

/* It is this machine's jcmd that runs, and never one that a container has brought. */
static void ask_jvm(const char *pid)
{
	int status;
	const char *said = output_of((const char *[]){ "jcmd", pid, "Compiler.perfmap", NULL }, true, &status);

	if (!said)
		warnx("process %s is a JVM, whose methods get names only if jcmd is installed", pid);
	else if (status || strstr(said, "Exception"))
		warnx("the JVM %s has not written its names, which takes Java 17 or later:\n%s", pid, said);
}

/* Have each JVM that was sampled, and still runs, write the names of its compiled methods. */
void ask_for_perf_maps(const struct tally *pids, size_t nr)
{
	for (size_t i = 0; i < nr; i++)
		if (is_ready_jvm(atoi(pids[i].text)))
			ask_jvm(pids[i].text);
}

void count_unnamed(struct profile *profile, const struct sample *sample)
{
	for (size_t i = 0; i < sample->nr; i++) {
		const char *file = sample->frames[i].file, *symbol = sample->frames[i].symbol;

		profile->has_interpreter |= symbol && !strcmp(symbol, "_PyEval_EvalFrameDefault");
		profile->has_python |= symbol && starts_with(symbol, PYTHON_PREFIX);
		if (!symbol)
			tally_add(&profile->unnamed, i < sample->nr_kernel ? KERNEL : !file ? UNMAPPED :
				  is_generated(file) && *file != '[' ? GENERATED : file);
	}
}

static const char *remedy_for(const char *file)
{
	if (!strcmp(file, KERNEL))
		return "Record as root, with kernel.kptr_restrict below 2.";
	if (!strcmp(file, GENERATED))
		return text_of("Start Node with --perf-basic-prof, and .NET with %s. %s",
			       "DOTNET_PerfMapEnabled=1 and DOTNET_EnableWriteXorExecute=0",
			       "A JVM must outlive the recording.");
	if (*file != '/')
		return "Nothing has names for these.";
	if (is_deleted(file))
		return "The file has been replaced or removed: restart the program.";
	return "Install its debug symbols: the package's -dbgsym, -dbg or -debuginfo.";
}

static int by_count(const void *a, const void *b)
{
	return order(((const struct tally *)b)->count, ((const struct tally *)a)->count);
}

void print_unnamed(const struct profile *profile)
{
	size_t nr;
	struct tally *files = tally_list(profile->unnamed, &nr);

	if (profile->has_interpreter && !profile->has_python) {
		print_field("No names:", "Python's functions are not in the chains");
		print_field("Remedy:", "Record as root, and see man truestack-python.");
	}
	if (nr)
		qsort(files, nr, sizeof(*files), by_count);
	for (size_t i = 0; i < nr && i < FILES_SHOWN && percent(files[i].count, profile->nr_frames); i++) {
		print_field("No names:", "%.1f%% of frames, in %s", percent(files[i].count, profile->nr_frames),
			    printable(files[i].text));
		print_field("Remedy:", "%s", remedy_for(files[i].text));
	}
}
