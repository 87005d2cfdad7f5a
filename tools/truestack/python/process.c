// SPDX-License-Identifier: GPL-2.0
/*
 * Finding the interpreter among a process's mappings, and attaching the process.
 */
#include <sys/ioctl.h>

#include "python/python.h"

/**
 * struct finding - the interpreter of a process
 * @binary: its file, if @binary.is_interpreter
 * @name: the name of that, or NULL if the user has heard of this build before
 * @runtime: the address of _PyRuntime
 * @code_type: and of PyCode_Type
 */
struct finding {
	struct python_file binary;
	char *name;
	uint64_t runtime;
	uint64_t code_type;
};

static FILE *open_in_proc(pid_t pid, const char *name)
{
	char *path = text_of("/proc/%d/%s", pid, name);
	FILE *file = fopen(path, "re");

	free(path);
	return file;
}

/* Return: the last number of a line of /proc/PID/status, such as "PPid:", or 0. */
long process_status(pid_t pid, const char *field)
{
	FILE *status = open_in_proc(pid, "status");
	char *line = NULL;
	size_t size = 0;
	long value = 0;

	while (status && !value && getline(&line, &size, status) > 0)
		if (starts_with(line, field))
			value = atol(strrchr(line, '\t') ?: "");
	if (status)
		fclose(status);
	free(line);
	return value;
}

/* A program that embeds Python can have its own copy of a variable, which is the one in use. */
static void note_variable(uint64_t *address, const struct python_file *binary, uint64_t in_file,
			  uint64_t bias)
{
	if (in_file && (!*address || !binary->is_interpreter))
		*address = in_file + bias;
}

static void note_mapping(struct finding *finding, pid_t pid, char *line)
{
	uint64_t start, end, offset, inode, bias;
	struct python_file *binary;
	int name;

	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %*s %" SCNx64 " %*s %" SCNu64 " %n",
		   &start, &end, &offset, &inode, &name) != 4 || !inode)
		return;
	binary = binary_mapped_at(pid, start, end);
	if (!binary || binary->text_offset - offset >= end - start ||
	    (binary->is_interpreter && finding->binary.is_interpreter))
		return;
	bias = start + (binary->text_offset - offset) - binary->text_address;
	note_variable(&finding->runtime, binary, binary->runtime, bias);
	note_variable(&finding->code_type, binary, binary->code_type, bias);
	if (!binary->is_interpreter)
		return;
	finding->binary = *binary;
	line[strcspn(line, "\n")] = '\0';
	if (binary->obstacle && !binary->reported)
		finding->name = printable(line + name);
	binary->reported = true;
}

/* Most lines of /proc/PID/maps are not, and parsing them would take most of the time. */
static bool is_executable(const char *line)
{
	const char *permissions = strchr(line, ' ');

	return permissions && strnlen(permissions, 4) == 4 && permissions[3] == 'x';
}

static void find_interpreter(struct finding *finding, pid_t pid)
{
	FILE *maps = open_in_proc(pid, "maps");
	char *line = NULL;
	size_t size = 0;

	while (maps && getline(&line, &size, maps) > 0)
		if (is_executable(line))
			note_mapping(finding, pid, line);
	if (maps)
		fclose(maps);
	free(line);
}

static void report_build(const struct finding *finding, pid_t pid)
{
	const uint64_t version = finding->binary.version;
	char *number = text_of(" %d.%d.%d", (uint8_t)(version >> 24), (uint8_t)(version >> 16),
			       (uint8_t)(version >> 8));

	warnx("process %d keeps its native chains, as do all that run Python%s from %s: %s",
	      pid, version ? number : "", finding->name, finding->binary.obstacle);
	free(number);
}

enum outcome process_attach(int device, pid_t pid)
{
	struct finding finding = {};
	struct truestack_attach request;

	find_interpreter(&finding, pid);
	if (finding.name)
		report_build(&finding, pid);
	free(finding.name);
	if (!finding.binary.is_interpreter)
		return NO_PYTHON;
	if (finding.binary.obstacle)
		return REFUSED;

	request = (struct truestack_attach){ pid, finding.binary.layout };
	request.layout.groups += finding.runtime;
	request.layout.code_tag += finding.code_type;
	if (!ioctl(device, TRUESTACK_ATTACH, &request) || errno == EEXIST)
		return ATTACHED;
	if (errno == EAGAIN)
		return TRY_AGAIN;
	if (errno == ENOTTY)
		warnx("process %d keeps its native chains: another truestack is loaded", pid);
	else if (errno != ESRCH)
		warn("process %d keeps its native chains: the kernel cannot attach it", pid);
	return REFUSED;
}
